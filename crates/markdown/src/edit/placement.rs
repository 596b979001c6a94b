//! Where an edit to a whole section puts its text, so that the blocks around it keep their meaning
//! and their spacing. `src/js/contract/placement.ts` is the browser's twin.

use std::ops::Range;

use super::EditKind;
use crate::{
    headings::Headings,
    lines,
    masks::{indent, is_atx_heading},
    outline::body_start,
};

/// The bytes to replace and their replacement, or `None` if `new_text` leaves a block open that
/// would swallow the next heading.
pub fn place(
    text: &str,
    headings: &Headings,
    section: &Range<usize>,
    kind: EditKind,
    new_text: &str,
) -> Option<(Range<usize>, String)> {
    let block = &new_text[find_content_start(new_text)..find_content_end(new_text).max(find_content_start(new_text))];
    if kind == EditKind::Append && text[body_start(text)..].trim_ascii().is_empty() {
        return Some(prepend(text, new_text));
    }
    let next = if kind == EditKind::InsertBefore { section.start } else { section.end };
    let is_first = text[..section.start].trim_start_matches('\u{FEFF}').trim_ascii().is_empty();
    let (range, mut inserted) = match kind {
        EditKind::Replace | EditKind::Delete if block.is_empty() => (section.clone(), String::new()),
        _ if block.is_empty() => return Some((next..next, new_text.into())),
        EditKind::InsertBefore if is_first => (next..next, format!("{block}\n\n")),
        EditKind::InsertBefore | EditKind::InsertAfter | EditKind::Append | EditKind::Prepend => {
            let end = find_content_end(&text[..next]);
            let is_tight = next < text.len() && !ends_in_blank_line(&text[..next]) && is_atx_heading(block);
            let is_close = is_tight || continues(&text[body_start(text).min(end)..end], block);
            (end..end, [if is_close { "\n" } else { "\n\n" }, block].concat())
        }
        EditKind::Replace | EditKind::Delete => {
            let stands_apart = is_first || ends_in_blank_line(&text[..section.start]) || is_atx_heading(block);
            (section.start..find_content_end(&text[..next]), [if stands_apart { "" } else { "\n" }, block].concat())
        }
    };
    if next == text.len() {
        return Some((range, inserted));
    }

    // A blank line is added before the next heading if the caller gave one, or the heading needs one.
    let keeps_heading = |inserted: &str| headings.keeps(next, text, &range, inserted);
    let spacing = &text[text[..range.start].trim_ascii_end().len()..range.start];
    let wants_blank_line = ends_in_blank_line(new_text) || (kind != EditKind::Replace && !is_atx_heading(block));
    let has_blank_line = ends_in_blank_line(&[spacing, &inserted, &text[range.end..next]].concat());
    if (has_blank_line || !wants_blank_line || block.is_empty()) && keeps_heading(&inserted) {
        return Some((range, inserted));
    }
    inserted.push('\n');
    keeps_heading(&inserted).then_some((range, inserted))
}

/// The same for text that goes first, after any front matter. In a file with no other text it stays as given.
pub fn prepend(text: &str, new_text: &str) -> (Range<usize>, String) {
    let start = body_start(text);
    let (above, body) = text.split_at(start);
    if body.trim_ascii().is_empty() {
        let has_front_matter = !above.trim_start_matches('\u{FEFF}').is_empty();
        let gap = if has_front_matter {
            &"\n\n"[text[text.trim_ascii_end().len()..].matches('\n').count().min(2)..]
        } else {
            ""
        };
        let end = if has_front_matter { text.len() } else { start };
        return (end..text.len(), [gap, new_text].concat());
    }
    let (at, block) = (start + find_content_start(body), &new_text[..find_content_end(new_text)]);
    let gap = if block.is_empty() {
        ""
    } else if continues(block, &text[at..]) {
        "\n"
    } else {
        "\n\n"
    };
    (at..at, [block, gap].concat())
}

/// Whether `block` starts with another item of the tight list, or row of the table, that ends `above`.
fn continues(above: &str, block: &str) -> bool {
    let first = block.lines().next().unwrap_or_default();
    let last_run = || above.lines().rev().take_while(|line| !line.trim_ascii().is_empty());
    let Some(marker) = list_marker(first) else {
        let starts_table = block.lines().nth(1).is_some_and(is_table_rule);
        let is_row = |rule: &str| {
            first.contains('|') && (first.trim_ascii().starts_with('|') || !rule.trim_ascii().starts_with('|'))
        };
        return !starts_table && last_run().any(|line| is_table_rule(line) && is_row(line));
    };
    let is_sibling = |line: &&str| list_marker(line).is_some_and(|other| other == marker || indent(first) > 0);
    let siblings = last_run().filter(is_sibling).count();
    let before_run = above.lines().rev().skip(last_run().count()).find(|line| !line.trim_ascii().is_empty());
    let is_loose = siblings == 1 && before_run.is_some_and(|line| is_sibling(&line) || indent(line) > 0);
    siblings > 0 && !is_loose
}

/// The bullet of a list item, or the sign after its number.
fn list_marker(line: &str) -> Option<char> {
    let line = line.trim_ascii_start();
    let unnumbered = line.trim_start_matches(|character: char| character.is_ascii_digit());
    let signs = if unnumbered.len() < line.len() { ".)" } else { "-+*" };
    let marker = unnumbered.chars().next().filter(|sign| signs.contains(*sign))?;
    let is_rule = line.chars().all(|character| character == marker || character.is_ascii_whitespace());
    (unnumbered[1..].starts_with([' ', '\t']) && !is_rule).then_some(marker)
}

fn is_table_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|character| "|-: \t".contains(character))
}

fn ends_in_blank_line(text: &str) -> bool {
    text[text.trim_ascii_end().len()..].matches('\n').count() > 1
}

/// Where the first line that is not blank starts.
fn find_content_start(text: &str) -> usize {
    lines::around(text, text.len() - text.trim_ascii_start().len()).start
}

/// Where the last line that is not blank ends, without its line break.
pub fn find_content_end(text: &str) -> usize {
    let end = text.trim_ascii_end().len();
    if end == 0 { 0 } else { text[end..].find(['\r', '\n']).map_or(text.len(), |at| end + at) }
}
