//! Which tab gets a call, and the error if there is none.

use std::cmp::{Ordering, Reverse};

use super::{AuthenticatedSession, Now, STALL_TIMEOUT_MS, Tab, Tabs};
use crate::{
    backend::browser::contract::{SessionStatus, StatusResponse},
    error::{Code, Error, Result},
    local::timer::millis,
    markdown::lines::shorten,
    workspace::TabSummary,
};

/// A tab that has paired syncs within this.
const FIRST_SYNC_TIMEOUT_MS: u64 = 2000;

/// Best first: the extension, trusted origins, then the latest focus, the latest heartbeat, the lowest id.
pub fn compare_rank(a: &Tab, b: &Tab) -> Ordering {
    let focus = |tab: &Tab| tab.liveness.focus_rank.unwrap_or(f64::NEG_INFINITY);
    b.trust_level()
        .cmp(&a.trust_level())
        .then(focus(b).total_cmp(&focus(a)))
        .then(b.liveness.heartbeat_rank.total_cmp(&a.liveness.heartbeat_rank))
        .then_with(|| a.state.session_id.cmp(&b.state.session_id))
}

impl Tabs {
    pub fn route(&self, requested_id: Option<&str>, now: Now) -> Result<String> {
        let live = self.rank_live_tabs(now);
        let selected = live.iter().find(|tab| requested_id.is_none_or(|id| id == tab.state.session_id));
        match (selected, requested_id) {
            (Some(tab), _) => Ok(tab.state.session_id.clone()),
            (None, Some(id)) if !live.is_empty() => Err(Code::SessionNotFound
                .because(format!("No live tab has the sessionId {:?}; a reload changes it.", shorten(id, 100)))
                .call("get_workspace_status", "list the live tabs")),
            (None, _) => Err(self.describe_no_session(now)),
        }
    }

    /// Whether `route` would now give this tab, or for no name any tab.
    pub fn can_route(&self, requested_id: Option<&str>, now: Now) -> bool {
        requested_id.map_or_else(
            || self.has_live_tab(now),
            |id| self.by_id.get(id).is_some_and(|tab| tab.liveness.is_live(now)),
        )
    }

    /// The tab that calls would go to, if it had not stalled while another is running.
    pub fn find_stalled_focus(&self, now: Now) -> Option<&str> {
        let live = self.rank_live_tabs(now);
        let best = live.iter().min_by(|a, b| compare_rank(a, b))?;
        (best.state.session_id != live[0].state.session_id).then_some(&best.state.session_id)
    }

    /// The uptime until which a tab may be about to connect: after start-up, or just after a pairing.
    pub fn get_arrival_deadline(&self) -> u64 {
        let pairing = self.by_id.values().filter(|tab| !tab.liveness.has_synced()).filter_map(|tab| tab.paired_at);
        pairing.map(|at| at + FIRST_SYNC_TIMEOUT_MS).fold(millis(self.timeouts.discovery), u64::max)
    }

    /// Whether a tab of the previous bridge has not reconnected yet: `last_tab`, or one that another tab reports as
    /// focused later.
    pub fn expects_better_tab(&self, last_tab: Option<&str>, now: Now) -> bool {
        let mut expected = self.by_id.values().filter_map(|tab| tab.state.later_tab.as_deref()).chain(last_tab);
        now.uptime < millis(self.timeouts.discovery)
            && expected.any(|id| self.by_id.get(id).is_none_or(|tab| !tab.liveness.has_synced()))
    }

    pub fn has_live_tab(&self, now: Now) -> bool {
        self.by_id.values().any(|tab| tab.liveness.is_live(now))
    }

    pub fn refused_origins(&self) -> Vec<String> {
        self.authentication.refused.iter().cloned().collect()
    }

    /// The live tabs, in routing order.
    pub fn list_live(&self, now: Now) -> Vec<TabSummary> {
        let summarize = |tab: &Tab| TabSummary {
            session_id: tab.state.session_id.clone(),
            origin: tab.origin.to_string(),
            trusted: tab.trust_level() > 0,
            extension_version: tab
                .state
                .page
                .extension_version
                .as_deref()
                .filter(|_| tab.is_verified)
                .map(|version| shorten(version, 40)),
            storage_id: tab.state.page.workspace_id.clone(),
            title: Some(shorten(&tab.state.title, 200)),
            active_file_path: tab.state.active_file_path.clone(),
            storage_mode: tab.state.storage_mode,
            visibility_state: tab.state.visibility_state,
            age_ms: now.unix_ms.saturating_sub(tab.connected_at),
            heartbeat_age_ms: tab.liveness.get_heartbeat_age_ms(now).unwrap_or_default(),
        };
        self.rank_live_tabs(now).into_iter().map(summarize).collect()
    }

    /// Why the first live tab comes first.
    pub fn get_routing_reason(&self, now: Now) -> Option<&'static str> {
        Some(match self.rank_live_tabs(now).as_slice() {
            [] => return None,
            [_] => "it is the only live tab",
            _ if self.find_stalled_focus(now).is_some() => "the tab that was focused last has stopped answering",
            [first, second, ..] if first.is_verified != second.is_verified => "it has the extension's secret",
            [first, second, ..] if first.trust_level() != second.trust_level() => "its origin is trusted",
            [first, second, ..] if first.liveness.focus_rank != second.liveness.focus_rank => "it was focused last",
            _ => "focus is tied, and it comes first by heartbeat and session id",
        })
    }

    /// A page learns nothing of another origin's tabs, or of the extension's.
    pub fn get_status(&self, session: &AuthenticatedSession, port: u16, now: Now) -> StatusResponse {
        let is_visible = |tab: &&Tab| tab.origin == session.origin && tab.admits(session);
        let mut own: Vec<&Tab> =
            self.by_id.values().filter(is_visible).filter(|tab| tab.liveness.has_synced()).collect();
        own.sort_by(|a, b| compare_rank(a, b));
        let active = self.rank_live_tabs(now).first().copied().filter(is_visible);
        let describe = |tab: &Tab| SessionStatus {
            state: tab.state.clone(),
            connected_at: tab.connected_at,
            disconnected_at: tab.liveness.disconnected_at,
            origin: tab.origin.to_string(),
        };
        StatusResponse {
            active_session_id: active.map(|tab| tab.state.session_id.clone()),
            bridge_id: self.bridge_id(),
            pairings: self.by_id.len(),
            port,
            resolved_by: if active.is_some() { "lastFocusAt,lastHeartbeatAt,sessionId" } else { "none" },
            sessions: own.into_iter().map(describe).collect(),
        }
    }

    fn rank_live_tabs(&self, now: Now) -> Vec<&Tab> {
        let mut live: Vec<&Tab> = self.by_id.values().filter(|tab| tab.liveness.is_live(now)).collect();
        let is_any_running = live.iter().any(|tab| tab.liveness.get_heartbeat_age_ms(now) < Some(STALL_TIMEOUT_MS));
        let get_tier = |tab: &Tab| (Reverse(tab.trust_level()), is_any_running && tab.is_stalled(now));
        live.sort_by(|a, b| get_tier(a).cmp(&get_tier(b)).then_with(|| compare_rank(a, b)));
        live
    }

    fn describe_no_session(&self, now: Now) -> Error {
        let latest = self.by_id.values().map(|tab| &tab.liveness).max_by_key(|liveness| liveness.expires_at());
        let cause = match (
            latest.map(|liveness| (liveness.is_closed(now), liveness.get_heartbeat_age_ms(now))),
            self.authentication.refused.front(),
        ) {
            _ if self.authentication.has_unproven_extension => {
                "An extension has connected, but its secret is not this bridge's.".to_owned()
            }
            (Some((true, _)), _) => {
                "The tab was closed, or it disconnected. Ask the user to open the editor again.".to_owned()
            }
            (Some((false, Some(silence))), _) => format!(
                "The tab sent its last heartbeat {} s ago, so it is frozen or asleep. Ask the user to focus the tab.",
                silence / 1000
            ),
            (Some(_), _) => "A tab has paired but sent no fresh heartbeat. Try again in a few seconds.".to_owned(),
            (None, Some(origin)) => format!(
                "A page at {origin} was refused. If that is the user's editor, they can start this server with \
                 --allow-origin {origin}."
            ),
            (None, None) => "No tab has contacted the bridge.".to_owned(),
        };
        Code::NoLiveSession.because(format!("No live underwritten.app session is connected. {cause}")).advise(
            "The website needs our browser extension: ask the user to run `npx -y underwritten-mcp extension`, follow \
             its steps, and open the site. To work on saved files without it, start this server with --folder.",
        )
    }
}
