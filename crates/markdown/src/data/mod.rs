//! The scalars of a YAML, JSON or TOML text, each with its keys and its span. Nothing is evaluated.

mod toml;
mod yaml;

use std::ops::Range;

pub use self::yaml::Yaml;

#[derive(Debug, Clone)]
pub struct Scalar {
    /// The keys of the mappings around it, outermost first.
    pub keys: Vec<String>,
    pub value: String,
    /// With its quotes.
    pub range: Range<usize>,
    pub style: Style,
    pub parent: Parent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// YAML's `|` and `>`, and TOML's literal strings. It has no escapes.
    Literal,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Parent {
    BlockMapping,
    BlockSequence,
    FlowMapping,
    FlowSequence,
}

/// Deeper data is taken to be malformed.
const MAX_DEPTH: usize = 64;

/// The scalars of `text[range]`, with spans in `text`. A malformed text has none.
pub fn parse(text: &str, range: Range<usize>, is_toml: bool) -> Vec<Scalar> {
    if is_toml { toml::parse(text, range) } else { Yaml::parse(text, range).map(|yaml| yaml.scalars) }
        .unwrap_or_default()
}

/// The first value at exactly `keys`.
pub fn find_value<'a>(scalars: &'a [Scalar], keys: &[&str]) -> Option<&'a str> {
    find_values(scalars, keys).next()
}

/// Keys are compared without regard to case, as Hugo does.
pub fn find_values<'a>(scalars: &'a [Scalar], keys: &[&str]) -> impl Iterator<Item = &'a str> {
    let has_keys = move |scalar: &&Scalar| {
        scalar.keys.len() == keys.len() && scalar.keys.iter().zip(keys).all(|(own, key)| own.eq_ignore_ascii_case(key))
    };
    scalars.iter().filter(has_keys).map(|scalar| &*scalar.value)
}

impl Scalar {
    pub fn key(&self) -> &str {
        self.keys.last().map_or("", |key| key)
    }

    /// Without its quotes.
    pub fn get_content_range(&self, text: &str) -> Range<usize> {
        let is_quoted =
            self.style != Style::Plain && self.range.len() >= 2 && text[self.range.clone()].starts_with(['"', '\'']);
        let quote_length = usize::from(is_quoted && text[self.range.clone()].ends_with(['"', '\'']));
        self.range.start + quote_length..self.range.end - quote_length
    }
}

impl Style {
    /// `text` as it is written between the quotes.
    pub fn escape(self, text: &str) -> String {
        match self {
            Self::SingleQuoted => text.replace('\'', "''"),
            Self::DoubleQuoted => text.replace('\\', r"\\").replace('"', "\\\""),
            Self::Plain | Self::Literal => text.to_owned(),
        }
    }

    pub fn unescape(self, written: &str) -> String {
        match self {
            Self::SingleQuoted => written.replace("''", "'"),
            Self::DoubleQuoted => written.replace("\\\"", "\"").replace(r"\\", r"\"),
            Self::Plain | Self::Literal => written.to_owned(),
        }
    }
}

/// A JSON string is a double-quoted YAML scalar too.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The value that `written` has as a YAML scalar inside `parent`. `None` if it is anything but one scalar.
pub fn read_scalar(written: &str, parent: Parent) -> Option<String> {
    let is_flow = matches!(parent, Parent::FlowMapping | Parent::FlowSequence);
    let document = if is_flow { format!("k: [{written}]") } else { format!("k: {written}") };
    let mut scalars = Yaml::parse(&document, 0..document.len())?.scalars;
    let expected_parent = if is_flow { Parent::FlowSequence } else { Parent::BlockMapping };
    let is_single = matches!(&scalars[..], [only] if only.keys.len() == 1 && only.parent == expected_parent);
    is_single.then(|| scalars.remove(0).value)
}
