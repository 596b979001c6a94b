//! A phrase that a line break interrupts, as in `north\nstar` for `north star`.

use std::ops::Range;

use super::{lines, masks::is_atx_heading};

/// One space, or a line break with the margin and the quote marks of the next line.
const GAP: &str = r"(?: |[ \t]*\n[ \t>]*)";

/// A regex for the literal `phrase` with a line break in place of any space. `None` unless it has several words.
pub fn to_regex(phrase: &str) -> Option<String> {
    let inner = phrase.trim_matches(' ');
    let words: Vec<String> = inner.split(' ').map(regex::escape).collect();
    let is_phrase = words.len() > 1 && !phrase.contains(['\r', '\n']) && !inner.contains("  ");
    is_phrase.then(|| phrase.replacen(inner, "\0", 1).replace('\0', &words.join(GAP)))
}

/// Whether each line break in `range` of `text` lies inside a paragraph.
pub fn is_in_paragraph(text: &str, range: &Range<usize>) -> bool {
    let matched = &text[range.clone()];
    let starts_block = |line: &str| line.trim_start_matches([' ', '\t', '>']).starts_with(['#', '|', '-', '*', '+']);
    !matched.contains('\n')
        || !(is_atx_heading(text[lines::around(text, range.start)].trim_start())
            || matched.split('\n').skip(1).any(starts_block))
}

/// The range to replace, and its replacement, that put `new_text` in place of `range` and keep the line break there.
pub fn keep_line_breaks(text: &str, range: Range<usize>, new_text: &str) -> (Range<usize>, String) {
    let matched = &text[range.clone()];
    let mut words: Vec<String> = new_text.split(' ').map(|word| format!("{word} ")).collect();
    let last_index = words.len() - 1;
    words[last_index].pop();
    let mut unplaced = None;
    for (index, gap) in list_gaps(matched).enumerate().filter(|(_, gap)| gap.contains(['\r', '\n'])) {
        match words.get_mut(index.min(last_index.saturating_sub(1))).filter(|word| word.ends_with(' ')) {
            Some(word) => word.replace_range(word.len() - 1.., gap),
            None => unplaced = Some(gap),
        }
    }
    let replacement = words.concat();
    // One word has no space for the break, so it takes that of a space beside it.
    match unplaced.filter(|_| last_index == 0) {
        Some(gap) if text[range.end..].starts_with(' ') => {
            let start = range.start - usize::from(new_text.is_empty() && text[..range.start].ends_with(' '));
            (start..range.end + 1, replacement + gap)
        }
        Some(gap)
            if !new_text.is_empty()
                && text[..range.start]
                    .strip_suffix(' ')
                    .is_some_and(|before| before.ends_with(char::is_alphanumeric)) =>
        {
            (range.start - 1..range.end, [gap, &replacement].concat())
        }
        _ => (range, replacement),
    }
}

/// What stands between the words of a match.
fn list_gaps(matched: &str) -> impl Iterator<Item = &str> {
    let mut rest = matched.trim_start_matches(' ');
    std::iter::from_fn(move || {
        let from_gap = &rest[rest.find([' ', '\t', '\r', '\n'])?..];
        rest = from_gap.trim_start_matches([' ', '\t']);
        if rest.starts_with(['\r', '\n']) {
            rest = rest.trim_start_matches(['\r', '\n', ' ', '\t', '>']);
        }
        Some(&from_gap[..from_gap.len() - rest.len()])
    })
}
