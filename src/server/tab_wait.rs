//! Calls that wait for a tab. They continue in their order of arrival, but none waits behind a call whose tab is still
//! missing.

use std::{collections::BTreeMap, time::Duration};

use tokio::time::{Instant, timeout_at};

use crate::{
    backend::browser::hub::Hub,
    error::Result,
    progress::{Progress, Update},
    sync::Mutex,
};

/// How long a call waits if there is no tab.
#[derive(Debug, Clone, Copy)]
pub enum TabWait {
    For(Duration),
    /// As long as a tab may be about to connect: just after start-up, or after a pairing.
    WhileExpected,
}

/// The session id that each waiting call names, if any, by sequence number.
#[derive(Default)]
pub struct TabWaitQueue(Mutex<BTreeMap<u64, Option<String>>>);

/// Removes its call from the queue when dropped.
struct QueueEntry<'a> {
    queue: &'a TabWaitQueue,
    hub: &'a Hub,
    sequence_number: u64,
}

impl TabWait {
    /// `arrival_deadline` is the uptime until which a tab is expected.
    pub(super) fn get_deadline(self, hub: &Hub, started_at: Instant, arrival_deadline: u64) -> Instant {
        match self {
            Self::For(duration) => started_at + duration.min(hub.timeouts.call),
            Self::WhileExpected => hub.timer.instant_at(arrival_deadline).min(started_at + hub.timeouts.call / 4),
        }
    }
}

impl TabWaitQueue {
    /// The session id of the call's tab. `last_id` is the tab that its agent has been working in.
    pub async fn route(
        &self,
        hub: &Hub,
        requested_id: Option<&str>,
        last_id: Option<&str>,
        wait: TabWait,
        progress: &Progress,
    ) -> Result<String> {
        let started_at = Instant::now();
        let entry = self.enqueue(hub, requested_id);
        let mut has_reported = false;
        loop {
            let event = hub.events.notified();
            let (routed, is_next, expects_better_tab, arrival_deadline) = hub.query(|tabs, now| {
                let is_next =
                    !self.0.lock().range(..entry.sequence_number).any(|(_, id)| tabs.can_route(id.as_deref(), now));
                // After a restart or a takeover, the first tab to reconnect need not be the right one.
                let expects_better_tab = requested_id.is_none() && tabs.expects_better_tab(last_id, now);
                (tabs.route(requested_id, now), is_next, expects_better_tab, tabs.get_arrival_deadline())
            });
            let deadline = if routed.is_ok() && !is_next {
                started_at + hub.timeouts.call
            } else {
                wait.get_deadline(hub, started_at, arrival_deadline)
            };
            if (routed.is_ok() && is_next && !expects_better_tab) || deadline <= Instant::now() {
                return routed;
            }
            if !std::mem::replace(&mut has_reported, true) {
                report_waiting(progress);
            }
            let _ = timeout_at(deadline, event).await;
        }
    }

    fn enqueue<'a>(&'a self, hub: &'a Hub, requested_id: Option<&str>) -> QueueEntry<'a> {
        let mut waiting = self.0.lock();
        let sequence_number = waiting.last_key_value().map_or(0, |(last, _)| last + 1);
        waiting.insert(sequence_number, requested_id.map(str::to_owned));
        QueueEntry { queue: self, hub, sequence_number }
    }
}

pub(super) fn report_waiting(progress: &Progress) {
    progress.report(Update::Waiting("Waiting for the Underwritten tab to connect".to_owned()));
}

impl Drop for QueueEntry<'_> {
    fn drop(&mut self) {
        let mut waiting = self.queue.0.lock();
        waiting.remove(&self.sequence_number);
        if waiting.range(self.sequence_number..).next().is_some() {
            self.hub.events.notify_waiters();
        }
    }
}
