//! The net effect of any number of moves.

use std::collections::BTreeMap;

use super::{Operation, WorkspacePath};

type Paths = BTreeMap<WorkspacePath, WorkspacePath>;

#[derive(Debug, Clone, Default)]
pub struct MoveMap {
    new_paths: Paths,
    old_paths: Paths,
}

impl MoveMap {
    pub fn from_operations<'a>(operations: impl IntoIterator<Item = &'a Operation>) -> Self {
        let mut map = Self::default();
        for operation in operations {
            if let Operation::Move { from, to } = operation {
                map.push(from, to);
            }
        }
        map
    }

    /// Adds a move that happens at the same time as the others.
    pub fn insert(&mut self, old: WorkspacePath, new: WorkspacePath) {
        self.old_paths.insert(new.clone(), old.clone());
        self.new_paths.insert(old, new);
    }

    /// Adds a move that happens after the others.
    pub fn push(&mut self, from: &WorkspacePath, to: &WorkspacePath) {
        let original = self.to_old_path(from);
        let candidates =
            self.old_paths.range::<WorkspacePath, _>(from..).take_while(|(new, _)| new.starts_with(&**from));
        let moved_again: Vec<_> =
            candidates.filter_map(|(new, old)| Some((old.clone(), new.clone(), new.rebase(from, to)?))).collect();
        for (old, intermediate, new) in moved_again {
            self.old_paths.remove(&intermediate);
            self.insert(old, new);
        }
        self.insert(original, to.clone());
    }

    pub fn is_empty(&self) -> bool {
        self.new_paths.is_empty()
    }

    /// Each old path with its new one.
    pub fn iter(&self) -> impl Iterator<Item = (&WorkspacePath, &WorkspacePath)> {
        self.new_paths.iter()
    }

    pub fn to_new_path(&self, old: &WorkspacePath) -> WorkspacePath {
        translate(&self.new_paths, old)
    }

    pub fn to_old_path(&self, new: &WorkspacePath) -> WorkspacePath {
        translate(&self.old_paths, new)
    }
}

/// By the entry of `path`, or else of its nearest ancestor that has one.
fn translate(paths: &Paths, path: &WorkspacePath) -> WorkspacePath {
    if paths.is_empty() {
        return path.clone();
    }
    let mut lengths = [path.len()].into_iter().chain(path.rmatch_indices('/').map(|(index, _)| index));
    lengths.find_map(|length| Some(paths.get(&path[..length])?.join(&path[length..]))).unwrap_or_else(|| path.clone())
}

#[test]
fn consecutive_moves_compose() {
    let path = WorkspacePath::normalize;
    let mut map = MoveMap::default();
    for (from, to) in [("a", "t"), ("b", "a"), ("t", "b"), ("x.md", "b/x.md"), ("b", "c")] {
        map.push(&path(from), &path(to));
    }
    for (old, new) in [("a/1.md", "c/1.md"), ("b", "a"), ("x.md", "c/x.md"), ("ab", "ab")] {
        assert_eq!(map.to_new_path(&path(old)), path(new));
        assert_eq!(map.to_old_path(&path(new)), path(old));
    }
}
