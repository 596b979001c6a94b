//! Lines and short excerpts. Line numbers start at 1.

use std::{borrow::Cow, ops::Range};

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::line_endings::find_lone_returns;

/// Opens a stand-in: two characters that hold a lone surrogate of a JavaScript string, and must not be separated. Unicode
/// reserves this noncharacter for a program's internal use.
pub const STAND_IN: char = '\u{FDD0}';

/// Numbers the lines at rising offsets in one pass over the text.
pub struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    pub fn line_at(&mut self, offset: usize) -> usize {
        self.line += memchr::memchr_iter(b'\n', &self.text[self.offset..offset]).count();
        self.line += find_lone_returns(self.text, self.offset..offset).count();
        self.offset = offset;
        self.line
    }
}

/// The same, with columns in characters from 1.
pub struct PositionCounter<'a> {
    text: &'a str,
    lines: LineCounter<'a>,
    column: usize,
}

impl<'a> PositionCounter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, lines: LineCounter::new(text), column: 1 }
    }

    /// The line and the column of `offset`.
    pub fn get_position(&mut self, offset: usize) -> (usize, usize) {
        let passed = &self.text[self.lines.offset..offset];
        self.column = match passed.rsplit_once(['\r', '\n']) {
            Some((_, line)) => 1 + line.chars().count(),
            None => self.column + passed.trim_start_matches('\u{FEFF}').chars().count(),
        };
        (self.lines.line_at(offset), self.column)
    }
}

pub fn line_at(text: &str, offset: usize) -> usize {
    LineCounter::new(text).line_at(offset)
}

/// Where line `number` starts, if the text has such a line.
pub fn start_of(text: &str, number: usize) -> Option<usize> {
    match number.checked_sub(2) {
        None => Some(0),
        Some(breaks) => find_line_ends(text, 0).nth(breaks),
    }
}

/// Each line, with its line break.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let ends = find_line_ends(text, 0).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end])).filter(|line| !line.is_empty())
}

/// The offset after each line break from `start` on.
pub fn find_line_ends(text: &str, start: usize) -> impl Iterator<Item = usize> {
    let candidates = memchr::memchr2_iter(b'\n', b'\r', &text.as_bytes()[start..]);
    candidates.map(move |index| start + index + 1).filter(|&end| is_line_end(text, end))
}

/// `end` follows a CR or an LF.
fn is_line_end(text: &str, end: usize) -> bool {
    !text.as_bytes()[end - 1..].starts_with(b"\r\n")
}

/// The line that holds `offset`, with its line break.
pub fn around(text: &str, offset: usize) -> Range<usize> {
    let mut earlier_ends = memchr::memrchr2_iter(b'\n', b'\r', &text.as_bytes()[..offset]).map(|index| index + 1);
    let start = earlier_ends.find(|&end| is_line_end(text, end)).unwrap_or(0);
    start..find_line_ends(text, offset).next().unwrap_or(text.len())
}

/// Each line on which `marker` matches. A search for a few literals is many times as fast as any other regex, so this
/// narrows a text to the lines that are worth that.
pub fn find_marked<'a>(text: &'a str, marker: &'a regex::Regex) -> impl Iterator<Item = Range<usize>> {
    let find_from = move |start| marker.find_at(text, start).map(|found| around(text, found.start()));
    std::iter::successors(find_from(0), move |line| find_from(line.end))
}

/// The start of `text` in at most `bytes`, with an ellipsis if there is more.
pub fn shorten(text: &str, bytes: usize) -> String {
    excerpt(text, 0, bytes)
}

/// At most `bytes` of `text` around `focus`, with an ellipsis on each side that is cut.
pub fn excerpt(text: &str, focus: usize, bytes: usize) -> String {
    let start = focus.saturating_sub(bytes / 3).min(text.len().saturating_sub(bytes));
    let start = floor_boundary(text, start);
    let end = floor_boundary(text, start + bytes);
    let ellipsis = |cut: bool| if cut { "…" } else { "" };
    [ellipsis(start > 0), &text[start..end], ellipsis(end < text.len())].concat()
}

/// With each accent joined to its letter, which is Unicode's normal form C.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}

pub fn floor_boundary(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len())).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

pub fn common_prefix(left: &str, right: &str) -> usize {
    floor_boundary(left, left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b).count())
}

pub fn common_suffix(left: &str, right: &str) -> usize {
    let blocks = left.as_bytes().rchunks_exact(64).zip(right.as_bytes().rchunks_exact(64));
    let quickly = 64 * blocks.take_while(|(left, right)| left == right).count();
    let pairs = left.bytes().rev().zip(right.bytes().rev()).skip(quickly);
    let shared = quickly + pairs.take_while(|(left, right)| left == right).count();
    (0..=shared).rfind(|shared| left.is_char_boundary(left.len() - shared)).unwrap_or(0)
}
