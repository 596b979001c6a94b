//! Resolves path queries against directory listings. An entry with exactly the given name wins. Otherwise a backslash
//! separates names, surrounding spaces are dropped, and Unicode normalization and, in most stores, case are ignored.

use std::{
    collections::{BTreeSet, HashMap},
    slice,
    sync::Arc,
};

use futures_util::future::try_join;

use super::{
    Access, EntryKind, FileStore, PathQuery, ResolvedPath, StoreError, StoreResult, WalkOptions, Workspace,
    WorkspacePath, add_default_extension, fold_case,
    path_query::{Intent, outside_workspace, split_segment},
    resolved_path::NameIndex,
};
use crate::{
    error::{Result, refuse},
    markdown::lines::composed,
};

/// Up to this many queries, each whole path is listed speculatively, which tells its kind without a second request.
const MAX_SPECULATIVE_QUERIES: usize = 8;

pub struct Resolution {
    /// One for each query.
    pub paths: Vec<ResolvedPath>,
    /// Empty if the store has exact names, and no listing was needed.
    pub root_entries: Vec<WorkspacePath>,
}

impl Workspace {
    /// Loads no content. It takes one request, and one more for each level at which a spelling differs.
    pub async fn resolve(&self, queries: &[PathQuery]) -> Result<Resolution> {
        let arguments =
            queries.iter().filter(|query| matches!(query.intent, Intent::CreateFile | Intent::CreateDirectory));
        let names: Vec<String> =
            arguments.flat_map(|query| predict_names(&*self.files, &query.segments, query.intent)).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let (resolution, forbidden) =
            try_join(resolve(&*self.files, queries), self.files.find_forbidden_names(&names)).await?;
        let missing = resolution.paths.iter().filter(|entry| !entry.exists());
        let forbidden_path = missing
            .flat_map(|entry| entry.missing_parents.iter().chain([&entry.path]))
            .find(|path| forbidden.iter().any(|name| name == path.name()));
        if let Some(path) = forbidden_path {
            refuse!(
                InvalidPath,
                "The browser neither lists nor writes the name {:?} in a native folder. Choose another.",
                path.name()
            );
        }
        Ok(resolution)
    }

    pub async fn resolve_one(&self, query: &PathQuery) -> Result<ResolvedPath> {
        Ok(self.resolve(slice::from_ref(query)).await?.paths.swap_remove(0))
    }

    /// Resolves one query and loads the file, in the same request if the query is spelled as the file is.
    pub async fn resolve_and_load(&self, query: &PathQuery) -> Result<Resolution> {
        if self.files.capabilities().has_exact_names
            && query.intent == Intent::Lookup
            && let Some(path) = query.to_unambiguous_path()
            && let read @ Ok(_) = self.read_file(&path).await?
        {
            return Ok(Resolution { paths: vec![ResolvedPath::from_read(&path, read)], root_entries: Vec::new() });
        }
        let predicted = WorkspacePath::normalize(&predict_names(&*self.files, &query.segments, query.intent).join("/"));
        let (mut resolution, read) = try_join(self.resolve(slice::from_ref(query)), self.read_file(&predicted)).await?;
        match &mut resolution.paths[0] {
            file if file.is_file() && file.path == predicted && read.is_ok() => file.set_read(read),
            file => drop(self.load([file], usize::MAX).await?),
        }
        Ok(resolution)
    }

    /// Fails if `entry` is missing. The error suggests entries of that name in other directories.
    pub async fn require_existing(&self, entry: &ResolvedPath) -> Result<()> {
        if entry.exists() {
            return Ok(());
        }
        let name = fold_case(entry.path.name());
        let has_name = |path: &&WorkspacePath| {
            fold_case(path.name()).strip_prefix(&name).is_some_and(|rest| ["", ".md"].contains(&rest))
        };
        let tree = self.walk(&WorkspacePath::root(), WalkOptions::default()).await.unwrap_or_default();
        let namesakes: Vec<&WorkspacePath> = tree.files.iter().chain(&tree.directories).filter(has_name).collect();
        Err(entry.not_found(if namesakes.is_empty() { entry.find_similar_siblings() } else { namesakes }))
    }
}

pub(super) async fn resolve(store: &dyn FileStore, queries: &[PathQuery]) -> Result<Resolution> {
    let mut resolver = Resolver {
        store,
        lists_leaves: queries.len() <= MAX_SPECULATIVE_QUERIES,
        listings: HashMap::new(),
        kinds: HashMap::new(),
        pending_listings: BTreeSet::from([WorkspacePath::root()]),
        pending_stats: BTreeSet::new(),
    };
    loop {
        let paths: Vec<Option<ResolvedPath>> =
            queries.iter().map(|query| resolver.try_resolve(query)).collect::<Result<_>>()?;
        if resolver.pending_listings.is_empty() && resolver.pending_stats.is_empty() {
            let root = resolver.listings[""].clone().map_err(|error| error.into_error(&WorkspacePath::root()))?;
            let root_entries = root.values().flatten().cloned().collect();
            return Ok(Resolution { paths: paths.into_iter().flatten().collect(), root_entries });
        }
        resolver.fetch_pending().await?;
    }
}

struct Resolver<'a> {
    store: &'a dyn FileStore,
    lists_leaves: bool,
    listings: HashMap<WorkspacePath, StoreResult<Arc<NameIndex>>>,
    kinds: HashMap<WorkspacePath, StoreResult<EntryKind>>,
    pending_listings: BTreeSet<WorkspacePath>,
    pending_stats: BTreeSet<WorkspacePath>,
}

/// How one segment relates to the entries of its directory.
enum SegmentMatch {
    Entry(WorkspacePath),
    /// It stands for these names instead.
    Split(Vec<String>),
    Missing,
    Pending,
}

impl Resolver<'_> {
    async fn fetch_pending(&mut self) -> Result<()> {
        let to_list = Vec::from_iter(std::mem::take(&mut self.pending_listings));
        let to_stat = Vec::from_iter(std::mem::take(&mut self.pending_stats));
        let (listings, stats) = try_join(self.store.list_paths(&to_list), self.store.stat(&to_stat)).await?;
        self.listings.extend(to_list.into_iter().zip(listings.into_iter().map(|listing| listing.map(index_names))));
        self.kinds.extend(to_stat.into_iter().zip(stats.into_iter().map(|stat| stat.map(|stat| stat.kind))));
        Ok(())
    }

    /// `None` if it has queued a request that it needs first.
    fn try_resolve(&mut self, query: &PathQuery) -> Result<Option<ResolvedPath>> {
        let mut path = WorkspacePath::root();
        let mut segments = query.segments.clone();
        while !segments.is_empty() {
            let Some(entries) = self.get_listing(&path, &segments, query.intent)? else { return Ok(None) };
            match self.match_segment(&path, &entries, &segments, query.intent)? {
                SegmentMatch::Entry(entry) => {
                    path = entry;
                    segments.remove(0);
                }
                SegmentMatch::Split(names) => drop(segments.splice(..1, names)),
                SegmentMatch::Missing if query.may_be_absolute && path.is_root() => {
                    return Err(outside_workspace(&query.to_path()));
                }
                SegmentMatch::Missing
                    if query.intent != Intent::Stored
                        && segments
                            .iter()
                            .flat_map(|segment| split_segment(segment))
                            .any(|name| name.contains(char::is_control)) =>
                {
                    refuse!(
                        InvalidPath,
                        "{:?} contains a control character. Escape backslashes, or use \"/\".",
                        query.to_path()
                    );
                }
                SegmentMatch::Missing => {
                    let mut missing = self.predict_paths(&path, &segments, query.intent);
                    return Ok(missing.pop().map(|path| ResolvedPath::missing(path, missing, entries)));
                }
                SegmentMatch::Pending => return Ok(None),
            }
        }
        Ok(self.get_kind(&path)?.map(|kind| ResolvedPath::existing(path, kind)))
    }

    /// The entries of `directory`, which exists. If they are not loaded, it also queues the listings that `segments`
    /// will probably need.
    fn get_listing(
        &mut self,
        directory: &WorkspacePath,
        segments: &[String],
        intent: Intent,
    ) -> Result<Option<Arc<NameIndex>>> {
        match self.listings.get(directory).cloned() {
            Some(Ok(entries)) => Ok(Some(entries)),
            Some(Err(error)) => match self.get_kind(directory)? {
                Some(EntryKind::File) => refuse!(
                    InvalidPath,
                    "{directory:?} is a file or a symlink, so it has no entries. Choose another path."
                ),
                Some(_) => Err(error.into_error(directory)),
                None => Ok(None),
            },
            None => {
                let mut predicted = self.predict_paths(directory, segments, intent);
                predicted.pop_if(|_| !self.lists_leaves);
                predicted.retain(|path| !self.listings.contains_key(path));
                self.pending_listings.extend(predicted.into_iter().chain([directory.clone()]));
                Ok(None)
            }
        }
    }

    /// The kind of a listed entry. A failure to list it is no evidence that it is a file.
    fn get_kind(&mut self, path: &WorkspacePath) -> Result<Option<EntryKind>> {
        match (self.listings.get(path), self.kinds.get(path)) {
            _ if path.is_root() => Ok(Some(EntryKind::Directory)),
            (Some(Ok(_)), _) => Ok(Some(EntryKind::Directory)),
            (Some(Err(StoreError::NotADirectory)), _) => Ok(Some(EntryKind::File)),
            (_, Some(kind)) => kind.clone().map(Some).map_err(|error| error.into_error(path)),
            (_, None) => {
                self.pending_stats.insert(path.clone());
                Ok(None)
            }
        }
    }

    fn match_segment(
        &mut self,
        directory: &WorkspacePath,
        entries: &NameIndex,
        segments: &[String],
        intent: Intent,
    ) -> Result<SegmentMatch> {
        let segment = &segments[0];
        let get_spellings = |name: &str| entries.get(&fold_case(name)).into_iter().flatten();
        let is_file_name = intent == Intent::CreateFile && segments.len() == 1;
        let stored_name = to_stored_name(self.store, segment, intent, is_file_name);
        if get_spellings(segment).any(|entry| entry.name() == segment) {
            let exact = directory.join(segment);
            self.store.check_path(&exact, Access::Read)?;
            let access = if is_file_name { Access::Overwrite } else { Access::Create };
            if stored_name == *segment {
                return Ok(SegmentMatch::Entry(exact));
            } else if self.store.check_path(&exact, access).is_ok() {
                match self.get_kind(&exact)? {
                    None => return Ok(SegmentMatch::Pending),
                    // A new file `notes` beside the directory `notes` is `notes.md`.
                    Some(EntryKind::Directory) if is_file_name => {}
                    Some(_) => return Ok(SegmentMatch::Entry(exact)),
                }
            }
        }
        let names: Vec<String> = split_segment(segment).map(str::to_owned).collect();
        if intent != Intent::Stored && names != slice::from_ref(segment) {
            return Ok(SegmentMatch::Split(names));
        }
        let ignores_case = || {
            if intent == Intent::Stored {
                !self.store.is_case_sensitive()
            } else {
                self.store.capabilities().ignores_argument_case
            }
        };
        let entry = get_spellings(&stored_name)
            .find(|entry| entry.name() == stored_name)
            .or_else(|| get_spellings(&stored_name).find(|entry| composed(entry.name()) == composed(&stored_name)))
            .or_else(|| get_spellings(&stored_name).min().filter(|_| ignores_case()));
        Ok(entry.cloned().map_or(SegmentMatch::Missing, SegmentMatch::Entry))
    }

    /// Each path from `directory` down through `segments`, if none has another spelling.
    fn predict_paths(&self, directory: &WorkspacePath, segments: &[String], intent: Intent) -> Vec<WorkspacePath> {
        let descend = |path: &mut WorkspacePath, name: String| {
            *path = path.join(&name);
            Some(path.clone())
        };
        predict_names(self.store, segments, intent).into_iter().scan(directory.clone(), descend).collect()
    }
}

fn predict_names(store: &dyn FileStore, segments: &[String], intent: Intent) -> Vec<String> {
    if intent == Intent::Stored {
        return segments.to_vec();
    }
    let names: Vec<&str> = segments.iter().flat_map(|segment| split_segment(segment)).collect();
    let is_file_name = |index| intent == Intent::CreateFile && index == names.len() - 1;
    names.iter().enumerate().map(|(index, name)| to_stored_name(store, name, intent, is_file_name(index))).collect()
}

fn to_stored_name(store: &dyn FileStore, name: &str, intent: Intent, is_file_name: bool) -> String {
    match intent {
        Intent::Lookup | Intent::Stored => name.to_owned(),
        _ if is_file_name => add_default_extension(&store.to_stored_name(name)),
        Intent::CreateDirectory | Intent::CreateFile => store.to_stored_name(name),
    }
}

fn index_names(paths: Vec<WorkspacePath>) -> Arc<NameIndex> {
    let mut index = NameIndex::new();
    for path in paths {
        index.entry(fold_case(path.name())).or_default().push(path);
    }
    Arc::new(index)
}
