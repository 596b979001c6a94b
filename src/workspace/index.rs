//! Keeps files and what is parsed from them between calls. An entry is used only if its file's stamp is unchanged, so
//! the index is never stale. It fills as calls need it.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use super::{Document, FileContent, FileStamp, ResolvedPath, StoreResult, Workspace, WorkspaceId, WorkspacePath};
use crate::{
    error::Result,
    limits,
    markdown::{
        front_matter::Properties,
        outline::{Flavor, outline},
        ranking::TermIndex,
        scan::Scan,
        words,
    },
    parallel,
    sync::Mutex,
};

/// A file and its current text. All else is parsed when it is first needed.
pub struct IndexedFile {
    pub saved: ResolvedPath,
    /// It overlays the saved text.
    unsaved_text: Option<Arc<str>>,
    scan: OnceLock<Arc<Scan>>,
    terms: OnceLock<TermIndex>,
    properties: OnceLock<Properties>,
    summary: OnceLock<TextSummary>,
}

pub struct TextSummary {
    /// From the front matter, or the first heading.
    pub title: Option<String>,
    pub word_count: usize,
}

#[derive(Default)]
pub struct FileIndex(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    by_workspace: HashMap<WorkspaceId, foldhash::HashMap<WorkspacePath, Entry>>,
    total_bytes: usize,
    load_count: u64,
}

struct Entry {
    stamp: FileStamp,
    file: Arc<IndexedFile>,
    /// The number of the last load that used it.
    last_load: u64,
}

impl FileIndex {
    /// The file at each of `paths`, with the unsaved text of `document`. `prepare` runs on each, on all cores.
    pub async fn load(
        &self,
        workspace: &Workspace,
        document: Option<&Document>,
        paths: &[WorkspacePath],
        stage: &'static str,
        prepare: impl Fn(&IndexedFile) + Send + Sync,
    ) -> Result<Vec<Arc<IndexedFile>>> {
        // A stamp is read before its content, so a write in between changes the next stamp.
        let mut stamps = workspace.read_stamps(paths).await?;
        let get_unsaved_text = |path: &WorkspacePath| document?.get_unsaved_text(path).cloned();
        let open_path = workspace.editor.as_ref().and_then(|editor| editor.get_open_file()).map(|open| open.path);
        for (path, stamp) in paths.iter().zip(&mut stamps) {
            stamp.take_if(|_| open_path.as_ref() == Some(path) || get_unsaved_text(path).is_some());
        }
        let (load_number, cached) = self.0.lock().find(&workspace.id, paths, &stamps);
        parallel::map(&cached.iter().flatten().collect::<Vec<_>>(), |file| prepare(file));

        let misses = paths.iter().zip(stamps).zip(&cached).filter(|(_, file)| file.is_none());
        let (unread_paths, stamps): (Vec<_>, Vec<_>) = misses.map(|((path, stamp), _)| (path.clone(), stamp)).unzip();
        let create_file = |_, saved: ResolvedPath| {
            let file = IndexedFile::new(get_unsaved_text(&saved.path), saved);
            prepare(&file);
            Arc::new(file)
        };
        let read = workspace.map_files(&unread_paths, stage, create_file).await?;
        self.0.lock().insert(&workspace.id, load_number, read.iter().zip(stamps));
        let mut read = read.into_iter();
        Ok(cached.into_iter().filter_map(|file| file.or_else(|| read.next())).collect())
    }
}

impl Entries {
    /// Begins a load, and returns its number with each file that is still valid.
    fn find(
        &mut self,
        id: &WorkspaceId,
        paths: &[WorkspacePath],
        stamps: &[Option<FileStamp>],
    ) -> (u64, Vec<Option<Arc<IndexedFile>>>) {
        self.load_count += 1;
        let mut entries = self.by_workspace.get_mut(id);
        let find_file = |(path, stamp): (&WorkspacePath, &Option<FileStamp>)| {
            let entry = entries.as_mut()?.get_mut(path).filter(|entry| Some(entry.stamp) == *stamp)?;
            entry.last_load = self.load_count;
            Some(entry.file.clone())
        };
        (self.load_count, paths.iter().zip(stamps).map(find_file).collect())
    }

    /// Evicts only what this load has not used. Calls read a workspace in one order, so least-recently-used eviction
    /// would never hit in one that exceeds the bound.
    fn insert<'a>(
        &mut self,
        id: &WorkspaceId,
        load_number: u64,
        files: impl Iterator<Item = (&'a Arc<IndexedFile>, Option<FileStamp>)>,
    ) {
        let with_text = files.filter(|(file, _)| file.saved.text().is_some());
        let files: Vec<_> = with_text.filter_map(|(file, stamp)| Some((file, stamp?))).collect();
        if files.is_empty() {
            return;
        }
        if self.total_bytes + files.iter().map(|(file, _)| file.estimate_bytes()).sum::<usize>() > limits::INDEX_BYTES {
            for entries in self.by_workspace.values_mut() {
                let unused = entries.extract_if(|_, entry| entry.last_load < load_number);
                self.total_bytes -= unused.map(|(_, entry)| entry.file.estimate_bytes()).sum::<usize>();
            }
        }
        let entries = self.by_workspace.entry(id.clone()).or_default();
        for (file, stamp) in files {
            if self.total_bytes + file.estimate_bytes() <= limits::INDEX_BYTES {
                let entry = Entry { stamp, file: file.clone(), last_load: load_number };
                self.total_bytes += file.estimate_bytes();
                self.total_bytes -=
                    entries.insert(file.saved.path.clone(), entry).map_or(0, |stale| stale.file.estimate_bytes());
            }
        }
    }
}

impl IndexedFile {
    fn new(unsaved_text: Option<Arc<str>>, saved: ResolvedPath) -> Self {
        Self {
            saved,
            unsaved_text,
            scan: OnceLock::new(),
            terms: OnceLock::new(),
            properties: OnceLock::new(),
            summary: OnceLock::new(),
        }
    }

    pub fn path(&self) -> &WorkspacePath {
        &self.saved.path
    }

    pub fn try_text(&self) -> StoreResult<&Arc<str>> {
        self.unsaved_text.as_ref().map_or_else(|| self.saved.try_text(), Ok)
    }

    /// What the ranges of [`get_scan`](Self::get_scan) refer to: its text, or a symlink's target.
    pub fn get_scanned_text(&self) -> StoreResult<Arc<str>> {
        match &self.saved.content {
            FileContent::Symlink(target) => Ok(target.as_str().into()),
            _ => self.try_text().cloned(),
        }
    }

    pub fn get_scan(&self) -> &Arc<Scan> {
        self.scan.get_or_init(|| match &self.saved.content {
            FileContent::Symlink(target) => Arc::new(Scan::from_symlink(target)),
            _ => Arc::new(Scan::from_file(self.path(), self.text_or_empty())),
        })
    }

    pub fn get_terms(&self) -> &TermIndex {
        self.terms.get_or_init(|| TermIndex::new(self.path(), self.text_or_empty(), self.get_properties()))
    }

    pub fn get_properties(&self) -> &Properties {
        self.properties.get_or_init(|| Properties::parse(self.path(), self.text_or_empty()))
    }

    pub fn get_summary(&self) -> &TextSummary {
        self.summary.get_or_init(|| {
            let (text, flavor) = (self.text_or_empty(), Flavor::from_path(Some(self.path())));
            let find_first_heading = || outline(text, flavor).into_iter().next().map(|heading| heading.text);
            let find_title = || self.get_properties().get_title().map(str::to_owned).or_else(find_first_heading);
            TextSummary {
                title: crate::markdown::links::is_markdown(self.path()).then(find_title).flatten(),
                word_count: words::count(text, flavor),
            }
        })
    }

    pub fn text_or_empty(&self) -> &str {
        self.try_text().map_or("", |text| text)
    }

    /// What is parsed from a text takes about as much memory as the text.
    fn estimate_bytes(&self) -> usize {
        2 * self.saved.content.byte_count() + limits::KIB
    }
}
