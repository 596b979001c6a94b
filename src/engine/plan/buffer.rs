//! The operations of a plan that change what the editor holds.

use std::sync::Arc;

use super::{Plan, PlannedEditor, Replaces, text_rules::check_text};
use crate::{
    engine::agent::Excerpt,
    error::{Code, Error, Result},
    markdown::small_changes::EditedRanges,
    workspace::{Access, Buffer, Document, Operation, WorkspacePath},
};

impl Plan<'_> {
    /// The open document, if it is the one that the agent was working on.
    pub async fn read_target_document(&mut self) -> Result<Arc<Document>> {
        let editor = self.workspace.require_editor()?;
        let document = self.read_document().await?;
        self.context.require_same_tab()?;
        self.context
            .agent
            .with_read_set(|read_set| read_set.require_target(editor.session_id(), document.path.as_ref()))?;
        self.reads.sets_target = true;
        Ok(document)
    }

    /// Whichever document is open.
    pub async fn read_document(&mut self) -> Result<Arc<Document>> {
        if let Some(document) = self.document() {
            return Ok(document.clone());
        }
        let document = self.workspace.require_editor()?.read_document().await?;
        self.editor = Some(PlannedEditor::new(document.clone()));
        Ok(document)
    }

    /// The same, or `None` if there is no editor.
    pub async fn read_any_document(&mut self) -> Result<Option<Arc<Document>>> {
        if self.workspace.editor.is_some() { self.read_document().await.map(Some) } else { Ok(None) }
    }

    /// The open document before this plan's operations.
    pub fn document(&self) -> Option<&Arc<Document>> {
        self.editor.as_ref().map(|editor| &editor.document)
    }

    /// What the editor holds after the operations so far.
    pub fn buffer(&self) -> Option<&Buffer> {
        self.editor.as_ref().map(|editor| &editor.buffer)
    }

    /// The buffer that has `path` open, in any document tab.
    pub fn get_buffer_at(&self, path: &WorkspacePath) -> Option<&Buffer> {
        self.editor.as_ref()?.list_buffers().find(|buffer| buffer.path.as_ref() == Some(path))
    }

    pub fn is_open(&self, path: &WorkspacePath) -> bool {
        self.get_buffer_at(path).is_some()
    }

    /// Gives the open document another text, without saving it.
    pub fn edit_buffer(&mut self, text: &Arc<str>, replaces: Replaces) -> Result<()> {
        let path = self.require_buffer()?.path.clone();
        self.edit_buffer_at(path.as_ref(), text, replaces)
    }

    /// The same for the buffer that has `path` open. Without `path`, that is the active one.
    pub fn edit_buffer_at(&mut self, path: Option<&WorkspacePath>, text: &Arc<str>, replaces: Replaces) -> Result<()> {
        let from = self
            .require_buffer()
            .map(|active| path.and_then(|path| self.get_buffer_at(path)).unwrap_or(active))?
            .text
            .clone();
        check_text(&from, text, self.workspace.require_editor()?.capabilities().rejects_control_characters)?;
        self.add_precondition(path, &from, replaces, "get_current_document");
        self.set_buffer_text(path, text);
        Ok(())
    }

    pub(super) fn set_buffer_text(&mut self, path: Option<&WorkspacePath>, text: &Arc<str>) {
        let mut buffers = self.editor.iter_mut().flat_map(PlannedEditor::list_buffers_mut);
        if let Some(buffer) = buffers.find(|buffer| buffer.path.as_ref() == path).filter(|buffer| buffer.text != *text)
        {
            let from = std::mem::replace(buffer, buffer.with_text(text));
            self.operations.push(Operation::EditBuffer { from, to: buffer.clone() });
        }
    }

    pub fn has_document_tabs(&self) -> bool {
        self.workspace.editor.as_ref().is_some_and(|editor| editor.capabilities().has_document_tabs)
    }

    /// Replaces the open document with a text that the agent wrote entirely.
    pub fn replace_buffer(&mut self, text: &Arc<str>, has_expected_revision: bool) -> Result<()> {
        let id = self.get_text_id(self.require_buffer()?.path.as_ref());
        let has_precondition =
            has_expected_revision || self.context.agent.with_read_set(|read_set| read_set.contains(&id));
        if let Some(editor) = &mut self.editor {
            editor.is_unconditional_replace = !has_precondition;
        }
        self.add_excerpt(Excerpt::whole(id, text));
        self.edit_buffer(text, Replaces::Everything)
    }

    /// Tells an editor that edits in place which ranges an edit of its text replaces.
    pub fn set_edit_ranges(&mut self, ranges: EditedRanges) {
        if let Some(editor) = self.editor.as_mut().filter(|editor| editor.buffer.text == ranges.old) {
            editor.edit_ranges = Some(ranges);
        }
    }

    /// Opens the file `path`, whose text is `text`, and makes it the agent's target.
    pub fn open_file(&mut self, path: &WorkspacePath, text: &Arc<str>) -> Result<()> {
        self.workspace.require_editor()?.check_path(path, Access::Read)?;
        self.reads.sets_target = true;
        self.set_buffer(Buffer::saved(path, text))
    }

    /// Makes `to` the active buffer. Without document tabs, leaving unsaved changes needs `discards_unsaved_changes`.
    pub fn set_buffer(&mut self, to: Buffer) -> Result<()> {
        let from = self.require_buffer()?.clone();
        if self.has_document_tabs()
            && let Some(path) = to.path.as_ref().filter(|_| from.path != to.path)
        {
            // With the same text, a write gives the active document another file.
            let is_same_document = from.text == to.text
                && !self.is_open(path)
                && (self.record.undoes.is_some() || !self.operations.is_empty());
            if !is_same_document {
                self.activate_buffer(to);
                return Ok(());
            }
        }
        if from.path != to.path || from.text != to.text {
            self.operations.push(Operation::change_buffer(from, to.clone()));
        }
        if let Some(editor) = &mut self.editor {
            editor.buffer = to;
        }
        Ok(())
    }

    /// Switches to the document tab of `to`, or to a new one. No text is lost, so the operation has nothing to undo.
    fn activate_buffer(&mut self, to: Buffer) {
        let Some(editor) = &mut self.editor else { return };
        let to_saved = |buffer: &Buffer| Buffer { unsaved_base: None, ..buffer.clone() };
        let open = editor.other_buffers.extract_if(.., |buffer| buffer.path == to.path).next();
        self.operations.push(Operation::SwitchBuffer {
            from: to_saved(&editor.buffer),
            to: open.as_ref().map_or_else(|| to.clone(), to_saved),
        });
        let from = std::mem::replace(&mut editor.buffer, open.unwrap_or(to));
        editor.other_buffers.push(from);
    }

    /// The document as this plan's edits leave it.
    pub(in crate::engine) fn get_planned_document(&self) -> Option<Arc<Document>> {
        self.editor.as_ref().map(|editor| Arc::new(editor.document.with_text(&editor.buffer.text)))
    }

    fn require_buffer(&self) -> Result<&Buffer> {
        self.workspace.require_editor()?;
        Ok(self.buffer().expect("a plan reads the document before it changes the buffer"))
    }
}

pub fn unsaved_changes(buffer: &Buffer) -> Error {
    Code::UnsavedChanges
        .because(format!("The editor has unsaved changes to {}, so nothing was changed.", buffer.name()))
        .call("save_document", "keep them")
        .call("open_file", "leave them")
        .pass("discardUnsavedChanges", "let it drop them")
}
