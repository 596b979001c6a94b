//! The positions in a document that a link can point at.

use std::sync::LazyLock;

use regex::Regex;

use super::regex;

/// `{#id}`, `{: #id .wide }` or `{ .wide key=value }`, and the `{/* #id */}` and `\{#id}` of MDX.
pub const ATTRIBUTE_LIST: &str =
    r#"\\?\{(?::|/\*)?[ \t]*(?:(?:[#.][^\s{}]+|[\w-]+=(?:"[^"\n]*"|'[^'\n]*'|[^\s{}]+)|-)[ \t]*)+(?:\*/)?\}"#;
static TRAILING_ATTRIBUTES: LazyLock<Regex> = LazyLock::new(|| regex(&format!(r"\s*{ATTRIBUTE_LIST}\s*$")));
static ID: LazyLock<Regex> = LazyLock::new(|| regex(r#"[{:\s*](?:#([^\s{}]+)|id=["']?([^\s{}"']+))"#));

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Anchor {
    /// No two anchors of a text have the same.
    pub offset: usize,
    /// A heading's text without its markup and attributes.
    pub title: Option<String>,
    /// A heading's depth, and otherwise 0.
    pub depth: usize,
    /// The name that the writer gave it: an HTML `id`, `{#name}`, or a block's `^name`.
    pub id: Option<String>,
}

impl Anchor {
    pub(super) fn from_id(offset: usize, id: &str) -> Self {
        Self { offset, title: None, depth: 0, id: Some(id.to_owned()) }
    }

    /// `written` is its source, and `text` what that displays.
    pub(super) fn from_heading(offset: usize, depth: usize, written: &str, text: &str) -> Self {
        let first_line = written.lines().next().unwrap_or_default().trim_end_matches(['#', ' ', '\t']);
        let attributes = &first_line[strip_attributes(first_line).len()..];
        let title = text.rsplit_once('{').filter(|_| !attributes.is_empty()).map_or(text, |(title, _)| title);
        let id = Some(attributes).filter(|attributes| !attributes.is_empty()).and_then(find_id).map(str::to_owned);
        Self { offset, title: Some(title.trim().to_owned()), depth, id }
    }
}

/// A heading's text without the attribute list at its end.
pub fn strip_attributes(text: &str) -> &str {
    let attributes = text.ends_with('}').then(|| TRAILING_ATTRIBUTES.find(text)).flatten();
    attributes.map_or(text, |attributes| &text[..attributes.start()])
}

pub fn find_id(attribute_list: &str) -> Option<&str> {
    ID.captures(attribute_list)?.iter().skip(1).flatten().next().map(|id| id.as_str())
}
