//! Edits single items of a list in the front matter, in that list's own style. A plain value is a list of one.

use super::{
    Replacement, find, is_wiki_link, parse_block,
    properties::{is_null, strip_markup, to_comparison_key},
    requote::find_item_range,
    set,
};
use crate::{
    data::{self, Parent, Scalar, Style},
    lines,
};

/// The edits that replace `item` with `new_item`, or delete it. They leave no item twice. `None` if it is absent.
pub fn replace_item(
    text: &str,
    key: &str,
    item: &str,
    new_item: Option<&str>,
) -> Result<Option<Vec<Replacement>>, &'static str> {
    let new_item = new_item.map(require_one_line).transpose()?;
    let (matching, others): (Vec<_>, Vec<_>) =
        list_items(text, key)?.into_iter().partition(|other| is_same(other, item));
    let mut new_item = new_item.filter(|new_item| !others.iter().any(|other| is_same(other, new_item)));
    let mut edits: Vec<Replacement> = Vec::new();
    for scalar in &matching {
        let copied = edits.last().map_or(0, |(range, _)| range.end);
        edits.push(if let Some(new_item) = new_item.take() {
            // `Books` to `Novels` turns `[[Books]]` into `[[Novels]]`.
            let keeps_markup = strip_markup(item) == item.trim() && strip_markup(new_item) == new_item;
            let old = if keeps_markup { strip_markup(&scalar.value) } else { &scalar.value };
            (scalar.range.clone(), format_item(&scalar.value.replacen(old, new_item, 1), scalar.style, scalar.parent))
        } else {
            let value = text[..scalar.range.start].trim_end_matches(' ').len().max(copied)..scalar.range.end;
            (find_item_range(text, scalar, copied).unwrap_or(value), String::new())
        });
    }
    Ok(Some(edits).filter(|edits| !edits.is_empty()))
}

/// `None` if the list has `item` already. A missing key or block is added.
pub fn append_item(text: &str, key: &str, item: &str) -> Result<Option<Replacement>, &'static str> {
    const NOT_A_LIST: &str = "that key holds something other than a list of plain values. Set all of it with replace";
    let item = require_one_line(item)?;
    let items = list_items(text, key)?;
    if items.iter().any(|other| is_same(other, item)) {
        return Ok(None);
    }
    let value = find(text, key)?.map_or(0..0, |field| field.value);
    let to_flow_item = |value: &str, style| format_item(value, style, Parent::FlowSequence);
    let Some(last) = items.last() else {
        if !matches!(&*text[value].replace(char::is_whitespace, ""), "" | "[]" | "~" | "null" | "\"\"" | "''") {
            return Err(NOT_A_LIST);
        }
        return set(text, key, &format!("[{}]", to_flow_item(item, Style::Plain))).map(Some);
    };
    let line = lines::around(text, last.range.start);
    let before = &text[line.start..last.range.start];
    let written = format_item(item, last.style, last.parent);
    Ok(Some(match last.parent {
        _ if last.style == Style::Literal => return Err(NOT_A_LIST),
        Parent::BlockSequence if before.trim() == "-" => {
            let end = lines::around(text, value.end - 1).end;
            (end..end, format!("{before}{written}\n"))
        }
        Parent::FlowSequence if text[last.range.end..value.end].matches(']').count() == 1 => {
            let gap = items.iter().nth_back(1).map(|previous| &text[previous.range.end..last.range.start]);
            let separator = match gap {
                _ if before.trim().is_empty() => &format!(",\n{before}"),
                Some(",") => ",",
                _ => ", ",
            };
            (last.range.end..last.range.end, format!("{separator}{written}"))
        }
        Parent::BlockMapping => {
            let [old, new] = [&last.value, item].map(|value| to_flow_item(value, last.style));
            (last.range.clone(), format!("[{old}, {new}]"))
        }
        _ => return Err(NOT_A_LIST),
    }))
}

fn list_items(text: &str, key: &str) -> Result<Vec<Scalar>, &'static str> {
    let mut scalars = parse_block(text)?.map(|(_, yaml)| yaml.scalars).unwrap_or_default();
    scalars.retain(|scalar| scalar.keys == [key] && !is_null(scalar));
    Ok(scalars)
}

fn is_same(scalar: &Scalar, item: &str) -> bool {
    to_comparison_key(&scalar.value) == to_comparison_key(item)
}

fn require_one_line(item: &str) -> Result<&str, &'static str> {
    Some(item.trim())
        .filter(|item| !item.is_empty() && !item.contains(['\r', '\n']))
        .ok_or("an item is one line of text")
}

/// In `style` if that can hold `item`.
fn format_item(item: &str, style: Style, parent: Parent) -> String {
    match style {
        Style::SingleQuoted => format!("'{}'", style.escape(item)),
        Style::Plain if !is_wiki_link(item) && data::read_scalar(item, parent).as_deref() == Some(item) => {
            item.to_owned()
        }
        _ => data::quote(item),
    }
}
