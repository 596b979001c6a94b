//! The files that hold links, before and after a change.

use std::{collections::HashSet, sync::Arc};

use super::{
    LinkChange, LinkSources,
    change::{Reach, get_reach},
};
use crate::{
    engine::Plan,
    error::Result,
    markdown::{
        links::{AnchorMap, Dialect, LinkIndex, Resolution, is_link_source, pair_anchors},
        scan::Scan,
    },
    parallel,
    workspace::{FileContent, IndexedFile, StoreError, WorkspacePath},
};

pub struct Page {
    pub old_path: WorkspacePath,
    /// `None` if it is new.
    pub old_scan: Option<Arc<Scan>>,
    /// Its path, text and scan. `None` if it is removed.
    pub new: Option<(WorkspacePath, Arc<str>, Arc<Scan>)>,
    /// `None` if the change itself writes it.
    pub file: Option<Arc<IndexedFile>>,
}

/// The files that hold no links, by their new paths.
#[derive(Default)]
pub struct OtherFiles {
    pub texts: Vec<(WorkspacePath, Arc<str>)>,
    pub unreadable_sources: Vec<(WorkspacePath, StoreError)>,
}

/// The pages that `change` itself writes.
pub fn scan_written_pages(change: &LinkChange) -> Vec<Page> {
    parallel::map(&change.list_source_texts().collect::<Vec<_>>(), |&(path, text)| {
        let old_path = change.moves.to_old_path(path);
        Page {
            old_scan: text.before.as_ref().map(|before| Arc::new(Scan::from_file(&old_path, before))),
            old_path,
            new: Some((path.clone(), text.after.clone(), Arc::new(Scan::from_file(path, &text.after)))),
            file: None,
        }
    })
}

/// Adds the link sources and the symlinks among `paths` to `pages`.
pub async fn read_pages(
    plan: &Plan<'_>,
    change: &LinkChange,
    mut paths: Vec<WorkspacePath>,
    pages: &mut Vec<Page>,
) -> Result<OtherFiles> {
    let written: HashSet<&WorkspacePath> = pages.iter().map(|page| &page.old_path).collect();
    let partial_copies = plan.previous_attempts().list_partial_copies();
    paths.retain(|path| {
        !written.contains(&change.applied_moves.to_old_path(path))
            && !partial_copies.iter().any(|(_, copy)| path.is_within(copy))
    });
    let prepare = |file: &IndexedFile| _ = is_link_source(file.path()).then(|| file.get_scan());
    let document = plan.document().map(|document| &**document);
    let mut others = OtherFiles::default();
    for file in plan.context.engine.index.load(plan.workspace, document, &paths, "Checking links", prepare).await? {
        let old_path = change.applied_moves.to_old_path(file.path());
        let new_path = change.to_new_path(&old_path);
        let is_source = is_link_source(&old_path) || new_path.as_deref().is_some_and(is_link_source);
        let original = new_path.as_ref().and_then(|path| plan.previous_attempts().get_original_text(Some(path)));
        let (text, scan) = match (original, file.get_scanned_text()) {
            (Some(text), _) if is_source => (text.clone(), Arc::new(Scan::from_file(&old_path, &text))),
            (_, Ok(text)) if is_source || matches!(file.saved.content, FileContent::Symlink(_)) => {
                (text, file.get_scan().clone())
            }
            (_, Ok(text)) => {
                others.texts.extend(new_path.map(|path| (path, text)));
                continue;
            }
            (_, Err(error)) => {
                others.unreadable_sources.extend(new_path.filter(|_| is_source).map(|path| (path, error)));
                continue;
            }
        };
        pages.push(Page {
            old_path,
            old_scan: Some(scan.clone()),
            new: new_path.map(|path| (path, text, scan)),
            file: Some(file),
        });
    }
    Ok(others)
}

pub fn get_change_reach(change: &LinkChange, pages: &[Page]) -> Reach {
    let changes_file = change.section.as_ref().is_some_and(|section| section.source != section.destination);
    let reorders = change.section.as_ref().is_some_and(|section| {
        let mut offsets: Vec<_> = section.anchors.iter().collect();
        offsets.sort_unstable();
        !offsets.is_sorted_by_key(|(_, new)| *new)
    });
    if change.changes_paths() || changes_file || (reorders && pages.iter().any(Page::has_repeated_title)) {
        return Reach::Workspace;
    }
    let get_page_reach =
        |page: &Page| page.new.as_ref().map(|(path, _, scan)| get_reach(path, page.old_scan.as_deref(), scan));
    pages.iter().filter_map(get_page_reach).max().unwrap_or(Reach::None)
}

impl Page {
    fn has_repeated_title(&self) -> bool {
        let mut titles = HashSet::new();
        self.old_scan
            .iter()
            .flat_map(|scan| &scan.anchors)
            .filter_map(|anchor| anchor.title.as_ref())
            .any(|title| !titles.insert(title.to_lowercase()))
    }
}

pub fn map_anchors(change: &LinkChange, pages: &[Page]) -> AnchorMap {
    if let Some(section) = &change.section {
        return section.anchors.clone();
    }
    let mut map = AnchorMap::new();
    for page in pages {
        let (Some(old_scan), Some((path, after, scan))) = (&page.old_scan, &page.new) else { continue };
        let before = change.texts[path].before.as_deref().unwrap_or_default();
        let pairs = pair_anchors([before, after], [&old_scan.anchors, &scan.anchors]);
        map.extend(pairs.into_iter().map(|(old, new)| ((page.old_path.to_string(), old), (path.to_string(), new))));
    }
    map
}

/// The workspace before and after `change`.
pub fn build_indexes(change: &LinkChange, sources: &LinkSources, pages: &[Page]) -> [LinkIndex; 2] {
    let is_new = |path: &WorkspacePath| change.texts.get(path).is_some_and(|text| text.before.is_none());
    let index_old_names =
        || sources.index_names(&|path| Some(change.applied_moves.to_old_path(path)).filter(|_| !is_new(path)));
    let index_new_names = || {
        let mut names = sources.index_names(&|path| change.to_new_path(&change.applied_moves.to_old_path(path)));
        for path in change.texts.keys().filter(|path| is_new(path)) {
            names.add_file(path.to_string(), path.starts_with('.') || path.contains("/."));
        }
        names
    };
    let old_scans = pages.iter().filter_map(|page| Some((page.old_path.to_string(), page.old_scan.clone()?)));
    let new_scans =
        pages.iter().filter_map(|page| page.new.as_ref().map(|(path, _, scan)| (path.to_string(), scan.clone())));
    let old_sites =
        sources.sites.relocate(|root| change.applied_moves.to_old_path(&WorkspacePath::normalize(root)).to_string());
    let new_sites = old_sites
        .relocate(|root| change.to_new_path(&WorkspacePath::normalize(root)).as_deref().unwrap_or(root).to_owned());
    let build_old = || LinkIndex::new(old_sites, index_old_names(), old_scans);
    parallel::join(sources.tree.files.len(), build_old, || LinkIndex::new(new_sites, index_new_names(), new_scans))
        .into()
}

/// Keeps the `paths` that must be read to check the links of `pages`. `index` has no other scans.
pub fn retain_link_targets(paths: &mut Vec<WorkspacePath>, index: &LinkIndex, pages: &[Page]) {
    let mut targets = HashSet::new();
    for (path, _, scan) in pages.iter().filter_map(|page| page.new.as_ref()) {
        // There, any page may give itself a URL or an id.
        let dialect = index.sites.find(path).dialect;
        if dialect.description().generates_pages || dialect == Dialect::Quarto {
            return;
        }
        for link in &scan.links {
            if let Resolution::Undecided(target) = index.resolve(scan, link, path) {
                targets.insert(target.path);
            }
        }
    }
    paths.retain(|path| targets.contains(&**path));
}
