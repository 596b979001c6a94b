//! `find_links`: the links to and from files, the broken ones, and the files that none leads to.

mod orphans;
mod selector;

use std::sync::Arc;

use futures_util::future::try_join;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::{orphans::list_orphans, selector::Selector};
use super::{
    ReadTool, Tool,
    links::{LinkSources, list_ignored_files},
    paging::{Continuation, Paging},
    results::describe_unreadable,
    text_range::convert_section_error,
};
use crate::{
    engine::Context,
    error::{Code, Result, refuse},
    markdown::{
        links::{LinkIndex, Missing, Resolution, is_markdown, suggest_address},
        outline::{Flavor, outline},
        scan::Syntax,
        section,
    },
    mcp::Hints,
    parallel,
    workspace::{IndexedFile, PathArgument, ResolvedPath, Workspace, WorkspacePath},
};

/// Each suggestion compares a name with all others, so only this many broken links of a page get one.
const MAX_SUGGESTIONS: usize = 200;

/// List links: those to a file or heading, those from a file, or the broken ones. Or list orphans.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FindLinks {
    /// A file or folder.
    to: Option<PathArgument>,
    /// A heading in that file.
    section: Option<String>,
    /// A file or folder.
    from: Option<PathArgument>,
    /// Only links whose file, heading or definition is missing.
    broken: Option<bool>,
    /// List the notes and assets that nothing links to, in from or everywhere.
    orphans: Option<bool>,
    /// Also look in hidden and gitignored files.
    include_ignored: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct FoundLinks {
    total: usize,
    links: Vec<FoundLink>,
    /// With `orphans`, which `total` then counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "string[]", optional))]
    orphans: Option<Vec<WorkspacePath>>,
    /// With `broken`: how many links into the workspace were looked at.
    #[serde(skip_serializing_if = "Option::is_none")]
    checked: Option<usize>,
    /// With `broken`: how many of those only the generator could judge. They are not listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    undecided: Option<usize>,
    /// How many hidden and ignored entries were skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    ignored: Option<usize>,
    #[serde(flatten)]
    continuation: Continuation,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct FoundLink {
    #[cfg_attr(test, ts(type = "string"))]
    path: WorkspacePath,
    line: usize,
    /// Of a broken link, in characters from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<usize>,
    /// As it is written.
    link: String,
    /// The file or folder that it leads to. A URL has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = r#""file" | "heading" | "definition""#, optional))]
    missing: Option<Missing>,
    /// An address that works, and that a broken link probably means.
    #[serde(skip_serializing_if = "Option::is_none")]
    suggestion: Option<String>,
    /// Among the links of its file.
    #[serde(skip)]
    link_index: Option<usize>,
}

impl Tool for FindLinks {
    const NAME: &str = "find_links";
    const EXAMPLE: &str = r#"{"to":"notes/a.md"}"#;
    const COMMAND: &str = "files links";
    const HINTS: Hints = Hints::READ;
    type Output = FoundLinks;
}

impl ReadTool for FindLinks {
    async fn read(&self, context: &Context, notices: &mut Vec<String>) -> Result<FoundLinks> {
        let only_broken = self.broken == Some(true);
        let lists_orphans = self.orphans == Some(true);
        if lists_orphans && (only_broken || self.to.is_some()) {
            refuse!(InvalidArguments, "orphans excludes to and broken.");
        } else if self.to.is_none()
            && (self.section.is_some() || (self.from.is_none() && !only_broken && !lists_orphans))
        {
            refuse!(InvalidArguments, "Give to (with any section), from, broken: true, or orphans: true.");
        }
        let workspace = context.workspace()?;
        // The target of a link may be missing, but its source may not.
        let (to, from) =
            try_join(resolve_optional(workspace, self.to.as_ref()), resolve_optional(workspace, self.from.as_ref()))
                .await?;
        if let Some(from) = &from {
            workspace.require_existing(from).await?;
        }
        let arguments: Vec<&ResolvedPath> = to.iter().chain(&from).collect();
        let (sources, document) =
            try_join(LinkSources::walk(context, self.include_ignored, &arguments), workspace.read_document()).await?;
        let [to, from] = [to, from].map(|entry| entry.map(|entry| entry.path));
        let prepare = |file: &IndexedFile| _ = file.get_scan();
        let paths = sources.list_sources();
        let mut pages =
            context.engine.index.load(workspace, document.as_deref(), &paths, "Checking links", prepare).await?;
        let mut unreadable = sources.tree.unreadable.clone();
        pages.retain(|page| {
            page.get_scanned_text().map_err(|error| unreadable.push((page.path().clone(), error))).is_ok()
        });
        notices.extend(describe_unreadable("These were left out", &unreadable));
        let scans = pages.iter().map(|page| (page.path().to_string(), page.get_scan().clone()));
        let mut index = LinkIndex::new(sources.sites.clone(), sources.index_names(&|path| Some(path.clone())), scans);

        let is_in_scope = |path: &WorkspacePath| from.as_ref().is_none_or(|from| path.is_within(from));
        let budget = self.paging.get_short_budget(&context.agent);
        let result = FoundLinks { ignored: sources.tree.count_ignored(), ..FoundLinks::default() };
        if lists_orphans {
            let mut orphans =
                list_orphans(&index, &pages, sources.tree.files.into_iter().filter(is_in_scope).collect());
            let page = self.paging.page_items(&orphans, None, budget)?;
            return Ok(FoundLinks {
                total: orphans.len(),
                orphans: Some(orphans.drain(page.range).collect()),
                continuation: page.continuation,
                ..result
            });
        }
        let anchor = self.section.as_deref().map(|name| find_anchor(name, to.as_ref(), &pages, &index)).transpose()?;
        pages.retain(|page| is_in_scope(page.path()));
        if !sources.tree.ignored.is_empty() && pages.iter().any(|page| has_unresolved_wiki_link(page, &index)) {
            for path in list_ignored_files(workspace, &sources.tree).await? {
                index.names.add_file(path.to_string(), true);
            }
        }
        let selector = Selector { index: &index, to: to.as_ref(), anchor, only_broken };
        let selections = parallel::map(&pages, |page| selector.select(page));
        let checked_count = selections.iter().map(|selection| selection.checked_count).sum();
        let undecided_count = selections.iter().map(|selection| selection.undecided_count).sum();
        let mut links: Vec<FoundLink> = selections.into_iter().flat_map(|selection| selection.links).collect();
        // Suggestions are added to a page after it is measured.
        let page = self.paging.page_items(&links, None, if only_broken { budget - budget / 4 } else { budget })?;
        let total = links.len();
        let listed = add_suggestions(links.drain(page.range).collect(), &index);
        parallel::drop_in_background(sources.tree.files.len(), (index, links));
        Ok(FoundLinks {
            total,
            links: listed,
            checked: only_broken.then_some(checked_count),
            undecided: Some(undecided_count).filter(|count| only_broken && *count > 0),
            continuation: page.continuation,
            ..result
        })
    }
}

fn has_unresolved_wiki_link(page: &IndexedFile, index: &LinkIndex) -> bool {
    let scan = page.get_scan();
    let mut links = scan.links.iter().filter(|link| link.syntax == Syntax::Wiki);
    links.any(|link| matches!(index.resolve(scan, link, page.path()), Resolution::Broken(Missing::File, _)))
}

fn add_suggestions(mut links: Vec<FoundLink>, index: &LinkIndex) -> Vec<FoundLink> {
    let broken: Vec<&mut FoundLink> =
        links.iter_mut().filter(|link| link.missing.is_some()).take(MAX_SUGGESTIONS).collect();
    let suggestions = parallel::map(&broken, |FoundLink { path, link_index, .. }| {
        let scan = index.get_scan(path)?;
        let link = &scan.links[(*link_index)?];
        suggest_address(index, path, link, &index.resolve(scan, link, path))
    });
    broken.into_iter().zip(suggestions).for_each(|(link, suggestion)| link.suggestion = suggestion);
    links
}

async fn resolve_optional(workspace: &Workspace, path: Option<&PathArgument>) -> Result<Option<ResolvedPath>> {
    let Some(path) = path else { return Ok(None) };
    workspace.resolve_one(&path.parse()?).await.map(Some)
}

/// The index of the anchor of `path` that `name` gives, as a section or by its own name.
fn find_anchor(
    name: &str,
    path: Option<&WorkspacePath>,
    pages: &[Arc<IndexedFile>],
    index: &LinkIndex,
) -> Result<usize> {
    let page = pages.iter().find(|page| Some(page.path()) == path && is_markdown(page.path())).ok_or_else(|| {
        Code::FileNotFound
            .because(format!("section needs a markdown file as to, and {:?} is none.", path.map_or("", |path| path)))
    })?;
    let (path, text, scan) = (page.path(), page.text_or_empty(), page.get_scan());
    match section::find(text, &outline(text, Flavor::from_path(Some(path))), name, None) {
        Ok(section) => Ok(scan
            .anchors
            .iter()
            .position(|anchor| anchor.title.is_some() && anchor.offset >= section.start)
            .unwrap_or(usize::MAX)),
        Err(error) => index
            .find_anchor(path, name.trim_start_matches('#'))
            .filter(|_| !error.ambiguous)
            .ok_or_else(|| convert_section_error(&error)),
    }
}
