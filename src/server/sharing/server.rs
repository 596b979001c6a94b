//! A bridge with its ports open and, if it is shared, its descriptor published.

use std::sync::Arc;

use tokio::net::TcpListener;

use super::{
    control::{Connection, SharedBridge},
    settings::{Owner, Settings},
};
use crate::{
    backend::browser::http::{Port, create_router},
    error::Result,
    local::{
        control::{self, Listener},
        http,
        registry::{Registration, Registry},
    },
    log::verbose,
    server::Bridge,
    sync::Mutex,
};

/// The exclusive right to be the shared bridge for some [`Settings`].
pub struct OwnerLock {
    listener: Listener,
    registration: Registration,
}

pub struct Server {
    pub shared: Arc<SharedBridge>,
    http: http::Server,
    published: Mutex<Option<(Registration, control::Server)>>,
}

impl OwnerLock {
    /// `None` if another process has it.
    pub async fn acquire(registry: &Registry, settings: &Settings) -> Result<Option<Self>> {
        let listener = Listener::bind().await?;
        let registration = registry.publish(&settings.name(), &listener.address, settings)?;
        Ok(registration.map(|registration| Self { listener, registration }))
    }
}

impl Server {
    pub async fn start(settings: &Settings, registry: &Registry, bridge: Arc<Bridge>, owner: Owner) -> Result<Self> {
        let server = Self::new(settings, registry, bridge, owner, settings.ports.bind().await?);
        verbose!("listening on 127.0.0.1, ports {:?}", server.shared.ports);
        Ok(server)
    }

    /// No tab can reach it, so it serves only directories and the history.
    pub fn without_ports(settings: &Settings, registry: &Registry, bridge: Arc<Bridge>, owner: Owner) -> Self {
        Self::new(settings, registry, bridge, owner, Vec::new())
    }

    fn new(
        settings: &Settings,
        registry: &Registry,
        bridge: Arc<Bridge>,
        owner: Owner,
        listeners: Vec<(u16, TcpListener)>,
    ) -> Self {
        let ports: Vec<u16> = listeners.iter().map(|(port, _)| *port).collect();
        bridge.hub().query(|tabs, _| {
            tabs.allow_origins(&settings.allowed_origins);
            tabs.listen_on(&ports);
        });
        if settings.has_history {
            bridge.enable_persistence(registry);
        }
        let http = http::Server::default();
        for (number, listener) in listeners {
            let extension_secret_file = registry.extension_secret_file().into();
            http.serve(listener, create_router(Port { hub: bridge.hub().clone(), number, extension_secret_file }));
        }
        Self { shared: SharedBridge::new(bridge, ports, owner), http, published: Mutex::default() }
    }

    pub fn share(&self, lock: OwnerLock) {
        let shared = self.shared.clone();
        *self.published.lock() =
            Some((lock.registration, lock.listener.serve(move || Connection::new(shared.clone()))));
    }

    /// Adapters are disconnected last, so that a successor finds the name and the ports free.
    pub async fn close(&self) {
        self.shared.bridge.close().await;
        self.http.close().await;
        let published = self.published.lock().take();
        if let Some((registration, control)) = published {
            drop(registration);
            control.close().await;
        }
    }
}
