//! The parked polls of one tab, from all ports.

use std::collections::VecDeque;

use super::{PollingProtocol, port_tracker::PortTracker};
use crate::backend::browser::{
    contract::POLL_INTERVAL_MS,
    protocol::PageProtocol,
    sessions::{
        Capacity, Channel, ConnectionId, Lane, Outbox, Output, STALL_TIMEOUT_MS, Slot, SyncEvent, TabIo, Transport,
    },
};

/// A parked poll is released this long before the tab's next interval, so that the next poll has a fresh snapshot.
const TICK_LEAD_MS: u64 = 80;
const RENDERED_BYTES_PER_MS: u64 = 100;

#[derive(Debug, Default)]
pub struct PollingChannel {
    /// Oldest first.
    polls: VecDeque<Poll>,
    ports: PortTracker,
    /// When to release a poll, which requests a heartbeat.
    release_at: Option<u64>,
}

#[derive(Debug)]
struct Poll {
    connection: ConnectionId,
    lane: Lane,
    can_park: bool,
}

impl PollingChannel {
    fn release(&mut self, predicate: impl Fn(&Poll) -> bool, outputs: &mut Vec<Output>) {
        outputs.extend(
            self.polls.iter().filter(|poll| predicate(poll)).map(|poll| Output::Send(poll.connection, Vec::new())),
        );
        self.polls.retain(|poll| !predicate(poll));
    }
}

impl Channel for PollingChannel {
    fn protocol(&self) -> &'static dyn PageProtocol {
        &PollingProtocol
    }

    fn can_accept(&self, transport: Transport) -> bool {
        matches!(transport, Transport::Poll { .. })
    }

    fn accept(&mut self, sync: SyncEvent, tab: &mut TabIo<'_>) {
        let Transport::Poll { connection, port, can_park } = sync.transport else { return };
        self.ports.record_poll(port, tab.now.uptime);
        // The website ignores the response to results, so nothing may be sent in it.
        if sync.has_results {
            return tab.outputs.push(Output::Send(connection, Vec::new()));
        }
        // It has one exchange at a time on a port, so a later poll ends the last.
        tab.outbox.fail_lost_lanes(|lane| lane.port == port && lane.heartbeat < sync.heartbeat, tab.outputs);
        self.release(|parked| parked.lane.port == port, tab.outputs);
        self.polls.push_back(Poll {
            connection,
            lane: Lane { port, heartbeat: sync.heartbeat },
            can_park: can_park && !sync.is_first,
        });
        let since_tick = tab.liveness.estimate_latency_ms(tab.now).min(POLL_INTERVAL_MS / 2);
        self.release_at = Some(tab.now.uptime + POLL_INTERVAL_MS - TICK_LEAD_MS - since_tick);
    }

    /// Closing or reloading the website sends no disconnect. It only drops the parked polls.
    fn remove_connection(&mut self, connection: ConnectionId) -> bool {
        let parked_count = self.polls.len();
        self.polls.retain(|poll| poll.connection != connection);
        parked_count > 0 && self.polls.is_empty()
    }

    fn find_slot(&self, tab: &TabIo<'_>) -> Option<Slot> {
        let is_last_of_many = self.polls.len() == 1 && self.ports.count_polled() > 2;
        if is_last_of_many && get_last_poll_reservation(tab.outbox).is_some_and(|until| tab.now.uptime < until) {
            return None;
        }
        self.polls.front().map(|poll| Slot { connection: poll.connection, lane: Some(poll.lane) })
    }

    fn advance(&mut self, may_hold: bool, tab: &mut TabIo<'_>) -> Option<u64> {
        self.release(|poll| !(may_hold && poll.can_park), tab.outputs);
        // During a write only the last poll's closing shows a reload, and a busy page might abort a new poll.
        if self.release_at.take_if(|time| *time <= tab.now.uptime).is_some()
            && self.polls.len() > usize::from(tab.outbox.is_writing())
            && let Some(poll) = self.polls.pop_front()
        {
            tab.liveness.expect_sync(tab.now);
            tab.outputs.push(Output::Send(poll.connection, Vec::new()));
        }
        self.release_at
            .into_iter()
            .chain(get_last_poll_reservation(tab.outbox))
            .filter(|time| *time > tab.now.uptime)
            .min()
    }

    fn close(&mut self, outputs: &mut Vec<Output>) {
        self.release(|_| true, outputs);
    }

    fn get_capacity(&self) -> Capacity {
        Capacity {
            lane_count: self.ports.count_polled().max(1),
            free_lane_count: self.polls.len(),
            may_be_running_earlier_batch: self.ports.has_unpolled(),
        }
    }

    fn holds_requests(&self) -> bool {
        true
    }

    fn record_request(&mut self, port: u16, uptime: u64) {
        self.ports.record_request(port, uptime);
    }

    fn record_delivery(&mut self, connection: ConnectionId) {
        self.remove_connection(connection);
    }

    /// That port is free, so the next interval brings a poll without a release.
    fn record_completion(&mut self, tab: &mut TabIo<'_>) {
        self.release_at = None;
        tab.liveness.expect_sync(tab.now);
    }

    /// A page in the back/forward cache keeps its polls open. The website also freezes over a large document.
    fn get_stall_timeout_ms(&self, document_bytes: usize) -> Option<u64> {
        Some(STALL_TIMEOUT_MS + document_bytes as u64 / RENDERED_BYTES_PER_MS)
    }
}

/// Until this uptime a file write does not use the tab's last poll, whose closing is the only sign of a reload.
fn get_last_poll_reservation(outbox: &Outbox) -> Option<u64> {
    outbox.unanswered_since.filter(|_| outbox.is_file_write_next()).map(|time| time + POLL_INTERVAL_MS * 3 / 2)
}
