//! Which hunks of a change are undone.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{History, Summary};
use crate::workspace::WorkspacePath;

/// Hunk numbers by path. An untitled document's path is the root.
pub type HunkSet = BTreeMap<WorkspacePath, BTreeSet<usize>>;

/// What an undo does to the change that it names. The default reverts all of it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct UndoScope {
    /// Empty for all.
    pub hunks: HunkSet,
    /// In that whole change, if `hunks` has some.
    pub hunk_count: usize,
    /// It applies them again.
    pub is_redo: bool,
}

impl UndoScope {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl Summary {
    pub fn is_hunk_undone(&self, path: &str, number: usize) -> bool {
        self.undone_by.is_some() != self.toggled_hunks.get(path).is_some_and(|numbers| numbers.contains(&number))
    }

    pub fn is_partly_undone(&self) -> bool {
        !self.toggled_hunks.is_empty()
    }

    pub fn is_wholly_undone(&self) -> bool {
        self.undone_by.is_some() && !self.is_partly_undone()
    }

    fn set_undone(&mut self, scope: &UndoScope, is_undone: bool, undo_id: &str) {
        let is_toggled = is_undone != self.undone_by.is_some();
        for (path, numbers) in &scope.hunks {
            let toggled = self.toggled_hunks.entry(path.clone()).or_default();
            *toggled = if is_toggled { &*toggled | numbers } else { &*toggled - numbers };
        }
        self.toggled_hunks.retain(|_, numbers| !numbers.is_empty());
        let toggled_count: usize = self.toggled_hunks.values().map(BTreeSet::len).sum();
        if scope.hunks.is_empty() || toggled_count == scope.hunk_count {
            self.toggled_hunks.clear();
            self.undone_by = is_undone.then(|| undo_id.to_owned());
        }
    }
}

impl History {
    /// Records that the change `undo_id` has applied `scope` to the change `id`. If that is an undo itself, the change
    /// that it undid is reinstated, and so on down the chain.
    pub fn mark_undone(&self, id: &str, undo_id: &str, scope: &UndoScope) {
        let mut chain = vec![undo_id.to_owned(), id.to_owned()];
        let mut scope = scope.clone();
        let mut is_in_effect = true;
        while let [.., undo_id, id] = &chain[..]
            && let Ok(mut change) = self.get(id)
        {
            let is_undone = is_in_effect != scope.is_redo;
            change.summary.set_undone(&scope, is_undone, undo_id);
            self.save(&mut change);
            let Some(earlier) = change.summary.undoes.filter(|earlier| !chain.contains(earlier)) else { break };
            chain.push(earlier);
            scope = change.summary.undo_scope;
            is_in_effect = !is_undone;
        }
    }
}
