//! Decides which calls to a workspace may start. An agent's calls take effect in its order: its reads may overlap, and
//! its write waits for all calls before it. Writes run one at a time, and edits that are queued together are merged.
//!
//! Other agents' reads continue while a write is planned, or waits for a pause in typing. A [`WorkspaceLock`] excludes
//! them while its operations are applied.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use tokio::{
    sync::{Notify, RwLock},
    task::{self, JoinSet},
    time::{Instant, sleep_until},
};
use tokio_util::task::TaskTracker;

use super::job::{self, Job};
use crate::{
    blocking,
    error::{Result, refuse},
    limits,
    sync::Mutex,
    workspace::{Workspace, WorkspaceId, WorkspaceLock},
};

/// Each may need a thread.
const MAX_CONCURRENT_READS: usize = 64;

#[derive(Default)]
pub struct Queues {
    /// A queue exists exactly while its worker runs. `None` is for calls without a workspace.
    by_resource: Mutex<HashMap<Option<Resource>, CallQueue>>,
    locks: Mutex<HashMap<Resource, Weak<RwLock<()>>>>,
    job_added: Notify,
    pub workers: TaskTracker,
}

/// Tabs that do not name their directory have a queue each.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Resource {
    Files(WorkspaceId),
    Tab(String),
}

#[derive(Default)]
struct CallQueue {
    waiting: Vec<Job>,
    /// The agent ids of each task's calls.
    running: HashMap<task::Id, (Vec<String>, Predecessors)>,
}

/// The unfinished calls that precede an agent's next one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Predecessors {
    Reads,
    /// Edits in the write that is being merged.
    MergedEdits,
    Other,
}

impl Queues {
    pub fn get_lock(&self, workspace: Option<&Workspace>) -> WorkspaceLock {
        let mut locks = self.locks.lock();
        locks.retain(|_, lock| lock.strong_count() > 0);
        let get_or_create = |resource| {
            let entry: &mut Weak<_> = locks.entry(resource).or_default();
            let lock = entry.upgrade().unwrap_or_default();
            *entry = Arc::downgrade(&lock);
            lock
        };
        WorkspaceLock::new(workspace.into_iter().flat_map(list_resources).map(get_or_create).collect())
    }

    pub fn push(self: &Arc<Self>, job: Job) -> Result<()> {
        let resource = job.context.selection.workspace.iter().flat_map(list_resources).next();
        let mut queues = self.by_resource.lock();
        let queue = queues.entry(resource.clone()).or_insert_with(|| {
            self.workers.spawn(self.clone().run_worker(resource));
            CallQueue::default()
        });
        if queue.waiting.len() >= limits::QUEUED_CALLS {
            refuse!(
                LimitExceeded,
                "{} calls are already waiting for this workspace. Wait for them to finish.",
                limits::QUEUED_CALLS
            );
        }
        queue.waiting.push(job);
        self.job_added.notify_waiters();
        Ok(())
    }

    async fn run_worker(self: Arc<Self>, resource: Option<Resource>) {
        let mut tasks = JoinSet::new();
        let mut finished_task = None;
        loop {
            let job_added = self.job_added.notified();
            let retry_at = {
                let mut queues = self.by_resource.lock();
                let queue = queues.entry(resource.clone()).or_default();
                if let Some((id, deferred_jobs)) = finished_task.take() {
                    queue.running.remove(&id);
                    queue.waiting.splice(..0, deferred_jobs);
                }
                let retry_at = queue.waiting.iter().filter_map(Job::get_retry_time).min();
                for jobs in queue.take_ready_jobs() {
                    let agent_ids = jobs.iter().map(|job| job.context.agent.id.clone()).collect();
                    let kind = if jobs[0].call.is_write() { Predecessors::Other } else { Predecessors::Reads };
                    queue
                        .running
                        .insert(tasks.spawn(blocking::run_offloadable(job::run(jobs))).id(), (agent_ids, kind));
                }
                if queue.waiting.is_empty() && tasks.is_empty() {
                    queues.remove(&resource);
                    return;
                }
                retry_at
            };
            tokio::select! {
                biased;
                Some(task) = tasks.join_next_with_id() => {
                    finished_task = Some(task.unwrap_or_else(|panic| (panic.id(), Vec::new())));
                }
                () = job_added => {}
                () = async { sleep_until(retry_at.unwrap_or_else(Instant::now)).await }, if retry_at.is_some() => {}
            }
        }
    }
}

impl CallQueue {
    /// Each read that may start, and then at most one group of merged writes.
    fn take_ready_jobs(&mut self) -> Vec<Vec<Job>> {
        let running = self.running.values();
        let mut predecessors: HashMap<String, Predecessors> =
            running.clone().flat_map(|(agent_ids, kind)| agent_ids.iter().map(|id| (id.clone(), *kind))).collect();
        let read_count = running.filter(|(_, kind)| *kind == Predecessors::Reads).count();
        let mut may_write = read_count == self.running.len();
        let mut groups = Vec::new();
        let mut writes = Vec::<Job>::new();
        for job in std::mem::take(&mut self.waiting) {
            let agent_id = job.context.agent.id.clone();
            let follows_only =
                |kind| job.get_retry_time().is_none() && predecessors.get(&agent_id).is_none_or(|known| *known == kind);
            let is_next_write = job.call.is_write() && follows_only(Predecessors::MergedEdits);
            may_write &= !is_next_write || can_join(&writes, &job);
            if is_next_write && may_write {
                predecessors.insert(agent_id, Predecessors::MergedEdits);
                writes.push(job);
            } else if !job.call.is_write()
                && follows_only(Predecessors::Reads)
                && read_count + groups.len() < MAX_CONCURRENT_READS
            {
                predecessors.insert(agent_id, Predecessors::Reads);
                groups.push(vec![job]);
            } else {
                predecessors.insert(agent_id, Predecessors::Other);
                self.waiting.push(job);
            }
        }
        groups.extend(Some(writes).filter(|writes| !writes.is_empty()));
        groups
    }
}

/// Each merged edit keeps its own copy of the text for undo.
fn can_join(writes: &[Job], job: &Job) -> bool {
    writes
        .first()
        .is_none_or(|first| first.can_merge_with(job) && writes.len() * job.document_bytes <= limits::UNDO_BYTES / 4)
}

/// The files first, and then the editor.
fn list_resources(workspace: &Workspace) -> impl Iterator<Item = Resource> + use<> {
    let files = workspace.id.is_unique().then(|| Resource::Files(workspace.id.clone()));
    files.into_iter().chain(workspace.session_id().map(|id| Resource::Tab(id.to_owned())))
}
