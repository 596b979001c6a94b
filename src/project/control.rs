//! What an adapter may ask of a project bridge.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    bridge::{Bridge, Lease},
    contract::{CanvasAction, Id, Status},
    refusal::Result,
    session::{Report, Requests},
};
use crate::{
    local::{
        control::{self, Service},
        origin::Origin,
    },
    progress::Progress,
};

pub type Client = control::Client<ProjectRequest, Result<Value>>;

#[derive(Clone, Serialize, Deserialize)]
pub enum ProjectRequest {
    Health,
    Status,
    Release,
    /// What the agent got before the server restarted.
    Resume(Requests),
    // The rest need the claim, and take it if it is free.
    Heartbeat,
    Listen {
        received: Option<Id>,
    },
    Report(Report),
    Canvas(CanvasAction),
}

#[derive(Serialize, Deserialize)]
pub struct Health {
    pub claimed: bool,
    pub status: Status,
    pub refused_origin: Option<Origin>,
}

/// A claim belongs to a connection, so it is free the moment that its adapter dies.
pub struct Connection {
    bridge: Arc<Bridge>,
    agent: Lease,
}

impl Connection {
    pub fn new(bridge: &Arc<Bridge>) -> Self {
        Self { bridge: bridge.clone(), agent: bridge.lease() }
    }
}

impl Service for Connection {
    type Request = ProjectRequest;
    type Reply = Result<Value>;

    async fn call(&self, request: ProjectRequest, _: Progress) -> Result<Value> {
        let Self { bridge, agent } = self;
        if !matches!(
            request,
            ProjectRequest::Health | ProjectRequest::Status | ProjectRequest::Release | ProjectRequest::Resume(_)
        ) {
            bridge.tell(|session, now| session.claim(agent.key, now))?;
        }
        match request {
            ProjectRequest::Health => {
                return Ok(json!(bridge.tell(|session, now| Health {
                    claimed: session.is_claimed(),
                    status: session.public_status(now),
                    refused_origin: session.refused_origin.clone(),
                })));
            }
            ProjectRequest::Listen { received } => return Ok(json!(bridge.listen(received.as_ref()).await?)),
            ProjectRequest::Canvas(action) => return bridge.command(action).await,
            ProjectRequest::Report(report) => {
                bridge.tell(|session, now| session.report(&report, now))?;
                return Ok(report.to_acknowledgement());
            }
            ProjectRequest::Resume(earlier) => bridge.tell(|session, now| session.resume(&earlier, now)),
            ProjectRequest::Release => bridge.tell(|session, now| session.release(agent.key, now)),
            ProjectRequest::Status | ProjectRequest::Heartbeat => {}
        }
        Ok(json!(bridge.tell(|session, now| session.status(now))))
    }
}
