//! Lists a directory tree, one level at a time.

use std::collections::{HashMap, HashSet};

use futures_util::future::try_join;

use super::{
    DirectoryEntry, EntryKind, ResolvedPath, StoreError, StoreResult, Workspace, WorkspacePath,
    ignore_rules::IgnoreRules,
};
use crate::error::Result;

#[derive(Debug, Clone, Copy, Default)]
pub struct WalkOptions {
    /// Include hidden and ignored entries. `.git` is entered only as the root of a walk.
    pub includes_ignored: bool,
    /// List only the root's own entries.
    pub is_shallow: bool,
    /// Directories that hold no file at any depth must be listed too, which costs some stores more requests.
    pub needs_empty_directories: bool,
}

/// The entries below a directory. `files` and `directories` are sorted by [`sort_paths`].
#[derive(Default)]
pub struct Tree {
    pub files: Vec<WorkspacePath>,
    /// Without the root. Each comes before its subdirectories.
    pub directories: Vec<WorkspacePath>,
    /// Hidden and ignored entries. Those that are directories were not entered.
    pub ignored: Vec<DirectoryEntry>,
    /// Entries that cannot be addressed, and directories that could not be listed.
    pub unreadable: Vec<(WorkspacePath, StoreError)>,
}

/// What a walk does with an entry.
enum Visit {
    /// List it and, if it is a directory, its entries.
    Enter,
    ListOnly,
    Ignore,
}

type Listings = HashMap<WorkspacePath, Vec<DirectoryEntry>>;

impl WalkOptions {
    /// For a tool's `includeIgnored` argument.
    pub fn recursive(include_ignored: Option<bool>) -> Self {
        Self { includes_ignored: include_ignored == Some(true), ..Self::default() }
    }
}

impl Workspace {
    /// Fails if `root` cannot be listed. Ignore rules never apply to `root` itself, since the caller has named it.
    pub async fn walk(&self, root: &WorkspacePath, options: WalkOptions) -> Result<Tree> {
        self.try_walk(root, options).await?.map_err(|error| error.into_error(root))
    }

    /// The inner error says why `root` cannot be listed.
    pub async fn try_walk(&self, root: &WorkspacePath, options: WalkOptions) -> Result<StoreResult<Tree>> {
        let ((listings, root_entries), mut rules) =
            try_join(self.list_root(root, options), self.load_inherited_rules(root, options)).await?;
        let visit = |rules: Option<&IgnoreRules>, entry: &DirectoryEntry| {
            let is_git = entry.path.name() == ".git" && entry.kind == EntryKind::Directory;
            match rules {
                Some(rules) if rules.is_ignored(entry) => Visit::Ignore,
                _ if options.is_shallow => Visit::ListOnly,
                _ if is_git => Visit::Ignore,
                _ => Visit::Enter,
            }
        };
        match root_entries {
            Ok(entries) => self.traverse(entries, listings, rules.as_mut(), visit).await.map(Ok),
            Err(error) => Ok(Err(error)),
        }
    }

    /// A file as a tree of its own, or the tree below a directory.
    pub async fn walk_entry(&self, entry: &ResolvedPath, options: WalkOptions) -> Result<Tree> {
        if entry.is_directory() {
            return self.walk(&entry.path, options).await;
        }
        Ok(Tree { files: Vec::from_iter(entry.exists().then(|| entry.path.clone())), ..Tree::default() })
    }

    /// Lists every entry, ignored or not, and enters the directories that `should_enter` accepts. Any listing that
    /// fails fails the walk, because a move or delete must know all that it affects.
    pub async fn walk_exhaustively(
        &self,
        root: &WorkspacePath,
        should_enter: impl Fn(&WorkspacePath) -> bool + Sync,
    ) -> Result<Tree> {
        let entries = self.files.read_directory(root).await?.map_err(|error| error.into_error(root))?;
        let visit = |_: Option<&IgnoreRules>, entry: &DirectoryEntry| {
            if should_enter(&entry.path) { Visit::Enter } else { Visit::ListOnly }
        };
        let tree = self.traverse(entries, None, None, visit).await?;
        match tree.unreadable.iter().find(|(_, error)| *error != StoreError::UnaddressableName) {
            Some((path, error)) => Err(error.clone().into_error(path)),
            None => Ok(tree),
        }
    }

    /// The entries of `root`, and those of all its subdirectories if the store lists a tree in one request.
    async fn list_root(
        &self,
        root: &WorkspacePath,
        options: WalkOptions,
    ) -> Result<(Option<Listings>, StoreResult<Vec<DirectoryEntry>>)> {
        if !options.is_shallow
            && !options.needs_empty_directories
            && let Some(files) = self.files.list_files_recursively(root).await?
        {
            let mut listings = group_by_directory(root, files);
            let entries = listings.remove(root).unwrap_or_default();
            return Ok((Some(listings), Ok(entries)));
        }
        Ok((None, self.files.read_directory(root).await?))
    }

    /// The rules of the directories above `root`, or `None` if the walk ignores nothing.
    async fn load_inherited_rules(&self, root: &WorkspacePath, options: WalkOptions) -> Result<Option<IgnoreRules>> {
        if options.includes_ignored {
            return Ok(None);
        }
        let mut rules = IgnoreRules::default();
        if !root.is_root() {
            let ancestors: Vec<WorkspacePath> = [WorkspacePath::root()].into_iter().chain(root.ancestors()).collect();
            let mut entries = Vec::new();
            for (listing, path) in self.files.read_directories(&ancestors).await?.into_iter().zip(&ancestors) {
                match listing {
                    Ok(listed) => entries.extend(listed),
                    // Then `root` cannot be listed either, and the walk reports that.
                    Err(StoreError::NotFound | StoreError::NotADirectory) => {}
                    Err(_) if self.files.read_directory(root).await?.is_err() => {}
                    Err(error) => return Err(error.into_error(path)),
                }
            }
            rules.load(&*self.files, &entries).await?;
        }
        Ok(Some(rules))
    }

    async fn traverse(
        &self,
        mut level: Vec<DirectoryEntry>,
        mut prefetched: Option<Listings>,
        mut rules: Option<&mut IgnoreRules>,
        visit: impl Fn(Option<&IgnoreRules>, &DirectoryEntry) -> Visit,
    ) -> Result<Tree> {
        let mut tree = Tree::default();
        while !level.is_empty() {
            if let Some(rules) = &mut rules {
                rules.load(&*self.files, &level).await?;
            }
            let mut to_enter = Vec::new();
            for entry in std::mem::take(&mut level) {
                match (visit(rules.as_deref(), &entry), entry.kind) {
                    (Visit::Ignore, _) => tree.ignored.push(entry),
                    (_, EntryKind::Unaddressable) => tree.unreadable.push((entry.path, StoreError::UnaddressableName)),
                    (_, EntryKind::File) => tree.files.push(entry.path),
                    (Visit::ListOnly, EntryKind::Directory) => tree.directories.push(entry.path),
                    (Visit::Enter, EntryKind::Directory) => to_enter.push(entry.path),
                }
            }
            to_enter.sort_unstable();
            let listings = match &mut prefetched {
                Some(listings) => to_enter.iter().map(|path| Ok(listings.remove(path).unwrap_or_default())).collect(),
                None => self.files.read_directories(&to_enter).await?,
            };
            for (path, listing) in to_enter.into_iter().zip(listings) {
                match listing {
                    Ok(entries) => {
                        level.extend(entries);
                        tree.directories.push(path);
                    }
                    Err(error) => tree.unreadable.push((path, error)),
                }
            }
        }
        sort_paths(&mut tree.files);
        sort_paths(&mut tree.directories);
        Ok(tree)
    }
}

impl Tree {
    /// Adds the files and directories of `other` that this tree lacks.
    pub fn merge(&mut self, other: Self) {
        for (own, added) in [(&mut self.files, other.files), (&mut self.directories, other.directories)] {
            own.extend(added);
            sort_paths(own);
            own.dedup();
        }
    }

    /// Whether `path` was skipped, by itself or with a directory.
    pub fn is_ignored(&self, path: &WorkspacePath) -> bool {
        self.ignored.iter().any(|entry| path.is_within(&entry.path))
    }

    /// The number of skipped entries, for a result's `ignored` field. A directory counts once.
    pub fn count_ignored(&self) -> Option<usize> {
        Some(self.ignored.len()).filter(|count| *count > 0)
    }
}

/// An order that is the same for every store, in which case only breaks ties.
pub fn sort_paths(paths: &mut [WorkspacePath]) {
    paths.sort_by_cached_key(|path| (path.fold(), path.clone()));
}

fn group_by_directory(root: &WorkspacePath, files: Vec<WorkspacePath>) -> Listings {
    let mut listings = Listings::new();
    let mut known_directories = HashSet::new();
    for file in files.into_iter().filter(|file| file.is_within(root)) {
        for directory in file.ancestors().filter(|directory| directory.len() > root.len()) {
            if known_directories.insert(directory.clone()) {
                listings
                    .entry(directory.parent())
                    .or_default()
                    .push(DirectoryEntry { path: directory, kind: EntryKind::Directory });
            }
        }
        listings.entry(file.parent()).or_default().push(DirectoryEntry { path: file, kind: EntryKind::File });
    }
    listings
}
