//! Divides a change into the hunks that can be undone separately. Each path's hunks are numbered from 1.

use std::{collections::HashMap, sync::Arc};

use crate::{
    history::Change,
    markdown::word_diff,
    tools::{Tool, move_section::MoveSection},
    workspace::{FileChange, Operation, WorkspacePath},
};

/// What a change did to one text or file.
pub struct Part {
    pub path: WorkspacePath,
    /// The text before and after an edit. A file that was created or deleted has none, and is one hunk.
    pub edit: Option<[Arc<str>; 2]>,
    pub first_number: usize,
}

impl Part {
    pub fn count_hunks(&self) -> usize {
        self.edit.as_ref().map_or(1, |[before, after]| word_diff::list_hunks(before, after).count())
    }
}

/// The parts of a change, each once. An edit of the open file is in two operations, and is one part.
#[derive(Default)]
pub struct Parts {
    pub all: Vec<Part>,
    /// Indexes into `all`.
    by_path: HashMap<WorkspacePath, Vec<usize>>,
}

impl Parts {
    pub fn new(change: &Change) -> Self {
        let mut parts = Self::default();
        for operation in change.attempted().filter(|operation| !operation.is_no_op()) {
            if let Operation::EditBuffer { from, to } = operation {
                parts.add(to.path.clone().unwrap_or_default(), Some([&from.text, &to.text]));
            }
            for file in operation.files() {
                parts.add(file.path.clone(), get_edit(file));
            }
        }
        parts
    }

    pub fn find(&self, path: &str, edit: Option<[&Arc<str>; 2]>) -> Option<usize> {
        let indexes = self.by_path.get(path)?;
        indexes.iter().copied().find(|index| self.all[*index].edit.as_ref().map(<[_; 2]>::each_ref) == edit)
    }

    fn add(&mut self, path: WorkspacePath, edit: Option<[&Arc<str>; 2]>) {
        if self.find(&path, edit).is_none() {
            let indexes = self.by_path.entry(path.clone()).or_default();
            let first_number =
                indexes.last().map_or(1, |&last| self.all[last].first_number + self.all[last].count_hunks());
            indexes.push(self.all.len());
            self.all.push(Part { path, edit: edit.map(|texts| texts.map(Arc::clone)), first_number });
        }
    }
}

pub fn get_edit(file: &FileChange) -> Option<[&Arc<str>; 2]> {
    Some([file.before.text()?, file.after.text()?])
}

/// Why no part of `change` can be undone without the rest.
pub fn find_indivisibility(change: &Change) -> Option<&'static str> {
    let has = |predicate: fn(&Operation) -> bool| change.attempted().any(predicate);
    if change.summary.undoes.is_some() {
        Some("it is an undo. To bring back a part, give redo and the id of the change that it undid")
    } else if change.summary.tool == MoveSection::NAME {
        Some("it moved text, and one half of that would lose the text or double it")
    } else if has(|operation| matches!(operation, Operation::Move { .. } | Operation::PartialCopy { .. })) {
        Some("it moved files, and their links are right only together with the move")
    } else if has(|operation| matches!(operation, Operation::SwitchBuffer { .. }) && !operation.is_no_op()) {
        Some("it also changed which text the editor holds")
    } else {
        None
    }
}
