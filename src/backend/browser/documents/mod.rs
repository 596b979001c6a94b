//! A [`LiveEditor`] on a page that has the `documents` capability. The page reports every open document with its
//! source text and saved text, so the bridge derives the true text without any record of its own.

mod state;
mod writer;

use std::sync::Arc;

use async_trait::async_trait;
use tokio::time::Instant;

use self::state::EditorState;
pub use self::state::StateCache;
use super::{TabHandle, attachment::Attachment, client::TabClient, contract::Command};
use crate::{
    error::Result,
    workspace::{
        Document, EditorCapabilities, EditorStatus, EditorWriter, FileStore, LiveEditor, OpenFile, StorageMode,
        Workspace, WorkspaceStatus, WriteRequest,
    },
};

#[derive(Clone)]
pub struct DocumentsEditor {
    pub tab: TabHandle,
    /// The workspace's store, through which documents are saved.
    pub files: Arc<dyn FileStore>,
    pub attachment: Option<Attachment>,
}

impl DocumentsEditor {
    fn client(&self) -> &TabClient {
        &self.tab.client
    }

    fn get_cached_state(&self) -> Option<Arc<EditorState>> {
        self.tab.backend.editor_states.get(self.session_id())
    }

    async fn read_state(&self) -> Result<Arc<EditorState>> {
        let known = self.get_cached_state();
        let report = self.client().query(EditorState::create_query(known.as_deref())).await?;
        self.tab.backend.editor_states.update(self.client(), known.as_deref(), report).await
    }

    /// Runs `command`, and returns the state right after it. If it fails, it has changed nothing.
    async fn run_command(&self, command: Command) -> Result<Arc<EditorState>> {
        let client = self.client();
        let had_written = client.has_written();
        let known = self.get_cached_state();
        let answers = client.send_commands([command, EditorState::create_query(known.as_deref())]).await?;
        if let Err(failure) = &answers[0] {
            client.set_written(had_written);
            return Err(client.convert_failure(failure));
        }
        match (client.decode(&answers[1]), known) {
            // The user has paused access, or has left the directory, just after the command.
            (Err(_), Some(known)) => Ok(known),
            (report, known) => self.tab.backend.editor_states.update(client, known.as_deref(), report?).await,
        }
    }
}

#[async_trait]
impl LiveEditor for DocumentsEditor {
    fn session_id(&self) -> &str {
        &self.client().session_id
    }

    fn capabilities(&self) -> EditorCapabilities {
        EditorCapabilities {
            edits_in_place: true,
            has_document_tabs: true,
            rejects_control_characters: self.client().page.normalizes_text(),
        }
    }

    fn is_live(&self) -> bool {
        self.client().snapshot().is_live
    }

    async fn read_status(&self) -> Result<EditorStatus> {
        let state = self.read_state().await?;
        let view = &state.document.view;
        let workspace = WorkspaceStatus {
            active_file_path: view.file_path.clone(),
            has_native_folder_selected: view.storage_mode == StorageMode::NativeFolder,
            has_unsaved_changes: state.document.is_unsaved,
            storage_mode: view.storage_mode,
        };
        Ok(EditorStatus { workspace, is_user_typing: state.is_user_typing, document: Some(Ok(state.document.clone())) })
    }

    async fn read_document(&self) -> Result<Arc<Document>> {
        Ok(self.read_state().await?.document.clone())
    }

    async fn read_other_documents(&self) -> Vec<Arc<Document>> {
        self.tab.read_sibling_documents().await
    }

    fn get_recent_document(&self) -> Option<Arc<Document>> {
        let open_path = self.client().snapshot().view.path();
        let state =
            self.get_cached_state().filter(|state| !state.is_user_typing && state.document.path == open_path)?;
        Some(Arc::new(Document { is_cached: true, ..(*state.document).clone() }))
    }

    fn get_open_file(&self) -> Option<OpenFile> {
        let path = self.client().snapshot().view.path()?;
        let is_unsaved = self.get_cached_state().is_some_and(|state| state.document.get_unsaved_text(&path).is_some());
        Some(OpenFile { path, is_unsaved })
    }

    /// The page itself waits for a composition to end.
    fn get_retry_time(&self) -> Option<Instant> {
        None
    }

    async fn wait_for_successor(&self, since_ms: u64) -> Option<Workspace> {
        self.tab.wait_for_successor(self.attachment.as_ref(), since_ms).await
    }

    fn begin_write(&self, request: WriteRequest) -> Box<dyn EditorWriter> {
        let mut editor = self.clone();
        editor.tab.client.calls.clone_from(&request.calls);
        Box::new(writer::DocumentsWriter::new(editor, request))
    }
}
