//! An edit to the words of a YAML value changes those words, and not the structure around them.

use std::ops::Range;

use super::{Replacement, is_wiki_link, parse_block};
use crate::{
    data::{self, Parent, Scalar, Style},
    lines,
};

/// `edits` are in order. Those inside one scalar of the front matter are replaced with one that keeps it a scalar.
pub fn requote_edits(text: &str, edits: Vec<Replacement>) -> Vec<Replacement> {
    let Ok(Some((_, yaml))) = parse_block(text) else { return edits };
    let mut pending = edits.into_iter().peekable();
    let mut result: Vec<Replacement> = Vec::new();
    for scalar in yaml.scalars.iter().filter(|scalar| scalar.style != Style::Literal && !scalar.range.is_empty()) {
        let content = scalar.get_content_range(text);
        result.extend(std::iter::from_fn(|| pending.next_if(|(range, _)| range.start < content.start)));
        let inside: Vec<_> = std::iter::from_fn(|| pending.next_if(|(range, _)| range.end <= content.end)).collect();
        let copied = result.last().map_or(0, |(range, _)| range.end);
        let is_crossed =
            copied > scalar.range.start || pending.peek().is_some_and(|(range, _)| range.start < scalar.range.end);
        match rewrite_scalar(text, scalar, &inside, copied).filter(|_| !is_crossed) {
            Some(replacement) => result.push(replacement),
            None => result.extend(inside),
        }
    }
    result.extend(pending);
    // A removed item and the edit after it may both have claimed the separator between them.
    for index in 1..result.len() {
        result[index - 1].0.end = result[index - 1].0.end.min(result[index].0.start);
    }
    result
}

/// `None` if `edits` are right as they are. No byte before `copied` may be replaced.
fn rewrite_scalar(text: &str, scalar: &Scalar, edits: &[Replacement], copied: usize) -> Option<Replacement> {
    let content = scalar.get_content_range(text);
    // A caller that writes a line break is writing YAML.
    if edits.is_empty() || edits.iter().any(|(_, inserted)| inserted.contains('\n')) {
        return None;
    }
    let apply = |convert: &dyn Fn(&str) -> String| {
        let mut end = content.start;
        let parts = edits.iter().map(|(range, inserted)| {
            [&text[std::mem::replace(&mut end, range.end)..range.start], &convert(inserted)].concat()
        });
        parts.collect::<String>() + &text[end..content.end]
    };
    let edited = apply(&str::to_owned);
    if edited.trim().is_empty() {
        return find_item_range(text, scalar, copied).map(|range| (range, String::new()));
    }
    if scalar.style != Style::Plain {
        let quote = &text[scalar.range.start..content.start];
        let is_scalar = data::read_scalar(&[quote, &edited, quote].concat(), scalar.parent).is_some();
        let has_backslash = edits.iter().any(|(_, inserted)| inserted.replace("\\\"", "").contains('\\'));
        return (!is_scalar || has_backslash)
            .then(|| (content.clone(), apply(&|inserted| scalar.style.escape(inserted))));
    }

    let value = edited.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_read_as_written = |part: &str| {
        data::read_scalar(part.trim(), scalar.parent)
            .is_some_and(|read| read == part.trim() || part.trim().starts_with(['"', '\'']))
    };
    let adds_items = scalar.parent == Parent::FlowSequence && value.split(',').all(is_read_as_written);
    let is_collection = value.starts_with(['[', '{']) && !is_wiki_link(&value) && super::require_yaml(&value).is_ok();
    (!(is_read_as_written(&value) || adds_items || is_collection)).then(|| (scalar.range.clone(), data::quote(&value)))
}

/// An item of a list, with its separator or its line. `None` for any other scalar.
pub(super) fn find_item_range(text: &str, scalar: &Scalar, copied: usize) -> Option<Range<usize>> {
    let Range { start, end } = scalar.range;
    match scalar.parent {
        Parent::FlowSequence => {
            let before = text[..start].trim_end();
            Some(match (before.strip_suffix(','), text[end..].trim_start().strip_prefix(',')) {
                (Some(before), _) if before.len() >= copied => before.len()..end,
                (_, Some(after)) => start..text.len() - after.trim_start_matches([' ', '\t']).len(),
                _ => start..end,
            })
        }
        Parent::BlockSequence => {
            let range = lines::around(text, start).start..lines::around(text, end).end;
            (text[range.start..start].trim() == "-" && range.start >= copied).then_some(range)
        }
        Parent::BlockMapping | Parent::FlowMapping => None,
    }
}
