//! A line ends in LF, CRLF or CR, as in CommonMark. Parsers get a text in which each lone CR is an LF, which keeps
//! every offset valid.

use std::{borrow::Cow, ops::Range};

use super::{diff, lines};

/// The offset of each CR that no LF follows.
pub fn find_lone_returns(text: &[u8], range: Range<usize>) -> impl Iterator<Item = usize> {
    let returns = memchr::memchr_iter(b'\r', &text[range.clone()]).map(move |index| range.start + index);
    returns.filter(|index| text.get(index + 1) != Some(&b'\n'))
}

pub fn replace_lone_returns(text: &str) -> Cow<'_, str> {
    let mut result = Cow::Borrowed(text);
    for index in find_lone_returns(text.as_bytes(), 0..text.len()) {
        result.to_mut().replace_range(index..=index, "\n");
    }
    result
}

/// `edited` was made from `original` with its lone CRs replaced. This puts them back, and keeps every offset.
pub fn restore_lone_returns(original: &str, edited: String) -> String {
    let Cow::Owned(replaced) = replace_lone_returns(original) else { return edited };
    if !original.contains('\n') && !edited.contains('\r') {
        return edited.replace('\n', "\r");
    }
    let mut result = String::with_capacity(edited.len());
    let mut copied = 0;
    for hunk in diff::by_line(&replaced, &edited) {
        result.extend([&original[copied..hunk.old.start], &edited[hunk.new]]);
        copied = hunk.old.end;
    }
    result + &original[copied..]
}

/// The ending of `line`, or of the line above if it is the last and has none.
pub fn get_ending(text: &str, line: &Range<usize>) -> Option<&'static str> {
    let end = if text[line.clone()].ends_with(['\r', '\n']) { line.end } else { line.start };
    ["\r\n", "\n", "\r"].into_iter().find(|ending| text[..end].ends_with(ending))
}

/// `text` with `ending` in place of each LF and CRLF.
pub fn convert_endings(text: &str, ending: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', ending)
}

/// `inserted` with the line endings that `text` has at `offset`. If it has none, they stay.
pub fn with_endings_of(text: &str, offset: usize, inserted: &str) -> String {
    get_ending(text, &lines::around(text, offset))
        .map_or_else(|| inserted.to_owned(), |ending| convert_endings(inserted, ending))
}
