//! The least changes that turn one text into another, so that an editor's caret and undo history stay in place.

use std::sync::Arc;

use super::{
    diff::{self, Hunk},
    lines,
    rewrites::{Group, group_rewrites},
    word_diff::{WORD_BY_WORD_BYTES, stretches},
};
use crate::lines::STAND_IN;

/// Once this much has been compared by word and had little in common, each further line is one change.
const FRUITLESS_BYTES: usize = 64 * 1024;
/// A longer run of letters is a sentence in a script without spaces, or many words.
const WORD_BYTES: usize = 24;

/// Where edits really fell. A diff cannot tell which "the" is the new one in "the cat and the".
#[derive(Debug, Clone)]
pub struct EditedRanges {
    pub old: Arc<str>,
    pub new: Arc<str>,
    pub hunks: Vec<Hunk>,
}

impl EditedRanges {
    /// These and the next ones as one, or else the next ones alone.
    pub fn then(self, next: Self) -> Self {
        if self.new == next.old {
            Self { old: self.old, hunks: Hunk::compose(&self.hunks, &next.hunks), new: next.new }
        } else {
            next
        }
    }
}

/// In order and apart. None splits a character, or a CRLF of either text. `places` count only if they are of these texts.
pub fn between(old: &str, new: &str, places: Option<&EditedRanges>) -> Vec<Hunk> {
    let everything = [Hunk { old: 0..old.len(), new: 0..new.len() }];
    let rough = places
        .filter(|places| *places.old == *old && *places.new == *new)
        .map_or(&everything[..], |places| &places.hunks);
    let (mut changes, mut fruitless) = (Vec::new(), 0);
    for stretch in rough.iter().flat_map(|hunk| changed_lines(old, new, hunk)) {
        let bytes = stretch.old.len().max(stretch.new.len());
        let mut words = vec![stretch.clone()];
        if !stretch.old.is_empty() && bytes <= WORD_BY_WORD_BYTES && fruitless < FRUITLESS_BYTES {
            words = diff::by_word(&old[stretch.old.clone()], &new[stretch.new.clone()]);
            words = words.into_iter().map(|hunk| hunk.shifted(stretch.old.start, stretch.new.start)).collect();
            let removed: usize = words.iter().map(|hunk| hunk.old.len()).sum();
            fruitless += if bytes > WORD_BYTES && 2 * removed > stretch.old.len() { bytes } else { 0 };
        }
        changes.extend(group_rewrites(old, &stretch, words).into_iter().filter_map(|group| match group {
            Group::Rewrite(hunk) => Some(hunk),
            Group::Word(hunk) => narrowed(old, new, hunk),
        }));
    }
    // Once they are apart, the other half of a pair is text that has not changed.
    joined(joined(changes).into_iter().map(|hunk| widened(old, new, hunk)))
}

fn changed_lines(old: &str, new: &str, hunk: &Hunk) -> Vec<Hunk> {
    let (before, after) = (&old[hunk.old.clone()], &new[hunk.new.clone()]);
    if !before.contains('\n') || !after.contains('\n') {
        return vec![hunk.clone()];
    }
    // Whole lines, so that text which is put in above a line is not taken for a change inside it.
    let start = lines::around(before, lines::common_prefix(before, after)).start;
    let tail = lines::common_suffix(&before[start..], &after[start..]);
    let tail = before[before.len() - tail..].find('\n').map_or(0, |line_end| tail - line_end - 1);
    let changed = stretches(&before[start..before.len() - tail], &after[start..after.len() - tail]);
    changed.map(|stretch| stretch.shifted(hunk.old.start + start, hunk.new.start + start)).collect()
}

fn joined(hunks: impl IntoIterator<Item = Hunk>) -> Vec<Hunk> {
    let mut apart = Vec::<Hunk>::new();
    for hunk in hunks {
        match apart.last_mut().filter(|last| hunk.old.start <= last.old.end) {
            Some(last) => (last.old.end, last.new.end) = (hunk.old.end, hunk.new.end),
            None => apart.push(hunk),
        }
    }
    apart
}

/// Without what its two sides share at their ends, and `None` if that is all. A word that is spelled anew stays
/// whole, or Ctrl+Z would leave some of its letters behind.
fn narrowed(old: &str, new: &str, hunk: Hunk) -> Option<Hunk> {
    let start = lines::common_prefix(&old[hunk.old.clone()], &new[hunk.new.clone()]);
    let (from, to) = (hunk.old.start + start..hunk.old.end, hunk.new.start + start..hunk.new.end);
    let end = lines::common_suffix(&old[from.clone()], &new[to.clone()]);
    let least = Hunk { old: from.start..from.end - end, new: to.start..to.end - end };
    let is_word = hunk.old.len() <= WORD_BYTES && old[hunk.old.clone()].chars().all(char::is_alphabetic);
    match (least.old.is_empty(), least.new.is_empty()) {
        (true, true) => None,
        (false, false) if is_word => Some(hunk),
        _ => Some(least),
    }
}

/// With the other half of any pair that it splits. A stand-in is one character to an editor.
fn widened(old: &str, new: &str, Hunk { old: from, new: to }: Hunk) -> Hunk {
    let halves = |text: &str, at: usize| match (text[..at].chars().next_back(), text[at..].chars().next()) {
        (Some(first @ '\r'), Some(second @ '\n')) | (Some(first @ STAND_IN), Some(second)) => {
            Some((first.len_utf8(), second.len_utf8()))
        }
        _ => None,
    };
    let (before, _) = halves(old, from.start).or(halves(new, to.start)).unwrap_or_default();
    let (_, after) = halves(old, from.end).or(halves(new, to.end)).unwrap_or_default();
    Hunk { old: from.start - before..from.end + after, new: to.start - before..to.end + after }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(old: &str, new: &str) -> Vec<String> {
        let mark = |hunk: Hunk| format!("{} -{} +{}", hunk.old.start, &old[hunk.old.clone()], &new[hunk.new]);
        between(old, new, None).into_iter().map(mark).collect()
    }

    #[test]
    fn what_lies_between_and_beside_changes_is_left_alone() {
        assert_eq!(marked("a teh b\nmiddle\nword\n", "a the b\nmiddle\nwords\n"), ["2 -teh +the", "19 - +s"]);
        assert_eq!(marked("The end\n", "The start\n\nThe end\n"), ["0 - +The start\n\n"]);
        assert_eq!(marked("a\nb", "a\r\nb"), ["1 -\n +\r\n"]);
    }

    #[test]
    fn a_rewritten_passage_is_one_change() {
        let (old, new) = ("The wind hit the house all night.", "The storms battered the tower until dawn.");
        assert_eq!(marked(old, new), [format!("0 -{old} +{new}")]);
        assert_eq!(marked(&format!("A. {old} B."), &format!("A. {new} B.")), [format!("3 -{old} +{new}")]);
    }

    #[test]
    fn changes_rebuild_the_text_and_split_no_pair() {
        let mut random = fastrand::Rng::with_seed(16);
        let pieces = ["a", "ab", " ", "\n", "\r\n", "\r", "é", "è", "😀", "😁", "\u{FDD0}\u{E001}", "\u{FDD0}\u{E002}"];
        for _ in 0..20_000 {
            let [old, middle, new] =
                [(); 3].map(|()| (0..random.usize(..8)).map(|_| pieces[random.usize(..12)]).collect::<String>());
            let (mut rebuilt, mut copied) = (String::new(), 0);
            let places = |old: &str, new: &str| EditedRanges {
                hunks: between(old, new, None),
                old: old.into(),
                new: new.into(),
            };
            let by_way_of_middle = random.bool().then(|| places(&old, &middle).then(places(&middle, &new)));
            for hunk in between(&old, &new, by_way_of_middle.as_ref()) {
                for (text, range) in [(&old, &hunk.old), (&new, &hunk.new)] {
                    for (before, after) in [range.start, range.end].map(|at| text.split_at(at)) {
                        let is_split =
                            before.ends_with(STAND_IN) || (before.ends_with('\r') && after.starts_with('\n'));
                        assert!(!is_split, "{old:?} {new:?}");
                    }
                }
                rebuilt.extend([&old[copied..hunk.old.start], &new[hunk.new]]);
                copied = hunk.old.end;
            }
            assert_eq!(rebuilt + &old[copied..], new, "{old:?}");
        }
    }
}
