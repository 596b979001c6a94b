//! Orders moves that happen at once, so that each destination is vacant when its move is applied.

use std::collections::{HashMap, HashSet};

use crate::{
    error::{Result, refuse},
    workspace::{ResolvedPath, WorkspacePath},
};

pub struct Move {
    /// As it is now.
    pub source: ResolvedPath,
    /// Its path before any interrupted attempt.
    pub from: WorkspacePath,
    pub to: WorkspacePath,
    pub missing_parents: Vec<WorkspacePath>,
}

/// One step of the move with this index.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    ToDestination(usize),
    /// It breaks a cycle.
    ToTemporaryPath(usize),
}

/// Fails unless each entry moves once, to a path of its own, and none lies in a directory that another move affects.
pub fn require_independent(moves: &[Move]) -> Result<()> {
    let (mut sources, mut destinations) = (HashSet::new(), HashSet::new());
    for Move { from, to, .. } in moves {
        if !sources.insert(from.clone()) {
            refuse!(InvalidArguments, "moves has the source {from:?} twice.");
        } else if !destinations.insert(to.fold()) {
            refuse!(AlreadyExists, "moves has the destination {to:?} twice, so nothing was moved.");
        }
    }
    for path in moves.iter().flat_map(|Move { from, to, .. }| [from, to]).filter(|_| moves.len() > 1) {
        if let Some(directory) =
            path.ancestors().find(|above| sources.contains(above) || destinations.contains(&above.fold()))
        {
            refuse!(
                InvalidArguments,
                "{path:?} is inside {directory:?}, which another of the moves names. Use two calls."
            );
        }
    }
    Ok(())
}

/// `routes` has the current path and the destination of each move.
pub fn order_moves(routes: &[(&WorkspacePath, &WorkspacePath)]) -> Vec<Step> {
    let indexes: HashMap<&WorkspacePath, usize> =
        routes.iter().zip(0..).map(|((from, _), index)| (*from, index)).collect();
    let find_blocker = |index: usize| indexes.get(routes[index].1).copied().filter(|blocker| *blocker != index);
    let mut is_visited = vec![false; routes.len()];
    let mut steps = Vec::new();
    for first in 0..routes.len() {
        let followed = std::iter::successors(Some(first), |index| find_blocker(*index));
        let chain: Vec<usize> =
            followed.take_while(|index| !std::mem::replace(&mut is_visited[*index], true)).collect();
        if chain.last().is_some_and(|last| find_blocker(*last) == Some(first)) {
            steps.push(Step::ToTemporaryPath(first));
        }
        steps.extend(chain.into_iter().rev().map(Step::ToDestination));
    }
    steps
}

#[test]
fn no_step_has_an_occupied_destination() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let mut names: Vec<WorkspacePath> =
            (0..9).map(|number| WorkspacePath::normalize(&number.to_string())).collect();
        let sources = names[..random.usize(1..=9)].to_vec();
        random.shuffle(&mut names);
        let routes: Vec<_> = sources.iter().zip(&names).collect();
        let mut paths: Vec<Option<&WorkspacePath>> = sources.iter().map(Some).collect();
        for step in order_moves(&routes) {
            let (Step::ToDestination(index) | Step::ToTemporaryPath(index)) = step;
            paths[index] = None;
            if step == Step::ToDestination(index) {
                assert!(!paths.contains(&Some(routes[index].1)), "{routes:?}");
                paths[index] = Some(routes[index].1);
            }
        }
        assert!(paths.into_iter().eq(routes.iter().map(|(_, to)| Some(*to))));
    }
}
