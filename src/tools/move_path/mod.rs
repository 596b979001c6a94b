//! `move_path`: any number of moves as one change, with one repair of the links.

mod destination;
mod order;

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::order::{Move, Step, order_moves, require_independent};
use super::{
    Tool, WriteTool,
    links::{LinkChange, LinkReview, Relinked, ReviewOptions},
};
use crate::{
    blocking,
    engine::{Plan, Report, WriteOptions},
    error::{Code, Result, refuse},
    limits,
    markdown::links::strip_extension,
    mcp::Hints,
    workspace::{PathArgument, WorkspacePath},
};

/// Move or rename files or folders, and repair the links to and from them. It never overwrites.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MovePath {
    source_path: Option<PathArgument>,
    /// The new path, or a folder to move into.
    destination_path: Option<PathArgument>,
    /// Instead, several that happen at once, so chains and swaps work.
    moves: Option<Vec<MoveArgument>>,
    /// Default: true.
    update_links: Option<bool>,
    /// Also repair links in hidden and gitignored files.
    include_ignored: Option<bool>,
    dry_run: Option<bool>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct MoveArgument {
    source_path: PathArgument,
    destination_path: PathArgument,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Moved {
    source_path: String,
    destination_path: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct MovedPath {
    /// The last move's.
    #[serde(flatten)]
    moved: Moved,
    /// With `moves`.
    #[serde(skip_serializing_if = "Option::is_none")]
    move_count: Option<usize>,
    #[serde(flatten)]
    links: Relinked,
}

impl Moved {
    pub fn new(from: &WorkspacePath, to: &WorkspacePath) -> Self {
        Self { source_path: from.to_string(), destination_path: to.to_string() }
    }
}

impl Tool for MovePath {
    const NAME: &str = "move_path";
    const EXAMPLE: &str = r#"{"sourcePath":"<file or folder>","destinationPath":"<new path>"}"#;
    const COMMAND: &str = "files move <sourcePath> <destinationPath>";
    const HINTS: Hints = Hints::ACT;
    type Output = MovedPath;
}

impl WriteTool for MovePath {
    fn options(&self) -> WriteOptions {
        WriteOptions { is_dry_run: self.dry_run == Some(true), ..WriteOptions::default() }
    }

    async fn plan(&self, plan: &mut Plan<'_>) -> Result<Report<MovedPath>> {
        let arguments = self.list_arguments()?;
        blocking::offload_if_large(arguments.len() * limits::KIB).await;
        let moves = destination::resolve_moves(plan, &arguments).await?;
        require_independent(&moves)?;
        let mut change = LinkChange::default();
        for Move { from, to, .. } in moves.iter().filter(|planned| planned.from != planned.to) {
            change.moves.insert(from.clone(), to.clone());
        }
        let sources: HashSet<&WorkspacePath> = moves.iter().map(|planned| &planned.from).collect();
        let reuses_paths = moves.iter().any(|planned| sources.contains(&planned.to));
        change.applied_moves = if reuses_paths { plan.previous_attempts().get_moves() } else { change.moves.clone() };
        if !plan.previous_attempts().is_complete() {
            plan_moves(plan, &moves, reuses_paths).await?;
        }

        let options = ReviewOptions {
            repairs_links: self.update_links != Some(false),
            include_ignored: self.include_ignored,
            named: &moves.iter().map(|planned| &planned.source).collect::<Vec<_>>(),
            finds_mentions: true,
        };
        let links = LinkReview::new(plan, &change, options).await?.finish(plan)?;
        let Move { from, to, .. } = &moves[moves.len() - 1];
        let result = MovedPath { moved: Moved::new(from, to), move_count: self.moves.as_ref().map(Vec::len), links };
        Ok(Box::new(|_| result))
    }
}

impl MovePath {
    fn list_arguments(&self) -> Result<Vec<MoveArgument>> {
        match (self.source_path.clone(), self.destination_path.clone(), self.moves.as_deref()) {
            (Some(source_path), Some(destination_path), None) => {
                Ok(vec![MoveArgument { source_path, destination_path }])
            }
            (None, None, Some(moves)) if moves.len() > limits::FILES_PER_CALL => {
                refuse!(LimitExceeded, "moves may have {} items. Use several calls.", limits::FILES_PER_CALL)
            }
            (None, None, Some(moves @ [_, ..])) => Ok(moves.to_vec()),
            _ => refuse!(InvalidArguments, "Give either both sourcePath and destinationPath, or one or more moves."),
        }
    }
}

/// Skips those that an interrupted attempt has completed.
async fn plan_moves(plan: &mut Plan<'_>, moves: &[Move], reuses_paths: bool) -> Result<()> {
    // A directory may have been moved file by file, and another one moved to its path since.
    if reuses_paths && plan.previous_attempts().exists() && moves.iter().any(|planned| planned.source.is_directory()) {
        return Err(Code::PartlyDone
            .because("An interrupted attempt has done some of these moves, and folders that take each other's paths cannot go on from there.")
            .call("undo", "revert it, and then repeat this call"));
    }
    let is_pending = |planned: &&Move| planned.source.exists() && planned.source.path != planned.to;
    let pending: Vec<&Move> = moves.iter().filter(is_pending).collect();
    for step in order_moves(&pending.iter().map(|planned| (&planned.source.path, &planned.to)).collect::<Vec<_>>()) {
        match step {
            Step::ToDestination(index) => {
                plan.create_directories(&pending[index].missing_parents)?;
                plan.move_path(&pending[index].source, &pending[index].to).await?;
            }
            Step::ToTemporaryPath(index) => {
                let source = &pending[index].source;
                let extension = &source.path[strip_extension(&source.path).len()..];
                let name = format!("swap-{}-{index}{extension}", plan.context.metadata.change_id);
                plan.move_path(source, &source.path.parent().join(&name)).await?;
            }
        }
    }
    Ok(())
}
