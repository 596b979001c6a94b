//! Derives the true text of a normalizing editor. Among the texts that the editor may have been given, it picks the one
//! whose normalized form explains most of the view. The remaining difference is the user's edits.

use std::sync::Arc;

use super::{Comparison, Mode, is_normalized_form, normalize};
use crate::{
    backend::browser::{editor::EditorRecord, sessions::Snapshot},
    workspace::{Document, EditorView, FileBase, FileChange, Revision, strip_byte_order_mark},
};

/// A save by the editor may differ from its source by half of that, plus this many bytes of typing.
const TYPING_ALLOWANCE_BYTES: usize = 64;

pub struct Observation<'a> {
    pub view: Arc<EditorView>,
    pub snapshot: &'a Snapshot,
    /// The open file's text, if it was read.
    pub file_text: Option<Arc<str>>,
    /// It was requested, and is missing or not text.
    pub is_file_unreadable: bool,
}

struct SourceMatch {
    record: EditorRecord,
    true_text: Arc<str>,
    has_user_edits: bool,
}

/// `own` is the tab's last record, and `known` the one for this document. Returns the tab's next record too.
pub fn resolve_document(
    observation: Observation<'_>,
    own: &EditorRecord,
    known: &EditorRecord,
) -> (EditorRecord, Document) {
    let Observation { view, snapshot, file_text, is_file_unreadable } = observation;
    let mut file = file_text.as_ref().map(|text| create_file_record(known, text));
    let mut source_match = find_best_source(&list_candidates(&view, own, known, file.as_ref()), &view.markdown);
    let new_base =
        source_match.record.base_text.as_ref().filter(|_| source_match.record.base_revision != known.base_revision);
    let may_be_own_save = |text: &&Arc<str>| {
        !snapshot.history.has_reloaded_file || known.sources.iter().any(|source| is_normalized_form(source, text))
    };
    if let Some(autosave) = new_base.filter(may_be_own_save).and_then(|text| detect_autosave(known, text)) {
        file = file.map(|_| autosave.clone());
        source_match = find_best_source(&[autosave], &view.markdown);
    }
    let SourceMatch { mut record, true_text: text, has_user_edits } = source_match;
    let is_base_current = file.as_ref().is_some_and(|file| file.base_revision == record.base_revision);
    let was_seen_loaded = |text: &Arc<str>| {
        [&view.markdown, &snapshot.history.baseline].iter().any(|seen| is_normalized_form(text, seen))
    };
    let is_observed = || !view.dirty || (is_base_current && file_text.as_ref().is_some_and(was_seen_loaded));
    record.verified_at = known
        .verified_at
        .filter(|_| known.base_revision == record.base_revision)
        .or_else(|| is_observed().then_some(snapshot.unix_ms));
    record.base_text = record.base_text.or(file_text);
    record.path.clone_from(&view.file_path);
    let revision = Revision::from_text(&text);
    let stored_text = strip_byte_order_mark(&text);
    let is_saved = record.base_revision
        == Some(if stored_text.len() < text.len() { Revision::from_text(stored_text) } else { revision.clone() });
    let document = Document {
        path: view.path(),
        is_unsaved: if view.file_path.is_some() {
            is_file_unreadable || !is_saved
        } else {
            !text.is_empty() && !is_saved
        },
        base: FileBase {
            text: record.base_text.clone(),
            is_verified: record.verified_at.is_some(),
            is_stale: (file.is_some() && !is_base_current) || (record.has_conflict && !is_saved),
            autosaved_text: record.autosaved_text.clone(),
        },
        source_text: record.sources.first().cloned(),
        text,
        revision,
        has_user_edits,
        view,
        is_cached: false,
        others: Vec::new(),
    };
    (record, document)
}

/// The change that restores a file's true text, if it holds `file_text` because the editor saved `view` by itself.
pub fn create_autosave_repair(record: &EditorRecord, file_text: &Arc<str>, view: &EditorView) -> Option<FileChange> {
    let true_text = if record.autosaved_text.as_ref() == Some(file_text) {
        record.base_text.clone()
    } else {
        let is_new_save = *file_text == view.markdown && record.base_text.as_ref() != Some(file_text);
        detect_autosave(record, file_text).filter(|_| is_new_save)?.base_text
    };
    Some(FileChange::new(&view.path().filter(|_| view.file_path == record.path)?, file_text, &true_text?))
}

/// The record of a file that holds `file_text`. A known autosave stands for its true text.
fn create_file_record(known: &EditorRecord, file_text: &Arc<str>) -> EditorRecord {
    match known.base_text.as_ref().filter(|_| known.autosaved_text.as_ref() == Some(file_text)) {
        Some(text) => {
            EditorRecord { autosaved_text: known.autosaved_text.clone(), ..EditorRecord::from_file(text, None) }
        }
        None => EditorRecord::from_file(file_text, None),
    }
}

/// The record of a file in which the editor has just saved the normalized form of the source text of `known`.
fn detect_autosave(known: &EditorRecord, file_text: &Arc<str>) -> Option<EditorRecord> {
    let source = known.sources.first()?;
    if normalize(source, Mode::for_path(known.path.as_deref()?)) == **source
        || normalize(file_text, Mode::RAW_VIEW) != **file_text
    {
        return None;
    }
    // A text that is mostly new was written by another program.
    let comparison = Some(Comparison::new(source, file_text))
        .filter(|it| it.count_changed_bytes() <= source.len() / 2 + TYPING_ALLOWANCE_BYTES)?;
    let true_text = Some(Arc::from(comparison.map_edits_to_source())).filter(|text| text != file_text)?;
    Some(EditorRecord { autosaved_text: Some(file_text.clone()), ..EditorRecord::from_file(&true_text, None) })
}

/// What the editor may have been given, the likeliest first.
fn list_candidates(
    view: &EditorView,
    own: &EditorRecord,
    known: &EditorRecord,
    file: Option<&EditorRecord>,
) -> Vec<EditorRecord> {
    let get_distance = |text: &Arc<str>| Comparison::new(text, &view.markdown).distance;
    let was_write_lost = known
        .view_before_write
        .as_ref()
        .zip(known.sources.first())
        .is_some_and(|(old, new)| get_distance(old) < get_distance(new));
    let mut candidates: Vec<EditorRecord> =
        known.sources.iter().skip(usize::from(was_write_lost)).map(|text| known.with_source(text)).collect();
    if view.dirty {
        // A file that has changed comes first if the editor has loaded it, or saved it by itself.
        let is_own = |text: &Arc<str>| {
            is_normalized_form(text, &view.markdown)
                || known.sources.iter().any(|source| is_normalized_form(source, text))
        };
        let is_first =
            file.is_some_and(|file| file.base_revision != known.base_revision && file.sources.iter().any(is_own));
        let has_conflict = known.has_conflict && file.is_some_and(|file| file.base_revision == known.base_revision);
        let file = EditorRecord { has_conflict, ..file.cloned().unwrap_or_default() };
        // The user may have renamed or deleted the file, which leaves its text in the editor.
        let renamed = own.sources.first().filter(|_| own.path != view.file_path).map(|text| file.with_source(text));
        candidates.insert(if is_first { 0 } else { candidates.len() }, file);
        candidates.extend(renamed);
    } else {
        // The editor displays what it saved or loaded, but may have been given a change that normalization removes.
        let file = create_file_record(known, &view.markdown);
        candidates.retain(|other| {
            other.base_revision == file.base_revision && is_normalized_form(&other.sources[0], &view.markdown)
        });
        candidates.push(file);
    }
    candidates
}

fn find_best_source(candidates: &[EditorRecord], displayed: &Arc<str>) -> SourceMatch {
    let mut best: Option<(&EditorRecord, Comparison<'_>)> = None;
    for record in candidates {
        if best.as_ref().is_some_and(|(_, best)| best.is_exact()) {
            break;
        }
        let comparison = Comparison::new(record.sources.first().map_or("", |text| text), displayed);
        if best.as_ref().is_none_or(|(_, best)| comparison.distance < best.distance) {
            best = Some((record, comparison));
        }
    }
    let Some((record, comparison)) = best.filter(|(record, _)| !record.sources.is_empty()) else {
        return SourceMatch {
            record: EditorRecord::default(),
            true_text: displayed.clone(),
            has_user_edits: !displayed.is_empty(),
        };
    };
    let true_text =
        if comparison.is_exact() { record.sources[0].clone() } else { comparison.map_edits_to_source().into() };
    SourceMatch { record: record.clone(), true_text, has_user_edits: !comparison.is_exact() }
}
