//! Determines, from the present state of a workspace, whether operations whose outcome was never reported took effect.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures_util::future::try_join;

use super::{
    Buffer, DirectoryBackup, Document, FileChange, FileContent, Operation, PathQuery, ResolvedPath, Workspace,
    WorkspacePath, strip_byte_order_mark,
};
use crate::{error::Result, markdown::merge::merge};

#[derive(Debug)]
pub enum Effect {
    Complete,
    /// The text has changed since, but still contains the operation's change.
    Likely,
    /// The state is neither that before nor that after the operation.
    Unclear,
    /// It was interrupted, with the effect of these operations.
    Partial(Vec<Operation>),
    Absent,
}

struct Inspection<'a> {
    workspace: &'a Workspace,
    document: Option<Arc<Document>>,
    entries: HashMap<WorkspacePath, ResolvedPath>,
    /// Whether each of these paths existed before the later moves that took effect.
    earlier_existence: HashMap<WorkspacePath, bool>,
}

/// One effect for each of `operations`.
pub async fn inspect(workspace: &Workspace, operations: &[Operation]) -> Result<Vec<Effect>> {
    let list_paths = |operation| list_affected_paths(workspace, operation);
    let paths: Vec<WorkspacePath> = operations.iter().flat_map(list_paths).collect();
    let with_content = operations.iter().filter(|operation| operation.has_content()).flat_map(list_paths).collect();
    let queries: Vec<PathQuery> = paths.iter().map(PathQuery::from).collect();
    let (resolution, document) = try_join(workspace.resolve(&queries), workspace.read_document()).await?;
    let mut entries = paths.into_iter().zip(resolution.paths).collect();
    workspace.load_selected(&mut entries, with_content).await?;
    let mut inspection = Inspection { workspace, document, entries, earlier_existence: HashMap::new() };
    let first_removals: HashMap<&WorkspacePath, usize> = operations
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(index, operation)| Some((operation.removed_path()?, index)))
        .collect();
    let mut effects = Vec::new();
    let mut moved_paths = HashSet::new();
    // A later move may have filled the source of an earlier one.
    for (index, operation) in operations.iter().enumerate().rev() {
        // A move follows the writes to what it moves, so those took effect if it did.
        let is_moved = |file: &FileChange| {
            file.path.ancestors().chain([file.path.clone()]).any(|path| moved_paths.contains(&path))
        };
        let mut effect = if !moved_paths.is_empty() && operation.files().iter().any(is_moved) {
            Effect::Complete
        } else {
            inspection.get_effect(operation)
        };
        if let Operation::Move { from, to } = operation {
            if matches!(effect, Effect::Complete) && from.fold() != to.fold() {
                moved_paths.insert(from);
                inspection.earlier_existence.extend([(from.clone(), true), (to.clone(), false)]);
            } else if matches!(effect, Effect::Partial(_)) && first_removals.get(to).is_some_and(|first| *first < index)
            {
                // What is at the destination is no partial copy, but has yet to move away.
                effect = Effect::Absent;
            }
        }
        effects.push(effect);
    }
    effects.reverse();
    Ok(effects)
}

fn list_affected_paths(workspace: &Workspace, operation: &Operation) -> Vec<WorkspacePath> {
    let mut paths = operation.paths();
    match operation {
        Operation::DeleteDirectory { backup, .. } => {
            paths.extend(backup.files.iter().map(|file| &file.path).chain(&backup.directories));
        }
        Operation::PartialCopy { from, .. } => paths.push(from),
        _ => {}
    }
    paths.into_iter().cloned().chain(workspace.files.get_temporary_path(operation)).collect()
}

impl Inspection<'_> {
    fn get_effect(&self, operation: &Operation) -> Effect {
        let complete_if = |condition| if condition { Effect::Complete } else { Effect::Absent };
        let temporary_path = self.workspace.files.get_temporary_path(operation);
        match operation {
            Operation::EditBuffer { from, to } => self.inspect_edit(from, to),
            Operation::SwitchBuffer { from, .. } => match &self.document {
                Some(document) if document.path == from.path => absent_if(document.text == from.text),
                _ => Effect::Complete,
            },
            Operation::SaveBuffer { file, .. } | Operation::WriteFile(file) => {
                match (self.inspect_write(file, &file.path), temporary_path) {
                    (Effect::Absent, Some(temporary_path)) => self.inspect_write(file, &temporary_path),
                    (effect, _) => effect,
                }
            }
            Operation::Move { from, to } => self.inspect_move(
                &[Some(from), temporary_path.as_ref(), Some(to)].into_iter().flatten().collect::<Vec<_>>(),
            ),
            Operation::CreateDirectory(path) | Operation::SetDirectoryMetadata { path, .. } => {
                complete_if(self.exists(path))
            }
            Operation::RemoveEmptyDirectory(path) | Operation::RemovePartialCopy { to: path, .. } => {
                complete_if(!self.exists(path))
            }
            Operation::DeleteDirectory { path, backup } if self.exists(path) => self.inspect_partial_delete(backup),
            Operation::DeleteDirectory { .. } | Operation::Unrecoverable(_) => Effect::Complete,
            Operation::PartialCopy { from, to } => complete_if(self.exists(from) && self.exists(to)),
        }
    }

    fn exists(&self, path: &WorkspacePath) -> bool {
        self.earlier_existence.get(path).copied().unwrap_or_else(|| self.entries[path].exists())
    }

    /// Whether nothing indicates that the file has left its `before` state.
    fn is_unchanged(&self, file: &FileChange) -> bool {
        let current = &self.entries[&file.path].content;
        current.matches(&file.before) || (file.before == FileContent::Unavailable && current.exists())
    }

    fn inspect_edit(&self, from: &Buffer, to: &Buffer) -> Effect {
        let current = match (&self.document, &to.path) {
            (Some(document), _) if document.path == to.path => Some(&document.text),
            (active, Some(path)) => {
                let open = active.as_ref().and_then(|active| active.find_open(path));
                open.map(|document| &document.text).or(self.entries[path].text())
            }
            // An untitled document that was closed could have held either text.
            (_, None) => return Effect::Likely,
        };
        current.map_or(Effect::Unclear, |current| compare(&from.text, &to.text, current))
    }

    /// `path` is the file's own or its temporary path.
    fn inspect_write(&self, file: &FileChange, path: &WorkspacePath) -> Effect {
        let current = &self.entries[path].content;
        if current.matches(&file.after) && *path == file.path {
            return Effect::Complete;
        }
        if *path == file.path && is_interrupted_replacement(file, current) {
            return Effect::Partial(vec![Operation::WriteFile(FileChange { after: current.clone(), ..file.clone() })]);
        }
        let (Some(after), Some(current_text)) = (file.after.text(), current.text()) else {
            return absent_if(self.is_unchanged(file));
        };
        // A page creates a file empty before it writes it, and a save may store the editor's normalized form first.
        let is_empty_file = !file.before.exists() && current_text.is_empty();
        let is_normalized =
            || self.workspace.editor.as_ref().is_some_and(|editor| editor.is_normalized_form(after, current_text));
        if *path != file.path || is_empty_file || (*current != file.before && is_normalized()) {
            return Effect::Partial(vec![Operation::WriteFile(FileChange {
                path: path.clone(),
                after: current.clone(),
                ..file.clone()
            })]);
        }
        compare(strip_byte_order_mark(file.before.text_or_empty()), strip_byte_order_mark(after), current_text)
    }

    /// `route` is the source, any temporary path, and the destination.
    fn inspect_move(&self, route: &[&WorkspacePath]) -> Effect {
        let Some(index) = route.iter().position(|path| self.exists(path)) else { return Effect::Absent };
        let Some(&next) = route.get(index + 1) else { return Effect::Complete };
        let current = route[index];
        let mut done = Vec::new();
        if index > 0 {
            done.push(Operation::Move { from: route[0].clone(), to: current.clone() });
        }
        if self.exists(next) {
            // In a case-insensitive store both spellings of a name resolve to one entry.
            if self.entries[next].path != self.entries[current].path {
                done.push(Operation::PartialCopy { from: current.clone(), to: next.clone() });
            } else if self.entries[next].path == *next {
                return Effect::Complete;
            }
        }
        partial_if_any(done)
    }

    fn inspect_partial_delete(&self, backup: &DirectoryBackup) -> Effect {
        if backup.files.iter().any(|file| self.exists(&file.path) && !self.is_unchanged(file)) {
            return Effect::Unclear;
        }
        let files = backup.files.iter().filter(|file| !self.exists(&file.path)).cloned().map(Operation::WriteFile);
        let directories = backup.directories.iter().rev().filter(|path| !self.exists(path)).cloned();
        partial_if_any(files.chain(directories.map(Operation::RemoveEmptyDirectory)).collect())
    }
}

/// Whether `current` is what a crash can leave of a replacement that is not atomic: no file, between two renames, or
/// blocks of both contents, during a write in place.
fn is_interrupted_replacement(file: &FileChange, current: &FileContent) -> bool {
    const SECTOR_BYTES: usize = 512;
    let (Some(before), Some(after)) = (file.before.text(), file.after.text()) else { return false };
    let [before, after] = [before, after].map(|text| strip_byte_order_mark(text).as_bytes());
    let bytes = current.as_bytes();
    let mark_length = if file.metadata.as_ref().is_some_and(|metadata| metadata.has_byte_order_mark) { 3 } else { 0 };
    let bytes = if current.is_raw() { bytes.get(mark_length..).unwrap_or_default() } else { bytes };
    let has_possible_length = [before.len(), after.len()].contains(&bytes.len())
        || ((before.len()..after.len()).contains(&bytes.len())
            && (bytes.len() + mark_length).is_multiple_of(SECTOR_BYTES));
    let is_of_either =
        |(index, byte): (usize, &u8)| [before.get(index), after.get(index), Some(&0)].contains(&Some(byte));
    match current {
        FileContent::Missing => true,
        FileContent::Text(_) | FileContent::Binary(_) => {
            bytes != before && bytes != after && has_possible_length && bytes.iter().enumerate().all(is_of_either)
        }
        _ => false,
    }
}

fn absent_if(is_unchanged: bool) -> Effect {
    if is_unchanged { Effect::Absent } else { Effect::Unclear }
}

fn partial_if_any(done: Vec<Operation>) -> Effect {
    if done.is_empty() { Effect::Absent } else { Effect::Partial(done) }
}

fn compare(before: &str, after: &str, current: &str) -> Effect {
    if current == after {
        Effect::Complete
    } else if current != before && merge(after, before, current).is_some_and(|reverted| reverted != current) {
        Effect::Likely
    } else {
        absent_if(current == before)
    }
}
