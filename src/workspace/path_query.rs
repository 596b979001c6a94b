//! Path arguments. One argument can match several stored spellings, so it is a query until it is resolved.

use schemars::JsonSchema;

use super::WorkspacePath;
use crate::{
    error::{Code, Error, Result, refuse},
    limits,
    markdown::lines::shorten,
};

const MAX_DEPTH: usize = 64;
/// A path that starts with a slash and one of these is probably an absolute path on the user's disk.
const SYSTEM_DIRECTORIES: [&str; 8] = ["Users", "Volumes", "home", "mnt", "private", "root", "tmp", "var"];

/// A path as the caller passed it.
#[derive(Debug, Clone, serde::Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct PathArgument(String);

#[derive(Debug, Clone, Default)]
pub struct PathQuery {
    /// Split at `/` only. Backslashes and surrounding spaces are kept, in case an entry has exactly that name.
    pub(super) segments: Vec<String>,
    pub(super) intent: Intent,
    /// It is refused unless its first name exists in the workspace.
    pub(super) may_be_absolute: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Intent {
    #[default]
    Lookup,
    /// The path came from a store or the history, so its spelling is exact.
    Stored,
    CreateDirectory,
    /// A new name without an extension gets `.md`.
    CreateFile,
}

impl PathArgument {
    pub fn parse(&self) -> Result<PathQuery> {
        let excerpt = shorten(&self.0, 200);
        if self.0.len() > limits::PATH_BYTES
            || self.0.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")).count() > MAX_DEPTH
        {
            refuse!(
                LimitExceeded,
                "A path may have {} bytes and {MAX_DEPTH} levels, and {excerpt:?} has more.",
                limits::PATH_BYTES
            );
        }
        let argument = trim_name(&self.0);
        let first_name = argument.split_once(['/', '\\']).unwrap_or_default().0;
        let is_drive = matches!(first_name.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic());
        if is_drive || argument.starts_with(r"\\") || argument.contains("://") {
            return Err(outside_workspace(&excerpt));
        }
        let names: Vec<&str> = split_segment(argument).collect();
        if names.contains(&"..") {
            refuse!(InvalidPath, "{excerpt:?} contains \"..\". Give the path from the workspace root.");
        }

        // A blank segment may be an entry's exact name, but a path of only those is the root.
        let segments = self.0.split('/').filter(|segment| !names.is_empty() && !matches!(*segment, "" | "."));
        Ok(PathQuery {
            segments: segments.map(str::to_owned).collect(),
            intent: Intent::Lookup,
            may_be_absolute: first_name == "~"
                || (argument.starts_with('/') && names.len() > 1 && SYSTEM_DIRECTORIES.contains(&names[0])),
        })
    }

    /// Refuses the root.
    pub fn parse_entry(&self) -> Result<PathQuery> {
        let query = self.parse()?;
        if query.segments.is_empty() {
            refuse!(InvalidPath, "{:?} is the workspace root. Name a file or folder in it.", self.0);
        }
        Ok(query)
    }

    pub fn parse_new_file(&self) -> Result<PathQuery> {
        let query = self.parse_entry()?;
        if self.has_trailing_slash() {
            refuse!(InvalidPath, "{:?} ends in a slash, so it names a folder. Add a file name.", self.0);
        }
        Ok(PathQuery { intent: Intent::CreateFile, ..query })
    }

    pub fn has_trailing_slash(&self) -> bool {
        self.0.trim_end().ends_with(['/', '\\'])
    }
}

impl PathQuery {
    pub fn for_new_directory(self) -> Self {
        Self { intent: Intent::CreateDirectory, ..self }
    }

    /// The path that this means unless an entry is spelled exactly as a segment.
    pub fn to_path(&self) -> WorkspacePath {
        let path = self.segments.join("/");
        if self.intent == Intent::Stored {
            return WorkspacePath::normalize(&path);
        }
        WorkspacePath::normalize(&split_segment(&path).collect::<Vec<_>>().join("/"))
    }

    /// The path, if an exact match needs no directory listing: no segment has a backslash or surrounding spaces.
    pub fn to_unambiguous_path(&self) -> Option<WorkspacePath> {
        Some(self.to_path()).filter(|path| **path == self.segments.join("/"))
    }
}

impl From<&WorkspacePath> for PathQuery {
    fn from(path: &WorkspacePath) -> Self {
        let segments = path.split_terminator('/').map(str::to_owned).collect();
        Self { segments, intent: Intent::Stored, may_be_absolute: false }
    }
}

/// The names in `segment` if both kinds of slash separate names and surrounding spaces are insignificant.
pub(super) fn split_segment(segment: &str) -> impl DoubleEndedIterator<Item = &str> {
    segment.split(['/', '\\']).map(trim_name).filter(|name| !matches!(*name, "" | "."))
}

fn trim_name(name: &str) -> &str {
    name.trim_matches(|character: char| character.is_whitespace() || character == '\u{FEFF}')
}

pub(super) fn outside_workspace(path: &str) -> Error {
    Code::InvalidPath
        .because(format!("{path:?} is taken for an absolute path or a URL. Give the path from the workspace root."))
        .call("list_files", "see what is there")
}
