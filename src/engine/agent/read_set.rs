//! What a model has read, and the preconditions that this puts on its writes.

use std::{ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};

use super::seen_text::{SeenText, UnseenReason};
use crate::{
    error::{Code, Result},
    limits,
    markdown::short_diff,
    workspace::{Operation, Revision, Workspace, WorkspaceId, WorkspacePath, name_document},
};

const MAX_TARGETS: usize = 8;
/// Texts are retained to locate later changes. Past this size, the oldest keep only their revision.
const MAX_RETAINED_BYTES: usize = 16 * limits::MIB;

/// Its changes travel to the agent's process with every reply, so that it outlives the bridge.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ReadSet {
    /// At most one for each tab, latest last.
    targets: Vec<Target>,
    /// Latest last.
    entries: Vec<Arc<Entry>>,
    /// Counts the updates of `entries`.
    pub version: u64,
}

/// The document that the agent takes to be open in a tab.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub session_id: String,
    pub path: Option<WorkspacePath>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Entry {
    id: TextId,
    seen: SeenText,
    version: u64,
}

/// A file of a workspace, open or not, or a tab's untitled document.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TextId {
    File { path: WorkspacePath, workspace: WorkspaceId },
    Untitled { session_id: String },
}

/// The part of a text that a result shows.
#[derive(Debug, Clone)]
pub struct Excerpt {
    pub id: TextId,
    pub text: Arc<str>,
    pub revision: Revision,
    pub range: Range<usize>,
    /// The result shows the complete diff from this text.
    pub diff_base: Option<Arc<str>>,
}

pub struct ReadRecord {
    pub excerpt: Excerpt,
    pub source: ReadSource,
    /// The tab that has this text open.
    pub session_id: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReadSource {
    Document,
    /// Reading a file does not change the agent's target.
    File,
    /// Nor does it replace what the agent knows of that file's unsaved text.
    FileWithUnsavedChanges,
}

/// Changes whenever the read set is updated in a way that supersedes a given read.
#[derive(PartialEq)]
pub struct ReadStamp {
    entry_version: Option<u64>,
    last_target: Option<Target>,
}

/// Ranges of a text that a write replaces without quoting them.
#[derive(Debug)]
pub struct ReadPrecondition {
    pub id: TextId,
    pub text: Arc<str>,
    pub ranges: Vec<Range<usize>>,
    /// The tool that reads this text.
    pub read_tool: &'static str,
}

impl TextId {
    pub fn new(workspace: &Workspace, path: Option<&WorkspacePath>) -> Self {
        match path {
            Some(path) => Self::File { path: path.clone(), workspace: workspace.id.clone() },
            None => Self::Untitled { session_id: workspace.session_id().unwrap_or_default().to_owned() },
        }
    }

    pub fn path(&self) -> Option<&WorkspacePath> {
        if let Self::File { path, .. } = self { Some(path) } else { None }
    }

    fn fold(&self) -> Self {
        match self {
            Self::File { path, workspace } => Self::File { path: path.fold(), workspace: workspace.clone() },
            Self::Untitled { .. } => self.clone(),
        }
    }
}

impl Excerpt {
    pub fn whole(id: TextId, text: &Arc<str>) -> Self {
        Self { id, text: text.clone(), revision: Revision::from_text(text), range: 0..text.len(), diff_base: None }
    }
}

impl ReadSet {
    pub fn last_session_id(&self) -> Option<&str> {
        self.targets.last().map(|target| target.session_id.as_str())
    }

    pub fn contains(&self, id: &TextId) -> bool {
        self.get(id).is_some()
    }

    /// Fails unless `path` is the document that the agent was working on in this tab.
    pub fn require_target(&self, session_id: &str, path: Option<&WorkspacePath>) -> Result<()> {
        let Some(target) =
            self.targets.iter().find(|target| target.session_id == session_id && target.path.as_ref() != path)
        else {
            return Ok(());
        };
        let actual = name_document(path.map(|path| &**path));
        let expected = name_document(target.path.as_deref());
        Err(Code::DocumentChanged
            .because(format!("The editor now shows {actual}, not {expected}, so nothing was written."))
            .call("get_current_document", "work on this one")
            .call("open_file", "go back"))
    }

    /// Fails if the agent has not seen the ranges as they now are. A text that it has never read has no precondition.
    pub fn check(&self, ReadPrecondition { id, text, ranges, read_tool }: &ReadPrecondition) -> Result<()> {
        if ranges.is_empty() {
            return Ok(());
        }
        let Some(seen) = self.get(id).or_else(|| self.get_ignoring_case(id)) else { return Ok(()) };
        let name = name_document(id.path().map(|path| &**path));
        let error = match seen.find_unseen_reason(text, ranges) {
            None => return Ok(()),
            Some(UnseenReason::Changed) => Code::StaleRevision
                .because(format!("What this would replace in {name} has changed since you read it."))
                .showing(seen.text.as_ref().map(|earlier| short_diff::short(earlier, text)).unwrap_or_default()),
            Some(UnseenReason::Unread) => {
                Code::PartialRead.because(format!("You have not read all that this would replace in {name}."))
            }
        };
        Err(error
            .advise("Nothing was written.")
            .call(read_tool, "read every page of it first")
            .advise(format!("A page over {} bytes does not count.", limits::UNCUT_BYTES))
            .advise("An edit whose target is exact text needs no such read."))
    }

    pub fn set_target(&mut self, session_id: &str, path: Option<WorkspacePath>) {
        self.targets.retain(|target| target.session_id != session_id);
        self.targets.drain(..self.targets.len().saturating_sub(MAX_TARGETS - 1));
        self.targets.push(Target { session_id: session_id.to_owned(), path });
    }

    /// Unless it `may_replace` what is known, it only adds what is unknown.
    pub fn record_read(&mut self, ReadRecord { excerpt, source, session_id }: &ReadRecord, may_replace: bool) {
        if (may_replace && *source != ReadSource::FileWithUnsavedChanges) || !self.contains(&excerpt.id) {
            self.add_excerpt(excerpt);
        }
        if let Some(session_id) = session_id
            && ((may_replace && *source == ReadSource::Document) || self.targets.is_empty())
        {
            self.set_target(session_id, excerpt.id.path().cloned());
        }
    }

    pub fn get_stamp(&self, record: &ReadRecord) -> ReadStamp {
        ReadStamp {
            entry_version: self.entries.iter().rfind(|entry| entry.id == record.excerpt.id).map(|entry| entry.version),
            last_target: self.targets.last().filter(|_| record.source == ReadSource::Document).cloned(),
        }
    }

    pub fn add_excerpt(&mut self, Excerpt { id, text, revision, range, diff_base }: &Excerpt) {
        let mut seen = self.remove(id).unwrap_or_else(|| SeenText::unread(text, revision.clone()));
        match diff_base {
            Some(base) => seen.read_diff(base, text, revision),
            None => seen.read(text, revision.clone(), range),
        }
        self.insert(id.clone(), seen);
    }

    /// Applies one of the agent's own operations, so that its writes never violate its preconditions.
    pub fn record_write(&mut self, workspace: &Workspace, operation: &Operation) {
        let get_id = |path: Option<&WorkspacePath>| TextId::new(workspace, path);
        let target = self.targets.iter_mut().find(|target| Some(&*target.session_id) == workspace.session_id());
        match operation {
            Operation::EditBuffer { from, to } => self.record_edit(get_id(to.path.as_ref()), &from.text, &to.text),
            Operation::SwitchBuffer { from, to } => {
                if let Some(target) = target.filter(|target| target.path == from.path) {
                    target.path.clone_from(&to.path);
                }
                // The same text under a new name has been read as well.
                if let Some(seen) = self.get(&get_id(from.path.as_ref())).filter(|_| from.text == to.text).cloned() {
                    self.remove(&get_id(to.path.as_ref()));
                    self.insert(get_id(to.path.as_ref()), seen);
                }
                // The file that was left has none of the unsaved changes.
                if let (Some(path), Some(base)) = (&from.path, &from.unsaved_base) {
                    self.record_edit(get_id(Some(path)), &from.text, base);
                }
            }
            Operation::Move { from, to } => {
                if let Some(Target { path: Some(path), .. }) = target
                    && let Some(moved) = path.rebase(from, to)
                {
                    *path = moved;
                }
                for entry in self.entries.clone() {
                    if let Some(moved) = entry.id.path().and_then(|path| path.rebase(from, to))
                        && entry.id == get_id(entry.id.path())
                    {
                        self.remove(&entry.id);
                        self.remove(&get_id(Some(&moved)));
                        self.insert(get_id(Some(&moved)), entry.seen.clone());
                    }
                }
            }
            // The editor keeps its text, which may include typing that the agent has not seen.
            Operation::SaveBuffer { .. } => {}
            _ => {
                for file in operation.files() {
                    match (file.before.text(), file.after.text()) {
                        (Some(before), Some(after)) => self.record_edit(get_id(Some(&file.path)), before, after),
                        _ => drop(self.remove(&get_id(Some(&file.path)))),
                    }
                }
            }
        }
    }

    /// The targets, and the entries that are newer than `version`.
    pub fn get_changes_since(&self, version: u64) -> Self {
        let entries = self.entries.iter().filter(|entry| entry.version > version).cloned().collect();
        Self { targets: self.targets.clone(), entries, version: self.version }
    }

    pub fn merge_changes(&mut self, changes: Self) {
        if changes.version >= self.version {
            self.entries.retain(|old| changes.entries.iter().all(|new| new.id != old.id));
            self.entries.extend(changes.entries);
            self.entries.drain(..self.entries.len().saturating_sub(limits::READ_SET_FILES));
            self.targets = changes.targets;
            self.version = changes.version;
        }
    }

    fn record_edit(&mut self, id: TextId, before: &Arc<str>, after: &Arc<str>) {
        if let Some(mut seen) = self.remove(&id) {
            seen.record_own_edit(before, after);
            self.insert(id, seen);
        }
    }

    fn get(&self, id: &TextId) -> Option<&SeenText> {
        self.entries.iter().rfind(|entry| entry.id == *id).map(|entry| &entry.seen)
    }

    /// A case-insensitive store lets a file be read by a spelling that it does not have.
    fn get_ignoring_case(&self, id: &TextId) -> Option<&SeenText> {
        let folded = id.fold();
        self.entries.iter().rfind(|entry| entry.id.fold() == folded).map(|entry| &entry.seen)
    }

    fn remove(&mut self, id: &TextId) -> Option<SeenText> {
        let index = self.entries.iter().rposition(|entry| entry.id == *id)?;
        Some(Arc::unwrap_or_clone(self.entries.remove(index)).seen)
    }

    fn insert(&mut self, id: TextId, seen: SeenText) {
        self.version += 1;
        self.entries.drain(..self.entries.len().saturating_sub(limits::READ_SET_FILES - 1));
        let mut retained_bytes = seen.text.as_deref().map_or(0, str::len);
        for entry in self.entries.iter_mut().rev() {
            retained_bytes += entry.seen.text.as_deref().map_or(0, str::len);
            if retained_bytes > MAX_RETAINED_BYTES && entry.seen.text.is_some() {
                Arc::make_mut(entry).seen.text = None;
            }
        }
        self.entries.push(Arc::new(Entry { id, seen, version: self.version }));
    }
}
