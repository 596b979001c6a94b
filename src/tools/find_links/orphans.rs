//! The notes and assets that nothing links to.

use std::{collections::HashSet, sync::Arc};

use crate::{
    markdown::links::{LinkIndex, get_extension, get_name, get_parent, is_markdown},
    parallel,
    tools::glob::has_binary_extension,
    workspace::{IndexedFile, WorkspacePath},
};

/// Besides the binary formats that search skips.
const ASSET_EXTENSIONS: [&str; 11] =
    ["avif", "base", "bmp", "canvas", "flac", "m4a", "mkv", "ogg", "svg", "tiff", "webm"];

/// Those of `candidates` that no other file among `pages` links to.
pub fn list_orphans(
    index: &LinkIndex,
    pages: &[Arc<IndexedFile>],
    mut candidates: Vec<WorkspacePath>,
) -> Vec<WorkspacePath> {
    let list_targets = |page: &Arc<IndexedFile>| -> Vec<String> {
        let (path, scan) = (page.path(), page.get_scan());
        let targets = scan.links.iter().filter_map(|link| Some(index.resolve(scan, link, path).target()?.path.clone()));
        targets.filter(|target| *target != **path).collect()
    };
    let targets: HashSet<String> = parallel::map(pages, list_targets).into_iter().flatten().collect();
    candidates.retain(|path| {
        let is_asset =
            has_binary_extension(path) || ASSET_EXTENSIONS.contains(&&*get_extension(path).to_ascii_lowercase());
        // A link to a directory shows its index.
        let is_index = index.sites.find(path).dialect.description().index_names.contains(&get_name(path));
        let is_linked = targets.contains(&**path) || (is_index && targets.contains(get_parent(path)));
        (is_markdown(path) || is_asset) && !is_linked
    });
    candidates
}
