//! Requests, and the batches in which they are sent to a tab.

use std::{collections::HashMap, sync::Arc};

use super::{Lane, Output};
use crate::{
    backend::browser::contract::{Action, ActionResult, Answer, PendingAction},
    workspace::{CallState, EditorView, WorkspacePath},
};

pub type RequestId = u64;

/// Lanes are scarce, so for this long reads wait for the previous batch, in order to share the next.
pub const BATCHING_DELAY_MS: u64 = 50;
const MAX_SMALL_BATCH_ACTIONS: usize = 4;

/// Actions that the tab must run in order, in one batch.
#[derive(Debug)]
pub struct BatchRequest {
    pub actions: Vec<Action>,
    /// If one of these calls is cancelled before delivery, nothing is sent.
    pub calls: Vec<Arc<CallState>>,
    pub precondition: Precondition,
    pub scheduling: Scheduling,
}

/// Which other batches may be in flight at the same time. None is ever concurrent with a write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scheduling {
    /// Reads that are queued together share a batch.
    Shared,
    /// It has a lane to itself, concurrently with other reads.
    Dedicated,
    /// The same, for a write that changes no user data and is scheduled as a read.
    Background,
}

/// What the tab's latest snapshot must still show at the moment of delivery.
#[derive(Debug, Clone)]
pub enum Precondition {
    None,
    SameFile(Arc<EditorView>),
    SameText(Arc<EditorView>),
}

impl Precondition {
    pub fn is_satisfied_by(&self, view: &EditorView) -> bool {
        match self {
            Self::None => true,
            Self::SameFile(expected) => expected.file_path == view.file_path,
            Self::SameText(expected) => expected.matches(view),
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum BatchOutcome {
    /// One answer for each action.
    Answered(Vec<Answer>),
    /// Never sent: a call was cancelled.
    Cancelled,
    /// Never sent: the precondition failed.
    Stale,
    /// Sent, but no answer will arrive. It ran once or not at all.
    Lost,
    /// It ran, and its answer was past the size limit.
    TooLarge,
    TabGone,
}

/// A request, from when it is queued until it ends.
#[derive(Debug)]
pub struct QueuedRequest {
    request_id: RequestId,
    pub actions: Vec<PendingAction>,
    calls: Vec<Arc<CallState>>,
    pub precondition: Precondition,
    pub scheduling: Scheduling,
    pub is_write: bool,
    pub delivery_count: u8,
}

impl QueuedRequest {
    pub fn new(request_id: RequestId, instance: &str, request: BatchRequest) -> Self {
        let is_write = request.scheduling != Scheduling::Background && !request.actions.iter().all(Action::is_read);
        let to_pending_action = |(index, action)| PendingAction {
            id: format!("{instance}-{request_id}-{index}"),
            action: Arc::new(action),
        };
        let actions = request.actions.into_iter().enumerate().map(to_pending_action).collect();
        Self {
            request_id,
            actions,
            calls: request.calls,
            precondition: request.precondition,
            scheduling: request.scheduling,
            is_write,
            delivery_count: 0,
        }
    }

    pub fn should_continue(&self) -> bool {
        self.calls.iter().all(|call| call.should_continue())
    }

    pub fn deletes(&self, file: &WorkspacePath) -> bool {
        self.actions.iter().any(|pending| match &*pending.action {
            Action::DeletePath { path, .. } => file.is_within(&WorkspacePath::normalize(path)),
            _ => false,
        })
    }

    /// False if a call was cancelled before its first write, in which case the request must not be sent.
    pub fn begin_delivery(&mut self) -> bool {
        if self.is_write {
            let had_written: Vec<bool> = self.calls.iter().map(|call| call.has_written()).collect();
            if self.calls.iter().any(|call| call.begin_write().is_err()) {
                self.calls.iter().zip(had_written).for_each(|(call, had_written)| call.set_written(had_written));
                return false;
            }
        }
        self.delivery_count += 1;
        true
    }

    pub fn finish(self, outcome: BatchOutcome) -> Output {
        Output::Finish(self.request_id, outcome)
    }
}

/// A batch in flight.
#[derive(Debug)]
pub struct Batch {
    pub lane: Option<Lane>,
    pub sent_at: u64,
    pub requests: Vec<QueuedRequest>,
    pub is_write: bool,
    answers: HashMap<String, Option<Answer>>,
}

impl Batch {
    pub fn new(requests: Vec<QueuedRequest>, lane: Option<Lane>, sent_at: u64) -> Self {
        let answers =
            requests.iter().flat_map(|request| &request.actions).map(|action| (action.id.clone(), None)).collect();
        Self { lane, sent_at, is_write: requests.iter().any(|request| request.is_write), requests, answers }
    }

    /// Whether `next` may be sent while this batch is in flight.
    pub fn allows_concurrent(&self, next: &QueuedRequest, uptime: u64) -> bool {
        let can_share = next.scheduling == Scheduling::Shared
            && self.requests.first().is_some_and(|own| own.scheduling == Scheduling::Shared);
        !self.is_write && !next.is_write && (!can_share || self.sent_at + BATCHING_DELAY_MS <= uptime)
    }

    /// Whether a tab that is running answers it at once.
    pub fn is_small(&self) -> bool {
        let is_slow = |pending: &PendingAction| matches!(*pending.action, Action::ListFiles { .. });
        !self.is_write && self.answers.len() <= MAX_SMALL_BATCH_ACTIONS && !self.actions().iter().any(is_slow)
    }

    pub fn actions(&self) -> Vec<PendingAction> {
        self.requests.iter().flat_map(|request| request.actions.clone()).collect()
    }

    pub fn contains_action(&self, action_id: &str) -> bool {
        self.answers.contains_key(action_id)
    }

    /// Records the results of its own actions. Returns whether all have one.
    pub fn record(&mut self, results: impl Iterator<Item = ActionResult>) -> bool {
        for result in results {
            if let Some(slot) = self.answers.get_mut(&result.action_id) {
                *slot = Some(result.into_answer());
            }
        }
        self.answers.values().all(Option::is_some)
    }

    pub fn finish(mut self, outputs: &mut Vec<Output>) {
        for request in self.requests {
            let answers = request.actions.iter().filter_map(|action| self.answers.remove(&action.id)?).collect();
            outputs.push(request.finish(BatchOutcome::Answered(answers)));
        }
    }
}
