//! Who is calling, and what they have read.

mod read_set;
mod seen_text;
mod versions;

use std::sync::Arc;

use self::read_set::ReadStamp;
pub use self::{
    read_set::{Excerpt, ReadPrecondition, ReadRecord, ReadSet, ReadSource, TextId},
    versions::VersionCache,
};
use super::retry::LateOutcomes;
use crate::{
    sync::Mutex,
    workspace::{Revision, WorkspaceId},
};

const CONVERSATION_PREFIX: &str = "thread-";

pub struct Agent {
    /// The same in every bridge, since the agent's own process chooses it.
    pub id: String,
    /// When its process started, in Unix microseconds.
    pub started_at: u64,
    /// A model behind MCP has a read set and gets short results. A program has neither.
    pub is_model: bool,
    pub late_outcomes: Mutex<LateOutcomes>,
    /// The workspace of its last call that had one.
    pub last_workspace: Mutex<Option<WorkspaceId>>,
    state: Mutex<AgentState>,
}

#[derive(Default)]
struct AgentState {
    read_set: ReadSet,
    writes_in_flight: usize,
    has_had_folder_hint: bool,
    /// A write in flight was composed without the result of any read that ends meanwhile. Such a read must not satisfy
    /// its preconditions, so it is applied after the write, unless its stamp shows that the write superseded it.
    deferred_reads: Vec<(ReadRecord, ReadStamp)>,
}

/// Held by a caller for as long as it waits for a write.
pub struct WriteInFlight<'a>(&'a Agent);

impl Agent {
    pub fn new(id: String, started_at: u64, is_model: bool) -> Arc<Self> {
        Arc::new(Self {
            id,
            started_at,
            is_model,
            late_outcomes: Mutex::default(),
            last_workspace: Mutex::default(),
            state: Mutex::default(),
        })
    }

    /// The agent id of one conversation of a host that multiplexes several on one connection.
    pub fn get_conversation_id(thread_id: &str) -> String {
        format!("{CONVERSATION_PREFIX}{}", Revision::from_text(thread_id))
    }

    pub fn is_conversation_id(id: &str) -> bool {
        id.starts_with(CONVERSATION_PREFIX)
    }

    pub fn with_read_set<T>(&self, read: impl FnOnce(&ReadSet) -> T) -> T {
        read(&self.state.lock().read_set)
    }

    pub fn update_read_set(&self, update: impl FnOnce(&mut ReadSet)) {
        if self.is_model {
            update(&mut self.state.lock().read_set);
        }
    }

    /// The tab that the agent last read or wrote a document in.
    pub fn get_last_session_id(&self) -> Option<String> {
        self.with_read_set(|read_set| read_set.last_session_id().map(str::to_owned))
    }

    pub fn record_read(&self, record: ReadRecord) {
        if !self.is_model {
            return;
        }
        let state = &mut *self.state.lock();
        // A text that is new to the agent only adds preconditions, so that much is recorded at once.
        state.read_set.record_read(&record, state.writes_in_flight == 0);
        if state.writes_in_flight > 0 {
            let stamp = state.read_set.get_stamp(&record);
            state.deferred_reads.push((record, stamp));
        }
    }

    /// True only the first time.
    pub fn take_folder_hint(&self) -> bool {
        !std::mem::replace(&mut self.state.lock().has_had_folder_hint, true)
    }

    pub fn begin_write(&self) -> WriteInFlight<'_> {
        self.state.lock().writes_in_flight += 1;
        WriteInFlight(self)
    }
}

impl Drop for WriteInFlight<'_> {
    fn drop(&mut self) {
        let state = &mut *self.0.state.lock();
        state.writes_in_flight -= 1;
        if state.writes_in_flight == 0 {
            state.deferred_reads.retain(|(record, stamp)| state.read_set.get_stamp(record) == *stamp);
            state.deferred_reads.drain(..).for_each(|(record, _)| state.read_set.record_read(&record, true));
        }
    }
}
