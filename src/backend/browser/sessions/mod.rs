//! Pairing, liveness, routing and batches, as a state machine that takes the time as an argument.
//!
//! Call a method, then [`Tabs::advance`], then carry out [`Tabs::take_outputs`]. `advance` returns its next deadline.

mod authentication;

mod batch;
mod channel;
mod liveness;
mod routing;
mod view_history;

mod outbox;
mod snapshot;
mod tab;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use self::{authentication::Authenticator, tab::Tab};
pub use self::{
    authentication::{AuthenticatedSession, Identity},
    batch::{BatchOutcome, BatchRequest, Precondition, RequestId, Scheduling},
    channel::{Capacity, Channel, Lane, Slot, SyncEvent, TabIo, Transport},
    liveness::{Liveness, STALL_TIMEOUT_MS},
    outbox::Outbox,
    snapshot::{Activity, Snapshot},
    view_history::ViewHistory,
};
use super::{
    contract::{API_VERSION, POLL_INTERVAL_MS, PageInfo, PairRequest, PairResponse, PendingAction, SyncRequest},
    polling::pairing_watch::{PairingStep, PairingWatch},
    protocol::{PageProtocol, create_channel},
};
use crate::{
    error::{Result, refuse},
    limits,
    local::{origin::Origin, timer::millis},
    timeouts::Timeouts,
};

/// Browsers open six connections to a port for all tabs together, and completions need some.
const MAX_TABS_HOLDING_REQUESTS: usize = 4;

/// One moment on two clocks, in milliseconds.
#[derive(Debug, Clone, Copy)]
pub struct Now {
    /// Since the bridge started. It never jumps, so deadlines use it.
    pub uptime: u64,
    /// Since the epoch, to compare with what tabs say.
    pub unix_ms: u64,
}

pub type ConnectionId = u64;

#[derive(Debug)]
pub enum Output {
    /// An empty list requests a heartbeat.
    Send(ConnectionId, Vec<PendingAction>),
    Close(ConnectionId),
    Finish(RequestId, BatchOutcome),
}

pub struct Tabs {
    authentication: Authenticator,
    pairing_watch: PairingWatch,
    by_id: BTreeMap<String, Tab>,
    ports: Vec<u16>,
    outputs: Vec<Output>,
    /// The prefix of every action id. A successor has another, so that a page's deduplication never skips a new action.
    instance: String,
    last_request_id: RequestId,
    is_closing: bool,
    timeouts: Timeouts,
}

impl Tabs {
    pub fn new(identity: Identity, instance: String, timeouts: Timeouts) -> Self {
        Self {
            authentication: Authenticator::new(identity),
            pairing_watch: PairingWatch::default(),
            by_id: BTreeMap::new(),
            ports: Vec::new(),
            outputs: Vec::new(),
            instance,
            last_request_id: 0,
            is_closing: false,
            timeouts,
        }
    }

    /// Trusts these origins as well as the website's.
    pub fn allow_origins(&mut self, origins: &[Origin]) {
        self.authentication.allowed.extend_from_slice(origins);
    }

    pub fn listen_on(&mut self, ports: &[u16]) {
        self.ports = ports.to_vec();
    }

    pub fn is_closing(&self) -> bool {
        self.is_closing
    }

    pub fn identity(&self) -> &Identity {
        &self.authentication.identity
    }

    pub fn bridge_id(&self) -> String {
        match self.pairing_watch.generation() {
            0 => self.identity().id.clone(),
            generation => format!("{}-{}-{generation}", self.identity().id, self.instance),
        }
    }

    pub fn check_origin(&mut self, origin: &str) -> Result<Origin> {
        self.authentication.check_origin(origin)
    }

    /// Verifies a token. A rejected tab never pairs again by itself, so the rejection is recorded.
    pub fn authenticate(&mut self, origin: &Origin, token: &str, port: u16, now: Now) -> Result<AuthenticatedSession> {
        let session = self.authentication.authenticate(origin, token);
        match &session {
            Ok(session) => {
                self.pairing_watch.complete(&PairingStep::Paired(session.session_id.clone(), port));
                if let Some(tab) = self.by_id.get_mut(&session.session_id) {
                    tab.channel.record_request(port, now.uptime);
                }
            }
            Err(_) => self.watch_pairing(PairingStep::Rejected(origin.clone()), origin, now),
        }
        session
    }

    /// A browser has sent the preflight for a pairing, which should follow immediately.
    pub fn handle_pairing_preflight(&mut self, origin: &Origin, port: u16, now: Now) {
        self.watch_pairing(PairingStep::Preflight(origin.clone(), port), origin, now);
    }

    pub fn discover(&mut self, now: Now) -> String {
        self.pairing_watch.advance_generation_if_needed(self.has_live_tab(now), now.uptime);
        self.bridge_id()
    }

    pub fn pair(&mut self, origin: &Origin, request: &PairRequest, port: u16, now: Now) -> Result<PairResponse> {
        let id = &request.session_id;
        if id.is_empty() || id.len() > limits::SESSION_ID_BYTES {
            refuse!(InvalidRequest, "sessionId must have 1 to {} bytes.", limits::SESSION_ID_BYTES);
        }
        self.get_or_insert(origin, id, now)?.pair(port, now);
        self.pairing_watch.complete(&PairingStep::Preflight(origin.clone(), port));
        self.watch_pairing(PairingStep::Paired(id.clone(), port), origin, now);
        Ok(PairResponse {
            api_version: API_VERSION,
            browser_token: self.authentication.create_token(origin, id),
            bridge_id: self.bridge_id(),
            poll_interval_ms: POLL_INTERVAL_MS,
            session_ttl_ms: millis(self.timeouts.session),
        })
    }

    pub fn sync(
        &mut self,
        session: &AuthenticatedSession,
        request: SyncRequest,
        transport: Transport,
        now: Now,
    ) -> Result<()> {
        if request.session.session_id != session.session_id {
            refuse!(PairingRequired, "This token belongs to another session. Pair again.");
        }
        // A tab that arrives without pairing did so with an earlier bridge, on any of these ports.
        let inherited_ports = if self.contains(&session.session_id) { &[][..] } else { &self.ports }.to_vec();
        self.get_or_insert(&session.origin, &session.session_id, now)?;
        let Some(tab) = self.by_id.get_mut(&session.session_id) else { return Ok(()) };
        for port in inherited_ports {
            tab.channel.record_request(port, now.uptime);
        }
        if !tab.admits(session) {
            refuse!(PairingRequired, "This sessionId belongs to the extension. Pair with a new one.");
        }
        tab.is_verified = session.is_verified;
        tab.sync(request, transport, now, &mut self.outputs);
        Ok(())
    }

    /// A sync was too large to read. If it held completions, sending again would not help.
    pub fn handle_oversized_sync(&mut self, session: &AuthenticatedSession, port: u16) {
        if let Some(tab) = self.by_id.get_mut(&session.session_id).filter(|tab| tab.admits(session)) {
            tab.outbox.fail_oversized(port, &mut self.outputs);
        }
    }

    pub fn disconnect(&mut self, session: &AuthenticatedSession, session_id: &str, now: Now) -> Result<()> {
        let Some(tab) =
            self.by_id.get_mut(session_id).filter(|tab| session_id == session.session_id && tab.admits(session))
        else {
            refuse!(SessionNotFound, "This token has no such session. Send the sessionId that it was paired with.");
        };
        tab.liveness.disconnect(now);
        Ok(())
    }

    /// The browser has closed a connection. `may_reconnect` is set if it did so without a close handshake.
    pub fn handle_closed_connection(&mut self, connection: ConnectionId, may_reconnect: bool, now: Now) {
        for tab in self.by_id.values_mut() {
            tab.handle_closed_connection(connection, may_reconnect, now);
        }
    }

    /// Queues actions for one batch. [`Output::Finish`] reports the outcome.
    pub fn submit(&mut self, session_id: &str, request: BatchRequest, now: Now) -> RequestId {
        self.last_request_id += 1;
        match self.by_id.get_mut(session_id) {
            Some(tab) => tab.submit(self.last_request_id, &self.instance, request, now),
            None => self.outputs.push(Output::Finish(self.last_request_id, BatchOutcome::TabGone)),
        }
        self.last_request_id
    }

    pub fn get_protocol(&self, session_id: &str) -> &'static dyn PageProtocol {
        self.by_id.get(session_id).map_or_else(|| create_channel(None).protocol(), |tab| tab.channel.protocol())
    }

    /// The socket of a tab that asks to be told of each finished call.
    pub fn find_call_observer(&self, session_id: &str) -> Option<ConnectionId> {
        self.by_id.get(session_id).filter(|tab| tab.state.observes_calls == Some(true))?.channel.get_socket()
    }

    pub fn get_page_info(&self, session_id: &str) -> PageInfo {
        self.by_id.get(session_id).map(|tab| tab.state.page.clone()).unwrap_or_default()
    }

    pub fn set_unproven_extension(&mut self, is_unproven: bool) {
        self.authentication.has_unproven_extension = is_unproven;
    }

    pub fn get_snapshot(&self, session_id: &str, now: Now) -> Option<Snapshot> {
        self.by_id.get(session_id).map(|tab| tab.get_snapshot(now))
    }

    /// Replaces the recorded activity, since the latest change was the bridge's own.
    pub fn set_activity(&mut self, session_id: &str, activity: Activity) {
        if let Some(tab) = self.by_id.get_mut(session_id) {
            tab.history.activity = activity;
        }
    }

    /// The switch to another root, for which the tab closed its file, has been confirmed.
    pub fn clear_file_closed(&mut self, session_id: &str) {
        if let Some(tab) = self.by_id.get_mut(session_id) {
            tab.history.file_closed_at = None;
        }
    }

    fn contains(&self, session_id: &str) -> bool {
        self.by_id.contains_key(session_id)
    }

    /// Does all that is due, and returns the uptime of the next deadline.
    pub fn advance(&mut self, now: Now) -> Option<u64> {
        let mut tabs: Vec<&mut Tab> = self.by_id.values_mut().collect();
        // A tab with recent requests needs open connections more than one that merely ranks higher.
        tabs.sort_by(|a, b| b.is_busy(now).cmp(&a.is_busy(now)).then_with(|| routing::compare_rank(a, b)));
        let mut free_slot_count = MAX_TABS_HOLDING_REQUESTS;
        let mut next = None;
        for tab in tabs {
            let may_hold =
                free_slot_count > 0 && !self.is_closing && tab.liveness.is_live(now) && tab.channel.holds_requests();
            free_slot_count -= usize::from(may_hold);
            next = next.into_iter().chain(tab.advance(may_hold, now, &mut self.outputs)).min();
        }
        next
    }

    pub fn take_outputs(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.outputs)
    }

    /// Ends every connection and request. Later syncs are answered at once.
    pub fn close(&mut self) {
        self.is_closing = true;
        for mut tab in std::mem::take(&mut self.by_id).into_values() {
            tab.close(&mut self.outputs);
        }
    }

    fn watch_pairing(&mut self, step: PairingStep, origin: &Origin, now: Now) {
        self.pairing_watch.begin(step, self.authentication.is_trusted(origin), now.uptime);
    }

    /// Tokens are stateless, so an evicted tab can return.
    fn get_or_insert(&mut self, origin: &Origin, id: &str, now: Now) -> Result<&mut Tab> {
        let is_trusted = self.authentication.is_trusted(origin);
        if self.by_id.get(id).is_some_and(|tab| tab.origin != *origin) {
            refuse!(InvalidOrigin, "That sessionId is not available to {origin}. Pair with a new one.");
        }
        if !self.contains(id) && self.by_id.len() >= limits::TABS {
            let evicted = self
                .by_id
                .iter()
                .filter(|(_, tab)| !tab.liveness.is_live(now) || (is_trusted && tab.trust_level() == 0))
                .min_by_key(|(_, tab)| (tab.liveness.is_live(now), tab.is_trusted, tab.liveness.expires_at()))
                .map(|(id, _)| id.clone());
            let Some(mut evicted) = evicted.and_then(|id| self.by_id.remove(&id)) else {
                refuse!(LimitExceeded, "The bridge serves at most {} tabs. Close one.", limits::TABS);
            };
            evicted.close(&mut self.outputs);
        }
        Ok(self
            .by_id
            .entry(id.to_owned())
            .or_insert_with(|| Tab::new(id, origin.clone(), is_trusted, &self.timeouts, now)))
    }
}
