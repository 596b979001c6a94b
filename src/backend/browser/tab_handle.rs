//! One call's handle on one tab. It selects the store and the editor that fit the page's capabilities.

use std::sync::Arc;

use futures_util::future::join_all;
use tokio::time::{Instant, timeout, timeout_at};

use super::{
    BrowserBackend, Verification,
    attachment::{self, Attachment},
    client::{DELIVERY_TIMEOUT, TabClient},
    contract::Capability,
    documents::DocumentsEditor,
    editor::BrowserEditor,
    handle_store::HandleStore,
    store::BrowserStore,
};
use crate::{
    backend::disk::DiskStore,
    error::{Code, Result},
    progress::Progress,
    workspace::{Document, TabSummary, Workspace, WorkspaceId},
};

#[derive(Clone)]
pub struct TabHandle {
    pub(super) backend: Arc<BrowserBackend>,
    pub(super) client: TabClient,
    pub(super) progress: Progress,
}

impl TabHandle {
    /// The tab's own storage, with its editor.
    pub fn into_workspace(self) -> Workspace {
        let workspace = if self.client.page.has(Capability::Storage) {
            let snapshot = self.client.snapshot();
            let id = WorkspaceId::for_page(
                snapshot.origin,
                snapshot.view.storage_mode,
                self.client.page.workspace_id.clone(),
            );
            Workspace::new(id, HandleStore::new(self.client.clone()), self.progress.clone())
        } else {
            Workspace { progress: self.progress.clone(), ..BrowserStore::new(self.client.clone()).to_workspace() }
        };
        self.add_editor(workspace, None)
    }

    /// The one of `directories` that the tab shows, with its editor.
    pub async fn attach(self, directories: &[Arc<DiskStore>], verification: Verification) -> Result<Option<Workspace>> {
        let directory = attachment::find_shown_directory(&self, directories, verification).await?;
        Ok(directory.map(|directory| {
            let workspace = directory.clone().into_workspace(self.progress.clone());
            self.add_editor(workspace, Some(Attachment { directory }))
        }))
    }

    /// The documents of the other live tabs that may show the same files.
    pub(super) async fn read_sibling_documents(&self) -> Vec<Arc<Document>> {
        let read = async |tab: TabSummary| {
            let sibling = self.open_sibling(tab.session_id);
            let last_view = sibling.client.snapshot().view;
            let read_document = async { sibling.into_workspace().editor?.read_document().await.ok() };
            let document = timeout(DELIVERY_TIMEOUT, read_document).await.ok().flatten();
            document.unwrap_or_else(|| Arc::new(Document::from_view(last_view)))
        };
        let active = join_all(self.list_siblings().into_iter().map(read)).await;
        active.iter().flat_map(|document| document.others.iter().chain([document])).cloned().collect()
    }

    /// The workspace of the sibling that has connected since `since_ms`, as after a reload.
    pub(super) async fn wait_for_successor(&self, attachment: Option<&Attachment>, since_ms: u64) -> Option<Workspace> {
        let hub = &self.client.hub;
        let deadline = Instant::now() + hub.timeouts.reload;
        loop {
            let event = hub.events.notified();
            let (now_ms, is_closing) = hub.query(|tabs, now| (now.unix_ms, tabs.is_closing()));
            if let Some(tab) =
                self.list_siblings().into_iter().find(|tab| now_ms.saturating_sub(tab.age_ms) >= since_ms)
            {
                let successor = self.open_sibling(tab.session_id);
                return match attachment {
                    Some(Attachment { directory }) => {
                        successor.attach(std::slice::from_ref(directory), Verification::Always).await.ok()?
                    }
                    None => Some(successor.into_workspace()),
                };
            }
            if is_closing || timeout_at(deadline, event).await.is_err() {
                return None;
            }
        }
    }

    fn add_editor(self, mut workspace: Workspace, attachment: Option<Attachment>) -> Workspace {
        let page = self.client.page.clone();
        if !page.has(Capability::Storage) {
            workspace.editor = Some(Arc::new(BrowserEditor::new(self, attachment)));
        } else if let Some(problem) = &page.editor_problem {
            workspace.editor_error = Some(Code::NoLiveSession.because(&**problem));
        } else if page.has(Capability::Documents) {
            workspace.editor =
                Some(Arc::new(DocumentsEditor { tab: self, files: workspace.files.clone(), attachment }));
        }
        workspace
    }

    fn list_siblings(&self) -> Vec<TabSummary> {
        let own = self.client.snapshot();
        let own_id = self.client.page.workspace_id.as_ref();
        let mut tabs = self.client.hub.query(|tabs, now| tabs.list_live(now));
        tabs.retain(|tab| {
            tab.session_id != self.client.session_id
                && *tab.origin == *own.origin
                && tab.storage_mode == own.view.storage_mode
                && own_id.zip(tab.storage_id.as_ref()).is_none_or(|(own_id, id)| own_id == id)
        });
        tabs
    }

    /// Another tab, for the same calls.
    fn open_sibling(&self, session_id: String) -> Self {
        Self { client: TabClient::new(self.client.hub.clone(), session_id, self.client.calls.clone()), ..self.clone() }
    }
}
