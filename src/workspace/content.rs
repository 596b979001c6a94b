//! The state of a file, and a change from one state to another.

use std::{collections::BTreeMap, sync::Arc, time::SystemTime};

use serde::{Deserialize, Serialize};

use super::WorkspacePath;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum FileContent {
    #[default]
    Missing,
    /// A store strips the byte order mark when it reads a text.
    Text(Arc<str>),
    Binary(Arc<[u8]>),
    /// The link's target.
    Symlink(String),
    /// The file exists, but the store cannot read its content or could not write it again.
    Unavailable,
}

/// What a write must preserve besides the content.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileMetadata {
    /// Unix permission bits.
    pub mode: Option<u32>,
    pub has_byte_order_mark: bool,
    /// Read only for an entry that is about to be deleted. A file that is replaced passes them on directly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attributes: Option<Arc<FileAttributes>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileAttributes {
    /// The Unix user id and group id.
    pub owner: Option<(u32, u32)>,
    pub modified: Option<SystemTime>,
    /// Extended attributes, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub extended: BTreeMap<String, AttributeValue>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AttributeValue(#[serde(with = "hex")] pub Vec<u8>);

/// The result of reading a file.
#[derive(Debug, Clone, Default)]
pub struct StoredFile {
    pub content: FileContent,
    pub metadata: Option<FileMetadata>,
}

#[derive(Debug, Clone)]
pub struct FileChange {
    pub path: WorkspacePath,
    pub before: FileContent,
    pub after: FileContent,
    pub metadata: Option<FileMetadata>,
}

impl FileContent {
    pub fn text(&self) -> Option<&Arc<str>> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The text, or `""` for any other content.
    pub fn text_or_empty(&self) -> &str {
        self.text().map_or("", |text| text)
    }

    pub fn exists(&self) -> bool {
        *self != Self::Missing
    }

    /// Whether it is a binary file or a symlink, which not every store can write.
    pub fn is_raw(&self) -> bool {
        matches!(self, Self::Binary(_) | Self::Symlink(_))
    }

    /// For a symlink, its target.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Binary(bytes) => bytes,
            Self::Symlink(target) => target.as_bytes(),
            Self::Missing | Self::Unavailable => &[],
        }
    }

    pub fn byte_count(&self) -> usize {
        self.as_bytes().len()
    }

    /// A binary file, or a text that is too large for a tool to write. These have storage limits of their own, so that
    /// they never displace a text.
    pub fn is_asset(&self) -> bool {
        matches!(self, Self::Binary(_)) || self.byte_count() > crate::limits::TEXT_BYTES
    }

    /// Equality that disregards a byte order mark. `Unavailable` matches nothing.
    pub fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(left), Self::Text(right)) => strip_byte_order_mark(left) == strip_byte_order_mark(right),
            (Self::Binary(bytes), Self::Text(text)) | (Self::Text(text), Self::Binary(bytes)) => {
                **bytes == *text.as_bytes()
            }
            _ => self == other && *self != Self::Unavailable,
        }
    }
}

impl From<&Arc<str>> for FileContent {
    fn from(text: &Arc<str>) -> Self {
        Self::Text(text.clone())
    }
}

impl From<FileContent> for StoredFile {
    fn from(content: FileContent) -> Self {
        Self { content, metadata: None }
    }
}

impl FileChange {
    pub fn new(path: &WorkspacePath, before: impl Into<FileContent>, after: impl Into<FileContent>) -> Self {
        Self { path: path.clone(), before: before.into(), after: after.into(), metadata: None }
    }

    /// How many bytes longer the file becomes.
    pub fn get_growth(&self) -> isize {
        self.after.byte_count().cast_signed() - self.before.byte_count().cast_signed()
    }

    pub fn is_delete(&self) -> bool {
        !self.after.exists()
    }

    /// `None` if the earlier content is unavailable.
    pub(super) fn invert(&self) -> Option<Self> {
        let inverse = Self { before: self.after.clone(), after: self.before.clone(), ..self.clone() };
        (self.before != FileContent::Unavailable).then_some(inverse)
    }
}

pub fn strip_byte_order_mark(text: &str) -> &str {
    text.strip_prefix('\u{FEFF}').unwrap_or(text)
}
