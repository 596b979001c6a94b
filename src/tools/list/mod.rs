//! `list_files`: which entries it lists, and its result.

mod details;

use std::{collections::HashMap, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::details::{FileDetails, ValueCount};
use super::{
    ReadTool, Tool,
    glob::{Glob, has_binary_extension},
    paging::{Continuation, Paging, count_fitting_items},
    property_filter::PropertyFilter,
    results::describe_unreadable,
};
use crate::{
    engine::Context,
    error::{Code, Result},
    markdown::{links::is_markdown, outline::Flavor},
    mcp::Hints,
    workspace::{IndexedFile, PathArgument, StoreError, Tree, WalkOptions, Workspace, WorkspacePath, sort_paths},
};

/// List the files in a folder. Paths start at the workspace root.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListFiles {
    /// Default: the root.
    path: Option<PathArgument>,
    /// Go into subfolders. Default: true with glob, where or countBy.
    recursive: Option<bool>,
    /// Such as *.md.
    glob: Option<String>,
    /// Only files with this front matter: {"tags":"sea","status":"draft"}. A list matches by item, and null if absent.
    #[serde(rename = "where")]
    filter: Option<PropertyFilter>,
    /// List folders too.
    include_directories: Option<bool>,
    /// Also list hidden and gitignored entries.
    include_ignored: Option<bool>,
    /// Give each file's title, words, bytes and modified time.
    details: Option<bool>,
    /// Give these front matter keys of each file.
    keys: Option<Vec<String>>,
    /// Instead of files, give each value of this key with its count.
    count_by: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Listing {
    /// Left out with `details`, `keys` or `countBy`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "string[]", optional = false))]
    paths: Option<Vec<WorkspacePath>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Vec<FileDetails>>,
    /// With `countBy`, the most frequent first.
    #[serde(skip_serializing_if = "Option::is_none")]
    counts: Option<Vec<ValueCount>>,
    /// In all files, on every page.
    #[serde(skip_serializing_if = "Option::is_none")]
    words: Option<usize>,
    /// The first of those that were not entered, unless they are listed with the files.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "string[]", optional))]
    folders: Option<Vec<WorkspacePath>>,
    /// How many hidden and ignored entries were skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    ignored: Option<usize>,
    #[serde(flatten)]
    continuation: Continuation,
}

impl Tool for ListFiles {
    const NAME: &str = "list_files";
    const EXAMPLE: &str = r#"{"path":"notes","recursive":true}"#;
    const COMMAND: &str = "files list <path>";
    const HINTS: Hints = Hints::READ;
    type Output = Listing;
}

impl ReadTool for ListFiles {
    async fn read(&self, context: &Context, notices: &mut Vec<String>) -> Result<Listing> {
        let workspace = context.workspace()?;
        let budget = self.paging.get_budget(&context.agent);
        let glob = Glob::parse(self.glob.as_deref())?;
        let (root, mut tree) = self.walk(workspace).await?;
        if let Some(glob) = &glob {
            tree.files.retain(|path| glob.matches(path, &root));
            tree.directories.retain(|path| glob.matches(path, &root));
        }
        let files = self.read_selected_files(context, &mut tree, notices).await?;
        let mut listing = Listing { ignored: tree.count_ignored(), ..Listing::default() };
        notices.extend(describe_unreadable("These cannot be read or entered", &tree.unreadable));
        if let Some(key) = &self.count_by {
            let mut counts = details::count_values(files.values().map(|file| file.get_properties()), key.trim());
            let page = self.paging.page_items(&counts, None, self.paging.get_short_budget(&context.agent))?;
            return Ok(Listing {
                counts: Some(counts.drain(page.range).collect()),
                continuation: page.continuation,
                ..listing
            });
        }
        let includes_directories = self.include_directories == Some(true);
        let unreadable =
            tree.unreadable.iter().filter(|(_, error)| includes_directories || *error == StoreError::UnaddressableName);
        let mut paths: Vec<WorkspacePath> =
            tree.files.iter().chain(unreadable.map(|(path, _)| path)).cloned().collect();
        if includes_directories {
            paths.append(&mut tree.directories);
        } else if !self.is_recursive() && !tree.directories.is_empty() && self.paging.is_first_page() {
            let count = count_fitting_items(tree.directories.iter().map(|path| path.len() + 2), budget / 10);
            if count < tree.directories.len() {
                notices.push("There are more folders. To list them all, pass includeDirectories.".to_owned());
            }
            listing.folders = Some(tree.directories.drain(..count).collect());
        }
        if paths.len() > tree.files.len() {
            sort_paths(&mut paths);
        }
        if self.details == Some(true) || self.keys.is_some() {
            let mut files = details::describe_files(self, workspace, &paths, &files).await?;
            let words = (self.details == Some(true)).then(|| files.iter().filter_map(|file| file.words).sum());
            let page = self.paging.page_items(&files, None, budget)?;
            return Ok(Listing {
                files: Some(files.drain(page.range).collect()),
                words,
                continuation: page.continuation,
                ..listing
            });
        }
        let page = self.paging.page_items(&paths, None, budget)?;
        Ok(Listing { paths: Some(paths.drain(page.range).collect()), continuation: page.continuation, ..listing })
    }
}

impl ListFiles {
    fn is_recursive(&self) -> bool {
        self.recursive.unwrap_or(self.glob.is_some() || self.filter.is_some() || self.count_by.is_some())
    }

    /// Reads the files of `tree` if the call needs their content, and removes those that `where` rejects.
    async fn read_selected_files(
        &self,
        context: &Context,
        tree: &mut Tree,
        notices: &mut Vec<String>,
    ) -> Result<HashMap<WorkspacePath, Arc<IndexedFile>>> {
        let has_details = self.details == Some(true);
        if !has_details && self.filter.is_none() && self.keys.is_none() && self.count_by.is_none() {
            return Ok(HashMap::new());
        }
        let is_needed = |path: &&WorkspacePath| {
            if has_details { !has_binary_extension(path) } else { Flavor::from_path(Some(path)) != Flavor::Code }
        };
        let paths: Vec<WorkspacePath> = tree.files.iter().filter(is_needed).cloned().collect();
        let is_selected = |file: &IndexedFile| {
            self.filter.as_ref().is_none_or(|filter| file.try_text().is_ok() && filter.matches(file.get_properties()))
        };
        let prepare = |file: &IndexedFile| {
            file.get_properties();
            if has_details && is_selected(file) {
                file.get_summary();
            }
        };
        let workspace = context.workspace()?;
        // A filter sees unsaved text, as that of a search or an edit does.
        let document = if self.filter.is_some() { workspace.read_document().await? } else { None };
        let files = context.engine.index.load(workspace, document.as_deref(), &paths, "Reading files", prepare).await?;
        if self.filter.is_some() || self.count_by.is_some() {
            let pages = files.iter().filter(|file| is_markdown(file.path()));
            let unreadable: Vec<_> =
                pages.filter_map(|file| Some((file.path().clone(), file.try_text().err()?))).collect();
            notices.extend(describe_unreadable("These were left out", &unreadable));
        }
        let files: HashMap<_, _> =
            files.into_iter().filter(|file| is_selected(file)).map(|file| (file.path().clone(), file)).collect();
        tree.files.retain(|path| self.filter.is_none() || (files.contains_key(path) && is_markdown(path)));
        Ok(files)
    }

    /// Returns the directory too.
    async fn walk(&self, workspace: &Workspace) -> Result<(WorkspacePath, Tree)> {
        let options = WalkOptions {
            includes_ignored: self.include_ignored == Some(true),
            is_shallow: !self.is_recursive(),
            needs_empty_directories: self.include_directories == Some(true),
        };
        let query = self.path.as_ref().map(PathArgument::parse).transpose()?.unwrap_or_default();
        // A path that is spelled as it is stored needs no resolution.
        if let Some(path) = query.to_unambiguous_path()
            && let Ok(tree) = workspace.try_walk(&path, options).await?
        {
            return Ok((path, tree));
        }
        let entry = workspace.resolve_one(&query).await?;
        workspace.require_existing(&entry).await?;
        if !entry.is_directory() {
            return Err(Code::InvalidPath
                .because(format!("{:?} is a file or a symlink, and no symlink is followed.", entry.path))
                .call("read_file", "get a file's text"));
        }
        let tree = workspace.walk(&entry.path, options).await?;
        Ok((entry.path, tree))
    }
}
