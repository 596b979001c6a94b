//! Finds the sites of a workspace by their marker files.

use std::collections::HashMap;

use crate::{
    engine::Context,
    error::Result,
    markdown::links::{Sites, list_config_paths},
    workspace::{DirectoryEntry, EntryKind, WorkspacePath},
};

/// Status does not look into more directories than this.
const MAX_SEARCHED_DIRECTORIES: usize = 64;

/// The sites whose markers are among `paths`. A configuration that cannot be read leaves the generator's defaults.
pub async fn detect_sites(context: &Context, paths: &[&str]) -> Result<Sites> {
    let config_paths: Vec<WorkspacePath> =
        list_config_paths(paths).iter().map(|path| WorkspacePath::normalize(path)).collect();
    let reads = context.workspace()?.files.read_all_files(&config_paths).await?;
    let configs: HashMap<_, _> = config_paths
        .iter()
        .zip(reads)
        .filter_map(|(path, read)| Some((path.to_string(), read.ok()?.content.text()?.clone())))
        .collect();
    Ok(Sites::detect(paths, &configs, context.metadata.dialect))
}

/// The sites that may have `path`, without a walk of the workspace.
pub async fn detect_sites_above(context: &Context, path: &WorkspacePath) -> Result<Sites> {
    let directories: Vec<WorkspacePath> = [WorkspacePath::root()].into_iter().chain(path.ancestors()).collect();
    let entries = list_entries(context, &directories).await?;
    detect_sites(context, &entries.iter().map(|entry| &*entry.path).collect::<Vec<_>>()).await
}

/// The sites at the workspace root, or else in the directories there.
pub async fn detect_top_sites(context: &Context) -> Result<Sites> {
    let mut entries = list_entries(context, &[WorkspacePath::root()]).await?;
    let detect = async |entries: &[DirectoryEntry]| {
        detect_sites(context, &entries.iter().map(|entry| &*entry.path).collect::<Vec<_>>()).await
    };
    let sites = detect(&entries).await?;
    let is_searched = |entry: &&DirectoryEntry| {
        entry.kind == EntryKind::Directory && !entry.path.starts_with('.') && &*entry.path != "node_modules"
    };
    let directories: Vec<WorkspacePath> = entries.iter().filter(is_searched).map(|entry| entry.path.clone()).collect();
    if sites.list().len() > 1 || !(1..=MAX_SEARCHED_DIRECTORIES).contains(&directories.len()) {
        return Ok(sites);
    }
    entries.extend(list_entries(context, &directories).await?);
    detect(&entries).await
}

async fn list_entries(context: &Context, directories: &[WorkspacePath]) -> Result<Vec<DirectoryEntry>> {
    Ok(context.workspace()?.files.read_directories(directories).await?.into_iter().flatten().flatten().collect())
}
