//! The one type for a path inside a workspace.

use std::{borrow::Borrow, fmt, ops::Deref, sync::Arc};

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// A path from the workspace root: names joined by `/`, none of them empty, `.` or `..`. The root is the empty path.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct WorkspacePath(Arc<str>);

impl WorkspacePath {
    pub fn root() -> Self {
        Self::default()
    }

    /// Drops every empty, `.` and `..` name of `path`.
    pub fn normalize(path: &str) -> Self {
        if is_valid(path) {
            return Self(path.into());
        }
        Self(path.split('/').filter(|name| is_valid_name(name)).collect::<Vec<_>>().join("/").into())
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn join(&self, relative_path: &str) -> Self {
        if self.is_root() {
            Self::normalize(relative_path)
        } else {
            Self::normalize(&[self, "/", relative_path].concat())
        }
    }

    /// The last name. It is empty for the root.
    pub fn name(&self) -> &str {
        self.rsplit_once('/').map_or(self, |(_, name)| name)
    }

    /// The root is its own parent.
    pub fn parent(&self) -> Self {
        Self(self.rsplit_once('/').unwrap_or_default().0.into())
    }

    /// The directories above this path, outermost first, without the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        self.match_indices('/').map(|(index, _)| Self(self[..index].into()))
    }

    /// Whether this is `directory` or lies below it.
    pub fn is_within(&self, directory: &Self) -> bool {
        self.strip_prefix(&**directory)
            .is_some_and(|rest| directory.is_root() || rest.is_empty() || rest.starts_with('/'))
    }

    /// This path after a move of `from` to `to`, or `None` if that move does not affect it.
    pub fn rebase(&self, from: &Self, to: &Self) -> Option<Self> {
        self.is_within(from).then(|| to.join(&self[from.len()..]))
    }

    /// A key that is equal for all spellings that a case-insensitive file system treats as one path.
    pub fn fold(&self) -> Self {
        Self(fold_case(self).into())
    }
}

/// `text` in lower case and Unicode normal form C.
pub fn fold_case(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.to_lowercase().nfc().collect() }
}

/// Appends `.md` to a file name that has no extension.
pub fn add_default_extension(name: &str) -> String {
    let has_extension = name.rsplit_once('.').is_some_and(|(_, extension)| !extension.is_empty());
    [name, if has_extension { "" } else { ".md" }].concat()
}

fn is_valid(path: &str) -> bool {
    path.is_empty() || path.split('/').all(is_valid_name)
}

fn is_valid_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
}

impl TryFrom<String> for WorkspacePath {
    type Error = &'static str;

    fn try_from(path: String) -> Result<Self, Self::Error> {
        if is_valid(&path) { Ok(Self(path.into())) } else { Err("a workspace path has no empty, . or .. name") }
    }
}

impl Deref for WorkspacePath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for WorkspacePath {
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for WorkspacePath {
    fn borrow(&self) -> &str {
        self
    }
}

impl fmt::Display for WorkspacePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self)
    }
}

impl fmt::Debug for WorkspacePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, formatter)
    }
}

#[test]
fn a_path_never_leaves_the_root() {
    let path = WorkspacePath::normalize;
    assert_eq!(path("/a/./../b//c/"), path("a").join("../b").join("c"));
    assert!(WorkspacePath::try_from("a/../b".to_owned()).is_err());
    assert_eq!(path("a/b").rebase(&path("a"), &path("c/d")), Some(path("c/d/b")));
    assert_eq!(path("ab").rebase(&path("a"), &path("c")), None);
}
