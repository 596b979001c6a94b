//! The values of front matter, by key. A key of a nested mapping is written `outer.inner`.

use serde_json::Value;

use super::list_scalars;
use crate::{
    data::{Parent, Scalar, Style},
    line_endings::replace_lone_returns,
    lines::composed,
    outline::Flavor,
};

pub struct Properties(Vec<Scalar>);

impl Properties {
    /// A file that is not prose has none.
    pub fn parse(path: &str, text: &str) -> Self {
        let head = if Flavor::from_path(Some(path)) == Flavor::Code { "" } else { &text[..super::body_start(text)] };
        let mut scalars = list_scalars(&replace_lone_returns(head));
        scalars.retain(|scalar| !is_null(scalar));
        Self(scalars)
    }

    /// The value of `key`, or each of its items.
    pub fn list_values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.find_scalars(key).map(|scalar| &*scalar.value)
    }

    pub fn has_value(&self, key: &str, value: &str) -> bool {
        let expected = to_comparison_key(value);
        self.list_values(key).any(|value| to_comparison_key(value) == expected)
    }

    /// Text, or a list of texts.
    pub fn to_json(&self, key: &str) -> Option<Value> {
        match self.find_scalars(key).collect::<Vec<_>>()[..] {
            [] => None,
            [only] if matches!(only.parent, Parent::BlockMapping | Parent::FlowMapping) => {
                Some(only.value.as_str().into())
            }
            _ => Some(self.list_values(key).collect()),
        }
    }

    /// The `title`, if that is text on one line.
    pub fn get_title(&self) -> Option<&str> {
        self.list_values("title").next().map(str::trim).filter(|title| !title.contains('\n'))
    }

    fn find_scalars<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Scalar> {
        let key = composed(key).to_lowercase();
        self.0.iter().filter(move |scalar| composed(&scalar.keys.join(".")).to_lowercase() == key)
    }
}

/// Equal for `Sea`, the tag `#sea` and the link `[[Sea]]`.
pub fn to_comparison_key(value: &str) -> String {
    composed(strip_markup(value)).to_lowercase()
}

/// Without the `#` of a tag, or the brackets of a wiki link.
pub(super) fn strip_markup(value: &str) -> &str {
    let value = value.trim();
    value.strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]")).or(value.strip_prefix('#')).unwrap_or(value)
}

pub(super) fn is_null(scalar: &Scalar) -> bool {
    scalar.value.trim().is_empty() || (scalar.style == Style::Plain && matches!(&*scalar.value, "~" | "null"))
}
