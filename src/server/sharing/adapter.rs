//! One process's access to the shared bridge. It joins the bridge or becomes it, and does so again when the owner
//! exits.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::future::BoxFuture;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{
    client::{RemoteBridge, no_reply, require_no_unresponsive_owner},
    control::ToolCall,
    server::{OwnerLock, Server},
    settings::{Owner, Settings},
};
use crate::{
    error::{Result, Wording},
    json::Object,
    local::registry::Registry,
    log::{self, verbose},
    mcp::{self, Definition, ToolHost, ToolRequest},
    progress::Progress,
    server::{Bridge, Caller, Identity, supervisor::bridge_closed},
    sync::Mutex,
    tools,
};

/// A killed owner's sockets close one by one. This lets the last of its ports become free.
const RECONNECT_DELAY: Duration = Duration::from_millis(25);
const REBIND_DELAY: Duration = Duration::from_secs(2);
/// How long after the call's own timeout the bridge's error for it may take to arrive.
const REPLY_MARGIN: Duration = Duration::from_millis(1500);

pub struct Adapter {
    settings: Settings,
    registry: Registry,
    owner: Owner,
    /// While another process runs the calls, its agents mirror their read sets there.
    caller: Arc<Caller>,
    /// Fair, so calls that wait for a new link keep their order.
    link: tokio::sync::Mutex<Option<Arc<Link>>>,
    /// The last attempt to link has failed. Directories need no port, so their calls go to `portless_server` meanwhile.
    is_unlinked: AtomicBool,
    portless_server: OnceLock<Server>,
    identity: Mutex<Identity>,
    closing: CancellationToken,
}

pub enum Link {
    Own(Arc<Server>),
    Remote(RemoteBridge),
}

impl Adapter {
    pub fn new(settings: Settings, registry: Registry, owner: Owner) -> Arc<Self> {
        Arc::new(Self {
            caller: Caller::new(settings.folders.clone(), owner == Owner::Agent),
            settings,
            registry,
            owner,
            link: tokio::sync::Mutex::default(),
            is_unlinked: AtomicBool::new(false),
            portless_server: OnceLock::new(),
            identity: Mutex::new(Identity::random()),
            closing: CancellationToken::new(),
        })
    }

    /// Serves MCP from a bridge that a program has started for itself.
    pub async fn use_server(&self, server: Arc<Server>) {
        *self.link.lock().await = Some(Arc::new(Link::Own(server)));
    }

    /// Stays linked, so that tabs always have a bridge. Resolves if this process becomes its owner.
    pub async fn wait_until_owner(&self) -> Arc<Server> {
        loop {
            match self.get_link().await.as_deref() {
                Ok(Link::Own(server)) => return server.clone(),
                Ok(Link::Remote(remote)) => remote.client.ended().await,
                Err(error) => {
                    verbose!("{error}");
                    sleep(REBIND_DELAY).await;
                }
            }
        }
    }

    pub async fn get_link(&self) -> Result<Arc<Link>> {
        let mut link = self.link.lock().await;
        match link.as_ref() {
            Some(current) if !current.has_ended() => return Ok(current.clone()),
            Some(_) => sleep(RECONNECT_DELAY).await,
            None => {}
        }
        let established = self.closing.run_until_cancelled(self.establish_link()).await.ok_or_else(bridge_closed)?;
        self.is_unlinked.store(established.is_err(), Relaxed);
        Ok(link.insert(Arc::new(established?)).clone())
    }

    async fn establish_link(&self) -> Result<Link> {
        // An owner that holds its lock this long without answering is suspended, so this process runs its own bridge.
        let deadline = Instant::now() + self.settings.timeouts.owner;
        let lock = loop {
            if let Some(remote) = RemoteBridge::join(&self.registry, &self.settings, &self.caller).await {
                verbose!("attached to the shared bridge");
                *self.identity.lock() = remote.identity.clone();
                return Ok(Link::Remote(remote));
            }
            match OwnerLock::acquire(&self.registry, &self.settings).await {
                Ok(None) if Instant::now() < deadline => sleep(RECONNECT_DELAY).await,
                lock => break lock,
            }
        };
        let has_lock = matches!(lock, Ok(Some(_)));
        let bridge = match self.portless_server.get() {
            Some(server) => server.shared.bridge.clone(),
            None => Bridge::new(
                if has_lock { self.identity.lock().clone() } else { Identity::random() },
                self.settings.timeouts,
            ),
        };
        let server = Server::start(&self.settings, &self.registry, bridge, self.owner).await;
        if server.is_err() && !has_lock {
            require_no_unresponsive_owner(&self.registry, &self.settings).await?;
        }
        let server = server?;
        match lock {
            Ok(Some(lock)) => server.share(lock),
            Ok(None) => {}
            Err(error) => log::write_line(format_args!("This bridge will not be shared. {error}")),
        }
        Ok(Link::Own(Arc::new(server)))
    }

    /// Waiting for a new owner counts against the call's timeout too.
    pub async fn call_tool(&self, call: ToolCall, progress: Progress) -> Result<Object> {
        let tool = call.tool.clone();
        let result = timeout(self.settings.timeouts.call + REPLY_MARGIN, self.route_call(call, progress)).await;
        result.unwrap_or_else(|_| Err(no_reply(&tool, "The bridge did not answer in time")))
    }

    async fn route_call(&self, mut call: ToolCall, progress: Progress) -> Result<Object> {
        let can_run_unlinked = || !self.caller.directories.is_empty() && self.is_unlinked.load(Relaxed);
        while !can_run_unlinked() {
            match self.get_link().await.as_deref() {
                Ok(Link::Own(server)) => return server.shared.call(&self.caller, call, progress).await,
                Ok(Link::Remote(remote)) => {
                    let attempt =
                        self.closing.run_until_cancelled(remote.call(&self.caller, &mut call, progress.clone())).await;
                    if let Some(result) = attempt.ok_or_else(|| no_reply(&call.tool, "This server is closing"))? {
                        return result;
                    }
                }
                Err(_) if can_run_unlinked() => {}
                Err(error) => return Err(call.convert_link_error(error.clone())),
            }
        }
        let create_server = || {
            Server::without_ports(
                &self.settings,
                &self.registry,
                Bridge::new(Identity::random(), self.settings.timeouts),
                self.owner,
            )
        };
        self.portless_server.get_or_init(create_server).shared.call(&self.caller, call, progress).await
    }
}

impl Link {
    pub fn ports(&self) -> &[u16] {
        match self {
            Self::Own(server) => &server.shared.ports,
            Self::Remote(remote) => &remote.ports,
        }
    }

    fn has_ended(&self) -> bool {
        matches!(self, Self::Remote(remote) if remote.client.has_ended())
    }
}

impl ToolHost for Adapter {
    fn get_introduction(&self) -> (&'static str, &'static str) {
        ("underwritten", tools::get_instructions(!self.caller.directories.is_empty()))
    }

    fn definitions(&self) -> Vec<&Definition> {
        tools::CATALOG.iter().map(|entry| &entry.definition).collect()
    }

    fn call<'a>(
        &'a self,
        ToolRequest { name, arguments, client, thread_id }: ToolRequest<'a>,
        progress: Progress,
    ) -> BoxFuture<'a, mcp::Reply> {
        Box::pin(async move {
            let call = ToolCall {
                thread_id: thread_id.map(str::to_owned),
                ..ToolCall::new(name, arguments, client, self.settings.dialect)
            };
            match self.call_tool(call, progress).await {
                Ok(result) => mcp::Reply::new(result.into(), false),
                Err(error) => mcp::Reply::new(error.body(&Wording::JSON), true),
            }
        })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            self.closing.cancel();
            if let Some(Link::Own(server)) = self.link.lock().await.as_deref() {
                server.close().await;
            }
            if let Some(server) = self.portless_server.get() {
                server.close().await;
            }
        })
    }
}
