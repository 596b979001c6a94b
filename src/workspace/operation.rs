//! The operations that make up a change. Each records the state before and after it, so it has an inverse.

use std::{collections::HashSet, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{FileChange, FileContent, FileMetadata, WorkspacePath};
use crate::{
    list::format_list,
    markdown::lines::{common_prefix, common_suffix},
};

#[derive(Debug, Clone)]
pub enum Operation {
    /// Changes the text in the editor. Both buffers have the same path.
    EditBuffer {
        from: Buffer,
        to: Buffer,
    },
    /// Makes the editor hold another file, or none.
    SwitchBuffer {
        from: Buffer,
        to: Buffer,
    },
    /// Writes the open file, while the editor keeps its text.
    SaveBuffer {
        file: FileChange,
        mode: SaveMode,
    },
    /// Creates or replaces a file that is not open, or deletes any file.
    WriteFile(FileChange),
    Move {
        from: WorkspacePath,
        to: WorkspacePath,
    },
    CreateDirectory(WorkspacePath),
    /// Sets the metadata of a new directory, or records that of one that is about to be removed.
    SetDirectoryMetadata {
        path: WorkspacePath,
        metadata: FileMetadata,
    },
    /// Does nothing unless the directory is known to be empty.
    RemoveEmptyDirectory(WorkspacePath),
    /// Deletes a directory recursively.
    DeleteDirectory {
        path: WorkspacePath,
        backup: DirectoryBackup,
    },
    /// Records what an interrupted copy-and-delete move left at `to`.
    PartialCopy {
        from: WorkspacePath,
        to: WorkspacePath,
    },
    RemovePartialCopy {
        from: WorkspacePath,
        to: WorkspacePath,
    },
    /// Records the loss of something that has no backup.
    Unrecoverable(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SaveMode {
    /// Fails if the file has changed since the editor loaded it.
    Checked,
    Unchecked,
    /// Records that the save replaced another program's version.
    #[serde(rename = "overOthers")]
    OverwroteExternal,
    /// Restores that version, after which a checked save fails again.
    #[serde(rename = "backToOthers")]
    RestoreExternal,
}

/// What an editor holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Buffer {
    /// `None` for an untitled document.
    pub path: Option<WorkspacePath>,
    pub text: Arc<str>,
    /// If `text` is unsaved, the file's text on which it is based.
    pub unsaved_base: Option<Arc<str>>,
}

/// All that is needed to restore a deleted directory.
#[derive(Debug, Clone, Default)]
pub struct DirectoryBackup {
    /// The directory and its subdirectories, outermost first.
    pub directories: Vec<WorkspacePath>,
    pub metadata: Vec<(WorkspacePath, FileMetadata)>,
    pub files: Vec<FileChange>,
    /// Describes the entries that the backup lacks.
    pub omissions: Vec<String>,
}

/// What applying some operations has done so far.
#[derive(Default)]
pub struct Applied {
    /// As they took effect, which differs from the plan if the user or another program wrote meanwhile.
    pub done: Vec<Operation>,
    /// Directories and partial copies that could not be removed safely.
    pub left_behind: Vec<WorkspacePath>,
    /// New files that hold another program's save, which was displaced and could not be put back.
    pub conflict_copies: Vec<WorkspacePath>,
}

/// The operations that revert `operations`, as far as that is possible.
pub fn invert(operations: &[Operation]) -> Vec<Operation> {
    operations.iter().rev().flat_map(Operation::invert).collect()
}

/// The index of the write that grows the most, if a later one shrinks. It may receive text that the later one removes,
/// so it must be durable first, and must stand for as long as that one does.
pub fn find_receiving_write(operations: &[Operation]) -> Option<usize> {
    let last_shrinking = operations.iter().rposition(Operation::shrinks_file)?;
    let get_growth = |index: &usize| operations[*index].files().first().map_or(0, FileChange::get_growth);
    (0..last_shrinking).rev().max_by_key(get_growth).filter(|index| get_growth(index) > 0)
}

/// How many of the first `operations` can be in progress together. If a path were vacated and filled again among them,
/// the state after a crash would not tell which of them took effect.
pub fn count_unambiguous(operations: &[Operation]) -> usize {
    let mut vacated = HashSet::new();
    let mut filled = HashSet::new();
    let is_independent = |operation: &&'_ Operation| {
        let is_independent = operation.written_path().is_none_or(|path| !vacated.contains(&path.fold()))
            && operation.removed_path().is_none_or(|path| !filled.contains(&path.fold()));
        if let Operation::Move { from, to } = operation {
            vacated.insert(from.fold());
            filled.insert(to.fold());
        }
        is_independent
    };
    operations.iter().take_while(is_independent).count()
}

/// Lists what reverting `operations` cannot restore.
pub fn describe_losses(operations: &[Operation]) -> Option<String> {
    let files = operations.iter().flat_map(Operation::files).filter(|file| file.before == FileContent::Unavailable);
    let mut losses: Vec<String> = files.map(|file| format!("{:?}", file.path)).collect();
    for operation in operations {
        match operation {
            Operation::DeleteDirectory { backup, .. } => losses.extend_from_slice(&backup.omissions),
            Operation::Unrecoverable(description) => losses.push(description.clone()),
            _ => {}
        }
    }
    (!losses.is_empty()).then(|| format_list(losses))
}

impl Buffer {
    pub fn saved(path: &WorkspacePath, text: &Arc<str>) -> Self {
        Self { path: Some(path.clone()), text: text.clone(), unsaved_base: None }
    }

    pub fn with_text(&self, text: &Arc<str>) -> Self {
        Self { text: text.clone(), ..self.clone() }
    }

    pub fn is_unsaved(&self) -> bool {
        self.unsaved_base.is_some()
    }

    pub fn is_within(&self, directory: &WorkspacePath) -> bool {
        self.path.as_ref().is_some_and(|path| path.is_within(directory))
    }

    pub fn name(&self) -> &str {
        super::name_document(self.path.as_deref())
    }
}

impl Operation {
    /// An edit if both buffers have the same path, and otherwise a switch.
    pub fn change_buffer(from: Buffer, to: Buffer) -> Self {
        if from.path == to.path { Self::EditBuffer { from, to } } else { Self::SwitchBuffer { from, to } }
    }

    fn invert(&self) -> Vec<Self> {
        let files = self.files().iter().filter_map(FileChange::invert);
        match self.clone() {
            Self::EditBuffer { from, to } | Self::SwitchBuffer { from, to } => vec![Self::change_buffer(to, from)],
            Self::SaveBuffer { mode, .. } => {
                let mode =
                    if mode == SaveMode::OverwroteExternal { SaveMode::RestoreExternal } else { SaveMode::Unchecked };
                let to_operation = |file: FileChange| {
                    if file.after.text().is_some() { Self::SaveBuffer { file, mode } } else { Self::WriteFile(file) }
                };
                files.map(to_operation).collect()
            }
            Self::WriteFile(_) => files.map(Self::WriteFile).collect(),
            Self::Move { from, to } => vec![Self::Move { from: to, to: from }],
            Self::CreateDirectory(path) => vec![Self::RemoveEmptyDirectory(path)],
            Self::SetDirectoryMetadata { .. } => vec![self.clone()],
            Self::RemoveEmptyDirectory(path) => vec![Self::CreateDirectory(path)],
            Self::DeleteDirectory { backup, .. } => {
                let metadata =
                    backup.metadata.into_iter().map(|(path, metadata)| Self::SetDirectoryMetadata { path, metadata });
                let directories = backup.directories.into_iter().map(Self::CreateDirectory);
                directories.chain(metadata).chain(files.map(Self::WriteFile)).collect()
            }
            Self::PartialCopy { from, to } => vec![Self::RemovePartialCopy { from, to }],
            Self::RemovePartialCopy { .. } | Self::Unrecoverable(_) => Vec::new(),
        }
    }

    /// Whether only an editor can apply it.
    pub fn needs_editor(&self) -> bool {
        matches!(self, Self::EditBuffer { .. } | Self::SwitchBuffer { .. } | Self::SaveBuffer { .. })
    }

    pub fn files(&self) -> &[FileChange] {
        match self {
            Self::SaveBuffer { file, .. } | Self::WriteFile(file) => std::slice::from_ref(file),
            Self::DeleteDirectory { backup, .. } => &backup.files,
            _ => &[],
        }
    }

    pub fn files_mut(&mut self) -> &mut [FileChange] {
        match self {
            Self::SaveBuffer { file, .. } | Self::WriteFile(file) => std::slice::from_mut(file),
            Self::DeleteDirectory { backup, .. } => &mut backup.files,
            _ => &mut [],
        }
    }

    pub fn shrinks_file(&self) -> bool {
        self.files().iter().any(|file| file.get_growth() < 0)
    }

    /// Whether some content would be gone without a backup. A creation, a move and a single insertion destroy none.
    pub fn destroys_content(&self) -> bool {
        let is_insertion = |before: &str, after: &str| {
            let prefix = common_prefix(before, after);
            prefix + common_suffix(&before[prefix..], &after[prefix..]) == before.len()
        };
        match self {
            Self::EditBuffer { from, to } => !is_insertion(&from.text, &to.text),
            Self::SwitchBuffer { from, to } => from.is_unsaved() && from.text != to.text,
            _ => self.files().iter().any(|file| match (&file.before, &file.after) {
                (FileContent::Text(before), FileContent::Text(after)) => !is_insertion(before, after),
                (before, _) => before.exists(),
            }),
        }
    }

    /// The files and directories that it changes. An untitled document has no path.
    pub fn paths(&self) -> Vec<&WorkspacePath> {
        match self {
            Self::EditBuffer { to, .. } => to.path.iter().collect(),
            Self::SwitchBuffer { from, to } => {
                [from, to].into_iter().filter(|buffer| buffer.is_unsaved()).flat_map(|buffer| &buffer.path).collect()
            }
            Self::SaveBuffer { file, .. } | Self::WriteFile(file) => vec![&file.path],
            Self::Move { from, to } => vec![from, to],
            Self::CreateDirectory(path)
            | Self::SetDirectoryMetadata { path, .. }
            | Self::RemoveEmptyDirectory(path)
            | Self::DeleteDirectory { path, .. }
            | Self::PartialCopy { to: path, .. }
            | Self::RemovePartialCopy { to: path, .. } => vec![path],
            Self::Unrecoverable(_) => Vec::new(),
        }
    }

    /// The size in bytes of each text or other content that it holds.
    pub fn content_sizes(&self) -> Vec<usize> {
        if let Self::EditBuffer { from, to } | Self::SwitchBuffer { from, to } = self {
            return [&from.text, &to.text]
                .into_iter()
                .chain(&from.unsaved_base)
                .chain(&to.unsaved_base)
                .map(|text| text.len())
                .collect();
        }
        let contents = self.files().iter().flat_map(|file| [&file.before, &file.after]);
        contents.filter(|content| content.text().is_some() || content.is_raw()).map(FileContent::byte_count).collect()
    }

    pub fn has_content(&self) -> bool {
        !self.content_sizes().is_empty()
    }

    /// The file or directory that it deletes, or the source of a move.
    pub fn removed_path(&self) -> Option<&WorkspacePath> {
        match self {
            Self::WriteFile(file) if file.is_delete() => Some(&file.path),
            Self::Move { from: path, .. }
            | Self::RemoveEmptyDirectory(path)
            | Self::DeleteDirectory { path, .. }
            | Self::RemovePartialCopy { to: path, .. } => Some(path),
            _ => None,
        }
    }

    pub fn written_path(&self) -> Option<&WorkspacePath> {
        match self {
            Self::WriteFile(file) if !file.is_delete() => Some(&file.path),
            Self::Move { to: path, .. } | Self::CreateDirectory(path) => Some(path),
            _ => None,
        }
    }

    /// Whether it adds or removes a directory entry.
    pub fn changes_entries(&self) -> bool {
        match self {
            Self::WriteFile(file) => !file.before.exists() || file.is_delete(),
            _ => !self.needs_editor(),
        }
    }

    /// Whether there is nothing to undo, as after a switch from one saved file to another.
    pub fn is_no_op(&self) -> bool {
        match self {
            Self::EditBuffer { from, to } => from.text == to.text,
            Self::SwitchBuffer { from, to } => !from.is_unsaved() && !to.is_unsaved(),
            Self::SaveBuffer { file, .. } | Self::WriteFile(file) => file.before == file.after,
            Self::SetDirectoryMetadata { .. } => true,
            _ => false,
        }
    }
}
