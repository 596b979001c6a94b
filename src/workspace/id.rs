//! The identity of a workspace, which scopes read sets, retries and the history.

use std::{fmt, path::Path, sync::Arc};

use serde::{Deserialize, Serialize};

use super::Revision;

const DIRECTORY_ID_PREFIX: &str = "folder-";

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WorkspaceId {
    /// A directory, by its canonical path.
    Directory(Arc<Path>),
    /// The storage of a page that does not name it, so two browsers, or two native folders, have the same id. A content
    /// fingerprint tells those apart.
    Origin { origin: Arc<str>, storage_mode: StorageMode },
    /// A directory that a page has named.
    Storage { origin: Arc<str>, storage_mode: StorageMode, id: Arc<str> },
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenStorageMode"))]
pub enum StorageMode {
    #[default]
    OriginPrivate,
    NativeFolder,
}

impl WorkspaceId {
    pub fn for_page(origin: Arc<str>, storage_mode: StorageMode, id: Option<Arc<str>>) -> Self {
        match id {
            Some(id) => Self::Storage { origin, storage_mode, id },
            None => Self::Origin { origin, storage_mode },
        }
    }

    pub fn origin(&self) -> Option<&Arc<str>> {
        match self {
            Self::Directory(_) => None,
            Self::Origin { origin, .. } | Self::Storage { origin, .. } => Some(origin),
        }
    }

    /// Whether no other tree of files can have this id.
    pub fn is_unique(&self) -> bool {
        !matches!(self, Self::Origin { .. })
    }

    pub fn directory(&self) -> Option<&Arc<Path>> {
        if let Self::Directory(path) = self { Some(path) } else { None }
    }

    pub fn storage_mode(&self) -> StorageMode {
        match self {
            Self::Directory(_) => StorageMode::NativeFolder,
            Self::Origin { storage_mode, .. } | Self::Storage { storage_mode, .. } => *storage_mode,
        }
    }

    /// The value of `sessionId` that selects `directory`. It is the same in every process.
    pub fn directory_session_id(directory: &Path) -> String {
        format!("{DIRECTORY_ID_PREFIX}{}", Revision::from_bytes(directory.as_os_str().as_encoded_bytes()))
    }

    pub fn is_directory_session_id(id: &str) -> bool {
        id.starts_with(DIRECTORY_ID_PREFIX)
    }
}

impl fmt::Display for WorkspaceId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Directory(path) => write!(formatter, "the directory {}", path.display()),
            Self::Origin { origin, storage_mode } | Self::Storage { origin, storage_mode, .. } => match storage_mode {
                StorageMode::OriginPrivate => write!(formatter, "the private storage of {origin}"),
                StorageMode::NativeFolder => write!(formatter, "a native folder at {origin}"),
            },
        }
    }
}
