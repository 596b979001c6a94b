//! A text that was made from another by adding and removing bytes, with the way back to the original's offsets.

use std::{borrow::Cow, ops::Range};

pub struct Converted<'a> {
    pub text: Cow<'a, str>,
    /// Where each copied segment starts, here and in the original.
    pub(super) segment_starts: Vec<(usize, usize)>,
}

impl<'a> Converted<'a> {
    /// `original[start..]`.
    pub(super) fn from_suffix(original: &'a str, start: usize) -> Self {
        Self { text: original[start..].into(), segment_starts: vec![(0, start)] }
    }

    pub(super) fn map_offset(&self, offset: usize) -> usize {
        let index = self.segment_starts.partition_point(|(start, _)| *start <= offset).saturating_sub(1);
        let (start, original_start) = self.segment_starts[index];
        original_start + offset.saturating_sub(start)
    }

    pub(super) fn map_range(&self, range: &Range<usize>) -> Range<usize> {
        let start = self.map_offset(range.start);
        start..if range.is_empty() { start } else { self.map_offset(range.end - 1) + 1 }
    }
}
