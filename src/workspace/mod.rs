//! A workspace is a tree of saved files and, optionally, a live editor whose unsaved text overlays them.
//!
//! This module defines the two interfaces, [`FileStore`] and [`LiveEditor`], and all logic that needs nothing else.
//! The implementations are in `backend`.

mod batch_size;
mod call_state;
mod content;
mod document;
mod editor;
pub mod effects;
mod id;
mod ignore_rules;
mod index;
mod lock;
#[cfg(test)]
pub mod memory;
mod move_map;
mod operation;
mod path;
mod path_query;
mod read;
mod resolve;
mod resolved_path;
mod revision;
mod store;
mod tab;
mod walk;

use std::sync::Arc;

#[cfg(unix)]
pub use self::content::AttributeValue;
#[cfg(test)]
pub use self::editor::CallOutcome;
pub use self::{
    batch_size::BatchSize,
    call_state::{CallState, cancelled},
    content::{FileAttributes, FileChange, FileContent, FileMetadata, StoredFile, strip_byte_order_mark},
    document::{Document, EditorView, FileBase, TextRange, name_document},
    editor::{
        ActionDispatcher, EditorCapabilities, EditorStatus, EditorWriter, FinishedCall, LiveEditor, OpenFile,
        WorkspaceStatus, WriteRequest, document_busy, outcome_unknown,
    },
    id::{StorageMode, WorkspaceId},
    index::{FileIndex, IndexedFile},
    lock::WorkspaceLock,
    move_map::MoveMap,
    operation::{
        Applied, Buffer, DirectoryBackup, Operation, SaveMode, count_unambiguous, describe_losses,
        find_receiving_write, invert,
    },
    path::{WorkspacePath, add_default_extension, fold_case},
    path_query::{PathArgument, PathQuery},
    resolve::Resolution,
    resolved_path::ResolvedPath,
    revision::Revision,
    store::{
        Access, BlockingReader, DirectoryEntry, EntryKind, EntryStat, FileStamp, FileStore, ReaderFactory,
        StoreCapabilities, StoreError, StoreLock, StoreResult, already_exists, file_changed,
    },
    tab::{TabSummary, Visibility},
    walk::{Tree, WalkOptions, sort_paths},
};
use crate::{
    error::{Code, Error, Result},
    progress::Progress,
};

/// One call's handle on a workspace.
#[derive(Clone)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub files: Arc<dyn FileStore>,
    pub editor: Option<Arc<dyn LiveEditor>>,
    /// Why the editor that shows these files cannot be used.
    pub editor_error: Option<Error>,
    pub progress: Progress,
}

impl Workspace {
    /// It has no editor.
    pub fn new(id: WorkspaceId, files: Arc<dyn FileStore>, progress: Progress) -> Self {
        Self { id, files, editor: None, editor_error: None, progress }
    }

    pub fn require_editor(&self) -> Result<&dyn LiveEditor> {
        self.editor.as_deref().ok_or_else(|| {
            if let Some(error) = &self.editor_error {
                return error.clone();
            }
            Code::NoLiveSession
                .because(format!("No live underwritten.app session shows {}, so there is no editor.", self.id))
                .advise("Work on the saved files, which needs no open or save step.")
                .call("read_file", "read one")
                .call("apply_markdown_edits", "edit one by its path")
                .call("create_file", "write one")
.advise("For the live document, the user can load our browser extension: `npx -y underwritten-mcp extension`.")
        })
    }

    /// The session of the editor, if there is one.
    pub fn session_id(&self) -> Option<&str> {
        self.editor.as_deref().map(LiveEditor::session_id)
    }

    /// The editor's active document with its file base, or `None` if there is no editor.
    pub async fn read_document(&self) -> Result<Option<Arc<Document>>> {
        match &self.editor {
            Some(editor) => editor.read_document_with_base().await.map(Some),
            None => Ok(None),
        }
    }
}
