//! Starts a project bridge: it listens first, and registers second.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::{
    bridge::Bridge,
    checkout::{Checkout, canonicalize_directory},
    contract::{Id, Whole},
    control::Connection,
    discovery::{About, NAME_PREFIX},
    http,
    session::Session,
    wire_version,
};
use crate::{
    error::{Code, Result, refuse},
    local::{
        self,
        control::{self, Listener},
        origin::Origin,
        registry::{Registration, Registry},
        secret::random_id,
    },
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Options {
    app_root: PathBuf,
    origin: Origin,
    workspace_root: Option<PathBuf>,
    project_id: Option<Id>,
    allowed_origins: Option<Vec<Origin>>,
    host: Option<Loopback>,
    port: Option<u16>,
    command_timeout_ms: Option<Whole<1, 60_000>>,
    protocol_version: Option<u8>,
    registry_root: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub enum Loopback {
    #[default]
    #[serde(rename = "127.0.0.1")]
    V4,
    #[serde(rename = "::1")]
    V6,
    #[serde(rename = "localhost")]
    Named,
}

#[derive(Serialize)]
pub struct Address {
    host: Loopback,
    port: u16,
    pub url: String,
}

pub struct ProjectServer {
    pub about: About,
    pub address: Address,
    bridge: Arc<Bridge>,
    registry: Registry,
    http: local::http::Server,
    shared: Option<(Registration, control::Server)>,
    _timer: AbortOnDropHandle<()>,
}

impl ProjectServer {
    pub async fn start(options: Options) -> Result<Self> {
        let app_root = canonicalize_directory("appRoot", &options.app_root)?;
        let checkout = Checkout::containing(&canonicalize_directory(
            "workspaceRoot",
            options.workspace_root.as_ref().unwrap_or(&app_root),
        )?);
        if !app_root.starts_with(&checkout.root) {
            refuse!(InvalidArguments, "appRoot must lie inside the workspace, {}.", checkout.root.display());
        }
        let project_id = options.project_id.map_or_else(|| default_project_id(&app_root), Ok)?;
        let protocol_version = wire_version::choose(options.protocol_version, &app_root)?;
        let (listener, address) = listen(options.host.unwrap_or_default(), options.port.unwrap_or(0)).await?;

        let bridge = Bridge::new(Session::new(
            project_id.clone(),
            protocol_version,
            options.command_timeout_ms.map_or(5000, |ms| ms.0),
        ));
        let origins = options.allowed_origins.into_iter().flatten().chain([options.origin.clone()]).collect();
        let server = local::http::Server::default();
        server.serve(listener, http::router(bridge.clone(), origins));
        let about = About {
            schema_version: 1,
            protocol_version,
            session_id: random_id(),
            project_id,
            workspace_root: checkout.root,
            app_root,
            git_common_dir: checkout.git_common_dir,
            branch: checkout.branch,
            origin: options.origin,
            endpoint: address.url.clone(),
            started_at: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        };
        let timer = bridge.clone();
        let timer = AbortOnDropHandle::new(tokio::spawn(async move { timer.run_timer().await }));
        Ok(Self {
            about,
            address,
            bridge,
            registry: Registry::new(options.registry_root),
            http: server,
            shared: None,
            _timer: timer,
        })
    }

    /// Lets adapters find the bridge.
    pub async fn register(&mut self) -> Result<()> {
        let listener = Listener::bind().await?;
        let registration = self.registry.publish(
            &format!("{NAME_PREFIX}{}", self.about.session_id),
            &listener.address,
            &self.about,
        )?;
        let bridge = self.bridge.clone();
        self.shared = registration.map(|registration| (registration, listener.serve(move || Connection::new(&bridge))));
        Ok(())
    }

    /// For an adapter in this process.
    pub(super) fn connect(&self) -> Connection {
        Connection::new(&self.bridge)
    }

    pub async fn close(self) {
        let control = self.shared.map(|(_registration, control)| control);
        self.bridge.tell(|session, _| session.close());
        self.http.close().await;
        if let Some(control) = control {
            control.close().await;
        }
    }
}

pub fn default_project_id(app_root: &Path) -> Result<Id> {
    let name = app_root.file_name().unwrap_or_default().to_string_lossy().into_owned();
    name.try_into()
        .map_err(|_| Code::InvalidArguments.because("The app's folder has no usable name. Give a project id."))
}

/// The port on which older inspectors look for a project when they are given no address.
pub fn derived_port(project_id: &str) -> u16 {
    let fnv1a = project_id
        .encode_utf16()
        .fold(2_166_136_261_u32, |hash, unit| (hash ^ u32::from(unit)).wrapping_mul(16_777_619));
    30_000 + (fnv1a % 20_000) as u16
}

async fn listen(host: Loopback, port: u16) -> Result<(TcpListener, Address)> {
    let (ip, name): (IpAddr, _) = match host {
        Loopback::V4 => (Ipv4Addr::LOCALHOST.into(), "127.0.0.1"),
        Loopback::V6 => (Ipv6Addr::LOCALHOST.into(), "[::1]"),
        Loopback::Named => (Ipv4Addr::LOCALHOST.into(), "localhost"),
    };
    let (port, listener) = local::listen(ip, port).await.map_err(|error| {
        Code::BridgeUnavailable
            .because(format!("Cannot listen on {name}:{port}: {error}. Choose another port, or 0 for any."))
    })?;
    Ok((listener, Address { host, port, url: format!("http://{name}:{port}") }))
}

#[test]
fn derived_ports_match_the_inspector() {
    assert_eq!(["sandbox", "my-app", "é😀"].map(derived_port), [30292, 39609, 49905]);
}
