//! One process that makes calls: its directories, and an agent for each of its conversations.

use std::{path::Path, sync::Arc};

use serde::{Deserialize, Serialize};
use tokio_util::task::TaskTracker;

use crate::{
    cache::BoundedCache,
    engine::agent::{Agent, ReadSet},
    history::now_microseconds,
    limits,
    local::secret::random_id,
    sync::Mutex,
};

pub struct Caller {
    /// The directories that `--folder` names. No other caller's calls reach them.
    pub directories: Arc<[Arc<Path>]>,
    /// The agent of the calls that name no conversation.
    pub default_agent: Arc<Agent>,
    /// By agent id.
    conversations: Mutex<BoundedCache<String, Arc<Agent>>>,
    /// Fair, so that calls are queued in their order although selecting a directory can take a request to a tab.
    pub(super) selection_lock: tokio::sync::Mutex<()>,
    pub(super) calls_in_flight: TaskTracker,
}

/// What a bridge in another process needs to continue a [`Caller`]'s work.
#[derive(Serialize, Deserialize)]
pub struct CallerState {
    pub agent_id: String,
    started_at: u64,
    is_model: bool,
    pub directories: Arc<[Arc<Path>]>,
    /// By agent id.
    read_sets: Vec<(String, ReadSet)>,
}

impl Caller {
    /// The id and the name of the one agent of all terminal commands, so that `undo` follows the previous command.
    pub const TERMINAL: &str = "terminal";

    pub fn new(directories: Arc<[Arc<Path>]>, is_model: bool) -> Arc<Self> {
        Self::with_agent(Agent::new(random_id(), now_microseconds(), is_model), directories)
    }

    pub fn for_terminal(directories: Arc<[Arc<Path>]>) -> Arc<Self> {
        Self::with_agent(Agent::new(Self::TERMINAL.to_owned(), 0, false), directories)
    }

    pub fn with_agent(default_agent: Arc<Agent>, directories: Arc<[Arc<Path>]>) -> Arc<Self> {
        let conversations = Mutex::new(BoundedCache::with_max_entries(limits::CONVERSATIONS));
        Arc::new(Self {
            directories,
            default_agent,
            conversations,
            selection_lock: tokio::sync::Mutex::default(),
            calls_in_flight: TaskTracker::new(),
        })
    }

    pub fn from_state(state: CallerState) -> Arc<Self> {
        let caller = Self::with_agent(Agent::new(state.agent_id, state.started_at, state.is_model), state.directories);
        for (agent_id, read_set) in state.read_sets {
            caller.get_agent_by_id(agent_id).update_read_set(|own| *own = read_set);
        }
        caller
    }

    pub fn to_state(&self) -> CallerState {
        let Agent { id, started_at, is_model, .. } = &*self.default_agent;
        let conversations = self.conversations.lock();
        let agents = conversations.iter().map(|(_, agent)| agent).chain([&self.default_agent]);
        CallerState {
            agent_id: id.clone(),
            started_at: *started_at,
            is_model: *is_model,
            directories: self.directories.clone(),
            read_sets: agents.map(|agent| (agent.id.clone(), agent.with_read_set(ReadSet::clone))).collect(),
        }
    }

    pub fn get_agent(&self, thread_id: Option<&str>) -> Arc<Agent> {
        thread_id.map_or_else(|| self.default_agent.clone(), |id| self.get_agent_by_id(Agent::get_conversation_id(id)))
    }

    fn get_agent_by_id(&self, id: String) -> Arc<Agent> {
        let default = &self.default_agent;
        if id == default.id {
            return default.clone();
        }
        self.conversations
            .lock()
            .get_or_insert_with(id.clone(), || Agent::new(id, default.started_at, default.is_model))
            .clone()
    }
}
