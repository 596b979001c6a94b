//! The editor bridge, for Node programs.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering::Relaxed},
    },
    time::Duration,
};

use napi::{
    Env, Status,
    bindgen_prelude::Object,
    threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode},
};
use napi_derive::napi;
use serde::Deserialize;

use super::{
    envelope, parse,
    runtime::{Lifetime, RUNTIME, promise, wait_for},
};
use crate::{
    engine::{Call, CallMetadata},
    error::{Code, Result},
    json::{self, object},
    local::{origin::Origin, registry::Registry},
    log::verbose,
    mcp::{self, arguments::decode},
    progress::{Progress, Update},
    server::{
        AuthenticatedSession, Bridge, Caller, Identity, PORT_RANGE, PortRange, Ports, TabWait, Transport,
        prepare_dispatch,
        sharing::{
            adapter::Adapter,
            server::{OwnerLock, Server},
            settings::{Owner, Settings},
        },
    },
    timeouts::Timeouts,
    tools,
};

/// What the history calls a program.
const AGENT_NAME: &str = "node";

/// Is handed each update as JSON, on Node's thread.
type Listener = ThreadsafeFunction<String, (), String, Status, false>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    connect_stdio: Option<bool>,
    port: Option<u16>,
    port_range: Option<PortRange>,
    spare_ports: Option<bool>,
    allowed_origins: Option<Vec<Origin>>,
    runtime_dir: Option<PathBuf>,
    history: Option<bool>,
    folders: Option<Vec<PathBuf>>,
    dialect: Option<crate::markdown::links::Dialect>,
    timeouts: Option<BTreeMap<String, u64>>,
}

#[napi]
#[derive(Clone)]
pub struct Service {
    bridge: Arc<Bridge>,
    caller: Arc<Caller>,
    settings: Settings,
    registry: Registry,
    connects_stdio: bool,
    port: Arc<AtomicU16>,
    lifetime: Lifetime,
}

#[napi]
impl Service {
    /// The message of its error is an envelope.
    #[napi(constructor, catch_unwind)]

    pub fn new(options: String) -> napi::Result<Self> {
        let service = parse(&{ options }).and_then(decode).and_then(Self::from_options);
        service.map_err(|error| napi::Error::from_reason(envelope(Err::<(), _>(error))))
    }

    /// Opens the ports, and resolves to the main one. That is 0 if none can be bound and there are folders, which need
    /// none.
    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn listen<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        promise(env, self.clone().start())
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn closed<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        self.lifetime.ended(env)
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        let bridge = self.bridge.clone();
        self.lifetime.closing.cancel();
        RUNTIME.spawn(async move { bridge.close().await });
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn call_tool<'env>(
        &self,
        env: &'env Env,
        name: String,
        args: String,
        wait_ms: u32,
        #[napi(ts_arg_type = "(update: string) => void")] on_progress: Option<Listener>,
    ) -> napi::Result<Object<'env>> {
        let dialect = self.settings.dialect;
        self.call(env, wait_ms, on_progress, move || {
            tools::prepare_call(&name, parse(&args)?, CallMetadata::new(AGENT_NAME, dialect), false)
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn dispatch<'env>(&self, env: &'env Env, action: String, wait_ms: u32) -> napi::Result<Object<'env>> {
        self.call(env, wait_ms, None, move || prepare_dispatch(parse(&action)?, CallMetadata::new(AGENT_NAME, None)))
    }

    #[napi(catch_unwind)]
    pub fn bridge_id(&self) -> String {
        self.bridge.hub().query(|tabs, _| tabs.bridge_id())
    }

    #[napi(catch_unwind)]
    pub fn has_live_session(&self) -> bool {
        self.bridge.hub().query(|tabs, now| tabs.has_live_tab(now))
    }

    #[napi]
    pub fn set_port(&self, port: u16) {
        self.port.store(port, Relaxed);
    }

    #[napi(catch_unwind)]
    pub fn create_pairing(&self, origin: String, request: String) -> String {
        let hub = self.bridge.hub().clone();
        wait_for(move || {
            let request = parse(&request)?;
            hub.update(|tabs, now| tabs.check_origin(&origin).and_then(|origin| tabs.pair(&origin, &request, 0, now)))
        })
    }

    #[napi(catch_unwind)]
    pub fn sync_session(&self, origin: String, token: String, request: String) -> String {
        self.run_authenticated(origin, token, move |service, session| {
            let request = parse(&request)?;
            let mut connection = service.bridge.hub().open_connection();
            let transport = Transport::Poll { connection: connection.id, port: 0, can_park: false };
            service.bridge.hub().update(|tabs, now| tabs.sync(session, request, transport, now))?;
            Ok(connection.try_receive())
        })
    }

    #[napi(catch_unwind)]
    pub fn disconnect_session(&self, origin: String, token: String, session_id: String) -> String {
        self.run_authenticated(origin, token, move |service, session| {
            service.bridge.hub().update(|tabs, now| tabs.disconnect(session, &session_id, now))
        })
    }

    #[napi(catch_unwind)]
    pub fn get_status(&self, origin: String, token: String) -> String {
        self.run_authenticated(origin, token, |service, session| {
            Ok(service.bridge.hub().query(|tabs, now| tabs.get_status(session, service.port.load(Relaxed), now)))
        })
    }
}

impl Service {
    fn from_options(options: Options) -> Result<Self> {
        let in_range =
            Ports { range: options.port_range.unwrap_or(PORT_RANGE), spares: options.spare_ports == Some(true) };
        let settings = Settings::new(
            options.port.map_or(in_range, Ports::exactly),
            options.allowed_origins.unwrap_or_default(),
            options.history != Some(false),
            &options.folders.unwrap_or_default(),
            Timeouts::with_overrides(&options.timeouts.unwrap_or_default())?,
        )?;
        let settings = Settings { dialect: options.dialect, ..settings };
        let _entered = RUNTIME.enter();
        Ok(Self {
            bridge: Bridge::new(Identity::random(), settings.timeouts),
            caller: Caller::new(settings.folders.clone(), false),
            settings,
            registry: Registry::new(options.runtime_dir),
            connects_stdio: options.connect_stdio != Some(false),
            port: Arc::default(),
            lifetime: Lifetime::default(),
        })
    }

    async fn start(self) -> Result<u16> {
        let Self { mut settings, registry, bridge, .. } = self.clone();
        let server = Arc::new(match Server::start(&settings, &registry, bridge.clone(), Owner::Program).await {
            Err(error) if error.code == Code::BridgeUnavailable && !settings.folders.is_empty() => {
                Server::without_ports(&settings, &registry, bridge, Owner::Program)
            }
            server => server?,
        });
        let port = server.shared.ports.first().copied().unwrap_or(0);
        self.port.store(port, Relaxed);
        if settings.ports.range.start == 0 {
            settings.ports = Ports::exactly(port);
        }

        let lock = if port == 0 {
            Ok(None)
        } else {
            OwnerLock::acquire(&registry, &settings).await.inspect_err(|error| verbose!("{error}"))
        };
        let adapter = Adapter::new(settings, registry, Owner::Agent);
        adapter.use_server(server.clone()).await;
        let stdio = self.connects_stdio.then(|| mcp::serve(adapter, &self.lifetime.closing)).transpose()?;
        if let Ok(Some(lock)) = lock {
            server.share(lock);
        }
        self.lifetime.tasks.spawn(async move {
            match stdio {
                Some(stdio) => stdio.await,
                None => self.lifetime.closing.cancelled().await,
            }
            server.close().await;
        });
        Ok(port)
    }

    fn call<'env>(
        &self,
        env: &'env Env,
        wait_ms: u32,
        on_progress: Option<Listener>,
        prepare: impl FnOnce() -> Result<Call> + Send + 'static,
    ) -> napi::Result<Object<'env>> {
        let (bridge, caller) = (self.bridge.clone(), self.caller.clone());
        let wait = TabWait::For(Duration::from_millis(wait_ms.into()));
        let show = move |update| {
            let update = match update {
                Update::Working { message, done, total } => {
                    object! { "message": message, "done": done, "total": total }
                }
                Update::Waiting(message) => object! { "message": message },
            };
            let tell =
                |listener: &Listener| listener.call(json::to_string(&update), ThreadsafeFunctionCallMode::NonBlocking);
            std::future::ready(on_progress.as_ref().map(tell))
        };
        promise(env, async move {
            let call = prepare()?;
            Progress::watch(|progress| bridge.call(&caller, &caller.default_agent, call, wait, progress), show).await
        })
    }

    fn run_authenticated<T: serde::Serialize>(
        &self,
        origin: String,
        token: String,
        work: impl FnOnce(&Self, &AuthenticatedSession) -> Result<T> + Send + 'static,
    ) -> String {
        let service = self.clone();
        wait_for(move || {
            let session = service.bridge.hub().query(|tabs, now| {
                tabs.check_origin(&origin).and_then(|origin| tabs.authenticate(&origin, &token, 0, now))
            })?;
            work(&service, &session)
        })
    }
}

#[napi(catch_unwind, ts_return_type = "Promise<string>")]
pub fn resolve_port(env: &Env, range: String) -> napi::Result<Object<'_>> {
    promise(env, async move { Ok(Ports { range: parse(&range)?, spares: false }.bind().await?[0].0) })
}
