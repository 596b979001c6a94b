//! Derives a tab's [`Document`] from its view, and remembers the record that this needs.

use std::sync::{Arc, OnceLock};

use super::{EditorRecord, typing};
use crate::{
    backend::browser::{
        client::TabClient,
        normalization::{self, Observation, SourceBackups},
        sessions::Snapshot,
    },
    cache::BoundedCache,
    limits,
    local::registry::Registry,
    sync::Mutex,
    workspace::{Document, EditorView, FileBase},
};

/// The record of a closed tab serves the tab that a reload makes of it, within this size.
const MAX_RECORD_BYTES: usize = 32 * limits::MIB;
const MAX_INHERITED_SOURCES: usize = 2;

pub struct DocumentCache {
    /// By session id.
    entries: Mutex<BoundedCache<String, Entry>>,
    backups: OnceLock<SourceBackups>,
}

struct Entry {
    origin: Arc<str>,
    record: EditorRecord,
    /// The last document of a normalizing editor, which is expensive to derive.
    document: Option<Arc<Document>>,
    version: u64,
}

impl DocumentCache {
    pub fn new() -> Self {
        Self { entries: Mutex::new(BoundedCache::new(limits::TABS, MAX_RECORD_BYTES)), backups: OnceLock::new() }
    }

    /// Backs up source texts in `registry`, for the bridge that succeeds this one.
    pub fn enable_backups(&self, registry: Registry) {
        self.backups.get_or_init(|| SourceBackups::new(registry));
    }

    pub fn clear(&self) {
        self.entries.lock().clear();
    }

    /// The document as last derived, if the tab still displays the same.
    pub(super) fn get_document(&self, client: &TabClient, view: &EditorView) -> Option<Arc<Document>> {
        let load_count = client.snapshot().history.load_count;
        let entries = self.entries.lock();
        let entry = entries.peek(&client.session_id).filter(|entry| entry.record.load_count == load_count)?;
        entry.document.clone().filter(|document| *document.view == *view)
    }

    pub(super) fn get_record(&self, client: &TabClient) -> EditorRecord {
        self.get_versioned_record(client).0
    }

    pub(super) fn set_record(&self, client: &TabClient, record: EditorRecord) {
        self.store(client, &client.snapshot(), record, None, None);
    }

    /// `file` is present if the open file was read, and has its text if that succeeded.
    #[expect(clippy::option_option, reason = "not read, unreadable and read are three states")]
    pub(super) fn resolve(
        &self,
        client: &TabClient,
        view: Arc<EditorView>,
        file: Option<Option<Arc<str>>>,
    ) -> Arc<Document> {
        let snapshot = client.snapshot();
        let (own, version) = self.get_versioned_record(client);
        let is_current =
            own.path == view.file_path && own.load_count == snapshot.history.load_count && !own.sources.is_empty();
        if !client.capabilities().normalizes_text {
            let known = Some(own).filter(|own| is_current && own.save_count == snapshot.history.save_count);
            let (record, document) = resolve_verbatim(view, known, file.flatten());
            self.store(client, &snapshot, record, None, Some(version));
            return Arc::new(document);
        }
        let known = if is_current {
            own.clone()
        } else {
            self.find_inherited(&snapshot, view.file_path.as_deref()).unwrap_or_default()
        };
        let observation = Observation {
            view,
            snapshot: &snapshot,
            is_file_unreadable: file == Some(None),
            file_text: file.flatten(),
        };
        let (record, document) = normalization::resolve_document(observation, &own, &known);
        if document.has_user_edits {
            typing::record_changes_since_opening(client);
        }
        let document = Arc::new(document);
        self.store(client, &snapshot, record, Some(document.clone()), Some(version));
        document
    }

    fn get_versioned_record(&self, client: &TabClient) -> (EditorRecord, u64) {
        self.entries
            .lock()
            .peek(&client.session_id)
            .map(|entry| (entry.record.clone(), entry.version))
            .unwrap_or_default()
    }

    /// Does nothing if another thread has replaced the `expected_version` meanwhile.
    fn store(
        &self,
        client: &TabClient,
        snapshot: &Snapshot,
        record: EditorRecord,
        document: Option<Arc<Document>>,
        expected_version: Option<u64>,
    ) {
        let record =
            EditorRecord { load_count: snapshot.history.load_count, save_count: snapshot.history.save_count, ..record };
        let mut entries = self.entries.lock();
        let version = entries.peek(&client.session_id).map_or(0, |entry| entry.version);
        if expected_version.is_some_and(|expected| expected != version) {
            return;
        }
        let previous = entries.remove(&client.session_id).map(|entry| entry.record).unwrap_or_default();
        let entry = Entry { origin: snapshot.origin.clone(), record: record.clone(), document, version: version + 1 };
        entries.insert(client.session_id.clone(), entry, record.sources.iter().map(|text| text.len()).sum());
        drop(entries);
        if let Some(backups) = self.backups.get().filter(|_| client.capabilities().normalizes_text) {
            backups.update(&snapshot.origin, &previous, &record);
        }
    }

    /// A page starts from its stored draft, which another tab or bridge may have written.
    fn find_inherited(&self, snapshot: &Snapshot, path: Option<&str>) -> Option<EditorRecord> {
        if snapshot.history.load_count > 0 {
            return None;
        }
        let has_same_file = |entry: &&Entry| entry.origin == snapshot.origin && entry.record.path.as_deref() == path;
        let candidates: Vec<EditorRecord> = self
            .entries
            .lock()
            .iter()
            .map(|(_, entry)| entry)
            .filter(has_same_file)
            .map(|entry| entry.record.clone())
            .collect();
        let mut record = candidates.first().cloned().or_else(|| self.backups.get()?.find(&snapshot.origin, path))?;
        let others = candidates
            .iter()
            .skip(1)
            .filter(|other| other.base_revision == record.base_revision)
            .take(MAX_INHERITED_SOURCES);
        record.sources.extend(others.filter_map(|other| other.sources.first().cloned()));
        Some(EditorRecord { verified_at: record.verified_at.filter(|time| *time <= snapshot.connected_at), ..record })
    }
}

/// For an editor whose view is the true text. The record only tracks the file base, so that a save can detect another
/// program's change. `known` is the record since the editor last loaded or saved its file.
fn resolve_verbatim(
    view: Arc<EditorView>,
    known: Option<EditorRecord>,
    file_text: Option<Arc<str>>,
) -> (EditorRecord, Document) {
    let mut record = known.unwrap_or_default();
    // The page may have saved, unobserved, the text that it had when it was last asked.
    let has_saved_unobserved = file_text.is_some() && file_text.as_ref() == record.sources.first();
    if !view.dirty {
        record = EditorRecord { base_text: Some(view.markdown.clone()), ..EditorRecord::default() };
    } else if record.base_text.is_none() || has_saved_unobserved {
        record.base_text.clone_from(&file_text);
    }
    let is_stale = file_text.is_some_and(|text| record.has_other_base(&text));
    let base = FileBase { text: record.base_text.clone(), is_verified: true, is_stale, autosaved_text: None };
    let record = EditorRecord { path: view.file_path.clone(), ..record.with_source(&view.markdown) };
    (record, Document { base, ..Document::from_view(view) })
}
