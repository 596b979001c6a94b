//! Finds where the files of a change are now, if they have been moved since.

use std::collections::{HashMap, HashSet};

use crate::{
    engine::Plan,
    error::Result,
    history::{Change, ChangeHeader, Query},
    list::format_list,
    markdown::links::get_extension,
    tools::{Tool, history::get_edit, move_path::MovePath},
    workspace::{MoveMap, Operation, ResolvedPath, WalkOptions, WorkspacePath},
};

/// The moves that later changes have made to the paths of `change`.
pub async fn find_later_moves(plan: &Plan<'_>, change: &Change) -> MoveMap {
    let history = &plan.context.engine.history;
    let may_move = |ChangeHeader { summary, workspace, .. }: &ChangeHeader| {
        workspace.id() == change.workspace.id() && (summary.tool == MovePath::NAME || summary.undoes.is_some())
    };
    let query = Query { until: Some(&change.summary.id), after: None, path: None, limit: usize::MAX };
    let mut tracked: HashSet<WorkspacePath> =
        change.attempted().flat_map(Operation::paths).flat_map(|path| path.ancestors().chain([path.clone()])).collect();
    let mut moves = MoveMap::default();
    for summary in history.search(query, may_move).await.summaries.iter().rev() {
        // An undo of this change has only its own moves, and a partial undo has none.
        let is_relevant = summary.undoes.as_ref() != Some(&change.summary.id) && summary.undo_scope.hunks.is_empty();
        if !is_relevant || !summary.files.iter().any(|path| tracked.contains(path)) {
            continue;
        }
        for operation in history.get(&summary.id).iter().flat_map(|later| &later.done) {
            if let Operation::Move { from, to } = operation
                && tracked.contains(from)
            {
                moves.push(from, to);
                let inside: Vec<_> = tracked.iter().filter_map(|path| path.rebase(from, to)).collect();
                tracked.extend(inside.into_iter().chain(to.ancestors()));
            }
        }
    }
    moves
}

/// The files that `operations` edit, are missing from `entries`, and have exactly their expected text at one other path.
/// That is how a move by the user or another program looks.
pub async fn find_outside_moves(
    plan: &Plan<'_>,
    operations: &[Operation],
    entries: &HashMap<WorkspacePath, ResolvedPath>,
) -> Result<MoveMap> {
    let own_moves = MoveMap::from_operations(operations);
    let is_missing = |path: &WorkspacePath| {
        own_moves.to_old_path(path) == *path && entries.get(path).is_some_and(|entry| !entry.exists())
    };
    let mut missing = HashMap::<&str, Vec<&WorkspacePath>>::new();
    for file in operations.iter().flat_map(Operation::files).filter(|file| is_missing(&file.path)) {
        if let Some([expected, _]) = get_edit(file) {
            missing.entry(expected).or_default().push(&file.path);
        }
    }
    let mut moves = MoveMap::default();
    if missing.is_empty() || plan.previous_attempts().destination.is_some() {
        return Ok(moves);
    }
    let extensions: HashSet<&str> = missing.values().flatten().map(|path| get_extension(path)).collect();
    let mut paths = plan.workspace.walk(&WorkspacePath::root(), WalkOptions::default()).await?.files;
    paths.retain(|path| extensions.contains(get_extension(path)) && !entries.contains_key(path));
    let find_text = |_, file: ResolvedPath| Some((*missing.get_key_value(&**file.text()?)?.0, file.path));
    let mut found = HashMap::<&str, Vec<WorkspacePath>>::new();
    for (text, path) in
        plan.workspace.map_files(&paths, "Looking for moved files", find_text).await?.into_iter().flatten()
    {
        found.entry(text).or_default().push(path);
    }
    for (text, candidates) in found {
        if let ([old], [new]) = (&missing[text][..], &candidates[..]) {
            moves.insert((*old).clone(), new.clone());
        }
    }
    Ok(moves)
}

/// Gives the texts that `operations` write their paths after `moves`, and returns a notice if any differs.
pub fn relocate(operations: &mut [Operation], moves: &MoveMap) -> Option<String> {
    let own_moves = MoveMap::from_operations(&*operations);
    let mut descriptions = Vec::new();
    let mut follow = |path: &mut WorkspacePath, exists: bool| {
        // Another file may have had the path of a deleted one since, so only its directory is followed.
        let new_path =
            if exists { moves.to_new_path(path) } else { moves.to_new_path(&path.parent()).join(path.name()) };
        if new_path != *path && own_moves.to_new_path(path) == *path && own_moves.to_old_path(path) == *path {
            descriptions.push(format!("{path:?} to {new_path:?}"));
            *path = new_path;
        }
    };
    for operation in operations.iter_mut().filter(|_| !moves.is_empty()) {
        if let Operation::EditBuffer { from, to } = operation
            && let Some(path) = &mut from.path
        {
            follow(path, true);
            to.path.clone_from(&from.path);
        }
        operation.files_mut().iter_mut().for_each(|file| follow(&mut file.path, file.before.exists()));
    }
    descriptions.dedup();
    (!descriptions.is_empty()).then(|| format!("The undo followed these moves: {}.", format_list(descriptions)))
}
