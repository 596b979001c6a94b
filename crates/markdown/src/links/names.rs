//! The files and directories of a workspace, by path and by name.

use foldhash::{HashMap, HashSet};

use super::paths::{MARKDOWN_EXTENSIONS, get_name, get_parent, strip_directory, strip_extension};
use crate::lines::composed;

#[derive(Default)]
pub struct Names {
    /// Each path as it is stored, and whether it is a file's, by that path in one Unicode normal form.
    entries: HashMap<String, (String, bool)>,
    /// The keys of the files, without their extensions.
    stems: HashSet<String>,
    /// The files, by their names in lower case.
    by_name: HashMap<String, Vec<String>>,
    /// Hidden and ignored files by name. A link means one of these only if no other file fits.
    ignored_by_name: HashMap<String, Vec<String>>,
    /// Directories that were not listed.
    unlisted: Vec<String>,
}

impl Names {
    pub fn add_file(&mut self, path: String, is_ignored: bool) {
        if self.entries.insert(composed(&path).into_owned(), (path.clone(), true)).is_none_or(|(_, is_file)| !is_file) {
            self.add_directory(get_parent(&path));
            self.stems.insert(composed(strip_extension(&path)).into_owned());
            let index = if is_ignored { &mut self.ignored_by_name } else { &mut self.by_name };
            index.entry(fold(get_name(&path))).or_default().push(path);
        }
    }

    pub fn add_directory(&mut self, mut path: &str) {
        while self.get(path).is_none_or(|(_, is_file)| is_file) {
            self.entries.insert(composed(path).into_owned(), (path.to_owned(), false));
            path = get_parent(path);
        }
    }

    pub fn add_unlisted_directory(&mut self, path: String) {
        self.unlisted.push(path);
    }

    /// The stored path, and whether it is a file's.
    pub fn get(&self, path: &str) -> Option<(&str, bool)> {
        if path.is_empty() {
            Some(("", false))
        } else {
            self.entries.get(&*composed(path)).map(|(path, is_file)| (&**path, *is_file))
        }
    }

    pub fn get_file(&self, path: &str) -> Option<&str> {
        self.get(path).filter(|(_, is_file)| *is_file).map(|(path, _)| path)
    }

    /// The first file that is `stem` with one of `extensions`.
    pub fn find_with_extension(&self, stem: &str, extensions: &[&str]) -> Option<&str> {
        self.stems.get(&*composed(stem))?;
        extensions.iter().find_map(|extension| self.get_file(&[stem, extension].concat()))
    }

    /// Each name in lower case, with the files that have it and are not ignored.
    pub fn list_names(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.by_name.iter().map(|(name, paths)| (&**name, &paths[..]))
    }

    pub fn list_files(&self) -> impl Iterator<Item = &str> {
        self.entries.values().filter(|(_, is_file)| *is_file).map(|(path, _)| &**path)
    }

    /// Whether nothing is known about `path`, since it is outside the workspace or in a directory that was not listed.
    pub fn is_unlisted(&self, path: &str) -> bool {
        strip_directory(path, "..").is_some()
            || self.unlisted.iter().any(|directory| strip_directory(path, directory).is_some())
    }

    /// The file inside `root` whose path ends in `path`, in any case, and with or without a markdown extension. Of
    /// namesakes it is the one at that very path, then the neighbour of `from`, then the one nearest the root.
    pub fn find_by_name(&self, path: &str, root: &str, from: &str) -> Option<&str> {
        let find_in = |index: &'_ HashMap<String, Vec<String>>, path: &str| -> Option<String> {
            let get_rank = |file: &String| {
                let relative = fold(strip_directory(file, root)?);
                let above = relative.strip_suffix(path).filter(|above| above.is_empty() || above.ends_with('/'))?;
                let is_below_source = strip_directory(file, get_parent(from)).is_some();
                Some((
                    !above.is_empty(),
                    get_parent(file) != get_parent(from),
                    file.matches('/').count(),
                    !is_below_source,
                    file.clone(),
                ))
            };
            index.get(get_name(path))?.iter().filter_map(get_rank).min().map(|(.., file)| file)
        };
        let path = fold(path.trim());
        let paths = || [""].into_iter().chain(MARKDOWN_EXTENSIONS).map(|extension| [&path, extension].concat());
        let found = [&self.by_name, &self.ignored_by_name]
            .into_iter()
            .find_map(|index| paths().find_map(|path| find_in(index, &path)));
        self.get_file(&found?)
    }
}

fn fold(path: &str) -> String {
    composed(path).to_lowercase()
}
