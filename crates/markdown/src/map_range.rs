//! Finds a range of one text in a similar text.

use std::ops::Range;

use super::diff::{self, Hunk};

/// Where `range` of `from` is in `to`. Line endings may differ. An end inside a changed word moves outwards.
pub fn map_range(from: &str, to: &str, range: Range<usize>) -> Range<usize> {
    if from == to {
        return range;
    }
    let [(from_lines, from_starts), (to_lines, to_starts)] = [from, to].map(split_lines);
    let hunks = diff::by_item(&to_lines, &from_lines);
    let map_offset = |offset: usize| {
        let line = from_starts.partition_point(|start| *start <= offset) - 1;
        let preceding = hunks[..hunks.partition_point(|hunk| hunk.new.start <= line)].last();
        let Some(Hunk { old, new }) = preceding.filter(|hunk| line < hunk.new.end) else {
            let to_line = preceding.map_or(line, |hunk| hunk.old.end + line - hunk.new.end);
            let mapped = to_starts[to_line] + (offset - from_starts[line]).min(to_lines[to_line].len());
            return mapped..mapped;
        };
        let get_bytes = |text: &str, starts: &[usize], lines: &Range<usize>| {
            starts[lines.start].min(text.len())..starts[lines.end].min(text.len())
        };
        let from_bytes = get_bytes(from, &from_starts, new);
        let to_bytes = get_bytes(to, &to_starts, old);
        let words = diff::by_word(&to[to_bytes.clone()], &from[from_bytes.clone()]);
        let mapped = Hunk::map_to_old(&words, &(offset - from_bytes.start..offset - from_bytes.start));
        to_bytes.start + mapped.start..to_bytes.start + mapped.end
    };
    let start = map_offset(range.start).start;
    start..if range.is_empty() { start } else { map_offset(range.end).end }
}

/// The lines without their endings, and their offsets. One more offset lies past the end of `text`.
fn split_lines(text: &str) -> (Vec<&str>, Vec<usize>) {
    let starts = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]).map(|index| index + 1);
    (text.split('\n').map(|line| line.trim_end_matches('\r')).collect(), [0].into_iter().chain(starts).collect())
}

#[test]
fn a_range_is_found_past_rewritten_lines() {
    let from = "```jsx\n\n```\n\n| a | cell |\n| --- | --- |\nend é\n";
    let to = "```js\r\n```\r\n\r\n|a|cell|\r\n|:--|--:|\r\nend é";
    for selected in ["cell", "end é", "é"] {
        let start = from.find(selected).unwrap();
        assert_eq!(&to[map_range(from, to, start..start + selected.len())], selected);
    }
    assert_eq!(map_range(from, to, from.len()..from.len()), to.len()..to.len());
}
