//! Sends each group of operations to the editor or to the file store, and records which are done.

use std::{collections::HashMap, sync::Arc};

use crate::{
    error::{Code, Result},
    progress::Counter,
    workspace::{
        Applied, Document, EditorWriter, FileStore, Operation, Workspace, WriteRequest, count_unambiguous,
        find_receiving_write, invert,
    },
};

pub struct Executor {
    files: Arc<dyn FileStore>,
    pub editor: Option<Box<dyn EditorWriter>>,
    pub applied: Applied,
    counter: Counter,
    /// The store has added or removed an entry that the editor may not know of.
    is_tree_stale: bool,
}

impl Executor {
    /// `request` is `None` if there is no editor.
    pub fn new(workspace: &Workspace, request: Option<WriteRequest>, operation_count: usize) -> Self {
        Self {
            files: workspace.files.clone(),
            editor: workspace.editor.as_ref().zip(request).map(|(editor, request)| editor.begin_write(request)),
            applied: Applied::default(),
            counter: workspace.progress.count("Writing files", operation_count),
            is_tree_stale: false,
        }
    }

    pub fn document(&self) -> Option<Arc<Document>> {
        self.editor.as_ref().map(|editor| editor.document().clone())
    }

    /// How many of the first `operations` are applied together. It is at least one. A store gets no more than
    /// `barrier`.
    pub fn get_group_length(&self, operations: &[Operation], barrier: Option<usize>) -> usize {
        match self.get_editor_group_length(operations) {
            0 => {
                let batch_length =
                    self.files.get_batch_length(operations).clamp(1, barrier.unwrap_or(operations.len()));
                let batch_length = count_unambiguous(&operations[..batch_length]);
                (1..batch_length)
                    .find(|&index| self.get_editor_group_length(&operations[index..]) > 0)
                    .unwrap_or(batch_length)
            }
            length => length,
        }
    }

    /// `group`, preceded by any temporary edit that applying it makes.
    pub fn list_pending(&self, group: &[Operation]) -> Vec<Operation> {
        let temporary_edit = self.editor.as_ref().and_then(|editor| editor.get_temporary_edit(group));
        temporary_edit.into_iter().chain(group.iter().cloned()).collect()
    }

    pub async fn apply_group(&mut self, group: &[Operation]) -> Result<()> {
        let is_for_editor = self.get_editor_group_length(group) > 0;
        match &mut self.editor {
            Some(editor) if is_for_editor => {
                self.counter.add(group.len());
                editor.apply(group, &mut self.applied).await
            }
            _ => {
                self.is_tree_stale |= group.iter().any(Operation::changes_entries);
                self.files.apply(group, &mut self.applied, &self.counter).await
            }
        }
    }

    /// Applies the inverse of `operations`, without waiting for the user to stop typing. It goes on past a conflict,
    /// and returns the operations that stand.
    pub async fn roll_back(&mut self, operations: &[Operation]) -> Result<Vec<Operation>> {
        if let Some(editor) = &mut self.editor {
            editor.begin_rollback();
        }
        let split_index = find_receiving_write(operations).map_or(0, |index| index + 1);
        let (earlier, later) = operations.split_at(split_index);
        let standing_later = invert(&self.apply_past_conflicts(invert(later)).await?);
        let is_receiver_needed = !earlier.is_empty() && standing_later.iter().any(Operation::shrinks_file);
        let (earlier, receiver) = earlier.split_at(earlier.len() - usize::from(is_receiver_needed));
        let standing_earlier = invert(&self.apply_past_conflicts(invert(earlier)).await?);
        Ok([&standing_earlier, receiver, &standing_later].concat())
    }

    /// Returns the operations that could not be applied.
    async fn apply_past_conflicts(&mut self, mut remaining: Vec<Operation>) -> Result<Vec<Operation>> {
        let mut failed = Vec::new();
        while !remaining.is_empty() {
            let group_length = self.get_group_length(&remaining, None);
            let mut group: Vec<Operation> = remaining.drain(..group_length).collect();
            let start_index = self.applied.done.len();
            let Err(error) = self.apply_group(&group).await else { continue };

            let done: HashMap<_, _> =
                self.applied.done[start_index..].iter().map(|done| (done.paths(), done)).collect();
            // A store without conditional writes learns of a conflict only after it has overwritten the file.
            let has_overwritten = |planned: &Operation| {
                let actual = done.get(&planned.paths()).map_or(&[][..], |done| done.files());
                actual.iter().zip(planned.files()).any(|(actual, planned)| actual.before != planned.before)
            };
            let is_about_one_path =
                matches!(error.code, Code::FileChanged | Code::AlreadyExists | Code::ActionFailed | Code::DocumentBusy);
            if !is_about_one_path || group.iter().any(has_overwritten) {
                return Err(error);
            }
            group.retain(|operation| !done.contains_key(&operation.paths()));
            let mut undone = group.into_iter();
            failed.push(undone.next().ok_or(error)?);
            remaining.splice(..0, undone);
        }
        Ok(failed)
    }

    pub async fn refresh_tree(&self) {
        if let Some(editor) = self.editor.as_ref().filter(|_| self.is_tree_stale) {
            editor.refresh_tree().await;
        }
    }

    fn get_editor_group_length(&self, operations: &[Operation]) -> usize {
        self.editor.as_ref().map_or(0, |editor| editor.get_group_length(operations))
    }
}
