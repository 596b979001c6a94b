//! The paths that links can resolve to, and the files that hold links.

use std::collections::HashSet;

use super::sites::detect_sites;
use crate::{
    engine::Context,
    error::Result,
    markdown::links::{Names, Sites, is_link_source},
    tools::glob::has_binary_extension,
    workspace::{EntryKind, ResolvedPath, Tree, WalkOptions, Workspace, WorkspacePath},
};

pub struct LinkSources {
    pub tree: Tree,
    pub sites: Sites,
}

impl LinkSources {
    /// The whole workspace, including those of the `named` entries that it would ignore.
    pub async fn walk(context: &Context, include_ignored: Option<bool>, named: &[&ResolvedPath]) -> Result<Self> {
        let workspace = context.workspace()?;
        let options = WalkOptions::recursive(include_ignored);
        let mut tree = workspace.walk(&WorkspacePath::root(), options).await?;
        for entry in named {
            if entry.exists() && tree.is_ignored(&entry.path) {
                tree.merge(workspace.walk_entry(entry, options).await?);
            }
        }
        let paths = tree.files.iter().chain(&tree.directories).chain(tree.ignored.iter().map(|entry| &entry.path));
        let sites = detect_sites(context, &paths.map(|path| &**path).collect::<Vec<_>>()).await?;
        Ok(Self { tree, sites })
    }

    pub fn list_sources(&self) -> Vec<WorkspacePath> {
        self.tree.files.iter().filter(|path| is_link_source(path)).cloned().collect()
    }

    /// The other files that may be text, and the scripts that VitePress keeps in a hidden directory.
    pub async fn list_other_texts(&self, workspace: &Workspace) -> Vec<WorkspacePath> {
        let mut paths = self.tree.files.clone();
        for entry in self.tree.ignored.iter().filter(|entry| entry.path.name() == ".vitepress") {
            let is_source = |path: &WorkspacePath| !matches!(path.name(), "cache" | "dist" | ".temp" | "node_modules");
            paths.extend(workspace.walk_exhaustively(&entry.path, is_source).await.unwrap_or_default().files);
        }
        paths.retain(|path| !is_link_source(path) && !has_binary_extension(path));
        paths
    }

    /// Each path as `relocate` maps it. Any path in a directory that was not listed is taken to exist.
    pub fn index_names(&self, relocate: &dyn Fn(&WorkspacePath) -> Option<WorkspacePath>) -> Names {
        let tree = &self.tree;
        let ignored: HashSet<&str> = tree.ignored.iter().map(|entry| &*entry.path).collect();
        // A named path or `includeIgnored` puts such a file in `tree.files`, but must not change what a wiki link means.
        let is_ignored = |path: &str| {
            let mut prefixes = path.match_indices('/').map(|(index, _)| &path[..index]).chain([path]);
            path.starts_with('.')
                || path.contains("/.")
                || (!ignored.is_empty() && prefixes.any(|prefix| ignored.contains(prefix)))
        };
        let list_ignored = |kind| tree.ignored.iter().filter(move |entry| entry.kind == kind).map(|entry| &entry.path);
        let mut names = Names::default();
        for path in tree.files.iter().filter_map(&relocate) {
            names.add_file(path.to_string(), is_ignored(&path));
        }
        for path in list_ignored(EntryKind::File).filter_map(&relocate) {
            names.add_file(path.to_string(), true);
        }
        for path in tree.directories.iter().filter_map(&relocate) {
            names.add_directory(&path);
        }
        for path in
            list_ignored(EntryKind::Directory).chain(tree.unreadable.iter().map(|(path, _)| path)).filter_map(&relocate)
        {
            names.add_unlisted_directory(path.to_string());
        }
        names
    }
}

/// The files in the directories that an ignore file excludes from `tree`, for wiki links that no other file matches.
/// Hidden directories and `node_modules` hold no notes.
pub async fn list_ignored_files(workspace: &Workspace, tree: &Tree) -> Result<Vec<WorkspacePath>> {
    let may_hold_notes = |path: &WorkspacePath| !path.name().starts_with('.') && path.name() != "node_modules";
    let mut files = Vec::new();
    for entry in tree.ignored.iter().filter(|entry| entry.kind == EntryKind::Directory && may_hold_notes(&entry.path)) {
        files.extend(workspace.walk_exhaustively(&entry.path, may_hold_notes).await.unwrap_or_default().files);
    }
    Ok(files)
}
