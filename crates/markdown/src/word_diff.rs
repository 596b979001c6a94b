//! Diffs for people and models to read: `12: …in the [-teh-]{+the+} morning…`.
//!
//! Each row starts with its line in the new text, and has a few words on either side of its changes.

use std::fmt::Write;

use super::{
    diff::{self, Hunk},
    lines::{self, LineCounter, floor_boundary},
};

const CONTEXT_BYTES: usize = 24;
/// Changes that are further apart can be undone separately.
const MAX_HUNK_GAP_BYTES: usize = 12;
/// A changed stretch longer than this is compared a line at a time, and a longer line as a whole.
pub(super) const WORD_BY_WORD_BYTES: usize = 64 * 1024;
/// How many lines may have been added or removed at one place in such a stretch.
const LINE_REACH: usize = 16;

/// Every change in full, a stretch of changed lines at a time. The first `skipped` cost next to nothing.
pub fn passages<'a>(old: &'a str, new: &'a str, skipped: usize) -> impl Iterator<Item = String> + use<'a> {
    let mut counter = LineCounter::new(new);
    stretches(old, new).skip(skipped).map(move |stretch| {
        let mut text = String::new();
        write_rows(&mut text, [old, new], &mut counter, &words(old, new, &stretch), usize::MAX, usize::MAX);
        text
    })
}

/// The runs of changed words, grouped where they are part of one phrase. Each group is one numbered hunk of a change.
pub fn list_hunks<'a>(old: &'a str, new: &'a str) -> impl Iterator<Item = Vec<Hunk>> + use<'a> {
    stretches(old, new).flat_map(|stretch| {
        let words = words(old, new, &stretch);
        words
            .chunk_by(|hunk, next| find_row_gap(new, hunk, next).is_some_and(|gap| gap.len() <= MAX_HUNK_GAP_BYTES))
            .map(<[Hunk]>::to_vec)
            .collect::<Vec<_>>()
    })
}

/// One row for each of [`list_hunks`].
pub fn format_hunks<'a>(old: &'a str, new: &'a str) -> impl Iterator<Item = String> + use<'a> {
    let mut counter = LineCounter::new(new);
    list_hunks(old, new).map(move |words| {
        let mut row = String::new();
        write_rows(&mut row, [old, new], &mut counter, &words, usize::MAX, usize::MAX);
        row
    })
}

/// The text between two changes, if they are close enough to share a row.
fn find_row_gap<'a>(new: &'a str, hunk: &Hunk, next: &Hunk) -> Option<&'a str> {
    Some(&new[hunk.new.end..next.new.start]).filter(|gap| gap.len() <= 2 * CONTEXT_BYTES && !gap.contains(['\r', '\n']))
}

/// The changed lines, in runs that are short enough to compare by word.
pub(super) fn stretches<'a>(old: &'a str, new: &'a str) -> impl Iterator<Item = Hunk> + use<'a> {
    diff::by_line(old, new).into_iter().flat_map(|hunk| line_pairs(old, new, &hunk))
}

/// Each changed run of words in a stretch.
pub(super) fn words(old: &str, new: &str, stretch: &Hunk) -> Vec<Hunk> {
    let (before, after) = (&old[stretch.old.clone()], &new[stretch.new.clone()]);
    let words = if before.len().max(after.len()) > WORD_BY_WORD_BYTES {
        vec![Hunk { old: 0..before.len(), new: 0..after.len() }]
    } else {
        join_close(diff::by_word(before, after))
    };
    let in_texts = |hunk: Hunk| without_long_ends(old, new, hunk.shifted(stretch.old.start, stretch.new.start));
    words.into_iter().map(in_texts).filter(|hunk| !(hunk.old.is_empty() && hunk.new.is_empty())).collect()
}

/// Splits a long stretch into lines that belong together.
fn line_pairs(old: &str, new: &str, hunk: &Hunk) -> Vec<Hunk> {
    if hunk.old.len().max(hunk.new.len()) <= WORD_BY_WORD_BYTES {
        return vec![hunk.clone()];
    }
    let (mut pairs, mut rest) = (Vec::new(), hunk.clone());
    while !rest.old.is_empty() && !rest.new.is_empty() {
        let (before, after) = (&old[rest.old.clone()], &new[rest.new.clone()]);
        let [first_before, first_after] = [before, after].map(|text| lines::around(text, 0).end);
        // A line that is much more like a later one of the other text has had lines put in, or taken out, before it.
        let skipped = |text: &str, line: &str| {
            let starts = lines::split(text)
                .scan(0, |start, other| Some((std::mem::replace(start, *start + other.len()), other)));
            starts.take(LINE_REACH).find(|(_, other)| is_alike(line, other)).map(|(start, _)| start)
        };
        let (old_bytes, new_bytes) =
            match (skipped(after, &before[..first_before]), skipped(before, &after[..first_after])) {
                (Some(added @ 1..), _) => (0, added),
                (None, Some(removed @ 1..)) => (removed, 0),
                _ => (first_before, first_after),
            };
        pairs.push(Hunk {
            old: rest.old.start..rest.old.start + old_bytes,
            new: rest.new.start..rest.new.start + new_bytes,
        });
        (rest.old.start, rest.new.start) = (rest.old.start + old_bytes, rest.new.start + new_bytes);
    }
    pairs.push(rest);
    pairs
}

/// Whether two lines share a third of their bytes at their ends.
fn is_alike(left: &str, right: &str) -> bool {
    3 * (lines::common_prefix(left, right) + lines::common_suffix(left, right)) >= left.len().max(right.len())
}

/// A rewritten phrase reads better whole than cut up at each space that it happens to keep.
fn join_close(hunks: Vec<Hunk>) -> Vec<Hunk> {
    let mut joined: Vec<Hunk> = Vec::new();
    for hunk in hunks {
        match joined.last_mut().filter(|last| hunk.new.start - last.new.end <= 2) {
            Some(last) => (last.old.end, last.new.end) = (hunk.old.end, hunk.new.end),
            None => joined.push(hunk),
        }
    }
    joined
}

/// In a script without spaces, a "word" can be a whole sentence.
fn without_long_ends(old: &str, new: &str, mut hunk: Hunk) -> Hunk {
    let long = |shared: usize| if shared > CONTEXT_BYTES { shared } else { 0 };
    let start = long(lines::common_prefix(&old[hunk.old.clone()], &new[hunk.new.clone()]));
    (hunk.old.start, hunk.new.start) = (hunk.old.start + start, hunk.new.start + start);
    let end = long(lines::common_suffix(&old[hunk.old.clone()], &new[hunk.new.clone()]));
    Hunk { old: hunk.old.start..hunk.old.end - end, new: hunk.new.start..hunk.new.end - end }
}

/// Adds rows until `text` has `budget` bytes, and says how many changes they show.
pub(super) fn write_rows(
    text: &mut String,
    [old, new]: [&str; 2],
    counter: &mut LineCounter<'_>,
    changes: &[Hunk],
    budget: usize,
    side: usize,
) -> usize {
    let mut is_in_row = false;
    for (index, hunk) in changes.iter().enumerate() {
        if !is_in_row {
            if text.len() >= budget {
                return index;
            }
            let _ = write!(text, "{}: {}", counter.line_at(hunk.new.start), words_before(new, hunk.new.start));
        }
        for (open, words, close) in [("[-", &old[hunk.old.clone()], "-]"), ("{+", &new[hunk.new.clone()], "+}")] {
            if !words.is_empty() {
                text.extend([open, &without_middle(words, side), close]);
            }
        }
        let gap = changes.get(index + 1).and_then(|next| find_row_gap(new, hunk, next)).filter(|_| text.len() < budget);
        is_in_row = gap.is_some();
        text.push_str(&gap.map_or_else(|| words_after(new, hunk.new.end) + "\n", str::to_owned));
    }
    changes.len()
}

fn words_before(text: &str, offset: usize) -> String {
    let start = floor_boundary(text, offset.saturating_sub(CONTEXT_BYTES));
    let near = &text[start..offset];
    match near.rsplit_once(['\r', '\n']) {
        Some((_, line)) => line.to_owned(),
        None if start == 0 => near.to_owned(),
        None => ["…", near.split_once(' ').map(|(_, whole)| whole).filter(|whole| !whole.is_empty()).unwrap_or(near)]
            .concat(),
    }
}

fn words_after(text: &str, offset: usize) -> String {
    let end = floor_boundary(text, offset + CONTEXT_BYTES);
    let near = &text[offset..end];
    match near.split_once(['\r', '\n']) {
        Some((line, _)) => line.to_owned(),
        None if end == text.len() => near.to_owned(),
        None => [near.rsplit_once(' ').map(|(whole, _)| whole).filter(|whole| !whole.is_empty()).unwrap_or(near), "…"]
            .concat(),
    }
}

pub fn without_middle(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let (head, tail) = (floor_boundary(text, bytes / 2), floor_boundary(text, text.len() - bytes / 4));
    format!("{} …({} more characters)… {}", &text[..head], text[head..tail].chars().count(), &text[tail..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_compared_by_word_though_it_gains_a_line() {
        let old = (0..2000)
            .map(|number| format!("- Item {number} of teh list, with some more words\n"))
            .collect::<Vec<_>>()
            .concat();
        let diff: String =
            passages(&old, &old.replace("teh", "the").replace("- Item 700 ", "New.\n- Item 700 "), 0).collect();
        assert_eq!((diff.matches("[-teh-]{+the+}").count(), diff.matches("{+").count()), (2000, 2001));
    }

    #[test]
    fn a_complete_diff_has_every_change() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut text = || -> String {
                let words = ["a", "é", " ", "\n", "\r\n", "漢字漢字漢字漢字漢字", "# h\n", "a long run of words, "];
                (0..random.usize(..30)).map(|_| words[random.usize(..words.len())]).collect()
            };
            let (old, new) = (text(), text());
            let mut patched = old.clone();
            let changes: Vec<Hunk> = stretches(&old, &new).flat_map(|stretch| words(&old, &new, &stretch)).collect();
            for hunk in changes.into_iter().rev() {
                assert!(passages(&old, &new, 0).collect::<String>().contains(&new[hunk.new.clone()]));
                patched.replace_range(hunk.old, &new[hunk.new]);
            }
            assert_eq!(patched, new);
        }
    }
}
