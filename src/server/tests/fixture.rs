//! The same files on each backend, and tool calls on them.

use std::{collections::BTreeMap, fs, sync::Arc, time::Duration};

use serde_json::Value;
use tempfile::TempDir;
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use super::page::{SimulatedPage, send_sync};
use crate::{
    backend::{
        browser::{
            BrowserBackend,
            contract::POLL_INTERVAL_MS,
            hub::Hub,
            sessions::{Identity, Transport},
        },
        disk::DiskStore,
    },
    engine::{CallMetadata, Context, EngineState, Selection, agent::Agent},
    error::Result,
    progress::Progress,
    server::job::{self, Job},
    sync::Mutex,
    timeouts::Timeouts,
    tools,
    workspace::{
        CallState, EntryKind, FileStore, Workspace, WorkspaceId, WorkspaceLock, WorkspacePath, memory::MemoryStore,
    },
};

const SESSION_ID: &str = "tab";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Memory,
    Disk,
    WebSocket,
    Polling,
}

/// The text of each file, and `None` for each directory.
pub type Tree = BTreeMap<String, Option<String>>;

pub struct Fixture {
    storage: Storage,
    engine: Arc<EngineState>,
    agent: Arc<Agent>,
}

enum Storage {
    Memory(Arc<MemoryStore>),
    Disk(TempDir),
    Page { browser: Arc<BrowserBackend>, _tasks: Vec<AbortOnDropHandle<()>> },
}

impl Backend {
    pub const ALL: [Self; 4] = [Self::Memory, Self::Disk, Self::WebSocket, Self::Polling];

    pub fn has_editor(self) -> bool {
        matches!(self, Self::WebSocket | Self::Polling)
    }
}

impl Fixture {
    pub async fn new(backend: Backend, files: &[(&str, &str)]) -> Self {
        let storage = match backend {
            Backend::Memory => {
                let store = MemoryStore::default();
                for (path, text) in files {
                    store.insert_text(path, text);
                }
                Storage::Memory(Arc::new(store))
            }
            Backend::Disk => {
                let directory = tempfile::tempdir().unwrap();
                for (path, text) in files {
                    let path = directory.path().join(path);
                    fs::create_dir_all(path.parent().unwrap()).unwrap();
                    fs::write(path, text).unwrap();
                }
                Storage::Disk(directory)
            }
            Backend::WebSocket | Backend::Polling => {
                connect_page(backend, SimulatedPage::new(files, backend == Backend::Polling)).await
            }
        };
        Self {
            storage,
            engine: Arc::new(EngineState::new(Timeouts::DEFAULT)),
            agent: Agent::new("test".to_owned(), 0, false),
        }
    }

    pub fn open_workspace(&self, state: &Arc<CallState>) -> Workspace {
        let progress = Progress::default();
        match &self.storage {
            Storage::Memory(store) => {
                let id = WorkspaceId::Directory(std::path::Path::new("/memory").into());
                Workspace::new(id, store.clone(), progress)
            }
            Storage::Disk(directory) => {
                let store = DiskStore::open(&directory.path().into(), state.clone(), Timeouts::DEFAULT.batch).unwrap();
                Arc::new(store).into_workspace(progress)
            }
            Storage::Page { browser, .. } => browser.open_tab(SESSION_ID.to_owned(), state, &progress).into_workspace(),
        }
    }

    pub fn open_store(&self) -> Arc<dyn FileStore> {
        self.open_workspace(&Arc::default()).files
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        self.call_with_store(tool, arguments, |store, _| store).await
    }

    /// The call uses the store that `decorate` returns.
    pub async fn call_with_store(
        &self,
        tool: &str,
        arguments: Value,
        decorate: impl FnOnce(Arc<dyn FileStore>, Arc<CallState>) -> Arc<dyn FileStore>,
    ) -> Result<Value> {
        let call = tools::prepare_call(tool, arguments, CallMetadata::new("test", None), false)?;
        let state = Arc::<CallState>::default();
        let workspace = self.open_workspace(&state);
        let workspace = Workspace { files: decorate(workspace.files, state.clone()), ..workspace };
        let context = Context {
            selection: Selection {
                workspace: Ok(workspace),
                is_named: false,
                directories: Arc::default(),
                list_tabs: Box::new(Vec::new),
            },
            lock: WorkspaceLock::default(),
            agent: self.agent.clone(),
            engine: self.engine.clone(),
            state,
            tool: call.tool,
            metadata: call.metadata.clone(),
            arguments_hash: call.arguments_hash.clone(),
            deadline: Instant::now() + Timeouts::DEFAULT.call,
        };
        let (job, receiver) = Job::new(call, context, 0);
        let mut jobs = vec![job];
        while !jobs.is_empty() {
            jobs = job::run(jobs).await;
            sleep(Duration::from_secs(1)).await;
        }
        receiver.await.unwrap().map(Value::Object)
    }

    pub async fn read_tree(&self) -> Tree {
        let store = self.open_store();
        let mut tree = Tree::new();
        let mut directories = vec![WorkspacePath::root()];
        while let Some(directory) = directories.pop() {
            for entry in store.read_directory(&directory).await.unwrap().unwrap() {
                let text = if entry.kind == EntryKind::Directory {
                    directories.push(entry.path.clone());
                    None
                } else {
                    let file = store.read_files(std::slice::from_ref(&entry.path)).await.unwrap().remove(0).unwrap();
                    Some(file.content.text_or_empty().to_owned())
                };
                tree.insert(entry.path.to_string(), text);
            }
        }
        tree
    }
}

async fn connect_page(backend: Backend, page: SimulatedPage) -> Storage {
    let browser = Arc::new(BrowserBackend::new(Identity::random(), Timeouts::DEFAULT));
    let hub = browser.hub.clone();
    let page = Arc::new(Mutex::new(page));
    let mut tasks = match backend {
        Backend::Polling => (1..=4).map(|port| tokio::spawn(poll_port(hub.clone(), page.clone(), port))).collect(),
        _ => vec![tokio::spawn(serve_socket(hub.clone(), page))],
    };
    tasks.push(tokio::spawn(async move { hub.run_timer().await }));
    sleep(Duration::from_secs(3)).await;
    Storage::Page { browser, _tasks: tasks.into_iter().map(AbortOnDropHandle::new).collect() }
}

async fn poll_port(hub: Arc<Hub>, page: Arc<Mutex<SimulatedPage>>, port: u16) {
    let sync = |results| {
        let connection = hub.open_connection();
        send_sync(
            &hub,
            Transport::Poll { connection: connection.id, port, can_park: true },
            page.lock().get_state(SESSION_ID, &hub),
            results,
        );
        connection
    };
    loop {
        let actions = sync(Vec::new()).receive().await.unwrap().pending_actions;
        if !actions.is_empty() {
            let results = page.lock().run_batch(&actions);
            sync(results);
        }
        sleep(Duration::from_millis(POLL_INTERVAL_MS / 10)).await;
    }
}

async fn serve_socket(hub: Arc<Hub>, page: Arc<Mutex<SimulatedPage>>) {
    let mut connection = hub.open_connection();
    let mut results = Vec::new();
    loop {
        send_sync(
            &hub,
            Transport::Socket { connection: connection.id },
            page.lock().get_state(SESSION_ID, &hub),
            results,
        );
        let actions = connection.receive().await.unwrap().pending_actions;
        results = page.lock().run_batch(&actions);
    }
}
