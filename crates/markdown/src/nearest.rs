//! What a missed anchor was probably meant to match. This only ever explains; it never edits.

use std::{cmp::Reverse, collections::HashMap, fmt, ops::Range};

use memchr::memmem;

use super::lines::{self, floor_boundary};

#[derive(Debug, PartialEq, Eq)]
pub struct Nearest {
    line: usize,
    text: String,
    /// The first character that differs: in the text, then in the anchor.
    difference: Option<(char, char)>,
}

/// Short pieces of the anchor vote for where it would start. The cost is linear in the text.
pub fn nearest(text: &str, scope: Range<usize>, anchor: &str) -> Option<Nearest> {
    const PIECES: usize = 24;
    const VOTES_PER_PIECE: usize = 2000;
    let width = (anchor.len() / 3).clamp(2, 12);
    let haystack = &text.as_bytes()[scope.clone()];
    // For each start: its votes, and the earliest piece that voted for it.
    let mut votes: HashMap<usize, (usize, usize)> = HashMap::new();
    for (offset, piece) in anchor.as_bytes().windows(width).enumerate().step_by(anchor.len().div_ceil(PIECES)) {
        for at in memmem::find_iter(haystack, piece).take(VOTES_PER_PIECE) {
            votes.entry(scope.start + at + anchor.len() - offset).or_insert((0, offset)).0 += 1;
        }
    }
    let (end, (_, offset)) = votes.into_iter().max_by_key(|&(end, (count, _))| (count, Reverse(end)))?;

    // Walk outwards from the piece that matched until the two part ways.
    let in_anchor = floor_boundary(anchor, offset);
    let in_text = floor_boundary(text, end + offset - anchor.len());
    let backwards = text[..in_text].char_indices().rev().zip(anchor[..in_anchor].chars().rev());
    let forwards = text[in_text..]
        .char_indices()
        .map(|(at, found)| (in_text + at, found))
        .filter(|&(_, found)| found != '\r')
        .zip(anchor[in_anchor..].chars().filter(|&expected| expected != '\r'));
    let differing = backwards.chain(forwards).find(|((_, found), expected)| found != expected);

    let focus = differing.map_or(in_text, |((at, _), _)| at);
    let line = lines::around(text, focus);
    Some(Nearest {
        line: lines::line_at(text, focus),
        text: lines::excerpt(text[line.clone()].trim_end_matches(['\r', '\n']), focus - line.start, 200),
        difference: differing.map(|((_, found), expected)| (found, expected)),
    })
}

impl fmt::Display for Nearest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "The nearest text is on line {}: \"{}\"", self.line, self.text)?;
        if let Some((found, expected)) = self.difference {
            let point = |character: char| format!("{character:?} (U+{:04X})", u32::from(character));
            write!(formatter, ", which has {} where the target has {}", point(found), point(expected))?;
        }
        formatter.write_str(". Copy the text exactly.")
    }
}
