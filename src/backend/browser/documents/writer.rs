//! Applies the operations that involve open documents. Files are written through the workspace's store, and the page is
//! then told what became of its documents.

use std::{slice, sync::Arc};

use async_trait::async_trait;

use super::{
    DocumentsEditor,
    state::{DocumentVersion, EditorState},
};
use crate::{
    backend::browser::{
        contract::{Command, TextChange},
        editor::{CONCURRENT_TYPING_NOTICE, MAX_MERGE_ATTEMPTS, save_conflict},
        normalization::update_displayed_text,
    },
    error::{Code, Result},
    markdown::{
        merge::merge,
        small_changes::{self, EditedRanges},
    },
    progress::Counter,
    workspace::{
        Applied, Buffer, Document, EditorWriter, FileChange, Operation, SaveMode, WorkspacePath, WriteRequest,
        document_busy,
    },
};

pub struct DocumentsWriter {
    editor: DocumentsEditor,
    document: Arc<Document>,
    /// Set by `prepare`, and after each command.
    state: Option<Arc<EditorState>>,
    change_id: String,
    edit_ranges: Option<EditedRanges>,
    /// The plan did not see any typing since the last report, so it holds only if there was none.
    is_plan_cached: bool,
    writes_files: bool,
    /// Once it has, the call can no longer be planned again.
    has_applied_operation: bool,
    notices: Vec<String>,
}

impl DocumentsWriter {
    pub fn new(editor: DocumentsEditor, request: WriteRequest) -> Self {
        Self {
            state: editor.get_cached_state(),
            editor,
            is_plan_cached: request.document.is_cached,
            document: request.document,
            change_id: request.change_id,
            edit_ranges: request.edit_ranges,
            writes_files: false,
            has_applied_operation: false,
            notices: Vec::new(),
        }
    }

    fn find_document(&self, path: Option<&WorkspacePath>) -> Option<DocumentVersion> {
        self.state.as_ref()?.find(path).cloned()
    }

    fn set_state(&mut self, state: Arc<EditorState>) {
        self.document = state.document.clone();
        self.state = Some(state);
    }

    async fn run_command(&mut self, command: Command) -> Result<()> {
        let state = self.editor.run_command(command).await?;
        self.set_state(state);
        Ok(())
    }

    /// Applies the change from `from` to `to` to the document at `path`, and keeps whatever else has been typed.
    async fn merge_change(&mut self, path: Option<&WorkspacePath>, from: &str, to: &Arc<str>) -> Result<()> {
        for _ in 0..MAX_MERGE_ATTEMPTS {
            let version = self.find_document(path).ok_or_else(document_busy)?;
            let text = match &version.document.text {
                current if **current == *from => to.clone(),
                current if self.has_applied_operation => merge(from, to, current).ok_or_else(document_busy)?.into(),
                _ => return Err(document_busy()),
            };
            if text == version.document.text {
                return Ok(());
            }
            match self.run_command(self.create_edit(&version, &text)).await {
                Err(error)
                    if self.has_applied_operation && matches!(error.code, Code::DocumentBusy | Code::UserTyping) =>
                {
                    let state = self.editor.read_state().await?;
                    self.set_state(state);
                }
                outcome => return outcome,
            }
        }
        Err(document_busy())
    }

    fn create_edit(&self, version: &DocumentVersion, text: &Arc<str>) -> Command {
        let Document { text: old_text, view, .. } = &*version.document;
        let displayed = version.normalization.map_or_else(
            || text.to_string(),
            |normalization| update_displayed_text(&view.markdown, old_text, text, normalization.into()),
        );
        let hunks = small_changes::between(&view.markdown, &displayed, self.edit_ranges.as_ref());
        Command::EditDocument {
            version: version.number,
            is_active: version.is_active,
            can_rebase: !self.is_plan_cached || self.has_applied_operation,
            changes: TextChange::from_hunks(&view.markdown, &displayed, hunks),
            source_text: version.normalization.map(|_| text.clone()),
            change_id: self.change_id.clone(),
        }
    }

    async fn switch(&mut self, from: &Buffer, to: &Buffer) -> Result<()> {
        let Some(path) = &to.path else {
            let from = from.path.clone().unwrap_or_default();
            return self.run_command(Command::MoveDocuments { from, to: None }).await;
        };
        let is_open = self.find_document(Some(path)).is_some();
        let saved_text = to.unsaved_base.as_ref().unwrap_or(&to.text);
        // A save under another name, or the undo of one or of a delete, gives the active document another file.
        if !is_open && self.writes_files && from.text == to.text {
            let active = self.state.as_ref().ok_or_else(document_busy)?.active().clone();
            return self.mark_saved(&active, path, saved_text).await;
        }

        self.run_command(Command::OpenDocument { path: path.clone() }).await?;
        self.has_applied_operation = true;
        match self.find_document(Some(path)).filter(|_| !is_open) {
            Some(_) if to.is_unsaved() => self.merge_change(Some(path), saved_text, &to.text).await,
            // The editor takes its own normalization for an unsaved change, which its autosave would store.
            Some(opened) if opened.document.view.dirty && !opened.document.is_unsaved => {
                self.mark_saved(&opened, path, &opened.document.text).await
            }
            _ => Ok(()),
        }
    }

    async fn save(&mut self, file: &FileChange, mode: SaveMode, applied: &mut Applied) -> Result<()> {
        let version = self.find_document(Some(&file.path));
        let base_text = version.as_ref().and_then(|version| version.document.base.text.as_ref());
        let has_current_base = file.before.text().is_none_or(|before| Some(before) == base_text);
        if mode == SaveMode::Checked && !has_current_base {
            return Err(save_conflict(file, file.after.text_or_empty()));
        }

        match self.write_files(&Operation::WriteFile(file.clone()), &mut Applied::default()).await {
            // That may have been the editor's autosave, which a new plan takes into account.
            Err(error) if error.code == Code::FileChanged && !self.has_applied_operation => return Err(document_busy()),
            outcome => outcome?,
        }
        let recorded_mode = if has_current_base { SaveMode::Unchecked } else { SaveMode::OverwroteExternal };
        applied.done.push(Operation::SaveBuffer { file: file.clone(), mode: recorded_mode });
        let (Some(version), Some(text)) = (version, file.after.text()) else { return Ok(()) };
        // The document is not based on another program's version, so any other base makes a checked save fail.
        let other_base = Arc::from(if text.is_empty() { "\n" } else { "" });
        self.mark_saved(&version, &file.path, if mode == SaveMode::RestoreExternal { &other_base } else { text }).await
    }

    async fn mark_saved(&mut self, version: &DocumentVersion, path: &WorkspacePath, text: &Arc<str>) -> Result<()> {
        self.run_command(Command::MarkSaved {
            version: version.number,
            path: path.clone(),
            saved_text: text.clone(),
            is_version_saved: version.document.text == *text,
        })
        .await
    }

    async fn write_files(&self, operation: &Operation, applied: &mut Applied) -> Result<()> {
        self.editor.files.apply(slice::from_ref(operation), applied, &Counter::default()).await
    }

    fn removes_open_file(&self, operation: &Operation) -> bool {
        self.document.list_open().any(|open| open.is_removed_by(operation))
    }
}

#[async_trait]
impl EditorWriter for DocumentsWriter {
    async fn prepare(&mut self, operations: &[Operation]) -> Result<()> {
        self.writes_files = operations.iter().any(|operation| !operation.files().is_empty());
        let state = match self.state.clone() {
            Some(state) => state,
            None => self.editor.read_state().await?,
        };
        if state.document.path != self.document.path && operations.iter().any(Operation::needs_editor) {
            return Err(document_busy());
        }
        self.set_state(state);
        Ok(())
    }

    fn get_group_length(&self, operations: &[Operation]) -> usize {
        usize::from(operations.first().is_some_and(|first| first.needs_editor() || self.removes_open_file(first)))
    }

    async fn apply(&mut self, group: &[Operation], applied: &mut Applied) -> Result<()> {
        self.has_applied_operation |= !applied.done.is_empty();
        let operation = &group[0];
        match operation {
            Operation::EditBuffer { from, to } => {
                self.merge_change(to.path.as_ref(), &from.text, &to.text).await?;
                if self.find_document(to.path.as_ref()).is_some_and(|version| version.document.text != to.text) {
                    self.notices.push(CONCURRENT_TYPING_NOTICE.to_owned());
                }
            }
            Operation::SwitchBuffer { from, to } => self.switch(from, to).await?,
            Operation::SaveBuffer { file, mode } => return self.save(file, *mode, applied).await,
            _ => {
                let from = operation.paths()[0].clone();
                self.write_files(operation, applied).await?;
                return self.run_command(Command::MoveDocuments { from, to: operation.written_path().cloned() }).await;
            }
        }
        applied.done.push(operation.clone());
        Ok(())
    }

    fn begin_rollback(&mut self) {
        self.has_applied_operation = true;
    }

    async fn refresh_tree(&self) {
        // The write is complete, whether or not the page still answers.
        let _ = self.editor.client().query::<serde::de::IgnoredAny>(Command::RefreshTree).await;
    }

    fn document(&self) -> &Arc<Document> {
        &self.document
    }

    fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }
}
