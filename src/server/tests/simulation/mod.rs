//! A seeded simulation on a paused clock: several agents, several tabs that rewrite their text, and a
//! typing user, with lost, late and repeated messages, freezes, reloads, take-overs and cancellation.
//!
//! Every write adds a unique token, and an oracle says where each token must and must not end up.
//! `SIMULATED_CALLS=100000 cargo test simulation` is the long run.

mod agent;
mod browser;

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    panic,
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use fastrand::Rng;
use futures_util::future::join_all;
use serde_json::json;
use tokio::task::{LocalSet, spawn_local};
use tokio_util::sync::CancellationToken;

use self::{agent::SimulatedAgent, browser::SimulatedTab};
use super::page::SimulatedPage;
use crate::{
    local::registry::Registry,
    server::{Bridge, Identity},
    timeouts::Timeouts,
};

/// Every document has this line, so an edit would apply just as well to the wrong one.
const ANCHOR: &str = "ANCHOR\n";
const UNNORMALIZED: &str = "```js\nx\n```\n|a|b \\| c|\n|:---|---|\n- item\n  ```sh\n  ls\n  ```\n";
const AGENTS: usize = 5;
const TABS: usize = 3;
const STEPS_PER_AGENT: usize = 60;

thread_local! {
    /// The bridge contains its panics and tasks swallow theirs, so they are counted where they happen.
    static PANICS: Cell<usize> = const { Cell::new(0) };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Expectation {
    Present,
    Absent,
    Unknown,
}

#[derive(Default)]
struct Oracle {
    /// For each token: the document that it was meant for, and whether it must be there.
    tokens: BTreeMap<String, (String, Expectation)>,
    /// Documents that may have come to exist twice, and those that may be gone for good.
    copied: BTreeSet<String>,
    deleted: BTreeSet<String>,
    /// How many calls ended in each way.
    outcomes: BTreeMap<String, usize>,
}

/// The process that has the bridge.
#[derive(Clone)]
struct Owner {
    bridge: Arc<Bridge>,
    lifetime: CancellationToken,
    generation: usize,
}

type Shared<T> = Rc<RefCell<T>>;

#[test]
fn no_word_is_lost_doubled_or_misplaced() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| (PANICS.set(PANICS.get() + 1), report(panic)).1));
    let number = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let oracle = Shared::<Oracle>::default();
    let calls = || oracle.borrow().outcomes.values().sum::<usize>() as u64;
    for seed in (number("SEED", 0)..).take_while(|_| calls() < number("SIMULATED_CALLS", 6000)) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        let documents = LocalSet::new().block_on(&runtime, run_episode(seed, &oracle));
        assert_eq!(PANICS.get(), 0, "seed {seed}");
        let Oracle { tokens, copied, deleted, outcomes } = oracle.take();
        oracle.borrow_mut().outcomes = outcomes;
        for (token, (target_name, expectation)) in tokens {
            let found: Vec<&str> = documents
                .iter()
                .flat_map(|text| text.matches(&token).map(|_| get_document_name(text).unwrap()))
                .collect();
            // Nothing that a tab says tells one untitled document from the next, and a deleted file becomes one.
            let may_be_untitled = target_name.contains("untitled") || copied.contains(&target_name);
            let is_target = |name: &str| name == target_name || (may_be_untitled && name.contains("untitled"));
            let is_expected = match (found.len(), copied.contains(&target_name)) {
                (0, _) => expectation != Expectation::Present || deleted.contains(&target_name),
                (count, is_copied) => {
                    (is_copied || (count == 1 && expectation != Expectation::Absent))
                        && found.iter().all(|name| is_target(name))
                }
            };
            assert!(
                is_expected,
                "seed {seed}: {token} should be {expectation:?} in {target_name}, and is in {found:?}"
            );
        }
    }
    let outcomes = &oracle.borrow().outcomes;
    println!("{outcomes:#?}");
    let tools = ["undo", "replace_current_document", "open_file", "move_path", "delete_path", "save_document"];
    let endings =
        ["cancelled", "taken over", "exact files", "OutcomeUnknown", "StaleRevision", "DocumentChanged", "UserTyping"];
    for outcome in tools.map(|tool| format!("ok: {tool}")).iter().map(String::as_str).chain(endings) {
        assert!(outcomes.contains_key(outcome), "the run never produced {outcome}");
    }
}

/// Returns the text of every file at the end.
async fn run_episode(seed: u64, oracle: &Shared<Oracle>) -> Vec<String> {
    let (mut random, directory) = (Rng::with_seed(seed), tempfile::tempdir().unwrap());
    let registry = Registry::new(Some(directory.path().to_owned()));
    let owner = Rc::new(RefCell::new(Owner::start(&registry, 0)));
    let tabs: Vec<_> = (0..TABS).map(|number| SimulatedTab::new(number, &owner, oracle, random.fork())).collect();
    for tab in &tabs {
        spawn_local(browser::run_poll_loop(tab.clone(), if seed % 4 == 3 { 1 } else { 4 }));
    }
    let user = spawn_local(browser::simulate_user(tabs.clone(), registry, random.fork()));
    join_all((0..AGENTS).map(|number| SimulatedAgent::new(&owner, oracle, random.fork()).run(number))).await;
    user.abort();
    // Writes whose callers gave up may still be on their way.
    tokio::time::sleep(Duration::from_secs(600)).await;

    // Only agents save in the first tab, so without their tokens its files are as they began.
    let session_id = tabs[0].borrow().session_id();
    let mut agent = SimulatedAgent::new(&owner, oracle, random.fork());
    let mut is_saved = false;
    for _ in 0..8 {
        is_saved = is_saved
            || agent.call("save_document", json!({ "sessionId": session_id, "overwrite": true })).await.is_ok();
    }
    tokio::time::sleep(Duration::from_secs(60)).await;
    if is_saved && !tabs[0].borrow().may_have_kept_normalized_form {
        for text in tabs[0].borrow().editor.files.values().filter(|text| get_document_name(text) == Some("tab0/a")) {
            let rest: String = text.split_inclusive('\n').filter(|line| !line.starts_with('<')).collect();
            assert_eq!(rest, create_document("tab0/a", true), "seed {seed}");
            *oracle.borrow_mut().outcomes.entry("exact files".to_owned()).or_default() += 1;
        }
    }
    let files = |tab: &Shared<SimulatedTab>| {
        let editor = &mut tab.borrow_mut().editor;
        oracle.borrow_mut().copied.extend(editor.save_as_user("last.md"));
        std::mem::take(&mut editor.files).into_values()
    };
    tabs.iter().flat_map(files).collect()
}

impl Owner {
    fn start(registry: &Registry, generation: usize) -> Self {
        let bridge = Bridge::new(Identity::random(), Timeouts::DEFAULT);
        bridge.enable_persistence(registry);
        Self { bridge, lifetime: CancellationToken::new(), generation }
    }
}

fn create_page(tab_number: usize) -> SimulatedPage {
    let [a, b, log] = ["a", "b", "log"].map(|name| create_document(&format!("tab{tab_number}/{name}"), name != "b"));
    let mut page = SimulatedPage::new(&[("a.md", &a), ("b.md", &b), ("log.md", &log)], true);
    page.load("a.md");
    page.render_fully();
    page
}

/// A document whose second line is its name.
pub fn create_document(name: &str, is_unnormalized: bool) -> String {
    format!("\n{name}\n{ANCHOR}{}end\n", if is_unnormalized { UNNORMALIZED } else { "" })
}

pub fn get_document_name(text: &str) -> Option<&str> {
    text.lines().find(|line| line.starts_with("tab"))
}
