//! A change as the journal stores it, with each text replaced by its revision. `docs/history-format.md` describes this
//! format. Later releases must read it, so a new shape needs a new version.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    Change, ChangeWorkspace, LinkProblem, Summary,
    text_store::{Pack, TextReader, TextWriter},
};
use crate::workspace::{
    Buffer, DirectoryBackup, FileAttributes, FileChange, FileContent, FileMetadata, Operation, Revision, SaveMode,
    WorkspacePath, name_document,
};

/// Each version has only added fields to the one before.
pub const VERSION: u32 = 4;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub version: u32,
    pub summary: Summary,
    workspace: ChangeWorkspace,
    destination: Option<WorkspacePath>,
    done: Vec<OperationRecord>,
    pending: Vec<OperationRecord>,
    remaining: Vec<OperationRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packs: Vec<Pack>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    broken_links: Vec<LinkProblem>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum OperationRecord {
    Show {
        from: BufferRecord,
        to: BufferRecord,
    },
    Save {
        file: FileRecord,
        kind: SaveMode,
    },
    Write(FileRecord),
    /// A write of a binary file or a symlink, stored as its inverse.
    Restore(FileRecord),
    Move {
        from: WorkspacePath,
        to: WorkspacePath,
    },
    MakeFolder(WorkspacePath),
    FolderMode {
        path: WorkspacePath,
        mode: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        attributes: Option<Arc<FileAttributes>>,
    },
    RemoveFolder(WorkspacePath),
    DeleteFolder {
        path: WorkspacePath,
        folders: Vec<WorkspacePath>,
        #[serde(default)]
        modes: Vec<(WorkspacePath, u32)>,
        #[serde(default)]
        attributes: BTreeMap<WorkspacePath, Arc<FileAttributes>>,
        files: Vec<FileRecord>,
        unkept: Vec<String>,
    },
    PartialCopy {
        from: WorkspacePath,
        to: WorkspacePath,
    },
    RemoveCopy {
        from: WorkspacePath,
        to: WorkspacePath,
    },
    Lost(String),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct BufferRecord {
    path: Option<WorkspacePath>,
    text: Revision,
    unsaved_over: Option<Revision>,
}

/// A file that `existed` has no `before`, `bytes` or `link` if its content was unavailable.
#[derive(Serialize, Deserialize)]
struct FileRecord {
    path: WorkspacePath,
    existed: bool,
    before: Option<Revision>,
    after: Option<Revision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<Revision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    traits: Option<FileMetadata>,
}

impl Record {
    pub fn encode(change: &Change, texts: &mut TextWriter<'_>) -> Self {
        let mut encode = |operations: &[Operation]| {
            operations.iter().map(|operation| OperationRecord::encode(operation, texts)).collect()
        };
        Self {
            version: VERSION,
            summary: change.summary.clone(),
            workspace: change.workspace.clone(),
            destination: change.destination.clone(),
            done: encode(&change.done),
            pending: encode(&change.pending),
            remaining: encode(&change.remaining),
            packs: Vec::new(),
            broken_links: change.broken_links.clone(),
        }
    }

    /// An operation whose text is missing or damaged becomes `Unrecoverable`.
    pub fn decode(self, texts: &mut TextReader) -> Change {
        let mut decode = |records: Vec<OperationRecord>| {
            records.into_iter().map(|record| record.decode(texts).unwrap_or_else(Operation::Unrecoverable)).collect()
        };
        Change {
            summary: self.summary,
            workspace: self.workspace,
            destination: self.destination,
            broken_links: self.broken_links,
            done: decode(self.done),
            pending: decode(self.pending),
            remaining: decode(self.remaining),
            ..Change::default()
        }
    }
}

impl OperationRecord {
    fn encode(operation: &Operation, texts: &mut TextWriter<'_>) -> Self {
        match operation.clone() {
            Operation::EditBuffer { from, to } | Operation::SwitchBuffer { from, to } => {
                Self::Show { from: BufferRecord::encode(from, texts), to: BufferRecord::encode(to, texts) }
            }
            Operation::SaveBuffer { file, mode } => Self::Save { file: FileRecord::encode(file, texts), kind: mode },
            Operation::WriteFile(file) if file.after.is_raw() => {
                Self::Restore(FileRecord::encode(reverse(file), texts))
            }
            Operation::WriteFile(file) => Self::Write(FileRecord::encode(file, texts)),
            Operation::Move { from, to } => Self::Move { from, to },
            Operation::CreateDirectory(path) => Self::MakeFolder(path),
            Operation::SetDirectoryMetadata { path, metadata } => {
                Self::FolderMode { path, mode: metadata.mode.unwrap_or_default(), attributes: metadata.attributes }
            }
            Operation::RemoveEmptyDirectory(path) => Self::RemoveFolder(path),
            Operation::DeleteDirectory {
                path,
                backup: DirectoryBackup { directories, metadata, files, omissions },
            } => {
                let modes =
                    metadata.iter().filter_map(|(path, metadata)| Some((path.clone(), metadata.mode?))).collect();
                let attributes =
                    metadata.into_iter().filter_map(|(path, metadata)| Some((path, metadata.attributes?))).collect();
                let files = files.into_iter().map(|file| FileRecord::encode(file, texts)).collect();
                Self::DeleteFolder { path, folders: directories, modes, attributes, files, unkept: omissions }
            }
            Operation::PartialCopy { from, to } => Self::PartialCopy { from, to },
            Operation::RemovePartialCopy { from, to } => Self::RemoveCopy { from, to },
            Operation::Unrecoverable(description) => Self::Lost(description),
        }
    }

    /// The error describes what is lost.
    fn decode(self, texts: &mut TextReader) -> Result<Operation, String> {
        let to_metadata = |mode, attributes| FileMetadata { mode: Some(mode), attributes, has_byte_order_mark: false };
        Ok(match self {
            Self::Show { from, to } => Operation::change_buffer(from.decode(texts)?, to.decode(texts)?),
            Self::Save { file, kind } => Operation::SaveBuffer { file: file.decode(texts)?, mode: kind },
            Self::Write(file) => Operation::WriteFile(file.decode(texts)?),
            Self::Restore(file) => Operation::WriteFile(reverse(file.decode(texts)?)),
            Self::Move { from, to } => Operation::Move { from, to },
            Self::MakeFolder(path) => Operation::CreateDirectory(path),
            Self::FolderMode { path, mode, attributes } => {
                Operation::SetDirectoryMetadata { path, metadata: to_metadata(mode, attributes) }
            }
            Self::RemoveFolder(path) => Operation::RemoveEmptyDirectory(path),
            Self::DeleteFolder { path, folders, modes, mut attributes, files, unkept } => {
                let mut backup =
                    DirectoryBackup { directories: folders, omissions: unkept, ..DirectoryBackup::default() };
                for (directory, mode) in modes {
                    let metadata = to_metadata(mode, attributes.remove(&directory));
                    backup.metadata.push((directory, metadata));
                }
                for file in files {
                    match file.decode(texts) {
                        Ok(file) => backup.files.push(file),
                        Err(loss) => backup.omissions.push(loss),
                    }
                }
                Operation::DeleteDirectory { path, backup }
            }
            Self::PartialCopy { from, to } => Operation::PartialCopy { from, to },
            Self::RemoveCopy { from, to } => Operation::RemovePartialCopy { from, to },
            Self::Lost(description) => Operation::Unrecoverable(description),
        })
    }
}

impl BufferRecord {
    fn encode(Buffer { path, text, unsaved_base }: Buffer, texts: &mut TextWriter<'_>) -> Self {
        Self { path, text: texts.add_text(text), unsaved_over: unsaved_base.map(|text| texts.add_text(text)) }
    }

    fn decode(self, texts: &mut TextReader) -> Result<Buffer, String> {
        let mut read = |revision| texts.read_text(revision).ok_or_else(|| describe_loss(self.path.as_ref()));
        let text = read(self.text)?;
        Ok(Buffer { unsaved_base: self.unsaved_over.map(read).transpose()?, path: self.path, text })
    }
}

impl FileRecord {
    fn encode(FileChange { path, before, after, metadata }: FileChange, texts: &mut TextWriter<'_>) -> Self {
        let after = after.text().and_then(|_| texts.add_content(&after));
        let mut record =
            Self { path, existed: before.exists(), before: None, after, bytes: None, link: None, traits: metadata };
        match before {
            FileContent::Text(_) => record.before = texts.add_content(&before),
            FileContent::Binary(_) => record.bytes = texts.add_content(&before),
            FileContent::Symlink(target) => record.link = Some(target),
            FileContent::Missing | FileContent::Unavailable => {}
        }
        record
    }

    fn decode(self, texts: &mut TextReader) -> Result<FileChange, String> {
        let before = match (self.before, self.bytes, self.link) {
            (Some(revision), ..) => texts.read_text(revision).map(FileContent::Text),
            (_, Some(revision), _) => texts.read_bytes(revision).map(FileContent::Binary),
            (.., Some(target)) => Some(FileContent::Symlink(target)),
            _ if self.existed => Some(FileContent::Unavailable),
            _ => Some(FileContent::Missing),
        };
        let after =
            self.after.map_or(Some(FileContent::Missing), |revision| texts.read_text(revision).map(FileContent::Text));
        let (before, after) = before.zip(after).ok_or_else(|| describe_loss(Some(&self.path)))?;
        Ok(FileChange { path: self.path, before, after, metadata: self.traits })
    }
}

fn describe_loss(path: Option<&WorkspacePath>) -> String {
    format!("{:?} (its backup is damaged, or was evicted)", name_document(path.map(|path| &**path)))
}

fn reverse(file: FileChange) -> FileChange {
    FileChange { before: file.after, after: file.before, ..file }
}
