//! Finds and sets the keys of YAML front matter, so that all other lines and comments stay as they are.

mod items;
mod properties;
mod requote;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use self::{
    items::{append_item, replace_item},
    properties::{Properties, to_comparison_key},
    requote::requote_edits,
};
use super::{
    data::{self, Parent, Scalar, Yaml},
    line_endings::replace_lone_returns,
    lines,
    masks::indent,
    outline::body_start,
};

/// The bytes to replace, and their replacement.
type Replacement = (Range<usize>, String);

pub struct Field {
    /// With the last line's break.
    pub lines: Range<usize>,
    /// From the colon on, without a comment after it.
    pub value: Range<usize>,
}

struct Block {
    /// The lines between the two fences.
    range: Range<usize>,
    is_toml: bool,
}

const NOT_A_VALUE: &str = "newText is not a YAML value here. Put it in double quotes if it is text";

pub fn find(text: &str, key: &str) -> Result<Option<Field>, &'static str> {
    let Some((_, yaml)) = parse_block(text)? else { return Ok(None) };
    let Some(entry) = yaml.entries.iter().find(|entry| entry.key == key) else { return Ok(None) };
    let colon =
        text[entry.key_range.end..].find(':').map_or(entry.key_range.end, |index| entry.key_range.end + index + 1);
    // A final `:`, `-` or `|` whose own value is empty has no span.
    let last_line = lines::around(text, entry.end.max(colon) - 1);
    let rest = &text[entry.end.max(colon)..last_line.end];
    let end = entry.end.max(colon) + rest[..rest.find('#').unwrap_or(rest.len())].trim_end().len();
    Ok(Some(Field { lines: lines::around(text, entry.key_range.start).start..last_line.end, value: colon..end }))
}

/// The bytes to replace, and their replacement, that give `key` this YAML value. A missing key or block is added.
pub fn set(text: &str, key: &str, value: &str) -> Result<(Range<usize>, String), &'static str> {
    if key.contains([':', '\n', '#']) || key.trim() != key || key.is_empty() {
        return Err("frontMatter must be a key alone, such as date");
    }
    let field = find(text, key)?;
    let is_nested = |(parent, _)| field.is_none() && matches!(find(text, parent), Ok(Some(_)));
    if key.split_once('.').is_some_and(is_nested) {
        return Err("frontMatter takes no nested key. Give the outer key, and text to find in its value");
    }
    let value = format_value(&value.replace("\r\n", "\n"));
    let Some((block, yaml)) = parse_block(text)? else { return add_block(text, key, &value) };
    let margin = yaml.entries.first().map_or("", |entry| {
        let line = &text[lines::around(text, entry.key_range.start)];
        &line[..indent(line)]
    });
    let value = value.replace('\n', &["\n", margin].concat());
    let (range, inserted) = match field {
        // A comment stays on the key's line.
        Some(field) => {
            let key_line_end =
                field.value.start + text[field.value.start..].lines().next().unwrap_or_default().trim_end().len();
            let is_on_key_line = |scalar: &&Scalar| (field.value.start..key_line_end).contains(&scalar.range.start);
            let scalars_end = yaml.scalars.iter().filter(is_on_key_line).map(|scalar| scalar.range.end).max();
            let rest = text.get(scalars_end.unwrap_or(field.value.start)..key_line_end).unwrap_or_default();
            let comment = rest.find('#').map_or("", |index| &rest[rest[..index].trim_end().len()..]);
            let (first, others) = value.split_at(value.find('\n').unwrap_or(value.len()));
            (field.value.start..field.value.end.max(key_line_end), [first, comment, others].concat())
        }
        None => (block.end..block.end, format!("{margin}{key}:{value}\n")),
    };
    require_yaml(&[&text[block.start..range.start], &inserted, &text[range.end..block.end]].concat())?;
    Ok((range, inserted))
}

/// The scalars of YAML or TOML front matter.
pub fn list_scalars(text: &str) -> Vec<Scalar> {
    find_block(text).map(|block| data::parse(text, block.range, block.is_toml)).unwrap_or_default()
}

/// Whether `edited` has malformed YAML front matter, and `original` had well-formed one.
pub fn has_become_malformed(original: &str, edited: &str) -> bool {
    let is_unchanged = edited.as_bytes().starts_with(&original.as_bytes()[..body_start(original)]);
    let is_yaml = |text: &str| find_block(text).is_some_and(|block| !block.is_toml);
    !is_unchanged
        && matches!(parse_block(&replace_lone_returns(original)), Ok(Some(_)))
        && is_yaml(edited)
        && parse_block(&replace_lone_returns(edited)).is_err()
}

fn find_block(text: &str) -> Option<Block> {
    let end = body_start(text);
    let opened = text.trim_start_matches('\u{FEFF}');
    (text.len() - end < opened.len()).then(|| Block {
        range: lines::around(text, 0).end..lines::around(text, end - 1).start,
        is_toml: opened.starts_with("+++"),
    })
}

fn parse_block(text: &str) -> Result<Option<(Range<usize>, Yaml)>, &'static str> {
    let Some(Block { range, is_toml }) = find_block(text) else { return Ok(None) };
    if is_toml {
        return Err("the front matter is TOML, and frontMatter edits only YAML. Give exact text as the target");
    }
    match Yaml::parse(text, range.clone()) {
        Some(yaml) if yaml.root.is_none_or(|root| root == Parent::BlockMapping) => Ok(Some((range, yaml))),
        _ => {
            Err("the front matter is not well-formed YAML with a key on each line. Correct it with a text target first")
        }
    }
}

fn add_block(text: &str, key: &str, value: &str) -> Result<(Range<usize>, String), &'static str> {
    require_yaml(&format!("{key}:{value}"))?;
    let start = body_start(text);
    let mut filled = text[start..].lines().map(str::trim_end).filter(|line| !line.is_empty());
    if filled.next() == Some("---") && filled.next().is_some_and(|line| line.contains(": ") || line.ends_with(':')) {
        return Err(if filled.any(|line| line == "---") {
            "a blank line makes it unclear whether the first --- opens front matter. Remove that line"
        } else {
            "the first --- opens front matter that is never closed. Add the closing --- first"
        });
    }
    let gap = if text[start..].is_empty() || text[start..].starts_with(['\r', '\n']) { "" } else { "\n" };
    Ok((start..start, format!("---\n{key}:{value}\n---\n{gap}")))
}

fn require_yaml(text: &str) -> Result<(), &'static str> {
    Yaml::parse(text, 0..text.len()).map(drop).ok_or(NOT_A_VALUE)
}

/// What follows the key's colon. A list or a map goes on indented lines, and text that YAML would misread is quoted.
fn format_value(value: &str) -> String {
    let (first, rest) = value.trim_end().split_once('\n').unwrap_or((value.trim(), ""));
    let is_flow = first.trim_start().starts_with(['"', '\'', '[', '{']);
    let is_map = !is_flow && (first.contains(": ") || first.ends_with(':'));
    let indent_lines = |text: &str| -> String {
        let margin = if text.lines().all(|line| line.is_empty() || indent(line) > 0) { "" } else { "  " };
        text.lines().flat_map(|line| ["\n", if line.is_empty() { "" } else { margin }, line]).collect()
    };
    if first.trim_start().starts_with("- ") || (is_map && !rest.is_empty()) {
        return indent_lines(value.trim_end());
    }
    let is_misread =
        !is_flow && !first.is_empty() && data::read_scalar(first, Parent::BlockMapping).as_deref() != Some(first);
    if rest.is_empty() && (is_misread || is_wiki_link(first)) {
        return format!(" {}", data::quote(first));
    }
    [if first.is_empty() { "" } else { " " }, first.trim(), &indent_lines(rest)].concat()
}

/// YAML would read `[[Books]]` as a list in a list.
fn is_wiki_link(text: &str) -> bool {
    text.strip_prefix("[[").and_then(|rest| rest.split_once("]]")).is_some_and(|(name, _)| !name.contains(['[', ']']))
}
