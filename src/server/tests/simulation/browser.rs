//! The website's polling loop with lost, late and repeated messages, and its user.

use std::{cell::RefCell, collections::BTreeSet, rc::Rc, sync::Arc, time::Duration};

use fastrand::Rng;
use tokio::{
    task::spawn_local,
    time::{Instant, sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;

use super::{Expectation, Oracle, Owner, Shared, create_page, get_document_name};
use crate::{
    backend::browser::{
        contract::{Action, ActionResult, PendingAction, SessionState},
        hub::{Connection, Hub},
        sessions::Transport,
    },
    local::registry::Registry,
    server::tests::page::{SimulatedPage, send_sync},
};

pub struct SimulatedTab {
    pub editor: SimulatedPage,
    /// A call was interrupted between the website's own save and the write that repairs it.
    pub may_have_kept_normalized_form: bool,
    /// Tokens that were typed in the instant before a load, and that only the bridge can put back.
    dropped: Vec<String>,
    last_typed: Vec<(String, Instant)>,
    number: usize,
    owner: Shared<Owner>,
    oracle: Shared<Oracle>,
    random: Rng,
    loads: usize,
    /// Cancelled by a reload, which ends every exchange.
    page: CancellationToken,
    busy_ports: BTreeSet<u16>,
    focused_at: Option<f64>,
    frozen_until: Instant,
}

impl SimulatedTab {
    pub fn new(number: usize, owner: &Shared<Owner>, oracle: &Shared<Oracle>, random: Rng) -> Shared<Self> {
        let (editor, page, busy_ports) = (create_page(number), CancellationToken::new(), BTreeSet::new());
        Rc::new(RefCell::new(Self {
            editor,
            number,
            owner: owner.clone(),
            oracle: oracle.clone(),
            may_have_kept_normalized_form: false,
            dropped: Vec::new(),
            last_typed: Vec::new(),
            random,
            loads: 0,
            page,
            busy_ports,
            focused_at: None,
            frozen_until: Instant::now(),
        }))
    }

    pub fn session_id(&self) -> String {
        format!("tab{}-{}", self.number, self.loads)
    }

    fn hub(&self) -> Arc<Hub> {
        self.owner.borrow().bridge.hub().clone()
    }

    /// Something has happened after which the bridge cannot finish what it began.
    fn interrupt(&mut self) {
        self.may_have_kept_normalized_form |= self.editor.has_saved_normalized_form;
        let view = self.editor.document().markdown;
        for token in self.dropped.drain(..).filter(|token| !view.contains(token)) {
            self.oracle.borrow_mut().tokens.get_mut(&token).unwrap().1 = Expectation::Unknown;
        }
    }

    fn end_exchanges(&mut self) {
        std::mem::take(&mut self.page).cancel();
        self.busy_ports.clear();
        self.editor.render_fully();
        self.interrupt();
    }

    fn sample_one_in(&mut self, one_in: u32) -> bool {
        self.random.u32(..one_in) == 0
    }

    #[expect(clippy::cast_precision_loss, reason = "far below 2^53")]
    fn get_time(&self) -> f64 {
        self.hub().query(|_, now| now.unix_ms as f64)
    }

    fn snapshot(&self) -> SessionState {
        SessionState { last_focus_at: self.focused_at, ..self.editor.get_state(&self.session_id(), &self.hub()) }
    }

    fn run(&mut self, actions: &[PendingAction]) -> Vec<ActionResult> {
        let run = |pending @ PendingAction { action, .. }: &PendingAction| {
            // Reading a file yields to the event loop, where a render usually but not always waits.
            if matches!(**action, Action::ReadFile { .. }) && self.sample_one_in(2) {
                self.editor.render();
            }
            if matches!(**action, Action::OpenFile { .. } | Action::CreateFile { open_after_create: Some(_), .. }) {
                let is_recent =
                    |(_, at): &(String, Instant)| self.frozen_until.max(*at).elapsed() < Duration::from_secs(2);
                self.dropped = self.last_typed.drain(..).filter(is_recent).map(|(token, _)| token).collect();
            }
            self.editor.run_pending_action(pending)
        };
        actions.iter().map(run).collect()
    }
}

pub async fn run_poll_loop(tab: Shared<SimulatedTab>, ports: u16) {
    loop {
        sleep(Duration::from_secs(1)).await;
        wait_until_unfrozen(&tab).await;
        for port in (0..ports).filter(|&port| tab.borrow_mut().busy_ports.insert(port)) {
            let (tab, page) = (tab.clone(), tab.borrow().page.clone());
            spawn_local(page.run_until_cancelled_owned(async move {
                run_exchange(&tab, port).await;
                tab.borrow_mut().busy_ports.remove(&port);
            }));
        }
    }
}

async fn run_exchange(tab: &Shared<SimulatedTab>, port: u16) {
    let (hub, session) = (tab.borrow().hub(), tab.borrow().snapshot());
    simulate_latency(tab).await;
    let batch = post(&hub, port, session, Vec::new()).receive().await.unwrap().pending_actions;
    simulate_latency(tab).await;
    wait_until_unfrozen(tab).await;
    if batch.is_empty() || tab.borrow_mut().sample_one_in(60) {
        return;
    }
    tab.borrow_mut().editor.render();
    let results = tab.borrow_mut().run(&batch);
    let session = tab.borrow().snapshot();
    sleep(Duration::from_millis(1)).await;
    tab.borrow_mut().editor.render();
    sleep(Duration::from_millis(1)).await;
    tab.borrow_mut().editor.render();
    wait_until_unfrozen(tab).await;

    let delivery = tab.borrow_mut().random.u32(..60);
    if delivery > 1 {
        simulate_latency(tab).await;
        post(&hub, port, session.clone(), results.clone());
    } else {
        tab.borrow_mut().interrupt();
    }
    // 0 is lost, 1 is late, and 2 comes twice.
    if matches!(delivery, 1 | 2) {
        let delay = Duration::from_millis(tab.borrow_mut().random.u64(..4000));
        spawn_local(async move {
            sleep(delay).await;
            post(&hub, port, session, results);
        });
    }
}

fn post(hub: &Arc<Hub>, port: u16, session: SessionState, results: Vec<ActionResult>) -> Connection {
    let connection = hub.open_connection();
    send_sync(hub, Transport::Poll { connection: connection.id, port, can_park: true }, session, results);
    connection
}

async fn simulate_latency(tab: &Shared<SimulatedTab>) {
    let max_ms = if tab.borrow_mut().sample_one_in(20) { 400 } else { 4 };
    let millis = tab.borrow_mut().random.u64(1..max_ms);
    sleep(Duration::from_millis(millis)).await;
}

async fn wait_until_unfrozen(tab: &Shared<SimulatedTab>) {
    let frozen_until = || tab.borrow().frozen_until;
    while frozen_until() > Instant::now() {
        sleep_until(frozen_until()).await;
    }
}

/// Types, moves between tabs and files, reloads, kills the bridge, and lets tabs freeze and the machine sleep.
pub async fn simulate_user(tabs: Vec<Shared<SimulatedTab>>, registry: Registry, mut random: Rng) {
    let mut focused = 0;
    for step in 0.. {
        let max_ms = if random.u8(..5) == 0 { 8000 } else { 300 };
        sleep(Duration::from_millis(random.u64(1..max_ms))).await;
        let event = random.u32(..400);
        if event == 0 {
            for tab in &tabs {
                tab.borrow_mut().frozen_until = Instant::now() + Duration::from_secs(300);
            }
        } else if event < 3 {
            let owner = tabs[0].borrow().owner.clone();
            let successor = Owner::start(&registry, owner.borrow().generation + 1);
            owner.replace(successor).lifetime.cancel();
            for tab in &tabs {
                tab.borrow_mut().end_exchanges();
                tab.borrow_mut().focused_at = None;
            }
        } else if event < 20 {
            focused = random.usize(..tabs.len());
        }
        let mut tab = tabs[focused].borrow_mut();
        match event {
            _ if tab.frozen_until > Instant::now() => {}
            1..20 => tab.focused_at = Some(tab.get_time()),
            20..28 => tab.frozen_until = Instant::now() + Duration::from_millis(random.u64(..40_000)),
            28..34 => {
                tab.editor.reload();
                tab.end_exchanges();
                tab.loads += 1;
            }
            34..60 if focused > 0 => {
                let copied = tab.editor.save_as_user(&format!("saved{step}.md"));
                tab.oracle.borrow_mut().copied.extend(copied);
                tab.interrupt();
                tab.editor.switch_as_user(&format!("tab{focused}/untitled{step}"), &mut random);
            }
            _ => {
                let token = format!("<typed{step}>");
                tab.editor.type_line(&token, &mut random);
                let document = get_document_name(&tab.editor.document().markdown).unwrap().to_owned();
                tab.oracle.borrow_mut().tokens.insert(token.clone(), (document, Expectation::Present));
                tab.last_typed.push((token, Instant::now()));
            }
        }
    }
}
