//! Which entries a walk skips: hidden ones, `node_modules`, and those that an ignore file excludes.

use std::collections::HashMap;

use ignore::{
    Match,
    gitignore::{Gitignore, GitignoreBuilder},
};

use super::{DirectoryEntry, EntryKind, FileContent, FileStore, WorkspacePath, read::read_existing_files};
use crate::error::Result;

/// In order of precedence: a rule in any `.ignore` overrides the rules in every `.gitignore`.
const IGNORE_FILE_NAMES: [&str; 2] = [".ignore", ".gitignore"];

/// The rules of the ignore files that have been loaded.
#[derive(Default)]
pub struct IgnoreRules {
    /// For each of `IGNORE_FILE_NAMES`, the rules by directory.
    by_directory: [HashMap<WorkspacePath, Gitignore>; 2],
}

impl IgnoreRules {
    /// Loads the ignore files among `entries`. One that cannot be read fails the call, since its rules may protect
    /// secrets.
    pub async fn load(&mut self, store: &dyn FileStore, entries: &[DirectoryEntry]) -> Result<()> {
        let is_ignore_file =
            |entry: &&DirectoryEntry| entry.kind == EntryKind::File && IGNORE_FILE_NAMES.contains(&entry.path.name());
        let paths: Vec<WorkspacePath> = entries.iter().filter(is_ignore_file).map(|entry| entry.path.clone()).collect();
        let mut reads = Vec::new();
        while reads.len() < paths.len() {
            reads.extend(read_existing_files(store, &paths[reads.len()..]).await?);
        }
        for (path, read) in paths.iter().zip(reads) {
            let file = read.map_err(|error| error.into_error(path))?;
            match file.content {
                FileContent::Text(text) => self.add(path, &text),
                FileContent::Binary(bytes) => self.add(path, &String::from_utf8_lossy(&bytes)),
                // Git does not follow a symlinked ignore file either.
                _ => {}
            }
        }
        Ok(())
    }

    fn add(&mut self, path: &WorkspacePath, text: &str) {
        let mut builder = GitignoreBuilder::new(".");
        for line in text.lines() {
            // A malformed pattern matches nothing, as in Git.
            let _ = builder.add_line(None, line);
        }
        let precedence = usize::from(path.name() != IGNORE_FILE_NAMES[0]);
        self.by_directory[precedence].extend(builder.build().ok().map(|rules| (path.parent(), rules)));
    }

    /// The deepest matching rule decides, and a `!` rule can include a hidden entry.
    pub fn is_ignored(&self, DirectoryEntry { path, kind }: &DirectoryEntry) -> bool {
        let is_directory = *kind == EntryKind::Directory;
        for by_directory in self.by_directory.iter().filter(|rules| !rules.is_empty()) {
            let splits = path.rmatch_indices('/').map(|(index, _)| (&path[..index], &path[index + 1..]));
            for (directory, relative_path) in splits.chain([("", &**path)]) {
                match by_directory.get(directory).map(|rules| rules.matched(relative_path, is_directory)) {
                    Some(Match::Ignore(_)) => return true,
                    Some(Match::Whitelist(_)) => return false,
                    Some(Match::None) | None => {}
                }
            }
        }
        path.name().starts_with('.') || (is_directory && path.name() == "node_modules")
    }
}
