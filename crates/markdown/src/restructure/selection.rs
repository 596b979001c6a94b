//! Which part of a text moves.

use std::{borrow::Cow, ops::Range};

use super::{File, Refusal, find};
use crate::{
    containers,
    edit::find_content_end,
    headings::Headings,
    lines,
    outline::{Flavor, body_start},
    scan::Scan,
};

#[derive(Clone, Copy, Default)]
pub enum Selection<'a> {
    Section(&'a str),
    /// From 1, and inclusive.
    Lines {
        first: usize,
        last: usize,
    },
    /// All of it, to be merged into another file.
    #[default]
    File,
}

impl Selection<'_> {
    pub(super) fn find_range(self, text: &str, headings: &Headings, scan: &Scan) -> Result<Range<usize>, Refusal> {
        match self {
            Self::Section(name) => find(text, headings, name),
            Self::Lines { first, last } => find_lines(text, scan, first, last).map_err(Refusal::Impossible),
            Self::File => Ok(body_start(text)..text.len()),
        }
    }
}

/// A merged file's front matter as a comment, unless the destination has the same. None of its keys could be given to
/// the destination safely: `draft` would unpublish it, and `slug` would move it.
pub fn format_front_matter(source: File<'_>, destination: File<'_>) -> Result<String, Refusal> {
    let [own, other] = [source, destination].map(|file| {
        let lines: Vec<&str> = file.text[..body_start(file.text)].lines().collect();
        lines.get(1..lines.len().saturating_sub(1)).unwrap_or_default().join("\n")
    });
    let [opener, closer] = if destination.flavor() == Flavor::Mdx { ["{/*", "*/}"] } else { ["<!--", "-->"] };
    if own.trim().is_empty() || own == other {
        Ok(String::new())
    } else if own.contains("-->") || own.contains("*/") {
        Err(Refusal::Impossible(format!(
            "The front matter of {} cannot become a comment. Remove it first.",
            source.path
        )))
    } else {
        Ok(format!("{opener} Front matter of the merged file:\n{own}\n{closer}\n\n"))
    }
}

/// The end of the blank lines after `range` if a blank line precedes it too, so that removing it leaves one gap.
pub fn extend_over_blank_lines(text: &str, range: &Range<usize>) -> usize {
    let is_blank = |line: &str| line.trim_ascii().is_empty();
    let follows_blank_line =
        text[..range.start].trim_start_matches('\u{FEFF}').lines().next_back().is_none_or(is_blank);
    let blank_lines = lines::split(&text[range.end..]).take_while(|line| follows_blank_line && is_blank(line));
    range.end + blank_lines.map(str::len).sum::<usize>()
}

fn find_lines(text: &str, scan: &Scan, first: usize, last: usize) -> Result<Range<usize>, String> {
    let mut all_lines: Vec<Cow<'_, str>> = lines::split(text).map(Cow::Borrowed).collect();
    if first == 0 || first > last || last > all_lines.len() {
        return Err(format!("startLine and endLine must be in order, from 1 to {}.", all_lines.len()));
    }
    let [start, end] = [first, last + 1].map(|number| lines::start_of(text, number).unwrap_or(text.len()));
    let selected = &text[start..end];
    if selected.trim_ascii().is_empty() {
        return Err(format!("Lines {first} to {last} are blank."));
    }
    let content_start = end - selected.trim_ascii_start().len();
    let range = lines::around(text, content_start).start.max(text.len() - text.trim_start_matches('\u{FEFF}').len())
        ..lines::around(text, start + find_content_end(selected)).end;
    let is_selected = |index: usize| (first..=last).contains(&(index + 1));
    let splits_container = containers::hide_fences(&mut all_lines)
        .iter()
        .any(|container| is_selected(container.start) != is_selected(container.end));
    if range.start < body_start(text) || splits_container || scan.splits_block(text, &range) {
        return Err(format!(
            "Lines {first} to {last} would split front matter, code, math, HTML or a container. Give all of it or none."
        ));
    }
    Ok(range.start..extend_over_blank_lines(text, &range))
}
