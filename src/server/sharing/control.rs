//! What other processes of the same user may request of a shared bridge.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::settings::Owner;
use crate::{
    engine::{
        CallMetadata,
        agent::{Agent, ReadSet},
        retry::BRIDGE_EXITED,
    },
    error::{Code, Error, Result},
    json::Object,
    local::control::{self, Service},
    progress::Progress,
    server::{Bridge, Caller, Identity, TabWait, caller::CallerState},
    sync::Mutex,
    tools,
    workspace::{TabSummary, outcome_unknown},
};

pub type Client = control::Client<ControlRequest, ControlReply>;

#[derive(Serialize, Deserialize)]
pub enum ControlRequest {
    /// Precedes a connection's first call.
    Join(CallerState),
    /// The reply has the changes to the agent's read set since `read_set_version`.
    Call {
        call: ToolCall,
        read_set_version: u64,
    },
    Report,
    /// Clears the history that is in memory.
    ClearHistory,
    Stop,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: String,
    pub arguments: Arc<Value>,
    pub metadata: CallMetadata,
    /// The conversation, if the host multiplexes several on one connection.
    pub thread_id: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub enum ControlReply {
    Joined { identity: Identity, ports: Vec<u16> },
    Called { result: Result<Object>, read_set_changes: ReadSet },
    Report(Report),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub owner: Owner,
    pub ports: Vec<u16>,
    pub attached_agents: usize,
    /// In routing order.
    pub tabs: Vec<TabSummary>,
    pub routing_reason: Option<String>,
    pub refused_origins: Vec<String>,
    /// Live async tasks in the owner. A number that only rises is a leak.
    pub tasks: usize,
    /// Why a call for a tab would fail now.
    pub problem: Option<String>,
}

/// What all connections to a bridge have in common.
pub struct SharedBridge {
    pub bridge: Arc<Bridge>,
    pub ports: Vec<u16>,
    pub stop_requested: CancellationToken,
    owner: Owner,
    terminal_agent: Arc<Agent>,
    usage: Mutex<Usage>,
}

struct Usage {
    model_count: usize,
    last_call_at: Instant,
}

pub struct Connection {
    shared: Arc<SharedBridge>,
    caller: OnceLock<Arc<Caller>>,
}

impl ToolCall {
    pub fn new(
        tool: &str,
        arguments: Value,
        agent_name: &str,
        dialect: Option<crate::markdown::links::Dialect>,
    ) -> Self {
        Self {
            tool: tool.to_owned(),
            arguments: Arc::new(arguments),
            metadata: CallMetadata::new(agent_name, dialect),
            thread_id: None,
        }
    }

    /// The error for finding no bridge to run this call, which an earlier bridge may have begun.
    pub fn convert_link_error(&self, error: Error) -> Error {
        if self.metadata.was_interrupted {
            outcome_unknown(BRIDGE_EXITED).call("history", "see what it did")
        } else {
            error
        }
    }
}

impl SharedBridge {
    pub fn new(bridge: Arc<Bridge>, ports: Vec<u16>, owner: Owner) -> Arc<Self> {
        Arc::new(Self {
            bridge,
            ports,
            stop_requested: CancellationToken::new(),
            owner,
            terminal_agent: Caller::for_terminal(Arc::default()).default_agent.clone(),
            usage: Mutex::new(Usage { model_count: 0, last_call_at: Instant::now() }),
        })
    }

    pub async fn call(&self, caller: &Caller, call: ToolCall, progress: Progress) -> Result<Object> {
        self.usage.lock().last_call_at = Instant::now();
        let agent = caller.get_agent(call.thread_id.as_deref());
        let call =
            tools::prepare_call(&call.tool, Arc::unwrap_or_clone(call.arguments), call.metadata, agent.is_model)?;
        let wait = if self.ports.is_empty() { TabWait::For(Duration::ZERO) } else { TabWait::WhileExpected };
        let result = self.bridge.call(caller, &agent, call, wait, progress).await;
        self.usage.lock().last_call_at = Instant::now();
        result
    }

    /// When the bridge was last used, which is now while a model is attached.
    pub fn get_last_use(&self) -> Instant {
        let usage = self.usage.lock();
        if usage.model_count > 0 { Instant::now() } else { usage.last_call_at }
    }

    fn create_report(&self) -> Report {
        let attached_agents = self.usage.lock().model_count + usize::from(self.owner == Owner::Agent);
        self.bridge.hub().query(|tabs, now| Report {
            owner: self.owner,
            ports: self.ports.clone(),
            attached_agents,
            tabs: tabs.list_live(now),
            routing_reason: tabs.get_routing_reason(now).map(str::to_owned),
            refused_origins: tabs.refused_origins(),
            tasks: tokio::runtime::Handle::current().metrics().num_alive_tasks(),
            problem: tabs.route(None, now).err().map(|error| error.to_string()),
        })
    }

    fn register_caller(&self, state: CallerState) -> Arc<Caller> {
        if state.agent_id == Caller::TERMINAL {
            return Caller::with_agent(self.terminal_agent.clone(), state.directories);
        }
        let caller = Caller::from_state(state);
        self.usage.lock().model_count += usize::from(caller.default_agent.is_model);
        self.bridge.engine.register_agent(&caller.default_agent);
        caller
    }
}

impl Connection {
    pub fn new(shared: Arc<SharedBridge>) -> Self {
        Self { shared, caller: OnceLock::new() }
    }
}

impl Service for Connection {
    type Request = ControlRequest;
    type Reply = ControlReply;

    async fn call(&self, request: ControlRequest, progress: Progress) -> ControlReply {
        let shared = &self.shared;
        match request {
            ControlRequest::Join(state) => {
                self.caller.get_or_init(|| shared.register_caller(state));
                let identity = shared.bridge.hub().query(|tabs, _| tabs.identity().clone());
                return ControlReply::Joined { identity, ports: shared.ports.clone() };
            }
            ControlRequest::Call { call, read_set_version } => {
                let Some(caller) = self.caller.get() else {
                    let error = Code::InvalidRequest.because("A connection must join before it calls.");
                    return ControlReply::Called { result: Err(error), read_set_changes: ReadSet::default() };
                };
                let agent = caller.get_agent(call.thread_id.as_deref());
                let result = shared.call(caller, call, progress).await;
                let read_set_changes = agent.with_read_set(|read_set| read_set.get_changes_since(read_set_version));
                return ControlReply::Called { result, read_set_changes };
            }
            ControlRequest::ClearHistory => shared.bridge.engine.history.clear_memory(),
            ControlRequest::Stop if shared.owner == Owner::Command => shared.stop_requested.cancel(),
            ControlRequest::Stop | ControlRequest::Report => {}
        }
        ControlReply::Report(shared.create_report())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.shared.usage.lock().model_count -=
            usize::from(self.caller.get().is_some_and(|caller| caller.default_agent.is_model));
    }
}
