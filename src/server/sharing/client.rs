//! Calls to a bridge in another process.

use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::{
    control::{Client, ControlReply, ControlRequest, ToolCall},
    settings::Settings,
};
use crate::{
    error::{Code, Error, Result},
    json::Object,
    local::{
        control::{Address, Disconnected},
        registry::Registry,
    },
    progress::Progress,
    server::{Caller, Identity},
    tools,
    workspace::outcome_unknown,
};

pub struct RemoteBridge {
    pub client: Client,
    pub ports: Vec<u16>,
    /// For the process that takes over from this bridge.
    pub identity: Identity,
    owner_timeout: Duration,
}

impl RemoteBridge {
    /// `None` if no bridge with these `settings` answers.
    pub async fn join(registry: &Registry, settings: &Settings, caller: &Caller) -> Option<Self> {
        Self::join_at(&registry.find::<Settings>(&settings.name())?.control, settings, caller).await
    }

    pub async fn join_at(address: &Address, settings: &Settings, caller: &Caller) -> Option<Self> {
        let client = Client::connect(address).await?;
        let reply = client.call(&ControlRequest::Join(caller.to_state()), Progress::default()).await.ok()?;
        let ControlReply::Joined { identity, ports } = reply else { return None };
        Some(Self { client, ports, identity, owner_timeout: settings.timeouts.owner })
    }

    /// One attempt. `None` means that the bridge has exited and the call is safe to repeat: it only reads, it certainly
    /// did not run, or it is now marked so that the next bridge determines its outcome.
    pub async fn call(&self, caller: &Caller, call: &mut ToolCall, progress: Progress) -> Option<Result<Object>> {
        let agent = caller.get_agent(call.thread_id.as_deref());
        let request = ControlRequest::Call {
            call: call.clone(),
            read_set_version: agent.with_read_set(|read_set| read_set.version),
        };
        let reply = tokio::select! {
            reply = self.client.call(&request, progress) => reply,
            () = self.disconnect_if_unresponsive() => Err(Disconnected { was_sent: true }),
        };
        match reply {
            Ok(ControlReply::Called { result: Err(Error { code: Code::BridgeClosed, .. }), .. }) => {
                let _ = timeout(self.owner_timeout, self.client.ended()).await;
                None
            }
            Ok(ControlReply::Called { result, read_set_changes }) => {
                agent.update_read_set(|read_set| read_set.merge_changes(read_set_changes));
                Some(result)
            }
            Err(Disconnected { was_sent }) if !was_sent || is_read_only(&call.tool) => None,
            // A process that is only suspended may still run the call.
            Err(_) if !self.client.was_disconnected() => {
                call.metadata.was_interrupted = true;
                None
            }
            _ => Some(Err(no_reply(&call.tool, "The bridge's process was suspended during the call"))),
        }
    }

    /// A slow call is not the bridge's fault as long as the bridge answers other requests.
    async fn disconnect_if_unresponsive(&self) {
        loop {
            sleep(self.owner_timeout).await;
            if timeout(self.owner_timeout, self.client.call(&ControlRequest::Report, Progress::default()))
                .await
                .is_err()
            {
                return self.client.disconnect();
            }
        }
    }
}

/// Fails if a bridge that could not be reached still holds its lock.
pub async fn require_no_unresponsive_owner(registry: &Registry, settings: &Settings) -> Result<()> {
    let Some(owner) = registry.find::<Settings>(&settings.name()) else { return Ok(()) };
    Err(owner.explain_unreachable().await)
}

/// The error for a call to `tool` whose reply will not arrive.
pub(super) fn no_reply(tool: &str, cause: &str) -> Error {
    if is_read_only(tool) {
        Code::BridgeUnavailable.because(format!("{cause}. Run `underwritten-mcp doctor`."))
    } else {
        outcome_unknown(cause)
    }
}

fn is_read_only(tool: &str) -> bool {
    tools::find_tool(tool).is_ok_and(|entry| entry.definition.hints.read_only)
}
