use std::sync::Arc;

use serde_json::json;

use super::*;
use crate::{
    backend::browser::contract::{Action, ActionResult, SessionState},
    error::Code,
    workspace::CallState,
};

const SITE: &str = "https://underwritten.app";
const EPOCH: u64 = 1_800_000_000_000;

/// `Tabs` on a simulated clock.
struct Harness {
    tabs: Tabs,
    uptime: u64,
    connections: ConnectionId,
    outputs: Vec<Output>,
}

/// A paired page, whose clock is `skew` ahead of the bridge's.
struct Page {
    session: AuthenticatedSession,
    skew: f64,
    focus: Option<f64>,
    text: &'static str,
}

impl Harness {
    fn new() -> Self {
        Self {
            tabs: Tabs::new(Identity::random(), "i".into(), Timeouts::DEFAULT),
            uptime: 0,
            connections: 0,
            outputs: Vec::new(),
        }
    }

    fn now(&self) -> Now {
        Now { uptime: self.uptime, unix_ms: EPOCH + self.uptime }
    }

    #[expect(clippy::cast_precision_loss, reason = "far below 2^53")]
    fn unix_ms(&self) -> f64 {
        self.now().unix_ms as f64
    }

    /// Advances the clock, and runs the state machine only at its deadlines.
    fn wait(&mut self, millis: u64) {
        let end = self.uptime + millis;
        while let Some(next) = self.tabs.advance(self.now()).filter(|&next| next <= end) {
            self.uptime = next;
        }
        self.uptime = end;
        self.outputs.extend(self.tabs.take_outputs());
    }

    fn pair(&mut self, origin: &str, id: &str) -> Result<Page> {
        let origin = self.tabs.check_origin(origin)?;
        let request = PairRequest { session_id: id.into(), page_url: None };
        let token = self.tabs.pair(&origin, &request, 1, self.now())?.browser_token;
        Ok(Page { session: self.tabs.authenticate(&origin, &token, 1, self.now())?, skew: 0.0, focus: None, text: "" })
    }

    fn open(&mut self, origin: &str, id: &str, focus: Option<f64>) -> Page {
        let page = Page { focus, ..self.pair(origin, id).unwrap() };
        self.poll(&page, 1);
        page
    }

    fn sync(&mut self, page: &Page, transport: Transport, completed: &[String]) {
        let session = SessionState {
            session_id: page.session.session_id.clone(),
            last_heartbeat_at: self.unix_ms() + page.skew,
            last_focus_at: page.focus,
            markdown: page.text.into(),
            ..SessionState::default()
        };
        let result = |id: &String| ActionResult { action_id: id.clone(), ok: true, result: json!(1), error: None };
        let request = SyncRequest { session, completed_actions: Some(completed.iter().map(result).collect()) };
        self.tabs.sync(&page.session, request, transport, self.now()).unwrap();
        self.wait(0);
    }

    fn post(&mut self, page: &Page, port: u16, completed: &[String]) -> ConnectionId {
        self.connections += 1;
        self.sync(page, Transport::Poll { connection: self.connections, port, can_park: true }, completed);
        self.connections
    }

    fn poll(&mut self, page: &Page, port: u16) -> ConnectionId {
        self.post(page, port, &[])
    }

    fn submit(&mut self, id: &str, action: Action, precondition: Precondition) -> (RequestId, Arc<CallState>) {
        let call = Arc::<CallState>::default();
        let request = BatchRequest {
            actions: vec![action],
            calls: vec![call.clone()],
            precondition,
            scheduling: Scheduling::Shared,
        };
        (self.tabs.submit(id, request, self.now()), call)
    }

    fn read(&mut self, id: &str) -> RequestId {
        self.submit(id, Action::GetWorkspaceStatus, Precondition::None).0
    }

    fn write(&mut self, id: &str) -> (RequestId, Arc<CallState>) {
        self.submit(id, Action::SaveDocument { path: None }, Precondition::None)
    }

    /// The ids of the actions last sent on a connection, or `None` while it is parked.
    fn get_sent_ids(&mut self, expected: ConnectionId) -> Option<Vec<String>> {
        self.wait(0);
        self.outputs.iter().rev().find_map(|output| match output {
            Output::Send(connection, actions) if *connection == expected => {
                Some(actions.iter().map(|action| action.id.clone()).collect())
            }
            _ => None,
        })
    }

    fn get_outcome(&mut self, expected: RequestId) -> Option<&BatchOutcome> {
        self.wait(0);
        self.outputs.iter().find_map(|output| match output {
            Output::Finish(request_id, end) if *request_id == expected => Some(end),
            _ => None,
        })
    }

    fn route(&self) -> Result<String> {
        self.tabs.route(None, self.now())
    }
}

#[test]
fn routing_goes_by_focus_then_heartbeat_then_id() {
    let mut harness = Harness::new();
    let focus = Some(harness.unix_ms());
    harness.open(SITE, "c", None);
    harness.open(SITE, "b", None);
    assert_eq!(harness.route().unwrap(), "b");
    harness.wait(5);
    harness.open(SITE, "d", None);
    assert_eq!(harness.route().unwrap(), "d");
    harness.open(SITE, "z", focus);
    harness.wait(5);
    harness.open(SITE, "a", None);
    assert_eq!(harness.route().unwrap(), "z");
}

#[test]
fn a_local_page_ranks_last_and_sees_no_other_tab() {
    let mut harness = Harness::new();
    harness.open(SITE, "site", None);
    let local = harness.open("http://localhost:5173", "local", Some(harness.unix_ms()));
    assert_eq!(harness.route().unwrap(), "site");
    assert_eq!(harness.tabs.route(Some("local"), harness.now()).unwrap(), "local");
    assert!(!crate::json::to_string(&harness.tabs.get_status(&local.session, 1, harness.now())).contains("site"));
    assert_eq!(harness.pair("http://localhost:5173", "site").err().unwrap().code, Code::InvalidOrigin);
}

#[test]
fn only_the_site_and_loopback_may_pair() {
    let mut harness = Harness::new();
    for origin in ["https://beta.underwritten.app", "http://[::1]:3", "https://localhost"] {
        assert!(harness.tabs.check_origin(origin).is_ok(), "{origin}");
    }
    for origin in ["null", "http://underwritten.app", "https://notunderwritten.app", "http://localhost.example"] {
        assert!(harness.tabs.check_origin(origin).is_err(), "{origin}");
    }
    assert!(harness.route().unwrap_err().to_string().contains("--allow-origin http://localhost.example"));
}

#[test]
fn a_session_expires_after_fifteen_seconds_and_returns_after_sleep() {
    let mut harness = Harness::new();
    assert!(harness.route().unwrap_err().to_string().contains("--folder"));
    let page = harness.open(SITE, "a", None);
    harness.wait(15_000);
    assert!(harness.route().is_ok());
    harness.wait(1);
    assert!(harness.route().unwrap_err().to_string().contains("focus the tab"));
    harness.wait(8 * 3_600_000);
    harness.poll(&page, 1);
    assert!(harness.route().is_ok());
}

#[test]
fn other_clocks_work_and_the_future_does_not_win() {
    let mut harness = Harness::new();
    let behind = Page { skew: -3_600_000.0, ..harness.pair(SITE, "behind").unwrap() };
    harness.poll(&behind, 1);
    assert!(harness.route().is_err());
    harness.wait(1000);
    harness.poll(&behind, 1);
    assert_eq!(harness.route().unwrap(), "behind");

    let ahead = Page { skew: 9e6, focus: Some(harness.unix_ms() + 9e6), ..harness.pair(SITE, "ahead").unwrap() };
    harness.poll(&ahead, 1);
    harness.wait(10);
    harness.open(SITE, "honest", Some(harness.unix_ms()));
    harness.wait(10);
    harness.poll(&ahead, 1);
    harness.open(SITE, "liar", Some(harness.unix_ms() + 9e6));
    assert_eq!(harness.route().unwrap(), "honest");
}

#[test]
fn the_oldest_poll_is_released_just_before_the_tick() {
    let mut harness = Harness::new();
    let page = harness.open(SITE, "a", None);
    assert_eq!(harness.get_sent_ids(1), Some(vec![]), "a first sync is answered at once");
    let (older, newer) = (harness.poll(&page, 2), harness.poll(&page, 3));
    harness.wait(900);
    assert_eq!(harness.get_sent_ids(older), None);
    harness.wait(50);
    assert_eq!((harness.get_sent_ids(older), harness.get_sent_ids(newer)), (Some(vec![]), None));
}

#[test]
fn reads_share_a_batch_and_a_write_gets_its_own() {
    let mut harness = Harness::new();
    let page = harness.open(SITE, "a", None);
    let (first, second) = (harness.poll(&page, 1), harness.poll(&page, 2));
    let (read, _, _) = (harness.read("a"), harness.read("a"), harness.write("a"));
    let batch = harness.get_sent_ids(first).unwrap();
    assert_eq!((batch.len(), harness.get_sent_ids(second)), (2, None));
    let completion = harness.post(&page, 1, &batch);
    assert_eq!(harness.get_outcome(read), Some(&BatchOutcome::Answered(vec![Ok(json!(1))])));
    assert_eq!(harness.get_sent_ids(completion), Some(vec![]));
    assert_eq!(harness.get_sent_ids(second).unwrap().len(), 1);
}

#[test]
fn a_lost_read_is_sent_again_and_a_lost_write_is_not() {
    let mut harness = Harness::new();
    let page = harness.open(SITE, "a", None);
    harness.read("a");
    let poll_key = harness.poll(&page, 1);
    harness.wait(1000);
    let other_port = harness.poll(&page, 2);
    assert_eq!(harness.get_sent_ids(other_port), None);
    harness.poll(&page, 1);
    let batch = harness.get_sent_ids(other_port).unwrap();
    assert_eq!(Some(&batch), harness.get_sent_ids(poll_key).as_ref());
    harness.post(&page, 2, &batch);

    let (write, _) = harness.write("a");
    harness.wait(1000);
    let next = harness.poll(&page, 1);
    assert_eq!(harness.get_outcome(write), Some(&BatchOutcome::Lost));
    assert_eq!(harness.get_sent_ids(next), None);
}

#[test]
fn a_cancelled_or_stale_write_is_never_sent() {
    let mut harness = Harness::new();
    let page = harness.open(SITE, "a", None);
    let (cancelled, call) = harness.write("a");
    call.cancel();
    let planned = Precondition::SameText(harness.tabs.get_snapshot("a", harness.now()).unwrap().view);
    let (stale, _) = harness.submit("a", Action::SaveDocument { path: None }, planned);
    let connection = harness.poll(&Page { text: "typed", ..page }, 1);
    assert_eq!(harness.get_sent_ids(connection), None);
    assert_eq!(harness.get_outcome(cancelled), Some(&BatchOutcome::Cancelled));
    assert_eq!(harness.get_outcome(stale), Some(&BatchOutcome::Stale));
    assert!(
        !call.has_written()
            && harness.tabs.get_snapshot("a", harness.now()).unwrap().history.activity.changed_at.is_some()
    );
}

#[test]
fn only_the_four_best_tabs_park() {
    let mut harness = Harness::new();
    let pages: Vec<Page> =
        (0..8).map(|n| harness.open(SITE, &n.to_string(), Some(harness.unix_ms() - f64::from(n)))).collect();
    let connections: Vec<ConnectionId> = pages.iter().map(|page| harness.poll(page, 1)).collect();
    let parked: Vec<bool> = connections.iter().map(|&connection| harness.get_sent_ids(connection).is_none()).collect();
    assert_eq!(parked, [true, true, true, true, false, false, false, false]);
}

#[test]
fn a_closed_poll_means_the_tab_left() {
    let mut harness = Harness::new();
    let page = harness.open(SITE, "a", None);
    let (_, parked) = (harness.poll(&page, 1), harness.poll(&page, 2));
    let (write, _) = harness.write("a");
    harness.wait(0);
    harness.tabs.handle_closed_connection(parked, false, harness.now());
    assert!(harness.route().unwrap_err().to_string().contains("closed"));
    harness.wait(2500);
    assert_eq!(harness.get_outcome(write), Some(&BatchOutcome::TabGone));
}

#[test]
fn a_disconnect_ends_polls_and_a_late_completion_does_not_revive() {
    let mut harness = Harness::new();
    let page = harness.open(SITE, "a", None);
    let (poll_key, parked) = (harness.poll(&page, 1), harness.poll(&page, 2));
    harness.read("a");
    let batch = harness.get_sent_ids(poll_key).unwrap();
    harness.tabs.disconnect(&page.session, "a", harness.now()).unwrap();
    assert_eq!(harness.get_sent_ids(parked), Some(vec![]));
    harness.wait(5);
    harness.post(&page, 1, &batch);
    assert!(harness.route().is_err());
}

#[test]
fn a_new_socket_gets_the_unanswered_batch_with_the_same_ids() {
    let mut harness = Harness::new();
    let page = harness.pair(SITE, "a").unwrap();
    harness.sync(&page, Transport::Socket { connection: 100 }, &[]);
    harness.write("a");
    let batch = harness.get_sent_ids(100).unwrap();
    harness.tabs.handle_closed_connection(100, true, harness.now());
    assert!(harness.route().is_ok());
    harness.sync(&page, Transport::Socket { connection: 101 }, &[]);
    assert_eq!(harness.get_sent_ids(101), Some(batch));
}

#[test]
fn the_id_changes_after_a_failed_pairing_but_not_for_an_untrusted_page() {
    let mut harness = Harness::new();
    let page = harness.open(SITE, "a", None);
    let id = harness.tabs.bridge_id();
    let untrusted = harness.tabs.check_origin("http://localhost:1").unwrap();
    assert!(harness.tabs.authenticate(&untrusted, "wrong", 1, harness.now()).is_err());
    harness.wait(5000);
    assert_eq!(harness.tabs.discover(harness.now()), id);

    // This pairing was too slow for the tab, which therefore never uses its token.
    let request = PairRequest { session_id: "b".into(), page_url: None };
    harness.tabs.pair(&page.session.origin, &request, 1, harness.now()).unwrap();
    assert_eq!(harness.tabs.discover(harness.now()), id);
    harness.wait(5000);
    assert_ne!(harness.tabs.discover(harness.now()), id);
}

#[test]
fn local_pages_cannot_evict_the_site() {
    let mut harness = Harness::new();
    for number in 0..limits::TABS {
        harness.open("http://localhost:1", &number.to_string(), None);
    }
    assert_eq!(harness.pair("http://localhost:1", "more").err().unwrap().code, Code::LimitExceeded);
    harness.open(SITE, "site", None);
    assert_eq!(harness.route().unwrap(), "site");
}

#[test]
fn a_port_that_is_used_but_not_polled_may_be_running_an_earlier_batch() {
    let mut harness = Harness::new();
    harness.tabs.listen_on(&[1, 2, 3]);
    let origin = harness.tabs.check_origin(SITE).unwrap();
    let token = harness.tabs.authentication.create_token(&origin, "a");
    let session = harness.tabs.authenticate(&origin, &token, 1, harness.now()).unwrap();
    let page = Page { session, skew: 0.0, focus: None, text: "" };
    // It asks for the status of port 2, and has not discovered port 3.
    for _ in 0..30 {
        harness.poll(&page, 1);
        harness.tabs.authenticate(&origin, &token, 2, harness.now()).unwrap();
        assert!(harness.tabs.get_snapshot("a", harness.now()).unwrap().capacity.may_be_running_earlier_batch);
        harness.wait(1000);
    }
    harness.poll(&page, 2);
    assert!(!harness.tabs.get_snapshot("a", harness.now()).unwrap().capacity.may_be_running_earlier_batch);
}

#[test]
fn a_write_is_never_concurrent_with_another_batch() {
    let mut harness = Harness::new();
    let page = harness.open(SITE, "a", None);
    let connections = [1, 2, 3, 4].map(|port| harness.poll(&page, port));
    harness.write("a");
    harness.write("a");
    harness.read("a");
    harness.wait(500);
    let [first, second, third, _] = connections.map(|connection| harness.get_sent_ids(connection));
    assert_eq!((second, third), (None, None));
    harness.post(&page, 1, &first.unwrap());
    assert_eq!((harness.get_sent_ids(connections[1]).is_some(), harness.get_sent_ids(connections[2])), (true, None));
}

#[test]
fn a_read_does_not_wait_long_for_a_slow_one() {
    let mut harness = Harness::new();
    let page = harness.open(SITE, "a", None);
    let (_, second) = (harness.poll(&page, 1), harness.poll(&page, 2));
    harness.read("a");
    harness.wait(1);
    harness.read("a");
    assert_eq!(harness.get_sent_ids(second), None);
    harness.wait(60);
    assert_eq!(harness.get_sent_ids(second).unwrap().len(), 1);
}

#[test]
fn a_tab_that_stalls_with_open_polls_ranks_last_until_it_runs_again() {
    let mut harness = Harness::new();
    let (focused, other) = (harness.open(SITE, "focused", Some(harness.unix_ms())), harness.open(SITE, "other", None));
    harness.poll(&focused, 1);
    harness.poll(&focused, 2);
    for expected in ["focused", "focused", "focused", "other"] {
        harness.poll(&other, 1);
        harness.wait(1000);
        assert_eq!(harness.route().unwrap(), expected);
    }
    assert_eq!(harness.tabs.find_stalled_focus(harness.now()), Some("focused"));
    harness.poll(&focused, 1);
    assert_eq!((harness.route().unwrap().as_str(), harness.tabs.find_stalled_focus(harness.now())), ("focused", None));
}
