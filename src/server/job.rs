//! Runs the calls that a queue has started, and sends their results.

use std::time::Duration;

use tokio::{sync::oneshot, time::Instant};

use crate::{
    blocking,
    engine::{self, Call, Context, Requirement, Task, WriteCall, WriteTask, add_notices, autosave},
    error::{Code, Error, Result, contain_panic},
    json::Object,
    progress::Update,
    workspace::{FinishedCall, LiveEditor, StorageMode, WorkspaceId, cancelled, outcome_unknown},
};

/// A write that waits for the user checks the editor, and reports progress, at least this often.
const TYPING_CHECK_INTERVAL: Duration = Duration::from_secs(2);
const FOLDER_HINT: &str = "The workspace is a folder on the user's disk. Work on many files is far quicker, and undo \
    covers more, if this server is started with --folder and that folder's path. Tell the user.";

pub struct Job {
    pub call: Call,
    pub context: Context,
    /// The size of the editor's document when the call was queued.
    pub document_bytes: usize,
    reply: oneshot::Sender<Result<Object>>,
    typing_deadline: Instant,
    deferral: Option<Deferral>,
}

/// A write that waits for the user to stop typing.
struct Deferral {
    retry_at: Instant,
    /// The result if they do not stop in time.
    error: Error,
}

impl Job {
    pub fn new(call: Call, context: Context, document_bytes: usize) -> (Self, oneshot::Receiver<Result<Object>>) {
        let (reply, receiver) = oneshot::channel();
        let typing_deadline = Instant::now() + context.engine.timeouts.typing;
        (Self { call, context, document_bytes, reply, typing_deadline, deferral: None }, receiver)
    }

    /// `None` if it may run now.
    pub fn get_retry_time(&self) -> Option<Instant> {
        self.deferral
            .as_ref()
            .map(|deferral| deferral.retry_at)
            .filter(|time| Instant::now() < *time && self.context.state.should_continue())
    }

    /// Whether both can be one write to the editor.
    pub fn can_merge_with(&self, other: &Self) -> bool {
        let can_merge =
            |job: &Self| job.write_task().is_some_and(WriteTask::can_merge) && !job.call.metadata.was_interrupted;
        can_merge(self)
            && can_merge(other)
            && self.editor().map(LiveEditor::session_id) == other.editor().map(LiveEditor::session_id)
    }

    fn editor(&self) -> Option<&dyn LiveEditor> {
        self.context.selection.workspace.as_ref().ok()?.editor.as_deref()
    }

    fn write_task(&self) -> Option<&dyn WriteTask> {
        if let Task::Write(task) = &self.call.task { Some(&**task) } else { None }
    }

    fn finish(self, mut result: Result<Object>) {
        if let Some(editor) = self.editor() {
            editor.report_call(FinishedCall::new(self.call.tool, &result));
        }
        let Context { agent, engine, state, lock, metadata, .. } = &self.context;
        if self.call.is_write() {
            if let Err(error) = &mut result
                && state.has_written()
                && !matches!(error.code, Code::OutcomeUnknown | Code::PartlyDone)
            {
                *error = outcome_unknown(&format!("The call stopped after its first write ({error})"));
            }
            result = result.map_err(|error| engine::describe_interruption(error, &engine.history, &metadata.change_id));
            if state.was_cancelled_after_write() && self.reply.is_closed() {
                return agent.late_outcomes.lock().record(&self.context, &result);
            } else if result.is_ok() {
                agent.late_outcomes.lock().close_reported(&engine.history);
            }
        }
        lock.run_unless_writing(|| autosave::detect(&self.context));
        if self.reply.is_closed() {
            return;
        }
        let late_notices = agent.late_outcomes.lock().take_notices();
        let notices = late_notices.into_iter().chain(autosave::take_notice(&self.context));
        let result = match result {
            Ok(mut result) => {
                add_notices(&mut result, notices.chain(self.take_folder_hint()));
                Ok(result)
            }
            Err(error) => Err(notices.fold(error, Error::showing)),
        };
        drop(self.context);
        let _ = self.reply.send(result);
    }

    fn take_folder_hint(&self) -> Option<String> {
        let Context { selection, agent, .. } = &self.context;
        let is_native_tab = matches!(
            self.context.workspace().ok()?.id,
            WorkspaceId::Origin { storage_mode: StorageMode::NativeFolder, .. }
        );
        let applies = is_native_tab && selection.directories.is_empty() && self.call.requirement == Requirement::Files;
        (applies && agent.take_folder_hint()).then(|| FOLDER_HINT.to_owned())
    }
}

/// Runs one job, or writes that can be merged. Returns those that must wait for the user to stop typing.
pub async fn run(mut jobs: Vec<Job>) -> Vec<Job> {
    let Some(first) = jobs.first() else { return jobs };
    let context = &first.context;
    match first.editor() {
        Some(editor) if first.call.is_write() => editor.wait_until_idle().await,
        _ if !first.call.is_write() && first.call.requirement != Requirement::Nothing => context.lock.lock_read().await,
        _ => {}
    }
    blocking::offload_if_large(first.document_bytes + jobs.iter().map(|job| job.call.argument_bytes).sum::<usize>())
        .await;
    context.lock.run_unless_writing(|| autosave::detect(context));
    let result = match &first.call.task {
        Task::Write(_) => return run_writes(jobs).await,
        Task::Read(task) => contain_panic(task.read(context)).await,
        Task::Dispatch { action, is_write } => {
            let _guards = if *is_write { Some(context.lock.lock_write().await) } else { None };
            let dispatcher = first.editor().and_then(LiveEditor::as_dispatcher);
            contain_panic(async { dispatcher.expect("other pages get a tool call").dispatch(action.clone()).await })
                .await
        }
    };
    jobs.remove(0).finish(result);
    jobs
}

async fn run_writes(mut jobs: Vec<Job>) -> Vec<Job> {
    let is_cancelled = |job: &Job| !job.context.state.should_continue();
    loop {
        for job in jobs.extract_if(.., |job| is_cancelled(job)) {
            job.finish(Err(cancelled()));
        }
        let Some(first) = jobs.first() else { return jobs };
        let calls: Vec<_> =
            jobs.iter().filter_map(|job| Some(WriteCall { task: job.write_task()?, context: &job.context })).collect();
        let outcome = match (&first.deferral, first.editor()) {
            // Planning may read many files, so it is not repeated while the typing continues.
            (Some(deferral), Some(editor))
                if editor.read_document().await.is_ok() && editor.get_retry_time().is_some() =>
            {
                Err(deferral.error.clone())
            }
            _ => contain_panic(engine::write(&calls)).await,
        };
        let results = match outcome {
            Ok(results) => results,
            Err(error) if jobs.iter().any(|job| job.context.state.has_written()) => vec![Err(error); jobs.len()],
            // The cancellation of one call must not fail the others.
            Err(_) if jobs.iter().any(is_cancelled) => continue,
            Err(error) if error.code == Code::UserTyping => return defer(jobs, &error),
            Err(error) => vec![Err(error); jobs.len()],
        };
        jobs.into_iter().zip(results).for_each(|(job, result)| job.finish(result));
        return Vec::new();
    }
}

fn defer(mut jobs: Vec<Job>, error: &Error) -> Vec<Job> {
    let now = Instant::now();
    for job in jobs.extract_if(.., |job| job.typing_deadline <= now) {
        job.finish(Err(error.clone()));
    }
    let pause_at = jobs.first().and_then(|job| job.editor()?.get_retry_time()).unwrap_or(now);
    let retry_at =
        jobs.iter().map(|job| job.typing_deadline).fold(pause_at.min(now + TYPING_CHECK_INTERVAL), Instant::min);
    for job in &mut jobs {
        if let Ok(workspace) = job.context.workspace() {
            workspace.progress.report(Update::Waiting("Waiting for the user to stop typing".to_owned()));
        }
        job.deferral = Some(Deferral { retry_at, error: error.clone() });
    }
    jobs
}
