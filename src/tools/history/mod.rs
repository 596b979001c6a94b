//! The list of changes, and the diff of one.

mod diff;
mod hunks;
mod parts;
mod scope;

use std::{
    collections::HashSet,
    time::{Duration, SystemTime},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    hunks::ListedHunk,
    parts::{Part, Parts, find_indivisibility, get_edit},
};
use super::{
    ReadTool, Tool,
    paging::{Continuation, Paging, count_fitting_items},
};
use crate::{
    blocking,
    engine::{Context, Requirement},
    error::{Result, refuse},
    history::{ChangeHeader, ChangeState, LinkProblem, Query, Summary},
    json, limits,
    mcp::Hints,
    workspace::{PathArgument, Revision, WorkspacePath},
};

const DEFAULT_LIMIT: usize = 10;
const MAX_FILES_FOR_MODEL: usize = 8;

/// List this workspace's changes by all agents, newest first, or show the complete diff of one.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct History {
    /// Show this change's diff, with #numbers for undo.
    change_id: Option<String>,
    /// Give that as data.
    hunks: Option<bool>,
    /// Only changes to this file or folder.
    path: Option<PathArgument>,
    /// How many to list (default 10).
    limit: Option<usize>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct HistoryPage {
    changes: Vec<ListedChange>,
    /// With `changeId`.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    /// With `hunks`, in place of `diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    hunks: Option<Vec<ListedHunk>>,
    /// With `changeId`: the first of the links that the change broke.
    #[serde(skip_serializing_if = "Option::is_none")]
    broken_links: Option<Vec<LinkProblem>>,
    #[serde(flatten)]
    continuation: Continuation,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ListedChange {
    id: String,
    /// In UTC, as RFC 3339 writes it.
    time: String,
    agent: String,
    tool: String,
    /// Those that it changed, or may have. An untitled document is none.
    files: Vec<String>,
    /// If not all of them are listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    file_count: Option<usize>,
    #[cfg_attr(test, ts(type = r#""done" | "undone" | "partlyUndone" | "partial" | "unfinished" | "kept""#))]
    state: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    undoes: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    redoes: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    undone_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    finished_by: Option<String>,
}

impl Tool for History {
    const NAME: &str = "history";
    const COMMAND: &str = "history <changeId>";
    const HINTS: Hints = Hints::READ;
    type Output = HistoryPage;

    fn get_requirement(&self) -> Requirement {
        Requirement::Nothing
    }
}

impl ReadTool for History {
    async fn read(&self, context: &Context, notices: &mut Vec<String>) -> Result<HistoryPage> {
        let history = &context.engine.history;
        let filter = self.path.as_ref().map(PathArgument::parse).transpose()?.map(|query| query.to_path().fold());
        let matches_filter = |path: &str| {
            filter.as_ref().is_none_or(|filter| {
                let path = WorkspacePath::normalize(path).fold();
                path.is_within(filter) || filter.is_within(&path)
            })
        };
        let budget = self.paging.get_budget(&context.agent);
        if let Some(id) = &self.change_id {
            blocking::offload().await;
            let change = history.get(id)?;
            scope::require_readable(context, &change).await?;
            let revision = Revision::from_text(&json::to_string(&(
                id.trim(),
                &filter,
                self.hunks,
                change.done.len(),
                change.pending.len(),
            )));
            let path_changes = diff::list_path_changes(&change, matches_filter);
            let mut page = HistoryPage {
                changes: vec![ListedChange::new(change.summary.clone(), context.agent.is_model)],
                broken_links: Some(change.broken_links.clone())
                    .filter(|links| !links.is_empty() && self.paging.is_first_page()),
                ..HistoryPage::default()
            };
            let budget = budget
                .saturating_sub(page.broken_links.as_ref().map_or(0, |links| json::to_string(links).len()))
                .max(budget / 4);
            if self.hunks == Some(true) {
                let (hunks, continuation) =
                    hunks::page_hunks(&path_changes, &change.summary, &self.paging, &revision, budget)?;
                (page.hunks, page.continuation) = (Some(hunks), continuation);
            } else {
                let (diff, continuation) =
                    self.paging.page_diffs(&diff::to_diff_pieces(path_changes, &change.summary), &revision, budget)?;
                (page.diff, page.continuation) = (Some(diff), continuation);
            }
            return Ok(page);
        }
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=limits::LISTED_CHANGES).contains(&limit) {
            refuse!(InvalidArguments, "limit must be from 1 to {}. Page on with cursor.", limits::LISTED_CHANGES);
        }
        // A backup is no change, and matters only to a caller who looks for its file.
        let is_listed = |ChangeHeader { summary, workspace, .. }: &ChangeHeader| {
            scope::is_in_scope(context, summary, &workspace.id())
                && match filter {
                    Some(_) => summary.files.iter().chain(&summary.pending_files).any(|file| matches_filter(file)),
                    None => summary.state != ChangeState::Kept,
                }
        };
        let found = history
            .search(
                Query { until: None, after: self.paging.cursor(), path: filter.as_ref(), limit: limit + 1 },
                is_listed,
            )
            .await;
        if let Some(cursor) = self.paging.cursor().filter(|_| found.summaries.is_empty()) {
            history.get_header(cursor)?;
        }
        notices.extend(found.get_notice());
        let mut changes: Vec<_> =
            found.summaries.into_iter().map(|summary| ListedChange::new(summary, context.agent.is_model)).collect();
        let count = count_fitting_items(changes.iter().take(limit).map(|change| json::to_string(change).len()), budget);
        let continuation =
            changes.get(count).map(|_| Continuation::new(changes[count - 1].id.clone(), "There are older changes."));
        changes.truncate(count);
        Ok(HistoryPage { changes, continuation: continuation.unwrap_or_default(), ..HistoryPage::default() })
    }
}

impl ListedChange {
    fn new(summary: Summary, is_for_model: bool) -> Self {
        let mut seen = HashSet::new();
        let mut files: Vec<String> = summary
            .files
            .iter()
            .chain(&summary.pending_files)
            .filter(|path| seen.insert(*path))
            .map(ToString::to_string)
            .collect();
        let file_count = Some(files.len()).filter(|count| is_for_model && *count > MAX_FILES_FOR_MODEL);
        files.truncate(file_count.map_or(usize::MAX, |_| MAX_FILES_FOR_MODEL));
        let state = match summary.state {
            _ if summary.is_partly_undone() => "partlyUndone",
            _ if summary.undone_by.is_some() => "undone",
            ChangeState::Done => "done",
            ChangeState::Partial => "partial",
            ChangeState::Unfinished => "unfinished",
            ChangeState::Kept => "kept",
        };
        let Summary { id, microseconds, agent_name, tool, mut undoes, undo_scope, undone_by, finished_by, .. } =
            summary;
        let redoes = undoes.take_if(|_| undo_scope.is_redo);
        Self {
            id,
            time: format_time(microseconds),
            agent: agent_name,
            tool,
            files,
            file_count,
            state,
            undoes,
            redoes,
            undone_by: undone_by.filter(|_| state == "undone"),
            finished_by,
        }
    }
}

pub fn format_time(microseconds: u64) -> String {
    /// RFC 3339 ends with the year 9999.
    const MAX_TIME: Duration = Duration::from_secs(253_402_300_799);
    humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_micros(microseconds).min(MAX_TIME))
        .to_string()
}
