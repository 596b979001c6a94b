//! Identifies a workspace by its content, for those whose id is not unique: some names at the root, and hashed samples
//! of a few files.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::Change;
use crate::workspace::{Operation, Revision, StorageMode, WorkspacePath, strip_byte_order_mark};

const MAX_ROOT_NAMES: usize = 16;
const MAX_WRITTEN_FILES: usize = 3;
/// A text that the change wrote exists nowhere else, so it counts as this many other files.
const WRITTEN_FILE_WEIGHT: usize = 3;
/// A sample is this many phrases, of `WORDS_PER_PHRASE` words, from the first `SAMPLED_WORDS` of a text.
const PHRASES_PER_SAMPLE: usize = 8;
const WORDS_PER_PHRASE: usize = 3;
const SAMPLED_WORDS: usize = 2000;

/// What a workspace held just before a change.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Fingerprint {
    #[serde(rename = "names")]
    root_names: Vec<WorkspacePath>,
    files: Vec<(WorkspacePath, TextSample)>,
}

/// Recognizes a text after some editing, and reveals none of it.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct TextSample {
    revision: Revision,
    #[serde(rename = "words")]
    words_per_phrase: usize,
    phrases: Vec<Revision>,
}

/// What the workspace of a change should hold after it.
pub struct ExpectedContent {
    root_names: Vec<WorkspacePath>,
    /// The root names that the change created, moved or wrote below.
    written_root_names: HashSet<String>,
    files: BTreeMap<WorkspacePath, Vec<ExpectedText>>,
    has_surviving_file: bool,
    is_native: bool,
}

struct ExpectedText {
    sample: TextSample,
    is_written_by_change: bool,
}

/// A file's text before and after an operation.
struct TextChange<'a> {
    path: &'a WorkspacePath,
    before: Option<&'a str>,
    after: &'a str,
}

impl Fingerprint {
    pub fn new<'a>(root_entries: &[WorkspacePath], files: impl Iterator<Item = (&'a WorkspacePath, &'a str)>) -> Self {
        Self {
            root_names: sample_evenly(root_entries, MAX_ROOT_NAMES).cloned().collect(),
            files: files.map(|(path, text)| (path.clone(), TextSample::new(text))).collect(),
        }
    }
}

impl ExpectedContent {
    pub fn after(change: &Change) -> Self {
        let fingerprint = &change.workspace.fingerprint;
        let survives = |path: &WorkspacePath| {
            !change.attempted().filter_map(Operation::removed_path).any(|removed| path.is_within(removed))
        };
        let mut files = BTreeMap::<WorkspacePath, Vec<ExpectedText>>::new();
        let mut has_surviving_file = false;
        for (path, sample) in &fingerprint.files {
            let moved_path = change.attempted().find_map(|operation| {
                if let Operation::Move { from, to } = operation { path.rebase(from, to) } else { None }
            });
            has_surviving_file |= moved_path.is_some() || survives(path);
            for path in moved_path.into_iter().chain([path.clone()]) {
                files
                    .entry(path)
                    .or_default()
                    .push(ExpectedText { sample: sample.clone(), is_written_by_change: false });
            }
        }
        for (index, TextChange { path, before, after }) in change.attempted().filter_map(get_text_change).enumerate() {
            if index < MAX_WRITTEN_FILES || files.contains_key(path) {
                has_surviving_file |= before.is_some();
                let texts = files.entry(path.clone()).or_default();
                texts.extend(
                    before.map(|text| ExpectedText { sample: TextSample::new(text), is_written_by_change: false }),
                );
                texts.push(ExpectedText { sample: TextSample::new(after), is_written_by_change: true });
            }
        }
        let writes = change
            .attempted()
            .filter(|operation| operation.written_path().is_some() || operation.removed_path().is_none());
        Self {
            root_names: fingerprint.root_names.iter().filter(|name| survives(name)).cloned().collect(),
            written_root_names: writes
                .flat_map(Operation::paths)
                .filter_map(|path| path.split('/').next())
                .map(str::to_owned)
                .collect(),
            files,
            has_surviving_file,
            is_native: change.workspace.id().storage_mode() == StorageMode::NativeFolder,
        }
    }

    /// The files whose texts [`matches`](Self::matches) needs.
    pub fn paths(&self) -> Vec<WorkspacePath> {
        self.files.keys().cloned().collect()
    }

    /// Half of the root names must exist, and matching files must outweigh differing ones. A user has one private
    /// storage but many directories, some of them drafts of each other, so a native folder needs stronger evidence.
    pub fn matches(&self, root_entries: &[WorkspacePath], texts: &HashMap<&WorkspacePath, &str>) -> bool {
        let mut matching_weight = 0;
        let mut differing_weight = 0;
        for (expected, text) in self.files.iter().filter_map(|(path, expected)| Some((expected, texts.get(path)?))) {
            let get_weight = |expected: &ExpectedText| {
                if expected.is_written_by_change {
                    WRITTEN_FILE_WEIGHT
                } else {
                    usize::from(!self.is_native || expected.sample.revision == Revision::from_text(text))
                }
            };
            match expected.iter().filter(|expected| expected.sample.matches(text)).map(get_weight).max() {
                Some(weight) => matching_weight += weight,
                None => differing_weight += if self.is_native { 2 } else { 1 },
            }
        }
        let present_count = self.root_names.iter().filter(|name| root_entries.contains(name)).count();
        let has_no_text_evidence = differing_weight == 0 && !self.has_surviving_file;
        2 * present_count >= self.root_names.len()
            && (matching_weight > differing_weight || (has_no_text_evidence && self.matches_names(root_entries)))
    }

    fn matches_names(&self, root_entries: &[WorkspacePath]) -> bool {
        let is_written = |name: &WorkspacePath| self.written_root_names.contains(&**name);
        let is_expected = |name: &WorkspacePath| is_written(name) || self.root_names.contains(name);
        if self.is_native {
            root_entries.iter().any(is_written) && root_entries.iter().all(is_expected)
        } else {
            root_entries.is_empty() || root_entries.iter().any(is_expected)
        }
    }
}

fn get_text_change(operation: &Operation) -> Option<TextChange<'_>> {
    match operation {
        Operation::EditBuffer { from, to } => {
            Some(TextChange { path: to.path.as_ref()?, before: Some(&from.text), after: &to.text })
        }
        Operation::SaveBuffer { file, .. } | Operation::WriteFile(file) => Some(TextChange {
            path: &file.path,
            before: file.before.text().map(|text| &**text),
            after: file.after.text()?,
        }),
        _ => None,
    }
}

impl TextSample {
    fn new(text: &str) -> Self {
        let words: Vec<&str> = text.split_whitespace().take(SAMPLED_WORDS).collect();
        let words_per_phrase = words.len().clamp(1, WORDS_PER_PHRASE);
        let phrases: Vec<&[&str]> = words.windows(words_per_phrase).collect();
        let phrases =
            sample_evenly(&phrases, PHRASES_PER_SAMPLE).map(|phrase| Revision::from_text(&phrase.join(" "))).collect();
        Self { revision: Revision::from_text(strip_byte_order_mark(text)), words_per_phrase, phrases }
    }

    /// Whether `text` contains three quarters of the phrases.
    fn matches(&self, text: &str) -> bool {
        let words: Vec<&str> = text.split_whitespace().take(4 * SAMPLED_WORDS).collect();
        let phrases: HashSet<Revision> =
            words.windows(self.words_per_phrase.max(1)).map(|phrase| Revision::from_text(&phrase.join(" "))).collect();
        let found_count = self.phrases.iter().filter(|phrase| phrases.contains(phrase)).count();
        if self.phrases.is_empty() { words.is_empty() } else { 4 * found_count >= 3 * self.phrases.len() }
    }
}

fn sample_evenly<T>(items: &[T], max_count: usize) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(max_count).max(1))
}
