//! The changes of all agents: in the journal on disk, or in bounded memory if there is no journal or it fails.

mod assets;
mod change;
mod file_batch;
mod fingerprint;
mod format;
mod journal;
mod open_calls;
mod segments;
#[cfg(test)]
mod tests;
mod text_store;
mod undo_state;

use std::{
    collections::{HashSet, VecDeque},
    path::PathBuf,
    sync::{Arc, OnceLock},
};

pub use self::{
    change::{Change, ChangeHeader, ChangeState, ChangeWorkspace, LinkProblem, Summary, generate_id, now_microseconds},
    fingerprint::{ExpectedContent, Fingerprint},
    segments::to_stored_size,
    undo_state::{HunkSet, UndoScope},
};
use self::{
    journal::{Journal, RecordError},
    open_calls::OpenCalls,
};
use crate::{
    error::{Code, Error, Result},
    limits,
    list::format_list,
    local::registry::Registry,
    markdown::lines::shorten,
    sync::Mutex,
    workspace::{Revision, WorkspacePath},
};

/// A search yields to other calls after this many records.
const RECORDS_PER_YIELD: usize = 128;

#[derive(Default)]
pub struct History {
    journal: OnceLock<Journal>,
    /// Oldest first, each with its size. These are newer than any version of them in the journal.
    in_memory: Mutex<VecDeque<(Change, usize)>>,
    open_calls: OnceLock<OpenCalls>,
}

pub struct Query<'a> {
    /// Start behind the change with this id.
    pub after: Option<&'a str>,
    /// Stop before the change with this id.
    pub until: Option<&'a str>,
    /// Changes that do not affect this path may be skipped unread.
    pub path: Option<&'a WorkspacePath>,
    pub limit: usize,
}

#[derive(Default)]
pub struct SearchResult {
    /// Newest first.
    pub summaries: Vec<Summary>,
    unreadable: Vec<(String, RecordError)>,
    /// The journal's directory, if it is not private and so was not read.
    insecure_directory: Option<PathBuf>,
}

type ReadHeader = Box<dyn FnOnce() -> Result<ChangeHeader, RecordError> + Send>;

impl History {
    pub fn enable_journal(&self, registry: Registry) {
        self.journal.get_or_init(|| Journal::new(registry));
    }

    /// Adds or updates a change. If the journal fails, the change is kept in memory and this returns why.
    pub fn save(&self, change: &mut Change) -> Option<String> {
        let outcome = self.journal.get().map(|journal| journal.save(change));
        let mut in_memory = self.in_memory.lock();
        in_memory.retain(|(other, _)| other.summary.id != change.summary.id);
        if !matches!(outcome, Some(Ok(()))) {
            let index =
                in_memory.partition_point(|(other, _)| other.summary.microseconds < change.summary.microseconds);
            in_memory.insert(index, (change.clone(), change.estimate_bytes()));
            let mut total_bytes: usize = in_memory.iter().map(|(_, bytes)| bytes).sum();
            while total_bytes > limits::UNDO_BYTES && in_memory.len() > 1 {
                total_bytes -= in_memory.pop_front().map_or(0, |(_, bytes)| bytes);
            }
        }
        let error = outcome?.err()?;
        Some(format!(
            "The history in {} cannot be written: {error}.",
            self.journal.get()?.registry().history_directory().display()
        ))
    }

    /// How many more bytes of assets it can take.
    pub fn get_available_asset_bytes(&self) -> usize {
        self.journal.get().map_or(usize::MAX, |journal| journal.segments.assets.get_available_bytes())
    }

    /// For a change that turned out to have no effect.
    pub fn remove(&self, change: &mut Change) {
        change.location.remove_record();
        self.in_memory.lock().retain(|(other, _)| other.summary.id != change.summary.id);
        self.open_calls().close(&change.summary.id);
    }

    pub fn get(&self, id: &str) -> Result<Change> {
        let id = id.trim();
        if let Some((change, _)) = self.in_memory.lock().iter().rfind(|(change, _)| change.summary.id == id) {
            return Ok(change.clone());
        }
        let record = self.journal.get().and_then(|journal| journal.list(None).find(|record| record.id == id));
        self.require_found(id, record.map(|record| record.load()))
    }

    /// Reads none of the change's texts.
    pub fn get_header(&self, id: &str) -> Result<ChangeHeader> {
        self.require_found(id, self.list(None).find(|(other, _)| other == id).map(|(_, read)| read()))
    }

    pub async fn search(&self, query: Query<'_>, predicate: impl Fn(&ChangeHeader) -> bool) -> SearchResult {
        let registry = self.journal.get().map(Journal::registry);
        let insecure =
            registry.filter(|registry| registry.history_directory().exists() && !registry.is_history_private());
        let mut result = SearchResult {
            insecure_directory: insecure.map(|registry| registry.history_directory().to_owned()),
            ..SearchResult::default()
        };
        let mut records = self.list(query.path);
        if let Some(after) = query.after {
            records.find(|(id, _)| id == after);
        }
        for (count, (id, read)) in (1..).zip(records.take_while(|(id, _)| Some(&**id) != query.until)) {
            match read() {
                Ok(header) if predicate(&header) => result.summaries.push(header.summary),
                Ok(_) => {}
                Err(error) => result.unreadable.push((id, error)),
            }
            if result.summaries.len() >= query.limit {
                break;
            } else if count % RECORDS_PER_YIELD == 0 {
                tokio::task::yield_now().await;
            }
        }
        result
    }

    /// A text that some change in the journal replaced or wrote.
    pub fn find_text(&self, revision: &Revision) -> Option<Arc<str>> {
        self.journal.get()?.find_text(revision)
    }

    /// Makes the next `undo` without an id skip this change.
    pub fn mark_skipped(&self, id: &str) {
        if let Ok(mut change) = self.get(id) {
            change.summary.is_skipped = true;
            self.save(&mut change);
        }
    }

    /// They are loaded at the first write, not at start-up.
    pub fn open_calls(&self) -> &OpenCalls {
        self.open_calls
            .get_or_init(|| self.journal.get().map(|journal| OpenCalls::load(journal.registry())).unwrap_or_default())
    }

    pub fn clear(&self) -> Result<()> {
        self.clear_memory();
        let Some(journal) = self.journal.get() else { return Ok(()) };
        journal.segments.clear().and(OpenCalls::clear(journal.registry())).map_err(|error| {
            let directory = journal.registry().history_directory().display();
            Code::ActionFailed.because(format!("Some of the history in {directory} cannot be removed: {error}."))
        })
    }

    pub fn clear_memory(&self) {
        self.in_memory.lock().clear();
    }

    /// The error for a change that the history does not have. `description` follows "The history has no".
    pub fn not_found(&self, description: &str) -> Error {
        let retention = if self.journal.get().is_some() {
            format!("{} days, within {} MiB", limits::HISTORY_DAYS, limits::HISTORY_BYTES / limits::MIB)
        } else {
            format!("{} MiB, in memory until the bridge's process ends", limits::UNDO_BYTES / limits::MIB)
        };
        Code::NothingToUndo
            .because(format!("The history has no {description}. It keeps the last {retention}."))
            .call("history", "see what it has")
    }

    fn require_found<T>(&self, id: &str, read: Option<Result<T, RecordError>>) -> Result<T> {
        read.ok_or_else(|| self.not_found(&format!("change {:?}", shorten(id, 40))))?.map_err(|error| {
            Code::NothingToUndo
                .because(format!("The history's record of change {id} is {error}, so it cannot be used."))
                .call("history", "find the ids of the others")
        })
    }

    /// Each id, newest first, with a function that reads its header.
    fn list(&self, path: Option<&WorkspacePath>) -> impl Iterator<Item = (String, ReadHeader)> + use<> {
        let mut in_memory: Vec<ChangeHeader> =
            self.in_memory.lock().iter().map(|(change, _)| change.to_header()).collect();
        let ids: HashSet<String> = in_memory.iter().map(|header| header.summary.id.clone()).collect();
        let on_disk = self.journal.get().map(|journal| journal.list(path)).into_iter().flatten();
        let mut on_disk = on_disk.filter(move |record| !ids.contains(&record.id)).peekable();
        std::iter::from_fn(move || {
            let next_on_disk = on_disk.peek().map(|record| record.microseconds);
            if let Some(header) = in_memory.pop_if(|header| Some(header.summary.microseconds) > next_on_disk) {
                return Some((header.summary.id.clone(), Box::new(|| Ok(header)) as ReadHeader));
            }
            let record = on_disk.next()?;
            Some((record.id.clone(), Box::new(move || record.read_header())))
        })
    }
}

impl SearchResult {
    pub fn has_unreadable_records(&self) -> bool {
        !self.unreadable.is_empty()
    }

    /// Says what could not be read.
    pub fn get_notice(&self) -> Option<String> {
        if let Some(directory) = &self.insecure_directory {
            let directory = directory.display();
            return Some(format!(
                "The history in {directory} is not used, since that is not a directory of yours with mode 0700."
            ));
        }
        let records = format_list(self.unreadable.iter().map(|(id, error)| format!("{} ({error})", shorten(id, 20))));
        (!records.is_empty()).then(|| format!("Records skipped in the history: {records}."))
    }
}
