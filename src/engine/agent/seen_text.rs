//! One text as an agent knows it: the version that it last read or wrote, less the ranges that it has not seen.

use std::{ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{
    markdown::diff::{self, Hunk},
    workspace::Revision,
};

/// Past this many gaps, the whole text counts as changed.
const MAX_GAPS: usize = 500;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SeenText {
    revision: Revision,
    gaps: Vec<(Range<usize>, UnseenReason)>,
    /// Without it, as after a takeover, any change counts as a change everywhere.
    #[serde(skip)]
    pub text: Option<Arc<str>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum UnseenReason {
    Unread,
    /// An empty gap is an offset at which text was removed.
    Changed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Author {
    Agent,
    Other,
}

impl SeenText {
    pub fn unread(text: &Arc<str>, revision: Revision) -> Self {
        Self { revision, gaps: vec![(0..text.len(), UnseenReason::Unread)], text: Some(text.clone()) }
    }

    /// The agent was shown `range` of `text`.
    pub fn read(&mut self, text: &Arc<str>, revision: Revision, range: &Range<usize>) {
        if range.len() == text.len() {
            *self = Self { revision, gaps: Vec::new(), text: Some(text.clone()) };
        } else {
            self.rebase(text, &revision, Author::Other);
            self.mark_seen(range);
        }
    }

    /// The agent was shown how `text` differs from `base`. What it has never read stays unread.
    pub fn read_diff(&mut self, base: &Arc<str>, text: &Arc<str>, revision: &Revision) {
        if self.text.is_none() && self.revision == Revision::from_text(base) {
            self.text = Some(base.clone());
        }
        self.rebase(text, revision, Author::Other);
        let hunks = diff::by_line(text, base);
        let is_in_diff =
            |gap: &Range<usize>| hunks.iter().any(|hunk| hunk.old.start <= gap.start && gap.end <= hunk.old.end);
        self.gaps.retain(|(gap, reason)| *reason == UnseenReason::Unread || !is_in_diff(gap));
    }

    /// The agent's own write turned `before` into `after`. What others had changed stays unseen.
    pub fn record_own_edit(&mut self, before: &Arc<str>, after: &Arc<str>) {
        self.record_external_edits(before);
        self.rebase(after, &Revision::from_text(after), Author::Agent);
    }

    /// Why the agent has not seen one of `ranges` of `text`, or `None` if it has seen them all.
    pub fn find_unseen_reason(&self, text: &Arc<str>, ranges: &[Range<usize>]) -> Option<UnseenReason> {
        let mut current = self.clone();
        current.record_external_edits(text);
        let gaps = current.gaps.iter().filter(|(gap, _)| ranges.iter().any(|range| overlaps(gap, range)));
        gaps.map(|(_, reason)| *reason).max()
    }

    fn record_external_edits(&mut self, text: &Arc<str>) {
        if self.text.as_ref() != Some(text) {
            self.rebase(text, &Revision::from_text(text), Author::Other);
        }
    }

    /// Maps the gaps onto `text`.
    fn rebase(&mut self, text: &Arc<str>, revision: &Revision, author: Author) {
        match self.text.replace(text.clone()) {
            _ if std::mem::replace(&mut self.revision, revision.clone()) == *revision => {}
            Some(_) if author == Author::Agent && self.gaps.is_empty() => {}
            None => self.gaps = vec![(0..text.len(), UnseenReason::Changed)],
            Some(earlier) => {
                // The hunks lead from the new text to the earlier one, so tracing back moves a gap forward.
                let hunks = diff::by_line(text, &earlier);
                self.gaps.iter_mut().for_each(|(gap, _)| *gap = Hunk::map_to_old(&hunks, gap));
                if author == Author::Agent {
                    let insertions = hunks.iter().take(MAX_GAPS).filter(|hunk| hunk.new.is_empty());
                    insertions.for_each(|hunk| self.mark_seen(&hunk.old));
                } else {
                    self.gaps.extend(hunks.into_iter().map(|hunk| (hunk.old, UnseenReason::Changed)));
                }
            }
        }
        self.gaps.retain(|(gap, reason)| !gap.is_empty() || *reason == UnseenReason::Changed);
        if self.gaps.len() > MAX_GAPS {
            self.gaps = vec![(0..text.len(), UnseenReason::Changed)];
        }
    }

    fn mark_seen(&mut self, range: &Range<usize>) {
        for (gap, reason) in std::mem::take(&mut self.gaps) {
            if range.is_empty() || !overlaps(&gap, range) {
                self.gaps.push((gap, reason));
            } else {
                let sides = [gap.start..range.start, range.end..gap.end];
                self.gaps.extend(sides.into_iter().filter(|side| !side.is_empty()).map(|side| (side, reason)));
            }
        }
    }
}

/// Removed text belongs to the range that precedes it.
fn overlaps(gap: &Range<usize>, range: &Range<usize>) -> bool {
    if gap.is_empty() {
        (range.start < gap.start || range.start == 0) && gap.start <= range.end
    } else {
        gap.start < range.end && range.start < gap.end
    }
}

#[test]
fn only_changes_inside_a_range_make_it_stale() {
    let first = Arc::<str>::from("# A\na\nb\n# B\nc\n");
    let mut seen = SeenText::unread(&first, Revision::from_text(&first));
    seen.read(&first, Revision::from_text(&first), &(0..8));
    let check = |seen: &SeenText, text: &str, section: &str, expected| {
        let start = text.find(section).unwrap();
        assert_eq!(
            seen.find_unseen_reason(&text.into(), std::slice::from_ref(&(start..start + section.len()))),
            expected
        );
    };
    check(&seen, "# A\na\nb\n# B\nc\n", "# B\nc\n", Some(UnseenReason::Unread));
    check(&seen, "top\n# A\na\nb\n# B\ntyped\n", "# A\na\nb\n", None);
    check(&seen, "# A\na\nb\nmore\n# B\nc\n", "# A\na\nb\nmore\n", Some(UnseenReason::Changed));
    check(&seen, "# A\na\n# B\nc\n", "# A\na\n", Some(UnseenReason::Changed));
    seen.record_own_edit(&first, &"# A\nown\nb\n# B\nc\n# C\n".into());
    check(&seen, "# A\nown\nb\n# B\nc\n# C\n", "# A\nown\nb\n", None);
    check(&seen, "# A\nown\nb\n# B\nc\n# C\n", "# C\n", None);
}
