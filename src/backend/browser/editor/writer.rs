//! Applies the operations that involve a tab's editor.

use std::sync::Arc;

use async_trait::async_trait;

use super::{BrowserEditor, buffer::BufferWriter, typing};
use crate::{
    backend::browser::{
        attachment::Attachment,
        contract::Action,
        store::{BrowserStore, create_actions},
    },
    error::{Code, Result},
    progress::Counter,
    workspace::{
        Applied, Buffer, Document, EditorWriter, FileChange, FileStore, Operation, WriteRequest, document_busy,
    },
};

pub struct BrowserWriter {
    buffer: BufferWriter,
    is_unconditional_replace: bool,
}

impl BrowserWriter {
    pub fn new(editor: BrowserEditor, request: WriteRequest) -> Self {
        Self { is_unconditional_replace: request.is_unconditional_replace, buffer: BufferWriter::new(editor, request) }
    }

    fn removes_open_file(&self, operation: &Operation) -> bool {
        self.buffer.document.is_removed_by(operation)
    }

    async fn apply_group(&mut self, group: &[Operation], applied: &mut Applied) -> Result<()> {
        match group {
            [Operation::WriteFile(file), Operation::SwitchBuffer { from, to }] => {
                self.buffer.save_as(file, from, to, &mut applied.done).await
            }
            [Operation::EditBuffer { from, to }] => self.edit(from, to, applied).await,
            [Operation::SwitchBuffer { from, to }] => self.switch(from, to, applied).await,
            [Operation::SaveBuffer { file, mode }] => self.buffer.save_file(file, *mode, &mut applied.done).await,
            [close, removal] => {
                applied.done.push(close.clone());
                self.remove_open_file(removal, applied).await
            }
            _ => self.remove_open_file(&group[0], applied).await,
        }
    }

    async fn edit(&mut self, from: &Buffer, to: &Buffer, applied: &mut Applied) -> Result<()> {
        let buffer = &mut self.buffer;
        if applied.done.is_empty() && from.text == buffer.document.text {
            buffer.replace_text(&to.text, self.is_unconditional_replace).await?;
            if buffer.document.text != to.text {
                buffer.notices.push(super::CONCURRENT_TYPING_NOTICE.to_owned());
            }
        } else {
            buffer.merge_change(&from.text, &to.text).await?;
        }
        applied.done.push(Operation::EditBuffer { from: from.clone(), to: to.clone() });
        Ok(())
    }

    async fn switch(&mut self, from: &Buffer, to: &Buffer, applied: &mut Applied) -> Result<()> {
        let buffer = &mut self.buffer;
        let mut from = from.clone();
        if let Some(path) = &to.path {
            let dropped_text = buffer.open(path).await?.unwrap_or_else(|| from.text.clone());
            let mut expected_text = &to.text;
            match &from.path {
                _ if dropped_text == from.text => {}
                // The user typed at the last moment. That goes with the text to its new file, or back where it was.
                _ if from.text == to.text && !applied.done.is_empty() => expected_text = &dropped_text,
                Some(earlier_path) => {
                    buffer.open(earlier_path).await?;
                    buffer.merge_change(&buffer.document.text.clone(), &dropped_text).await?;
                    typing::record_typing(buffer.client());
                    return Err(document_busy());
                }
                None => {
                    buffer
                        .notices
                        .push("The user typed as the untitled document was left. Undo brings that back.".to_owned());
                    from = Buffer { path: None, text: dropped_text.clone(), unsaved_base: Some(Arc::default()) };
                }
            }
            buffer.merge_change(to.unsaved_base.as_ref().unwrap_or(&to.text), expected_text).await?;
        }
        applied.done.push(Operation::SwitchBuffer { from, to: to.clone() });
        Ok(())
    }

    /// Moves or deletes the open file, or a directory that contains it, through the page, so that its editor follows.
    async fn remove_open_file(&mut self, operation: &Operation, applied: &mut Applied) -> Result<()> {
        let attachment = self.buffer.editor.attachment.clone();
        let moved_metadata = match (operation, &attachment) {
            (Operation::DeleteDirectory { .. }, Some(attachment)) => {
                return self.delete_attached_directory(attachment, operation, applied).await;
            }
            (Operation::Move { from, to }, Some(attachment)) => {
                attachment.directory.read_metadata(from).map(|metadata| (to, metadata))
            }
            _ => None,
        };
        for action in create_actions(self.buffer.client(), operation)? {
            let outcome = self.buffer.relocate(action).await;
            if outcome.as_ref().is_err_and(|error| error.code == Code::ActionFailed) {
                self.buffer.client().set_written(true);
                BrowserStore::new(self.buffer.client().clone()).record_failed(operation, applied).await?;
            }
            outcome?;
        }
        // A page moves a file by copying it, which resets its mode.
        if let (Some(attachment), Some((path, metadata))) = (attachment, moved_metadata) {
            attachment.directory.finish_page_write(path, &metadata);
        }
        applied.done.push(operation.clone());
        Ok(())
    }

    /// The page deletes only the open file. The disk deletes the rest, which may include entries that the page cannot.
    async fn delete_attached_directory(
        &mut self,
        attachment: &Attachment,
        operation: &Operation,
        applied: &mut Applied,
    ) -> Result<()> {
        let open_path = self.buffer.document.path.clone().unwrap_or_default();
        self.buffer.relocate(Action::delete(&open_path)).await?;
        let start = applied.done.len();
        applied
            .done
            .extend(operation.files().iter().filter(|file| file.path == open_path).cloned().map(Operation::WriteFile));
        attachment.directory.apply(std::slice::from_ref(operation), applied, &Counter::default()).await?;
        // The whole operation now stands for that part of it.
        applied.done.drain(start..applied.done.len() - 1);
        self.refresh_tree().await;
        Ok(())
    }
}

#[async_trait]
impl EditorWriter for BrowserWriter {
    async fn prepare(&mut self, operations: &[Operation]) -> Result<()> {
        // An operation that must wait for a pause in typing does so before any file is written.
        let loads_file_later = |index: usize| {
            matches!(&operations[index], Operation::SwitchBuffer { to, .. } if to.path.is_some())
                && !self.buffer.can_save_as(&operations[index - 1..])
        };
        let mut after_move = operations.iter().skip_while(|operation| !matches!(operation, Operation::Move { .. }));
        if (1..operations.len()).any(loads_file_later)
            || after_move
                .any(|operation| matches!(operation, Operation::EditBuffer { .. } | Operation::SwitchBuffer { .. }))
        {
            self.buffer.require_typing_pause()?;
        }
        let involves_directory = |operation: &Operation| match operation {
            Operation::EditBuffer { to, .. } => to.path.is_some(),
            _ => operation.needs_editor() || self.removes_open_file(operation),
        };
        let editor = &self.buffer.editor;
        match &editor.attachment {
            Some(attachment) if operations.iter().any(involves_directory) => {
                attachment.require_shown(&editor.tab).await
            }
            _ => Ok(()),
        }
    }

    fn get_group_length(&self, operations: &[Operation]) -> usize {
        match operations {
            _ if self.buffer.can_save_as(operations) => 2,
            // No action closes a file. The delete that follows does.
            [Operation::SwitchBuffer { to, .. }, next, ..] if to.path.is_none() && self.removes_open_file(next) => 2,
            [first, ..] => usize::from(first.needs_editor() || self.removes_open_file(first)),
            [] => 0,
        }
    }

    /// A save puts its text in place of any unsaved changes for a moment.
    fn get_temporary_edit(&self, group: &[Operation]) -> Option<Operation> {
        let [Operation::SaveBuffer { file, .. }] = group else { return None };
        let from = self.buffer.document.to_buffer();
        let text = file.after.text().filter(|text| from.is_unsaved() && **text != from.text)?;
        Some(Operation::EditBuffer { to: from.with_text(text), from })
    }

    async fn apply(&mut self, group: &[Operation], applied: &mut Applied) -> Result<()> {
        self.apply_group(group, applied).await?;
        let editor = &self.buffer.editor;
        if let Some(attachment) =
            editor.attachment.as_ref().filter(|_| !matches!(group, [Operation::EditBuffer { .. }]))
        {
            attachment.renew_proof(&editor.tab);
        }
        Ok(())
    }

    fn begin_rollback(&mut self) {
        self.buffer.has_taken_focus = true;
        self.is_unconditional_replace = false;
    }

    async fn refresh_tree(&self) {
        let editor = &self.buffer.editor;
        if let Some(attachment) = &editor.attachment {
            attachment.refresh_tree(&editor.tab).await;
        }
    }

    fn document(&self) -> &Arc<Document> {
        &self.buffer.document
    }

    fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.buffer.notices)
    }

    fn take_autosave_repair(&mut self) -> Option<FileChange> {
        self.buffer.autosave_repair.take()
    }
}
