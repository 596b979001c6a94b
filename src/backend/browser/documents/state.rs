//! The documents that a page last reported. They are the base of its next report's deltas.

use std::sync::Arc;

use crate::{
    backend::browser::{
        client::TabClient,
        contract::{Command, DocumentReport, DocumentsReport, Normalization, TextDelta},
        failure::malformed_answer,
        normalization::{Comparison, is_normalized_form},
    },
    blocking,
    cache::BoundedCache,
    error::Result,
    limits,
    sync::Mutex,
    workspace::{Document, EditorView, FileBase, Revision, StorageMode, WorkspacePath},
};

const MAX_CACHED_BYTES: usize = 64 * limits::MIB;

/// By session id.
pub struct StateCache(Mutex<BoundedCache<String, Arc<EditorState>>>);

pub struct EditorState {
    /// The active document, with the others.
    pub document: Arc<Document>,
    pub is_user_typing: bool,
    /// The active one is first.
    versions: Vec<DocumentVersion>,
}

#[derive(Clone)]
pub struct DocumentVersion {
    pub number: u64,
    pub is_active: bool,
    pub normalization: Option<Normalization>,
    pub document: Arc<Document>,
}

impl StateCache {
    pub fn new() -> Self {
        Self(Mutex::new(BoundedCache::new(limits::TABS, MAX_CACHED_BYTES)))
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }

    pub(super) fn get(&self, session_id: &str) -> Option<Arc<EditorState>> {
        self.0.lock().peek(session_id).cloned()
    }

    /// `known` is the state whose versions the query for `report` named.
    pub(super) async fn update(
        &self,
        client: &TabClient,
        known: Option<&EditorState>,
        report: DocumentsReport,
    ) -> Result<Arc<EditorState>> {
        blocking::offload_if_large(known.map_or(usize::MAX, EditorState::count_bytes)).await;
        let state = EditorState::new(known, report, client.snapshot().view.storage_mode);
        let state = Arc::new(state.ok_or_else(malformed_answer)?);
        self.0.lock().insert(client.session_id.clone(), state.clone(), state.count_bytes());
        Ok(state)
    }
}

impl EditorState {
    pub fn create_query(known: Option<&Self>) -> Command {
        let versions = known.iter().flat_map(|state| &state.versions);
        Command::GetDocuments { known_versions: versions.map(|version| version.number).collect() }
    }

    pub fn active(&self) -> &DocumentVersion {
        &self.versions[0]
    }

    /// Without `path`, only the active document can match.
    pub fn find(&self, path: Option<&WorkspacePath>) -> Option<&DocumentVersion> {
        let is_match = |version: &&DocumentVersion| version.document.path.as_ref() == path;
        self.versions.iter().filter(|version| version.is_active || path.is_some()).find(is_match)
    }

    /// `None` if `report` is inconsistent.
    fn new(known: Option<&Self>, report: DocumentsReport, storage_mode: StorageMode) -> Option<Self> {
        let mut versions = Vec::new();
        for (index, document) in report.documents.into_iter().enumerate() {
            let base = match document.base_version {
                Some(number) => Some(known?.versions.iter().find(|version| version.number == number)?),
                None => None,
            };
            versions.push(DocumentVersion {
                number: document.version,
                is_active: index == report.active_index,
                normalization: document.normalization,
                document: Arc::new(derive_document(document, base, storage_mode)?),
            });
        }
        versions.get_mut(..=report.active_index)?.rotate_right(1);
        let others = versions[1..].iter().map(|version| version.document.clone()).collect();
        let document = Arc::new(Document { others, ..(*versions[0].document).clone() });
        Some(Self { document, is_user_typing: report.is_user_typing, versions })
    }

    fn count_bytes(&self) -> usize {
        self.versions.iter().map(|version| 3 * version.document.text.len()).sum()
    }
}

fn derive_document(
    report: DocumentReport,
    base: Option<&DocumentVersion>,
    storage_mode: StorageMode,
) -> Option<Document> {
    let unchanged = base.filter(|base| base.number == report.version).map(|base| &base.document);
    let base = base.map(|base| &base.document);
    let expand = |delta: &TextDelta, base: Option<&Arc<str>>| delta.apply(base.unwrap_or(&Arc::default()));
    let markdown = expand(&report.text, base.map(|base| &base.view.markdown))?;
    let source_text = match &report.source_text {
        Some(delta) => Some(expand(delta, base.and_then(|base| base.source_text.as_ref()))?),
        None => None,
    };
    let saved_text = match &report.saved_text {
        Some(delta) => Some(expand(delta, base.and_then(|base| base.base.text.as_ref()))?),
        None => None,
    };
    let text = match (unchanged, &source_text) {
        (Some(unchanged), _) => unchanged.text.clone(),
        (None, Some(source_text)) => derive_true_text(source_text, saved_text.as_ref(), &markdown),
        (None, None) => markdown.clone(),
    };

    let view = EditorView {
        dirty: report.is_marked_unsaved,
        file_path: report.path,
        markdown,
        storage_mode,
        title: report.title,
        selection: report.selection,
    };
    Some(Document {
        path: view.path(),
        revision: unchanged.map_or_else(|| Revision::from_text(&text), |unchanged| unchanged.revision.clone()),
        is_unsaved: saved_text.as_ref().map_or(view.file_path.is_some() || !text.is_empty(), |saved| *saved != text),
        base: FileBase {
            is_verified: saved_text.is_some(),
            text: saved_text,
            is_stale: report.has_conflict,
            autosaved_text: None,
        },
        has_user_edits: source_text.as_ref().is_some_and(|source_text| *source_text != text),
        text,
        view: Arc::new(view),
        source_text,
        is_cached: false,
        others: Vec::new(),
    })
}

/// An editor that displays the saved text exactly has been reverted to it, whatever it was given since.
fn derive_true_text(source_text: &Arc<str>, saved_text: Option<&Arc<str>>, displayed: &str) -> Arc<str> {
    let comparison = Comparison::new(source_text, displayed);
    if comparison.is_exact() {
        return source_text.clone();
    }
    let reverted = saved_text.filter(|saved| *saved != source_text && is_normalized_form(saved, displayed));
    reverted.cloned().unwrap_or_else(|| comparison.map_edits_to_source().into())
}
