//! Where two texts differ, by line or by word.

use std::ops::Range;

pub use super::align::align as by_item;
use super::lines;

/// The bytes `old` of one text became the bytes `new` of the other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Hunk {
    /// For a hunk between parts of two texts, which start at these offsets.
    pub fn shifted(self, old: usize, new: usize) -> Self {
        Self { old: self.old.start + old..self.old.end + old, new: self.new.start + new..self.new.end + new }
    }

    /// The hunks from the first text to the third, given those from the first to the second and from there on.
    pub fn compose(first: &[Self], second: &[Self]) -> Vec<Self> {
        // Each as where it lies in the second text, and how long it is in the first or the third.
        let mut parts: Vec<(&Range<usize>, usize, usize)> =
            first.iter().map(|hunk| (&hunk.new, 0, hunk.old.len())).collect();
        parts.extend(second.iter().map(|hunk| (&hunk.old, 1, hunk.new.len())));
        parts.sort_by_key(|(middle, ..)| middle.start);
        // On each side, how much of the second text the parts so far have covered, and how much of the other.
        let (mut composed, mut passed, mut reach) = (Vec::<Self>::new(), [(0, 0); 2], None);
        let outer = |passed: [(usize, usize); 2], at: usize| passed.map(|(middle, other)| at + other - middle);
        for (middle, side, length) in parts {
            if reach.is_none_or(|reach| reach < middle.start) {
                let [old, new] = outer(passed, middle.start);
                composed.push(Self { old: old..old, new: new..new });
            }
            passed[side] = (passed[side].0 + middle.len(), passed[side].1 + length);
            let [old, new] = outer(passed, *reach.insert(middle.end.max(reach.unwrap_or(0))));
            if let Some(last) = composed.last_mut() {
                (last.old.end, last.new.end) = (old, new);
            }
        }
        composed
    }

    /// Where `range` of the new text was in the old one, with all that its changed parts replaced.
    pub fn map_to_old(hunks: &[Self], range: &Range<usize>) -> Range<usize> {
        let before =
            |offset: usize, inside: fn(&Self) -> usize| match hunks.partition_point(|hunk| hunk.new.start < offset) {
                0 => offset,
                count if offset < hunks[count - 1].new.end => inside(&hunks[count - 1]),
                count => hunks[count - 1].old.end + offset - hunks[count - 1].new.end,
            };
        before(range.start, |hunk| hunk.old.start)..before(range.end, |hunk| hunk.old.end)
    }
}

pub fn by_line(old: &str, new: &str) -> Vec<Hunk> {
    in_bytes(old, new, |text| lines::split(text).collect())
}

/// A word is a run of letters and digits. Every other character stands alone.
pub fn by_word(old: &str, new: &str) -> Vec<Hunk> {
    in_bytes(old, new, |mut rest| {
        std::iter::from_fn(|| {
            let first = rest.chars().next()?.len_utf8();
            let end = rest.find(|character: char| !character.is_alphanumeric()).unwrap_or(rest.len());
            let word;
            (word, rest) = rest.split_at(end.max(first));
            Some(word)
        })
        .collect()
    })
}

/// How many bytes of words are in one text and not the other.
pub fn distance(old: &str, new: &str) -> usize {
    let in_lines = |lines: &Hunk| by_word(&old[lines.old.clone()], &new[lines.new.clone()]);
    by_line(old, new).iter().flat_map(in_lines).map(|words| words.old.len() + words.new.len()).sum()
}

fn in_bytes(old: &str, new: &str, split: fn(&str) -> Vec<&str>) -> Vec<Hunk> {
    // Most changes are local, and shared lines at the start need no hashing.
    let skipped = lines::around(old, lines::common_prefix(old, new)).start;
    let (old_tokens, new_tokens) = (split(&old[skipped..]), split(&new[skipped..]));
    let offsets = |tokens: &[&str]| -> Vec<usize> {
        let ends = tokens.iter().scan(skipped, |end, token| {
            *end += token.len();
            Some(*end)
        });
        std::iter::once(skipped).chain(ends).collect()
    };
    let (old_offsets, new_offsets) = (offsets(&old_tokens), offsets(&new_tokens));
    let bytes = |offsets: &[usize], tokens: Range<usize>| offsets[tokens.start]..offsets[tokens.end];
    let hunks = by_item(&old_tokens, &new_tokens).into_iter();
    hunks.map(|hunk| Hunk { old: bytes(&old_offsets, hunk.old), new: bytes(&new_offsets, hunk.new) }).collect()
}
