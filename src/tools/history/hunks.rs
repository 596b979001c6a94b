//! Describes a change as data, for a program that displays it.

use serde::Serialize;

use super::diff::PathChange;
use crate::{
    error::Result,
    history::Summary,
    json,
    markdown::{
        diff::Hunk,
        lines::{self, LineCounter, floor_boundary},
        word_diff::{self, without_middle},
    },
    tools::paging::{Continuation, Paging, invalid_cursor},
    workspace::Revision,
};

const CONTEXT_BYTES: usize = 140;
/// The middle of a longer insertion or deletion is left out. The diff has all of it.
const MAX_SEGMENT_BYTES: usize = 4000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ListedHunk {
    path: String,
    /// What happened to the path, such as "changed" or "moved to b.md".
    description: String,
    /// The other end of a move.
    #[serde(skip_serializing_if = "Option::is_none")]
    other_path: Option<String>,
    /// For `undo`, if it can be undone by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    number: Option<usize>,
    is_undone: bool,
    /// In the text after the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[cfg_attr(test, ts(type = r#"["kept" | "deleted" | "inserted", string][]"#))]
    segments: Vec<(&'static str, String)>,
}

/// Only the files on the page are compared. A cursor has the index of a path, and that of a hunk there.
pub fn page_hunks(
    changes: &[PathChange<'_>],
    summary: &Summary,
    paging: &Paging,
    revision: &Revision,
    budget: usize,
) -> Result<(Vec<ListedHunk>, Continuation)> {
    let [first_path, mut first_hunk] = paging.parse_cursor(revision)?.unwrap_or_default();
    let mut page = Vec::new();
    let mut total_bytes = 0;
    for (change, path_index) in changes.get(first_path..).ok_or_else(invalid_cursor)?.iter().zip(first_path..) {
        for (hunk_index, hunk) in list_hunks(change, summary).enumerate().skip(std::mem::take(&mut first_hunk)) {
            total_bytes += json::to_string(&hunk).len();
            if total_bytes > budget && !page.is_empty() {
                return Ok((
                    page,
                    Continuation::new(format!("{revision}:{path_index}.{hunk_index}"), "There are more hunks."),
                ));
            }
            page.push(hunk);
        }
    }
    Ok((page, Continuation::default()))
}

fn list_hunks<'a>(change: &'a PathChange<'_>, summary: &'a Summary) -> Box<dyn Iterator<Item = ListedHunk> + 'a> {
    let PathChange { before, after, .. } = *change;
    let create_hunk = move |index: usize, line, segments| {
        let number = change.numbering.map(|(path, first_number)| (path, first_number + index));
        ListedHunk {
            path: change.path.to_owned(),
            description: change.description.clone(),
            other_path: change.other_path.map(str::to_owned),
            number: number.map(|(_, number)| number),
            is_undone: number.map_or(summary.is_wholly_undone(), |(path, number)| summary.is_hunk_undone(path, number)),
            line,
            segments,
        }
    };
    if !change.is_edit {
        let whole = Hunk { old: 0..before.len(), new: 0..after.len() };
        return Box::new(std::iter::once(create_hunk(0, None, list_segments(before, after, &[whole], 0, after.len()))));
    }
    let mut hunks = word_diff::list_hunks(before, after).enumerate().peekable();
    let mut counter = LineCounter::new(after);
    let mut previous_end = 0;
    Box::new(std::iter::from_fn(move || {
        let (index, words) = hunks.next()?;
        // The context stops at the hunks beside it, whose insertions it would show as unchanged text.
        let start = std::mem::replace(&mut previous_end, words[words.len() - 1].new.end);
        let end = hunks.peek().map_or(after.len(), |(_, next)| next[0].new.start);
        Some(create_hunk(
            index,
            Some(counter.line_at(words[0].new.start)),
            list_segments(before, after, &words, start, end),
        ))
    }))
}

/// The changed `words` with their context, which lies within `min_offset..max_offset` of `after`.
fn list_segments(
    before: &str,
    after: &str,
    words: &[Hunk],
    min_offset: usize,
    max_offset: usize,
) -> Vec<(&'static str, String)> {
    let mut segments = vec![("kept", format_leading_context(after, min_offset, words[0].new.start))];
    for (index, Hunk { old, new }) in words.iter().enumerate() {
        segments.push(("deleted", without_middle(&before[old.clone()], MAX_SEGMENT_BYTES)));
        segments.push(("inserted", without_middle(&after[new.clone()], MAX_SEGMENT_BYTES)));
        let gap = words.get(index + 1).map(|next| after[new.end..next.new.start].to_owned());
        segments.push(("kept", gap.unwrap_or_else(|| format_trailing_context(after, new.end, max_offset))));
    }
    segments.retain(|(_, text)| !text.is_empty());
    segments
}

/// The words of the paragraph that end at `end`.
fn format_leading_context(text: &str, min_offset: usize, end: usize) -> String {
    let start = floor_boundary(text, end.saturating_sub(CONTEXT_BYTES)).max(min_offset);
    let near = &text[start..end];
    let line_ends = lines::find_line_ends(near, 0);
    match line_ends.filter(|&line_end| near[lines::around(near, line_end - 1)].trim().is_empty()).last() {
        Some(paragraph_start) => near[paragraph_start..].to_owned(),
        None if start == 0 => near.to_owned(),
        None => ["…", near.split_once([' ', '\n']).map_or(near, |(_, whole_words)| whole_words)].concat(),
    }
}

fn format_trailing_context(text: &str, start: usize, max_offset: usize) -> String {
    let end = floor_boundary(text, start + CONTEXT_BYTES).min(max_offset);
    let near = &text[start..end];
    match lines::find_line_ends(near, 0).find(|&line_end| near[line_end..].starts_with(['\r', '\n'])) {
        Some(paragraph_end) => near[..paragraph_end].trim_end().to_owned(),
        None if end == text.len() => near.trim_end().to_owned(),
        None => [near.rsplit_once([' ', '\n']).map_or(near, |(whole_words, _)| whole_words), "…"].concat(),
    }
}
