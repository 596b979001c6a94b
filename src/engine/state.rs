//! What the engine keeps from one call to the next, for all agents.

use std::sync::{Arc, Weak};

use super::{
    agent::{Agent, VersionCache},
    autosave::AutosaveWatch,
    identity::SampleCandidates,
};
use crate::{
    cache::BoundedCache,
    history::{History, Summary},
    limits,
    sync::Mutex,
    timeouts::Timeouts,
    workspace::FileIndex,
};

pub struct EngineState {
    pub history: History,
    pub index: FileIndex,
    pub versions: VersionCache,
    pub timeouts: Timeouts,
    /// These two are keyed by session id.
    pub(super) sample_candidates: Mutex<BoundedCache<String, SampleCandidates>>,
    pub(super) autosave_watches: Mutex<BoundedCache<String, AutosaveWatch>>,
    running_agents: Mutex<Vec<Weak<Agent>>>,
}

impl EngineState {
    pub fn new(timeouts: Timeouts) -> Self {
        Self {
            history: History::default(),
            index: FileIndex::default(),
            versions: VersionCache::new(),
            timeouts,
            sample_candidates: Mutex::new(BoundedCache::with_max_entries(limits::TABS)),
            autosave_watches: Mutex::new(BoundedCache::with_max_entries(limits::TABS)),
            running_agents: Mutex::default(),
        }
    }

    /// Records that `agent` is running, until it is dropped.
    pub fn register_agent(&self, agent: &Arc<Agent>) {
        let mut agents = self.running_agents.lock();
        agents.retain(|known| known.strong_count() > 0 && known.as_ptr() != Arc::as_ptr(agent));
        agents.push(Arc::downgrade(agent));
    }

    /// Whether an earlier run of the program `agent_name` made `change`, and has exited. A conversation has the same
    /// id in every run, so its changes belong to no other agent.
    pub fn is_from_earlier_run(&self, change: &Summary, agent: &Agent, agent_name: &str) -> bool {
        let is_running =
            || self.running_agents.lock().iter().filter_map(Weak::upgrade).any(|other| other.id == change.agent_id);
        change.agent_name == agent_name
            && change.microseconds < agent.started_at
            && !Agent::is_conversation_id(&change.agent_id)
            && !is_running()
    }
}
