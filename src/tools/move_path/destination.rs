//! Determines where each entry goes from the paths that a call names.

use std::collections::HashSet;

use super::{MoveArgument, order::Move};
use crate::{
    engine::Plan,
    error::{Result, refuse},
    workspace::{PathQuery, ResolvedPath, WorkspacePath, add_default_extension},
};

/// One move for each of `arguments`. It fails if a destination is occupied by an entry that does not move.
pub async fn resolve_moves(plan: &mut Plan<'_>, arguments: &[MoveArgument]) -> Result<Vec<Move>> {
    let mut queries = Vec::new();
    for MoveArgument { source_path, destination_path } in arguments {
        queries.extend([source_path.parse_entry()?, destination_path.parse()?.for_new_directory()]);
    }
    let entries = plan.resolve(&queries).await?;
    let sources: HashSet<&WorkspacePath> = entries.iter().step_by(2).map(|source| &source.path).collect();
    let previous = plan.previous_attempts();
    let applied_moves = previous.get_moves();
    let is_own = |path: &WorkspacePath| {
        sources.contains(path) || previous.has_created_directory(path) || applied_moves.to_old_path(path) != *path
    };

    let mut moves = Vec::new();
    let mut queries = Vec::new();
    for (argument, [source, named]) in arguments.iter().zip(entries.as_chunks().0) {
        if !previous.has_removed(&source.path) {
            plan.workspace.require_existing(source).await?;
        }
        let to = match &previous.destination {
            Some(to) if arguments.len() == 1 => to.clone(),
            _ => choose_destination(plan, argument, source, named, named.is_directory() && !is_own(&named.path))?,
        };
        queries.extend([PathQuery::from(&applied_moves.to_new_path(&source.path)), PathQuery::from(&to)]);
        moves.push(Move { source: source.clone(), from: source.path.clone(), to, missing_parents: Vec::new() });
    }
    let is_resolved =
        moves.iter().zip(entries.as_chunks::<2>().0).all(|(planned, [_, named])| planned.to == named.path);
    let entries =
        if is_resolved && !previous.exists() { &entries } else { &plan.workspace.resolve(&queries).await?.paths };

    for (planned, [source, destination]) in moves.iter_mut().zip(entries.as_chunks().0) {
        let Move { from, to, .. } = planned;
        if !is_respelling(from, to) {
            to.clone_from(&destination.path);
        }
        // A list that renumbers files may leave some as they are.
        if to.is_within(from) && (to != from || arguments.len() == 1) {
            refuse!(
                InvalidPath,
                "{from:?} cannot move to {to:?}, which is itself or inside it. Choose another destination."
            );
        } else if destination.exists() && !is_own(&destination.path) && !previous.exists() {
            refuse!(
                AlreadyExists,
                "{to:?} already exists, so nothing was moved. Choose another destination, or delete it first."
            );
        }
        planned.source = source.clone();
        planned.missing_parents.clone_from(&destination.missing_parents);
    }
    Ok(moves)
}

/// `named` is the resolved destination argument. With `is_container`, the entry moves into it.
fn choose_destination(
    plan: &Plan<'_>,
    MoveArgument { destination_path, .. }: &MoveArgument,
    source: &ResolvedPath,
    named: &ResolvedPath,
    is_container: bool,
) -> Result<WorkspacePath> {
    let from = &source.path;
    let requested = destination_path.parse()?.to_path();
    // A new spelling of the same name, such as another case, resolves to the source itself.
    let is_respelling = named.path == *from && is_respelling(from, &requested);
    let store = &plan.workspace.files;
    if !is_respelling && (is_container || destination_path.has_trailing_slash()) {
        return Ok(named.path.join(&store.to_stored_name(from.name())));
    }
    let name = store.to_stored_name(if is_respelling { requested.name() } else { named.path.name() });
    let keeps_extension =
        !source.is_directory() && from.rsplit_once('.').is_some_and(|(_, extension)| extension == "md");
    Ok(named.path.parent().join(&if keeps_extension { add_default_extension(&name) } else { name }))
}

fn is_respelling(from: &WorkspacePath, to: &WorkspacePath) -> bool {
    from.name() != to.name() && from.fold() == to.fold()
}
