//! The requests that are queued for one tab, and its batches in flight.

use std::collections::VecDeque;

use super::{
    Lane, Now, Output,
    batch::{BATCHING_DELAY_MS, Batch, BatchOutcome, QueuedRequest, Scheduling},
};
use crate::{
    backend::browser::contract::{ActionResult, PendingAction},
    limits,
    local::timer::millis,
    timeouts::Timeouts,
    workspace::EditorView,
};

const MAX_READ_DELIVERIES: u8 = 4;

#[derive(Debug, Default)]
pub struct Outbox {
    freeze_timeout_ms: u64,
    queue: VecDeque<QueuedRequest>,
    batches: Vec<Batch>,
    /// The uptime since which the tab has had requests and has answered none.
    pub unanswered_since: Option<u64>,
}

impl Outbox {
    pub fn new(timeouts: &Timeouts) -> Self {
        Self { freeze_timeout_ms: millis(timeouts.freeze), ..Self::default() }
    }

    /// The actions of the batch in flight that has no lane.
    pub fn find_serial_batch(&self) -> Option<Vec<PendingAction>> {
        self.batches.iter().find(|batch| batch.lane.is_none()).map(Batch::actions)
    }

    pub fn has_queued(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn is_writing(&self) -> bool {
        self.batches.iter().any(|batch| batch.is_write)
    }

    pub fn is_file_write_next(&self) -> bool {
        self.queue.front().is_some_and(|next| next.is_write && next.scheduling == Scheduling::Dedicated)
    }

    pub fn submit(&mut self, request: QueuedRequest, now: Now) {
        self.unanswered_since.get_or_insert(now.uptime);
        self.queue.push_back(request);
    }

    /// Starts the next batch if one may be sent: one request, or the reads at the front of the queue.
    pub fn start_batch(
        &mut self,
        lane: Option<Lane>,
        view: &EditorView,
        now: Now,
        outputs: &mut Vec<Output>,
    ) -> Option<&Batch> {
        let can_start = |next: &QueuedRequest| {
            self.batches.iter().all(|batch| lane.and(batch.lane).is_some() && batch.allows_concurrent(next, now.uptime))
        };
        while !self.queue.front().filter(|next| can_start(next))?.precondition.is_satisfied_by(view) {
            outputs.extend(self.queue.pop_front().map(|request| request.finish(BatchOutcome::Stale)));
        }
        // Each read may return the whole document, and the reply has a size limit.
        let max_shared_count = (limits::MESSAGE_BYTES / 8 / view.markdown.len().max(1)).min(64);
        let can_share = |request: &&QueuedRequest| !request.is_write && request.scheduling == Scheduling::Shared;
        let reads = self.queue.iter().take(max_shared_count).take_while(can_share).count();
        let mut requests: Vec<QueuedRequest> = self.queue.drain(..reads.max(1)).collect();
        if !requests.iter_mut().all(QueuedRequest::begin_delivery) {
            outputs.extend(requests.into_iter().map(|request| request.finish(BatchOutcome::Cancelled)));
            return self.start_batch(lane, view, now, outputs);
        }
        self.batches.push(Batch::new(requests, lane, now.uptime));
        self.batches.last()
    }

    /// Returns whether a batch has completed.
    pub fn complete(&mut self, mut results: Vec<ActionResult>, now: Now, outputs: &mut Vec<Output>) -> bool {
        let is_answered = |batch: &mut Batch| {
            let own: Vec<_> = results.extract_if(.., |result| batch.contains_action(&result.action_id)).collect();
            !own.is_empty() && batch.record(own.into_iter())
        };
        let ended = self.batches.extract_if(.., is_answered).map(|batch| batch.finish(outputs)).count();
        if ended > 0 {
            self.unanswered_since = (self.has_queued() || !self.batches.is_empty()).then_some(now.uptime);
        }
        ended > 0
    }

    pub fn fail_oversized(&mut self, port: u16, outputs: &mut Vec<Output>) {
        let batches = self.batches.extract_if(.., |batch| batch.lane.is_none_or(|lane| lane.port == port));
        outputs.extend(batches.flat_map(|batch| batch.requests).map(|request| request.finish(BatchOutcome::TooLarge)));
    }

    pub fn fail_lost_lanes(&mut self, is_lost: impl Fn(Lane) -> bool, outputs: &mut Vec<Output>) {
        self.fail_lost(|batch| batch.lane.is_some_and(&is_lost), outputs);
    }

    /// Ends the batches that will get no answer. The website does not deduplicate, so only reads are sent again.
    fn fail_lost(&mut self, is_lost: impl Fn(&Batch) -> bool, outputs: &mut Vec<Output>) {
        for batch in self.batches.extract_if(.., |batch| is_lost(batch)) {
            for request in batch.requests.into_iter().rev() {
                if request.is_write || request.delivery_count >= MAX_READ_DELIVERIES {
                    outputs.push(request.finish(BatchOutcome::Lost));
                } else {
                    self.queue.push_front(request);
                }
            }
        }
    }

    /// Removes batches that have timed out, and requests whose calls are cancelled.
    pub fn remove_abandoned(&mut self, now: Now, outputs: &mut Vec<Output>) {
        let is_abandoned = |batch: &Batch| {
            !batch.requests.is_empty()
                && batch.requests.iter().all(|request| !request.is_write && !request.should_continue())
        };
        let timeout_ms = self.freeze_timeout_ms;
        self.fail_lost(|batch| batch.sent_at + timeout_ms <= now.uptime || is_abandoned(batch), outputs);
        for request in std::mem::take(&mut self.queue) {
            if request.should_continue() {
                self.queue.push_back(request);
            } else {
                outputs.push(request.finish(BatchOutcome::Cancelled));
            }
        }
    }

    /// The emptied batches remain: if the tab returns, it may still be running their actions.
    pub fn fail_all(&mut self, outputs: &mut Vec<Output>) {
        let sent = self.batches.iter_mut().flat_map(|batch| batch.requests.drain(..));
        outputs.extend(sent.chain(self.queue.drain(..)).map(|request| request.finish(BatchOutcome::TabGone)));
        self.batches.retain(|batch| batch.lane.is_some());
    }

    pub fn deadlines(&self) -> impl Iterator<Item = u64> {
        self.batches.iter().flat_map(|batch| {
            let batching_deadline = self.has_queued().then_some(batch.sent_at + BATCHING_DELAY_MS);
            batching_deadline.into_iter().chain([batch.sent_at + self.freeze_timeout_ms])
        })
    }
}
