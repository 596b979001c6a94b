//! Whether a tab is live and when it was last focused, although its clock may differ from ours.

use super::Now;
use crate::{backend::browser::contract::SessionState, local::timer::millis, timeouts::Timeouts};

/// Clocks closer than this are taken to be the same clock.
const CLOCK_TOLERANCE_MS: f64 = 1000.0;
/// A heartbeat this little behind the last was reordered. One further back is a clock change.
const REORDERING_MS: f64 = 5000.0;
/// A connection also closes when a frozen tab resumes or a socket breaks. Such a tab reconnects within this.
const RECONNECT_TIMEOUT_MS: u64 = 2500;
/// A running tab syncs within this of a request to.
pub const STALL_TIMEOUT_MS: u64 = 2500;

#[derive(Debug, Default)]
pub struct Liveness {
    ttl_ms: u64,
    freeze_timeout_ms: u64,
    /// The last heartbeat and focus, on the tab's clock.
    heartbeat: Option<f64>,
    focus: Option<f64>,
    /// How far the tab's clock is ahead of ours.
    skew: f64,
    /// The same two times for routing, and never in our future.
    pub heartbeat_rank: f64,
    pub focus_rank: Option<f64>,
    expires_at: Option<u64>,
    /// The uptime from which the tab counts as closed, unless it syncs.
    closes_at: Option<u64>,
    gone_at: u64,
    /// The uptime at which it got a response that a running tab follows with a sync.
    sync_expected_since: Option<u64>,
    pub disconnected_at: Option<u64>,
}

impl Liveness {
    pub fn new(timeouts: &Timeouts) -> Self {
        Self { ttl_ms: millis(timeouts.session), freeze_timeout_ms: millis(timeouts.freeze), ..Self::default() }
    }

    pub fn is_reordered(&self, heartbeat: f64) -> bool {
        self.heartbeat.is_some_and(|last| heartbeat < last && last - heartbeat < REORDERING_MS)
    }

    /// Late results do not make a tab live that has disconnected.
    pub fn observe(&mut self, state: &SessionState, has_results: bool, now: Now) {
        let heartbeat = state.last_heartbeat_at;
        let unix_ms = to_float(now.unix_ms);
        // Neither does a sync that was already in flight.
        if self.disconnected_at.is_some_and(|at| has_results || heartbeat - self.skew < to_float(at)) {
            return;
        }
        let ahead = heartbeat - unix_ms;
        let advanced = self.heartbeat.is_some_and(|last| heartbeat > last);
        if advanced || self.heartbeat.is_none() || ahead.abs() <= CLOCK_TOLERANCE_MS {
            let age = if advanced { 0 } else { to_millis(-ahead) };
            self.expires_at = (age <= self.ttl_ms).then_some(now.uptime + self.ttl_ms - age.min(self.ttl_ms));
        }
        self.skew = if ahead.abs() > CLOCK_TOLERANCE_MS { ahead } else { 0.0 };
        let lead = self.skew.max(0.0);
        self.heartbeat_rank = heartbeat - lead;
        if state.last_focus_at != self.focus {
            let plausible = |focus: &f64| *focus <= unix_ms + CLOCK_TOLERANCE_MS;
            self.focus_rank = state.last_focus_at.map(|focus| focus - lead).filter(plausible);
        }
        (self.heartbeat, self.focus) = (Some(heartbeat), state.last_focus_at);
        (self.closes_at, self.disconnected_at, self.sync_expected_since) = (None, None, None);
        self.gone_at = now.uptime + self.freeze_timeout_ms;
    }

    /// How long ago the tab made the heartbeat that has just arrived, as far as we can tell.
    pub fn estimate_latency_ms(&self, now: Now) -> u64 {
        self.heartbeat.map_or(0, |heartbeat| to_millis(to_float(now.unix_ms) + self.skew - heartbeat))
    }

    pub fn expect_sync(&mut self, now: Now) {
        self.sync_expected_since.get_or_insert(now.uptime);
    }

    pub fn is_overdue(&self, timeout_ms: u64, now: Now) -> bool {
        self.sync_expected_since.is_some_and(|since| since + timeout_ms <= now.uptime)
    }

    pub fn schedule_close(&mut self, may_reconnect: bool, now: Now) {
        self.gone_at = now.uptime + RECONNECT_TIMEOUT_MS;
        self.closes_at = Some(if may_reconnect { self.gone_at } else { now.uptime });
    }

    pub fn disconnect(&mut self, now: Now) {
        self.schedule_close(false, now);
        self.disconnected_at = Some(now.unix_ms);
    }

    pub fn has_synced(&self) -> bool {
        self.heartbeat.is_some()
    }

    pub fn is_closed(&self, now: Now) -> bool {
        self.closes_at.is_some_and(|at| at <= now.uptime)
    }

    pub fn is_live(&self, now: Now) -> bool {
        !self.is_closed(now) && self.expires_at.is_some_and(|at| now.uptime <= at)
    }

    /// No further answer can be expected of the tab.
    pub fn is_gone(&self, now: Now) -> bool {
        self.gone_at <= now.uptime
    }

    pub fn expires_at(&self) -> Option<u64> {
        self.expires_at
    }

    pub fn get_heartbeat_age_ms(&self, now: Now) -> Option<u64> {
        self.expires_at.map(|at| (now.uptime + self.ttl_ms).saturating_sub(at))
    }

    pub fn deadlines(&self) -> [Option<u64>; 2] {
        [self.expires_at.map(|at| at + 1), Some(self.gone_at)]
    }
}

#[expect(clippy::cast_precision_loss, reason = "epoch milliseconds are far below 2^53")]
fn to_float(millis: u64) -> f64 {
    millis as f64
}

#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast should saturate")]
fn to_millis(millis: f64) -> u64 {
    millis as u64
}
