//! Anchors that the writer has named, such as `<a id="storm"></a>` and `{#storm}`, stay with their heading.

use std::{collections::HashSet, ops::Range, sync::LazyLock};

use regex::Regex;

use crate::{
    masks::is_atx_heading,
    scan::{ATTRIBUTE_LIST, Anchor, regex},
};

/// One or more, with the spaces around them.
static IDS: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(r"(?:\s*(?:<(?:a|span) [^<>]*(?:id|name)=[^<>]*(?:/>|>\s*</(?:a|span)>)|{ATTRIBUTE_LIST}))+\s*"))
});

/// A line of ids just above a heading is that heading's, unless it is also just below another.
pub fn with_those_above(text: &str, section: Range<usize>) -> Range<usize> {
    let is_ids = |line: &&str| {
        IDS.find(line).is_some_and(|ids| ids.len() == line.len() && (line.contains('<') || line.contains("{#")))
    };
    let start_of = |heading: usize| {
        let length: usize = text[..heading].split_inclusive('\n').rev().take_while(is_ids).map(str::len).sum();
        let is_below_another = text[..heading - length].lines().next_back().is_some_and(is_atx_heading);
        if is_below_another || heading == text.len() { heading } else { heading - length }
    };
    start_of(section.start)..start_of(section.end)
}

/// `title` with the ids that stood before and after the `old` one, unless it has its own.
pub fn keep(old: &str, title: &str) -> String {
    if IDS.is_match(title) {
        return title.to_owned();
    }
    let (before, after): (Vec<_>, Vec<_>) = IDS.find_iter(old).partition(|ids| ids.start() == 0);
    before
        .iter()
        .map(regex::Match::as_str)
        .chain([title])
        .chain(after.iter().map(|ids| ids.as_str().trim_end()))
        .collect()
}

/// Refuses if a link to one of the `moved` anchors would find nothing, or one of those `around` its new place.
pub fn check(moved: &[Anchor], arrived: &[Anchor], around: &[Anchor]) -> Result<(), String> {
    let ids = |anchors: &[Anchor]| {
        anchors.iter().filter_map(|anchor| anchor.id.as_deref()).map(str::to_lowercase).collect::<Vec<_>>()
    };
    let (old, new, taken) = (ids(moved), ids(arrived), HashSet::<_>::from_iter(ids(around)));
    if old.len() != new.len() && !old.is_empty() {
        return Err("The heading's ids, which links may lead to, would change. Keep them in title.".to_owned());
    }
    match new.iter().find(|name| taken.contains(*name)) {
        Some(name) => Err(format!("Both files have the id {name:?}. Rename it in one of them first.")),
        None => Ok(()),
    }
}
