//! Sequential, all-or-nothing edits. `src/js/contract/edits.ts` is the browser's twin of the literal ones,
//! which are all that a page is ever sent.

mod case;
mod fault;
mod output;
mod placement;
mod replacement;
mod script;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    fault::{EditError, Fault},
    placement::{find_content_end, place},
    script::{Edited, Script},
};
use super::outline::Flavor;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "MarkdownEdit", optional_fields))]
pub struct Edit {
    #[serde(rename = "type")]
    #[cfg_attr(feature = "typescript", ts(inline))]
    pub kind: EditKind,
    #[serde(default)]
    pub target: Target,
    /// Needed by all types but delete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_text: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum EditKind {
    Replace,
    InsertBefore,
    InsertAfter,
    Delete,
    #[cfg_attr(feature = "typescript", ts(skip))]
    Append,
    #[cfg_attr(feature = "typescript", ts(skip))]
    Prepend,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "MarkdownEditTarget", optional_fields))]
pub struct Target {
    /// Exact text. It must match once, unless occurrence or all is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Which match, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub occurrence: Option<usize>,
    /// Edit every match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub all: Option<bool>,
    /// A heading, or "Parent > Child". Narrows text; alone, the whole section with its heading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// text is a regular expression, and newText may use $1.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(skip))]
    pub regex: Option<bool>,
    /// Not inside a longer word.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(skip))]
    pub whole_word: Option<bool>,
    /// Not in code, URLs, HTML or front matter.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(skip))]
    pub prose_only: Option<bool>,
    /// A key. Narrows text; alone, newText is its YAML value.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(skip))]
    pub front_matter: Option<String>,
    /// With frontMatter: one whole item of that list. append on a key adds one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(skip))]
    pub item: Option<String>,
    /// Match text in any case, and keep each match's case.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(skip))]
    pub preserve_case: Option<bool>,
}

/// For edits that need no time limit.
pub fn apply(text: &str, flavor: Flavor, edits: &[Edit], limit: usize) -> Result<Edited, EditError> {
    Script::new(edits, limit)?.apply(text, flavor, || false)
}

impl Edit {
    pub fn replace(text: &str, new_text: &str) -> Self {
        let target = Target { text: Some(text.to_owned()), ..Target::default() };
        Self { kind: EditKind::Replace, target, new_text: Some(new_text.to_owned()) }
    }
}
