//! `search_files`: its arguments, the files that it covers, and its result.

mod exact;
mod ranked;

use futures_util::future::try_join;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ReadTool, Tool,
    glob::{Glob, has_binary_extension},
    paging::{Continuation, Paging, count_fitting_items, invalid_cursor},
    property_filter::PropertyFilter,
    results::suggest_include_ignored,
};
use crate::{
    engine::Context,
    error::Result,
    json, limits,
    markdown::lines::shorten,
    mcp::Hints,
    workspace::{PathArgument, Revision, Tree, WalkOptions, Workspace, WorkspacePath},
};

const MAX_LISTED_SKIPS: usize = 10;
const MAX_HEADING_BYTES: usize = 80;

/// Find text in the workspace's files, and in the open file's unsaved text. Returns matching
/// lines, and the paths of all files that match.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchFiles {
    query: String,
    /// Find the sections that best match several words, in any order or inflection.
    ranked: Option<bool>,
    /// A folder or file. Default: the root.
    path: Option<PathArgument>,
    /// Such as *.md, guides/** or !*.txt.
    glob: Option<String>,
    /// Only files with this front matter, as in list_files.
    #[serde(rename = "where")]
    filter: Option<PropertyFilter>,
    /// Read query as a regular expression, without lookaround.
    regex: Option<bool>,
    /// Default: case is ignored.
    case_sensitive: Option<bool>,
    whole_word: Option<bool>,
    /// Not in code, URLs, HTML or front matter.
    prose_only: Option<bool>,
    /// Also search hidden and gitignored files.
    include_ignored: Option<bool>,
    /// The most lines to return (default 20, or 10 if ranked).
    limit: Option<usize>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Found {
    matches: Vec<Match>,
    /// How many lines match, or with `ranked` how many sections.
    total: usize,
    more_matches: usize,
    /// With `ranked`, only those of `matches`, best first.
    paths: Vec<String>,
    files_searched: usize,
    /// The first files and folders that could not be searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<Vec<Skipped>>,
    /// How many hidden and ignored entries were skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    ignored: Option<usize>,
    #[serde(flatten)]
    continuation: Continuation,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Match {
    path: String,
    line: usize,
    /// The nearest one at or above the line.
    #[serde(skip_serializing_if = "Option::is_none")]
    heading: Option<String>,
    snippet: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Skipped {
    path: String,
    reason: String,
}

/// A search's whole result, before it is paged.
#[derive(Default)]
struct Hits {
    matches: Vec<Match>,
    paths: Vec<String>,
    total: usize,
    files_searched: usize,
}

impl Match {
    fn new(path: &str, line: usize, heading: Option<&str>, snippet: String) -> Self {
        Self { path: path.to_owned(), line, heading: heading.map(|text| shorten(text, MAX_HEADING_BYTES)), snippet }
    }
}

impl Tool for SearchFiles {
    const NAME: &str = "search_files";
    const EXAMPLE: &str = r#"{"query":"harbour","glob":"*.md"}"#;
    const COMMAND: &str = "files search <query> <path>";
    const HINTS: Hints = Hints::READ;
    type Output = Found;
}

impl ReadTool for SearchFiles {
    async fn read(&self, context: &Context, notices: &mut Vec<String>) -> Result<Found> {
        let workspace = context.workspace()?;
        let (mut tree, document) = try_join(self.list_candidates(workspace), workspace.read_document()).await?;
        let hits = if self.ranked == Some(true) {
            ranked::search(self, context, document.as_deref(), &mut tree).await?
        } else {
            exact::search(self, context, document.as_deref(), &mut tree, notices).await?
        };
        if hits.total == 0 {
            notices.extend(suggest_include_ignored(&tree));
        }
        if tree.unreadable.len() > MAX_LISTED_SKIPS {
            notices.push(format!("In all, {} files and folders could not be searched.", tree.unreadable.len()));
        }
        self.create_page(hits, &tree, self.paging.get_budget(&context.agent))
    }
}

impl SearchFiles {
    fn get_limit(&self, default: usize) -> usize {
        self.limit.unwrap_or(default).min(limits::SEARCH_MATCHES)
    }

    async fn list_candidates(&self, workspace: &Workspace) -> Result<Tree> {
        let glob = Glob::parse(self.glob.as_deref())?;
        let options = WalkOptions::recursive(self.include_ignored);
        let mut root = WorkspacePath::root();
        let mut tree = if let Some(path) = &self.path {
            let entry = workspace.resolve_one(&path.parse()?).await?;
            workspace.require_existing(&entry).await?;
            root = entry.path.clone();
            workspace.walk_entry(&entry, options).await?
        } else {
            workspace.walk(&root, options).await?
        };
        tree.files
            .retain(|path| !has_binary_extension(path) && glob.as_ref().is_none_or(|glob| glob.matches(path, &root)));
        Ok(tree)
    }

    /// Each page has the next paths and the next lines, so a cursor has an index into both.
    fn create_page(&self, hits: Hits, tree: &Tree, budget: usize) -> Result<Found> {
        let Hits { mut matches, mut paths, total, files_searched } = hits;
        let skipped = tree.unreadable.iter().take(MAX_LISTED_SKIPS);
        let skipped: Vec<Skipped> =
            skipped.map(|(path, error)| Skipped { path: path.to_string(), reason: error.to_string() }).collect();
        let revision = Revision::from_text(&json::to_string(&(&paths, &matches)));
        let [first_path, first_match] = self.paging.parse_cursor(&revision)?.unwrap_or_default();
        let path_sizes = paths.get(first_path..).ok_or_else(invalid_cursor)?.iter().map(|path| path.len() + 2);
        let match_sizes =
            matches.get(first_match..).ok_or_else(invalid_cursor)?.iter().map(|line| json::to_string(line).len());
        let budget = budget.saturating_sub(json::to_string(&skipped).len());
        let path_count =
            count_fitting_items(path_sizes.clone(), if first_match == matches.len() { budget } else { budget / 2 });
        let match_count = count_fitting_items(
            match_sizes,
            budget.saturating_sub(path_sizes.take(path_count).sum::<usize>() + path_count),
        );
        let next_path = first_path + path_count;
        let next_match = first_match + match_count;
        let sentence = format!(
            "So far these are {next_path} of {} paths, and {next_match} of {} lines.",
            paths.len(),
            matches.len()
        );
        let has_more = next_path < paths.len() || next_match < matches.len();
        Ok(Found {
            matches: matches.drain(first_match..next_match).collect(),
            total,
            more_matches: total - next_match,
            paths: paths.drain(first_path..next_path).collect(),
            files_searched,
            skipped: Some(skipped).filter(|skipped| !skipped.is_empty()),
            ignored: tree.count_ignored(),
            continuation: if has_more {
                Continuation::new(format!("{revision}:{next_path}.{next_match}"), &sentence)
            } else {
                Continuation::default()
            },
        })
    }
}
