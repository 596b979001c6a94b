//! One tab: its last state, its requests, and the channel on which they are sent.

use std::sync::Arc;

use super::{
    AuthenticatedSession, Channel, ConnectionId, Liveness, Now, Outbox, Output, Snapshot, SyncEvent, TabIo, Transport,
    ViewHistory,
    batch::{BatchRequest, QueuedRequest, RequestId},
};
use crate::{
    backend::browser::{
        contract::{SessionState, SyncRequest},
        protocol::create_channel,
    },
    local::origin::Origin,
    timeouts::Timeouts,
    workspace::{EditorView, Visibility},
};

/// The requests of one call, and the calls of one burst, follow each other within this.
const BUSY_WINDOW_MS: u64 = 2000;

#[derive(Debug)]
pub struct Tab {
    pub origin: Origin,
    pub is_trusted: bool,
    /// It has proved that it knows the extension's secret. Only a socket that has done so too can speak for it.
    pub is_verified: bool,
    pub connected_at: u64,
    pub paired_at: Option<u64>,
    /// The last state, whose text is in `view`.
    pub state: SessionState,
    pub view: Arc<EditorView>,
    pub history: ViewHistory,
    pub liveness: Liveness,
    pub channel: Box<dyn Channel>,
    pub outbox: Outbox,
    busy_until: u64,
}

impl Tab {
    pub fn new(session_id: &str, origin: Origin, is_trusted: bool, timeouts: &Timeouts, now: Now) -> Self {
        Self {
            origin,
            is_trusted,
            is_verified: false,
            connected_at: now.unix_ms,
            paired_at: None,
            state: SessionState { session_id: session_id.to_owned(), ..SessionState::default() },
            view: Arc::default(),
            history: ViewHistory::default(),
            liveness: Liveness::new(timeouts),
            channel: create_channel(None),
            outbox: Outbox::new(timeouts),
            busy_until: 0,
        }
    }

    pub fn get_snapshot(&self, now: Now) -> Snapshot {
        Snapshot {
            view: self.view.clone(),
            age_ms: self.liveness.get_heartbeat_age_ms(now).unwrap_or(u64::MAX),
            history: self.history.clone(),
            unanswered_since: self.outbox.unanswered_since,
            capacity: self.channel.get_capacity(),
            connected_at: self.connected_at,
            unix_ms: now.unix_ms,
            origin: self.origin.as_str().into(),
            is_visible: self.state.visibility_state == Visibility::Visible,
            edits_in_place: !self.channel.holds_requests() && self.state.edits_in_place == Some(true),
            is_live: self.liveness.is_live(now),
        }
    }

    /// Tabs of a higher level are routed to first.
    pub fn trust_level(&self) -> u8 {
        if self.is_verified { 2 } else { self.is_trusted.into() }
    }

    pub fn admits(&self, session: &AuthenticatedSession) -> bool {
        session.is_verified || !self.is_verified
    }

    pub fn is_busy(&self, now: Now) -> bool {
        self.outbox.has_queued() || now.uptime < self.busy_until
    }

    pub fn pair(&mut self, port: u16, now: Now) {
        self.channel.record_request(port, now.uptime);
        self.paired_at = Some(now.uptime);
        self.liveness.disconnected_at = None;
    }

    /// Whether it has stopped running although its connections are open. A write may block it for a long time.
    pub fn is_stalled(&self, now: Now) -> bool {
        let timeout_ms = self.channel.get_stall_timeout_ms(self.view.markdown.len());
        !self.outbox.is_writing() && timeout_ms.is_some_and(|timeout_ms| self.liveness.is_overdue(timeout_ms, now))
    }

    pub fn sync(&mut self, request: SyncRequest, transport: Transport, now: Now, outputs: &mut Vec<Output>) {
        let results = request.completed_actions.unwrap_or_default();
        let event = SyncEvent {
            transport,
            heartbeat: request.session.last_heartbeat_at,
            is_first: !self.liveness.has_synced(),
            has_results: !results.is_empty(),
        };
        if !self.liveness.is_reordered(event.heartbeat) {
            let was_live = self.liveness.is_live(now);
            self.liveness.observe(&request.session, event.has_results, now);
            let view = request.session.to_view();
            self.history.record(Some(&*self.view).filter(|_| !event.is_first), &view, was_live, now);
            self.view = Arc::new(view);
            self.state = SessionState { markdown: Arc::default(), ..request.session };
        }
        if !self.channel.can_accept(transport) {
            std::mem::replace(&mut self.channel, create_channel(Some(transport))).close(outputs);
        }
        let io = &mut TabIo { outbox: &mut self.outbox, liveness: &mut self.liveness, outputs, now };
        self.channel.accept(event, io);
        if io.outbox.complete(results, now, io.outputs) {
            self.channel.record_completion(io);
        }
    }

    pub fn handle_closed_connection(&mut self, connection: ConnectionId, may_reconnect: bool, now: Now) {
        if self.channel.remove_connection(connection) {
            self.liveness.schedule_close(may_reconnect, now);
        }
    }

    pub fn submit(&mut self, request_id: RequestId, instance: &str, request: BatchRequest, now: Now) {
        self.outbox.submit(QueuedRequest::new(request_id, instance, request), now);
        self.busy_until = now.uptime + BUSY_WINDOW_MS;
    }

    pub fn advance(&mut self, may_hold: bool, now: Now, outputs: &mut Vec<Output>) -> Option<u64> {
        if self.liveness.is_gone(now) {
            self.outbox.fail_all(outputs);
            if !self.view.markdown.is_empty() {
                self.history.baseline = Arc::default();
                self.view = Arc::new(EditorView { markdown: Arc::default(), ..(*self.view).clone() });
            }
        }
        self.outbox.remove_abandoned(now, outputs);
        let io = &mut TabIo { outbox: &mut self.outbox, liveness: &mut self.liveness, outputs, now };
        while io.liveness.is_live(now)
            && let Some(slot) = self.channel.find_slot(io)
            && let Some(batch) = io.outbox.start_batch(slot.lane, &self.view, now, io.outputs)
        {
            self.history.is_closing_file |= self.view.path().is_some_and(|open| batch.requests[0].deletes(&open));
            if batch.is_small() {
                io.liveness.expect_sync(now);
            }
            io.outputs.push(Output::Send(slot.connection, batch.actions()));
            self.channel.record_delivery(slot.connection);
            self.busy_until = now.uptime + BUSY_WINDOW_MS;
        }
        let channel_deadline = self.channel.advance(may_hold, io);
        let deadlines = self.liveness.deadlines().into_iter().chain([channel_deadline]).flatten();
        deadlines.chain(self.outbox.deadlines()).filter(|&time| time > now.uptime).min()
    }

    /// Ends all connections and requests of the tab.
    pub fn close(&mut self, outputs: &mut Vec<Output>) {
        self.channel.close(outputs);
        self.outbox.fail_all(outputs);
    }
}
