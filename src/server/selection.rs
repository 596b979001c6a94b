//! Selects a call's workspace: the caller's directory, or else the tab that routing picks.

use std::{path::Path, sync::Arc};

use futures_util::future::join_all;
use tokio::time::{Instant, timeout_at};

use super::tab_wait::{TabWait, TabWaitQueue, report_waiting};
use crate::{
    backend::{
        browser::{BrowserBackend, TabHandle, Verification},
        disk::DiskStore,
    },
    blocking,
    engine::Requirement,
    error::{Code, Error, Result},
    list::format_list,
    progress::Progress,
    workspace::{CallState, StorageMode, Workspace, WorkspaceId},
};

#[derive(Clone)]
pub struct Selector {
    pub browser: Arc<BrowserBackend>,
    pub tab_waits: Arc<TabWaitQueue>,
    pub directories: Arc<[Arc<Path>]>,
    /// The call's `sessionId`.
    pub requested_id: Option<String>,
    /// The tab that the agent has been working in.
    pub last_session_id: Option<String>,
    pub requirement: Requirement,
    pub is_write: bool,
    pub wait: TabWait,
    pub state: Arc<CallState>,
    pub progress: Progress,
}

impl Selector {
    /// Whether the call goes to the tab that was focused last, and uses that tab's own storage.
    pub fn follows_focus(&self) -> bool {
        self.directories.is_empty() && self.requested_id.is_none() && self.requirement != Requirement::Nothing
    }

    /// Whether the caller's later calls must wait for this selection. A read that waits for the first tab does not
    /// delay calls that need none.
    pub fn needs_ordering(&self) -> bool {
        let waits_for_tab =
            self.requirement == Requirement::Editor && !self.browser.hub.query(|tabs, now| tabs.has_live_tab(now));
        !self.directories.is_empty() && (self.is_write || !waits_for_tab)
    }

    /// The inner error is for a call that runs without a workspace.
    pub async fn select(&self) -> Result<Result<Workspace>> {
        let workspace = match self.list_candidate_directories() {
            Some(directories) => self.select_directory(directories).await?,
            None if self.requirement == Requirement::Nothing && self.requested_id.is_none() => self
                .browser
                .hub
                .query(|tabs, now| tabs.route(None, now))
                .map(|session_id| self.open_tab(session_id).into_workspace()),
            None => Ok(self.select_tab().await?),
        };
        match (workspace, self.requirement) {
            (Err(error), Requirement::Files | Requirement::Editor) => Err(error),
            (Ok(workspace), Requirement::Editor) => workspace.require_editor().map(drop).map(|()| Ok(workspace)),
            (workspace, _) => Ok(workspace),
        }
    }

    /// `None` if the call is for a tab.
    fn list_candidate_directories(&self) -> Option<&[Arc<Path>]> {
        match &self.requested_id {
            Some(id) => self
                .directories
                .iter()
                .find(|path| WorkspaceId::directory_session_id(path) == *id)
                .map(std::slice::from_ref),
            None => Some(&*self.directories).filter(|directories| !directories.is_empty()),
        }
    }

    /// A named tab's workspace is the caller's directory if the tab shows one.
    async fn select_tab(&self) -> Result<Workspace> {
        let requested_id = self.requested_id.as_deref();
        let is_directory_id = requested_id.is_some_and(WorkspaceId::is_directory_session_id);
        let wait = if is_directory_id { TabWait::For(std::time::Duration::ZERO) } else { self.wait };
        let routed = self
            .tab_waits
            .route(&self.browser.hub, requested_id, self.last_session_id.as_deref(), wait, &self.progress)
            .await;
        let session_id = routed.map_err(|error| {
            if is_directory_id || !self.directories.is_empty() { self.unknown_session() } else { error }
        })?;
        let stores = self.open_available(&self.directories).await;
        let attached = self.attach(vec![session_id.clone()], stores, self.get_selecting_verification()).await?;
        Ok(attached.unwrap_or_else(|| self.open_tab(session_id).into_workspace()))
    }

    async fn select_directory(&self, directories: &[Arc<Path>]) -> Result<Result<Workspace>> {
        let (only_store, stores) = match directories {
            [path] => self.open_directory(path).await.map(|store| (Some(store.clone()), vec![store]))?,
            _ => (None, self.open_available(directories).await),
        };
        if self.requirement != Requirement::Nothing
            && let Some(workspace) = self.wait_for_editor(&stores, only_store.is_some()).await.transpose()
        {
            return Ok(workspace);
        }
        Ok(only_store
            .map(|store| store.into_workspace(self.progress.clone()))
            .ok_or_else(|| self.ambiguous_directory()))
    }

    /// Waits only if the call needs an editor, or if the agent's tab is about to reconnect with its unsaved text.
    async fn wait_for_editor(&self, stores: &[Arc<DiskStore>], is_only_directory: bool) -> Result<Option<Workspace>> {
        let hub = &self.browser.hub;
        let started_at = Instant::now();
        let needs_editor = self.requirement == Requirement::Editor;
        let verification = match (is_only_directory, self.is_write) {
            (false, _) => self.get_selecting_verification(),
            (true, true) => Verification::Write,
            (true, false) => Verification::Read,
        };
        let mut previous_ids = None;
        loop {
            let event = hub.events.notified();
            let (mut tabs, expects_last_tab, arrival_deadline) = hub.query(|tabs, now| {
                let expects_last_tab =
                    self.last_session_id.as_deref().is_some_and(|id| tabs.expects_better_tab(Some(id), now));
                (tabs.list_live(now), expects_last_tab, tabs.get_arrival_deadline())
            });
            // Any tab can be a directory's editor, but only the active one chooses between directories.
            tabs.truncate(if is_only_directory { usize::MAX } else { 1 });
            tabs.retain(|tab| tab.storage_mode == StorageMode::NativeFolder);
            let session_ids: Vec<String> = tabs.into_iter().map(|tab| tab.session_id).collect();
            let deadline = self.wait.get_deadline(hub, started_at, arrival_deadline);
            let may_wait = Instant::now() < deadline;
            if !(may_wait && expects_last_tab) && previous_ids.as_ref() != Some(&session_ids) {
                let mut attached = self.attach(session_ids.clone(), stores.to_vec(), verification).await?;
                if attached.is_none() && needs_editor {
                    attached = self.attach(session_ids.clone(), stores.to_vec(), Verification::Always).await?;
                }
                if attached.is_some() || !needs_editor {
                    return Ok(attached);
                }
                previous_ids = Some(session_ids);
            }
            if !may_wait {
                return Ok(None);
            }
            report_waiting(&self.progress);
            let _ = timeout_at(deadline, event).await;
        }
    }

    /// The directory that the first of `session_ids` to show any of `stores` shows, with that tab as its editor.
    async fn attach(
        &self,
        session_ids: Vec<String>,
        stores: Vec<Arc<DiskStore>>,
        verification: Verification,
    ) -> Result<Option<Workspace>> {
        let tabs: Vec<TabHandle> = session_ids.into_iter().map(|session_id| self.open_tab(session_id)).collect();
        blocking::run_offloadable(async move {
            for tab in tabs {
                if let Some(workspace) = tab.attach(&stores, verification).await? {
                    return Ok(Some(workspace));
                }
            }
            Ok(None)
        })
        .await
    }

    /// For a proof that decides which files the call gets.
    fn get_selecting_verification(&self) -> Verification {
        if self.is_write { Verification::Always } else { Verification::SelectingRead }
    }

    fn open_tab(&self, session_id: String) -> TabHandle {
        self.browser.open_tab(session_id, &self.state, &self.progress)
    }

    async fn open_directory(&self, path: &Arc<Path>) -> Result<Arc<DiskStore>> {
        let path = path.clone();
        let state = self.state.clone();
        let batch_duration = self.browser.hub.timeouts.batch;
        blocking::run_offloadable(async move {
            blocking::offload().await;
            DiskStore::open(&path, state, batch_duration).map(Arc::new)
        })
        .await
    }

    /// A directory that has gone is one that no tab shows.
    async fn open_available(&self, directories: &[Arc<Path>]) -> Vec<Arc<DiskStore>> {
        join_all(directories.iter().map(|path| self.open_directory(path))).await.into_iter().flatten().collect()
    }

    fn ambiguous_directory(&self) -> Error {
        let describe =
            |path: &Arc<Path>| format!("{:?} for {}", WorkspaceId::directory_session_id(path), path.display());
        Code::AmbiguousTarget
            .because(format!(
                "--folder names {} folders, and no active tab shows one of them, so the call must name one.",
                self.directories.len()
            ))
            .advise(format!("Give it a sessionId: {}.", format_list(self.directories.iter().map(describe))))
    }

    fn unknown_session(&self) -> Error {
        let id = crate::markdown::lines::shorten(self.requested_id.as_deref().unwrap_or_default(), 100);
        Code::SessionNotFound
            .because(format!("No live tab, and no folder that --folder names, has the sessionId {id:?}."))
            .call("get_workspace_status", "list them")
    }
}
