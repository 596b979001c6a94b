//! Makes a retry do only what is left, so that a write takes effect at most once.
//!
//! A write stays in the history's open calls until its result has reached the caller. Whether it timed out, was
//! cancelled or lost its bridge, the next call with its retry key finds it there as one of its [`PreviousAttempts`].

use std::{collections::HashMap, sync::Arc};

use futures_util::future::try_join_all;

use super::{Changed, Context, Plan, WriteCall, find_workspace_mismatch, reconcile};
use crate::{
    blocking,
    error::{Code, Result},
    history::{Change, ChangeState, History, Summary, UndoScope, now_microseconds},
    json::{self, Object},
    workspace::{
        MoveMap, Operation, ResolvedPath, Revision, WorkspacePath,
        effects::{self, Effect},
        outcome_unknown,
    },
};

pub const BRIDGE_EXITED: &str = "The bridge's process ended during the call";
/// For this long after a write has completed unacknowledged, an equal call is its retry.
const RETRY_WINDOW_MICROSECONDS: u64 = 600 * 1_000_000;

/// What earlier attempts at a call have done in this workspace.
#[derive(Default)]
pub struct PreviousAttempts {
    change_ids: Vec<String>,
    operations: Vec<Operation>,
    /// Indexes into `operations`. The untitled document has no path.
    by_path: HashMap<Option<WorkspacePath>, Vec<usize>>,
    is_complete: bool,
    /// The destination of a move.
    pub destination: Option<WorkspacePath>,
}

/// An agent's writes that ended after it had stopped waiting for them.
#[derive(Default)]
pub struct LateOutcomes(Vec<LateOutcome>);

struct LateOutcome {
    arguments_hash: Option<Revision>,
    /// `None` if it failed.
    change_id: Option<String>,
    /// `None` once the agent has been told.
    notice: Option<String>,
}

impl PreviousAttempts {
    /// Inspects all attempts together. One by one, a job with many would have no time left to continue.
    pub(super) async fn load(retry_key: &Revision, context: &Context) -> Result<Self> {
        let workspace = context.workspace()?;
        let history = &context.engine.history;
        let mut previous = Self::default();
        let mut attempts = load_open_changes(retry_key, history).await;
        attempts.retain(|change| change.workspace.id() == workspace.id);
        if attempts.is_empty() {
            return Ok(previous);
        }
        let mismatches = try_join_all(attempts.iter().map(|change| find_workspace_mismatch(workspace, change))).await?;
        let mut attempted: Vec<Vec<Operation>> = Vec::new();
        for (change, mismatch) in attempts.iter_mut().zip(&mismatches) {
            if mismatch.is_none() {
                reconcile(workspace, history, change).await?;
            }
            // A file that has the written content needs no second write, whichever workspace this is.
            let is_relevant = |operation: &&Operation| {
                mismatch.is_none() || (operation.has_content() && operation.removed_path().is_none())
            };
            attempted.push(change.attempted().filter(is_relevant).cloned().collect());
        }
        let mut effects = effects::inspect(workspace, &attempted.concat()).await?.into_iter();
        for ((change, mismatch), mut operations) in attempts.iter().zip(mismatches).zip(attempted) {
            operations.retain(|_| match effects.next() {
                Some(Effect::Complete) => true,
                Some(Effect::Likely) => mismatch.is_none(),
                _ => false,
            });
            previous.add(change, operations);
        }
        Ok(previous)
    }

    fn add(&mut self, change: &Change, operations: Vec<Operation>) {
        if operations.is_empty() {
            return;
        }
        self.change_ids.push(change.summary.id.clone());
        self.is_complete = change.summary.state == ChangeState::Done;
        self.destination.clone_from(&change.destination);
        for operation in operations {
            let paths: Vec<_> = operation.paths().into_iter().cloned().map(Some).collect();
            for path in if paths.is_empty() { vec![None] } else { paths } {
                self.by_path.entry(path).or_default().push(self.operations.len());
            }
            self.operations.push(operation);
        }
    }

    /// Whether the last attempt applied all its operations.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The text that a file or the untitled document had before an attempt changed it.
    pub fn get_original_text(&self, path: Option<&WorkspacePath>) -> Option<Arc<str>> {
        self.find_operations(path).find_map(|operation| match operation {
            Operation::EditBuffer { from, .. } => Some(from.text.clone()),
            Operation::SaveBuffer { file, .. } | Operation::WriteFile(file) => file.before.text().cloned(),
            _ => None,
        })
    }

    /// Whether a loaded file has the text that an attempt wrote.
    pub fn has_written(&self, file: &ResolvedPath) -> bool {
        let mut changes = self.find_operations(Some(&file.path)).flat_map(Operation::files);
        changes.any(|change| {
            change.path == file.path && change.after.text().is_some() && change.after.matches(&file.content)
        })
    }

    pub fn has_removed(&self, path: &WorkspacePath) -> bool {
        self.find_operations(Some(path)).any(|operation| operation.removed_path() == Some(path))
    }

    pub fn exists(&self) -> bool {
        !self.change_ids.is_empty()
    }

    pub fn get_moves(&self) -> MoveMap {
        MoveMap::from_operations(&self.operations)
    }

    pub fn has_moved(&self, from: &WorkspacePath, to: &WorkspacePath) -> bool {
        self.find_operations(Some(from))
            .any(|operation| operation.removed_path() == Some(from) && operation.written_path() == Some(to))
    }

    pub fn has_created_directory(&self, path: &WorkspacePath) -> bool {
        self.find_operations(Some(path)).any(|operation| matches!(operation, Operation::CreateDirectory(_)))
    }

    /// The source and the destination of each move that left a partial copy.
    pub fn list_partial_copies(&self) -> Vec<(WorkspacePath, WorkspacePath)> {
        let get_paths = |operation: &Operation| {
            if let Operation::PartialCopy { from, to } = operation { Some((from.clone(), to.clone())) } else { None }
        };
        self.operations.iter().filter_map(get_paths).collect()
    }

    pub(super) fn last_change_id(&self) -> Option<String> {
        self.change_ids.last().cloned()
    }

    /// The notice for the result of a retry.
    pub(super) fn describe(&self, has_written_more: bool) -> Option<String> {
        let ids = Some(self.change_ids.join(" and ")).filter(|ids| !ids.is_empty())?;
        Some(if has_written_more {
            format!(
                "This did the rest of the interrupted change {ids}. To revert all of it, undo this change and then that."
            )
        } else {
            format!("This call had already taken effect, as change {ids}, so it was not applied again.")
        })
    }

    pub(super) fn mark_finished(&self, history: &History, finished_by: &str) {
        for id in &self.change_ids {
            history.open_calls().close(id);
            if let Some(mut change) = history.get(id).ok().filter(|change| change.summary.state != ChangeState::Done) {
                change.summary.finished_by = Some(finished_by.to_owned());
                history.save(&mut change);
            }
        }
    }

    fn find_operations(&self, path: Option<&WorkspacePath>) -> impl Iterator<Item = &Operation> {
        self.by_path.get(&path.cloned()).into_iter().flatten().map(|&index| &self.operations[index])
    }
}

/// For a call that an agent's process sends again because the bridge exited. Returns its result if it had taken effect
/// in full, and `None` if it had no effect and can run now.
pub(super) async fn resume_after_bridge_exit(call: &WriteCall<'_>) -> Result<Option<Object>> {
    let Context { engine, metadata, state, .. } = call.context;
    if !metadata.was_interrupted || !state.has_written() {
        return Ok(None);
    }
    blocking::offload().await;
    let workspace = call.context.workspace()?;
    let mut change = engine.history.get(&metadata.change_id).map_err(|_| outcome_unknown(BRIDGE_EXITED))?;
    if find_workspace_mismatch(workspace, &change).await?.is_some() {
        return Err(outcome_unknown(BRIDGE_EXITED));
    }
    reconcile(workspace, &engine.history, &mut change).await?;
    if !change.has_effect() {
        state.set_written(false);
        return Ok(None);
    }
    engine.history.open_calls().open(&change.summary);
    let partly_done = || Code::PartlyDone.because(format!("{BRIDGE_EXITED}."));
    match change.summary.state {
        ChangeState::Unfinished => return Err(outcome_unknown(BRIDGE_EXITED)),
        ChangeState::Done if change.summary.undoes.is_none() => {}
        _ => return Err(partly_done()),
    }
    let mut plan = Plan::new(call, None)?;
    plan.previous.add(&change, change.done.clone());
    let report = call
        .task
        .plan(&mut plan)
        .await
        .ok()
        .filter(|_| plan.operations.iter().all(Operation::is_no_op))
        .ok_or_else(partly_done)?;
    let mut result = report(plan.read_any_document().await.map_err(|_| partly_done())?.as_deref());
    engine.history.open_calls().close(&metadata.change_id);
    result.extend(json::to_object(&Changed { change_id: Some(metadata.change_id.clone()), dry_run: None }));
    Ok(Some(result))
}

impl LateOutcomes {
    /// Records the `result` that its caller will never get.
    pub fn record(&mut self, context: &Context, result: &Result<Object>) {
        let history = &context.engine.history;
        let header = history.get_header(&context.metadata.change_id).ok().filter(|_| result.is_ok());
        // The cancellation may have come just after the write was closed.
        if let Some(header) = &header {
            history.open_calls().open(&header.summary);
        }
        let ending = match result {
            Ok(_) => "did take effect. It was applied once.".to_owned(),
            Err(error) => format!("ended thus: {error}"),
        };
        self.0.push(LateOutcome {
            arguments_hash: context.arguments_hash.clone(),
            change_id: header.map(|header| header.summary.id),
            notice: Some(format!("An earlier {} call, whose outcome was unknown, {ending}", context.tool)),
        });
    }

    pub fn take_notices(&mut self) -> Vec<String> {
        self.0.iter_mut().filter_map(|outcome| outcome.notice.take()).collect()
    }

    /// An agent that has been told of a late write, and then completes a write, will not retry it.
    pub fn close_reported(&mut self, history: &History) {
        for outcome in self.0.extract_if(.., |outcome| outcome.notice.is_none()) {
            outcome.change_id.inspect(|id| history.open_calls().close(id));
        }
    }
}

/// If this call repeats an undo that completed late, the id of the change which that reverted. An undo without an id
/// would otherwise go on to the change before.
pub fn find_retried_undo(context: &Context) -> Option<(String, UndoScope)> {
    let outcomes = context.agent.late_outcomes.lock();
    let outcome = outcomes.0.iter().rfind(|outcome| outcome.arguments_hash == context.arguments_hash)?;
    let summary = context.engine.history.get_header(outcome.change_id.as_ref()?).ok()?.summary;
    let is_open =
        context.engine.history.open_calls().find_change_ids(summary.retry_key.as_ref()?).contains(&summary.id);
    summary.undoes.clone().filter(|_| is_open && can_be_retried(&summary)).map(|id| (id, summary.undo_scope))
}

/// Oldest first. Calls that can no longer be retried are closed.
async fn load_open_changes(retry_key: &Revision, history: &History) -> Vec<Change> {
    let mut changes = Vec::new();
    for id in history.open_calls().find_change_ids(retry_key) {
        blocking::offload().await;
        match history.get(&id).ok().filter(|change| can_be_retried(&change.summary)) {
            Some(change) => changes.push(change),
            None => history.open_calls().close(&id),
        }
    }
    changes
}

/// An incomplete change never expires, since no caller can have been told that it took effect.
fn can_be_retried(change: &Summary) -> bool {
    let has_expired =
        change.state == ChangeState::Done && change.microseconds + RETRY_WINDOW_MICROSECONDS < now_microseconds();
    change.undone_by.is_none() && !change.is_partly_undone() && change.finished_by.is_none() && !has_expired
}
