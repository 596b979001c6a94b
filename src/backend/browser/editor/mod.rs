//! A [`LiveEditor`] on a page's document actions.

mod buffer;
mod cache;
mod exchange;
mod record;
mod save;
mod typing;
mod writer;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use futures_util::future::try_join;
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};

pub use self::{
    cache::DocumentCache,
    exchange::{Exchange, get_path_after, probe_view},
    record::EditorRecord,
    save::save_conflict,
};
use super::{
    TabHandle,
    attachment::Attachment,
    client::{TabClient, decode_text},
    contract::Action,
    normalization::{self, Mode},
};
use crate::{
    error::Result,
    json::Object,
    progress::Update,
    workspace::{
        Access, ActionDispatcher, Document, EditorCapabilities, EditorStatus, EditorView, EditorWriter, FinishedCall,
        LiveEditor, OpenFile, Workspace, WorkspacePath, WriteRequest,
    },
};

/// A snapshot this recent can replace a request, for a write that the tab itself verifies.
const MAX_SNAPSHOT_AGE_MS: u64 = 100;
/// How often an edit is merged with the user's typing before the write fails.
pub const MAX_MERGE_ATTEMPTS: usize = 8;
pub const CONCURRENT_TYPING_NOTICE: &str = "The user typed at the same moment, and that was kept.";
const IDLE_CHECK_INTERVAL: Duration = Duration::from_secs(1);
const TYPING_SAMPLE_INTERVAL: Duration = Duration::from_millis(300);

#[derive(Clone)]
pub struct BrowserEditor {
    tab: TabHandle,
    /// Set if the workspace's files are a directory on the disk, and not the tab's storage.
    attachment: Option<Attachment>,
}

impl BrowserEditor {
    pub fn new(tab: TabHandle, attachment: Option<Attachment>) -> Self {
        Self { tab, attachment }
    }

    fn client(&self) -> &TabClient {
        &self.tab.client
    }

    fn cache(&self) -> &DocumentCache {
        &self.tab.backend.documents
    }

    /// It takes one request if the snapshot predicts whether the open file must be read too.
    async fn fetch_document(&self, needs_base: bool) -> Result<Arc<Document>> {
        let client = self.client();
        let mut expected = client.snapshot().view;
        loop {
            let needs_file = self.needs_file(&expected) || (needs_base && expected.dirty);
            let read = expected.file_path.as_deref().filter(|_| needs_file).map(Action::read);
            let answers = client.read_all(read.into_iter().chain([Action::GET_DOCUMENT]).collect()).await?;
            let view = client.decode_view(answers.last())?;
            if let [file, _] = &answers[..]
                && view.file_path == expected.file_path
            {
                if let Some(error) = file.as_ref().err().and_then(|failure| client.find_storage_failure(failure)) {
                    return Err(error);
                }
                return Ok(self.cache().resolve(client, view, Some(decode_text(file))));
            } else if let Some(document) = self.resolve_without_file(&view) {
                return Ok(document);
            }
            expected = view;
        }
    }

    fn resolve_without_file(&self, view: &Arc<EditorView>) -> Option<Arc<Document>> {
        let resolve = || self.cache().resolve(self.client(), view.clone(), None);
        (!self.needs_file(view)).then(|| self.cache().get_document(self.client(), view).unwrap_or_else(resolve))
    }

    /// An editor marks a file as unsaved once it has normalized it. Only the file can tell that from real changes.
    fn needs_file(&self, view: &EditorView) -> bool {
        let has_known_changes =
            || self.cache().get_document(self.client(), view).is_some_and(|document| document.is_unsaved);
        view.dirty && view.file_path.is_some() && self.client().capabilities().normalizes_text && !has_known_changes()
    }

    /// A page that does not report its text shows a change only when asked, and that change may be hours old.
    async fn sample_typing(&self) -> Result<bool> {
        let first = self.read_document().await?;
        if typing::get_retry_time(self.client(), false).is_none() {
            return Ok(false);
        }
        sleep(TYPING_SAMPLE_INTERVAL).await;
        Ok(self.read_document().await?.text != first.text)
    }
}

#[async_trait]
impl ActionDispatcher for BrowserEditor {
    async fn dispatch(&self, action: Value) -> Result<Object> {
        exchange::send_unconditionally(self.client(), Action::parse(action)?).await
    }
}

#[async_trait]
impl LiveEditor for BrowserEditor {
    fn session_id(&self) -> &str {
        &self.client().session_id
    }

    fn capabilities(&self) -> EditorCapabilities {
        EditorCapabilities {
            edits_in_place: self.client().snapshot().edits_in_place,
            has_document_tabs: false,
            rejects_control_characters: self.client().capabilities().rejects_control_characters,
        }
    }

    fn report_call(&self, call: FinishedCall) {
        self.client().hub.report_call(self.session_id(), call);
    }

    fn is_live(&self) -> bool {
        self.client().snapshot().is_live
    }

    fn check_path(&self, path: &WorkspacePath, access: Access) -> Result<()> {
        self.client().protocol.check_path(path, access)
    }

    async fn read_status(&self) -> Result<EditorStatus> {
        let client = self.client();
        let read_workspace = async { client.decode(&client.read(Action::GetWorkspaceStatus).await?) };
        if !client.capabilities().reports_text {
            let (workspace, is_user_typing) = try_join(read_workspace, self.sample_typing()).await?;
            return Ok(EditorStatus { workspace, is_user_typing, document: None });
        }
        // A current snapshot arrives with the answer.
        let workspace = read_workspace.await?;
        let is_user_typing = typing::get_retry_time(client, false).is_some();
        let document = if self.needs_file(&client.snapshot().view) {
            Some(self.read_document().await)
        } else {
            self.get_recent_document().map(Ok)
        };
        Ok(EditorStatus { workspace, is_user_typing, document })
    }

    async fn read_document(&self) -> Result<Arc<Document>> {
        self.fetch_document(false).await
    }

    async fn read_document_with_base(&self) -> Result<Arc<Document>> {
        self.fetch_document(true).await
    }

    async fn read_other_documents(&self) -> Vec<Arc<Document>> {
        self.tab.read_sibling_documents().await
    }

    fn get_recent_document(&self) -> Option<Arc<Document>> {
        let view = Some(self.client().snapshot()).filter(|snapshot| snapshot.age_ms <= MAX_SNAPSHOT_AGE_MS)?.view;
        if !self.client().capabilities().reports_text {
            return Some(Arc::new(Document { is_cached: true, ..Document::from_view(view) }));
        }
        self.cache().get_document(self.client(), &view).or_else(|| self.resolve_without_file(&view))
    }

    fn get_known_document(&self) -> Option<Arc<Document>> {
        let view = Some(self.client().snapshot())
            .filter(|snapshot| snapshot.is_live && self.client().capabilities().reports_text)?
            .view;
        if view.dirty { self.cache().get_document(self.client(), &view) } else { self.resolve_without_file(&view) }
    }

    fn get_open_file(&self) -> Option<OpenFile> {
        let view = self.client().snapshot().view;
        let is_unsaved = self.cache().get_document(self.client(), &view).is_some_and(|document| document.is_unsaved);
        Some(OpenFile { path: view.path()?, is_unsaved })
    }

    fn get_retry_time(&self) -> Option<Instant> {
        let document = self.cache().get_document(self.client(), &self.client().snapshot().view);
        typing::get_retry_time(self.client(), document.is_some_and(|document| document.has_user_edits))
    }

    fn normalize(&self, path: &WorkspacePath, text: &str) -> Option<Arc<str>> {
        let normalized = self
            .client()
            .capabilities()
            .normalizes_text
            .then(|| normalization::normalize(text, Mode::for_path(path)))?;
        (normalized != text).then(|| normalized.into())
    }

    fn is_normalized_form(&self, text: &str, candidate: &str) -> bool {
        self.client().capabilities().normalizes_text && normalization::is_normalized_form(text, candidate)
    }

    async fn wait_until_idle(&self) {
        let client = self.client();
        let mut report_at = Some(Instant::now() + IDLE_CHECK_INTERVAL);
        loop {
            let event = client.hub.events.notified();
            let snapshot = client.snapshot();
            if !(snapshot.capacity.may_be_running_earlier_batch
                && snapshot.is_live
                && client.calls.iter().all(|call| call.should_continue()))
            {
                return;
            }
            if report_at.take_if(|time| *time <= Instant::now()).is_some() {
                self.tab
                    .progress
                    .report(Update::Waiting("Waiting for the tab to finish an earlier bridge's work".to_owned()));
            }
            let _ = timeout(IDLE_CHECK_INTERVAL, event).await;
        }
    }

    async fn wait_for_successor(&self, since_ms: u64) -> Option<Workspace> {
        self.tab.wait_for_successor(self.attachment.as_ref(), since_ms).await
    }

    fn as_dispatcher(&self) -> Option<&dyn ActionDispatcher> {
        Some(self)
    }

    fn begin_write(&self, request: WriteRequest) -> Box<dyn EditorWriter> {
        let mut editor = self.clone();
        editor.tab.client.calls.clone_from(&request.calls);
        Box::new(writer::BrowserWriter::new(editor, request))
    }
}
