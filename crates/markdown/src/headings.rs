//! An outline that follows a list of edits, so that only the sections around each are parsed again.

use std::ops::Range;

use super::{
    containers::may_have_containers,
    lines,
    masks::MAX_TAG_BYTES,
    outline::{Flavor, Heading, body_start, outline},
};

/// The headings of one text, which each method is handed.
pub struct Headings {
    pub all: Vec<Heading>,
    flavor: Flavor,
}

impl Headings {
    pub fn of(text: &str, flavor: Flavor) -> Self {
        Self { all: outline(text, flavor), flavor }
    }

    /// Whether the first heading from `offset` on, which is after `range`, stays one if `inserted` replaces that.
    pub fn keeps(&self, offset: usize, text: &str, range: &Range<usize>, inserted: &str) -> bool {
        let next = self.all.get(self.all.partition_point(|heading| heading.offset < offset));
        let Some(next) = next else { return true };
        let moved = next.offset + inserted.len() - range.len();
        self.reparse(text, range, inserted).1.iter().any(|heading| heading.offset == moved)
    }

    /// Becomes the outline of `text` with `inserted` in place of `range`.
    pub fn follow(&mut self, text: &str, range: &Range<usize>, inserted: &str) {
        let (stale, fresh) = self.reparse(text, range, inserted);
        let [removed, added] = [&text[range.clone()], inserted].map(|part| lines::line_at(part, part.len()));
        for heading in &mut self.all[stale.end..] {
            heading.offset = heading.offset + inserted.len() - range.len();
            heading.line = heading.line + added - removed;
        }
        for container in self.all.iter_mut().filter_map(|heading| heading.container.as_mut()) {
            *container = shift_container(container, range, inserted);
        }
        self.all.splice(stale, fresh);
    }

    /// The indexes of the headings that such a change may affect, and those that take their place.
    fn reparse(&self, text: &str, range: &Range<usize>, inserted: &str) -> (Range<usize>, Vec<Heading>) {
        // An MDX tag hides the headings inside it, however it comes to be closed.
        let reach = if self.flavor == Flavor::Mdx { MAX_TAG_BYTES } else { 0 };
        let line_start = lines::around(text, range.start).start;
        let above = &self.all[..self.all.partition_point(|heading| heading.offset < line_start)];
        let is_clear = |heading: &Heading| above.last().is_some_and(|last| heading.line + reach <= last.line);
        let first = above.iter().rposition(|heading| heading.starts_afresh && is_clear(heading));
        let first = first.filter(|_| !may_gain_front_matter(text));
        let (start, skipped_lines) = first.map_or((0, 0), |at| (above[at].offset, above[at].line - 1));
        let changed_up_to = |end: usize| [&text[start..range.start], inserted, &text[range.end..end]].concat();
        let container = first.and_then(|index| above[index].container.as_ref());
        let parse = |part: &str| -> Vec<Heading> {
            let relocate = |heading: Heading| Heading {
                offset: heading.offset + start,
                line: heading.line + skipped_lines,
                container: container.map(|container| shift_container(container, range, inserted)),
                ..heading
            };
            outline(part, self.flavor).into_iter().map(relocate).collect()
        };
        // A fence may pair with one that is any distance away.
        let has_fences = |part: &str, end: usize| may_have_containers(part) || may_have_containers(&text[start..end]);

        // If the next heading still starts afresh, all below it is as it was.
        let below = self.all.partition_point(|heading| heading.offset < range.end);
        if let Some(last) = (below..self.all.len()).find(|&at| self.all[at].starts_afresh) {
            let offset = self.all[last].offset;
            let end = lines::start_of(&text[offset..], reach + 2).map_or(text.len(), |end| offset + end);
            let part = changed_up_to(end);
            let (mut fresh, moved) = (parse(&part), offset + inserted.len() - range.len());
            fresh.retain(|heading| heading.offset <= moved);
            if fresh.last().is_some_and(|heading| heading.offset == moved && heading.starts_afresh)
                && !may_gain_front_matter(&part)
                && !has_fences(&part, end)
            {
                return (first.unwrap_or(0)..last + 1, fresh);
            }
        }
        let part = changed_up_to(text.len());
        if has_fences(&part, text.len()) {
            return (0..self.all.len(), outline(&[&text[..start], &part].concat(), self.flavor));
        }
        (first.unwrap_or(0)..self.all.len(), parse(&part))
    }
}

/// The range of `container` once `inserted` has replaced `range`, which holds neither of its fences.
fn shift_container(container: &Range<usize>, range: &Range<usize>, inserted: &str) -> Range<usize> {
    let shift = |offset: usize| if offset < range.end { offset } else { offset + inserted.len() - range.len() };
    shift(container.start)..shift(container.end)
}

/// Whether the text opens front matter that a later line could close.
fn may_gain_front_matter(text: &str) -> bool {
    text[body_start(text)..].len() >= text.trim_start_matches('\u{FEFF}').len()
        && ["---", "+++"].iter().any(|opener| text.trim_start_matches('\u{FEFF}').starts_with(opener))
}

#[test]
fn following_an_edit_gives_what_parsing_it_all_does() {
    let parts = [
        "# A\n",
        "## B\n",
        "x\n",
        "\n",
        "```\n",
        "::: a\n",
        ":::\n",
        "---\n",
        "===\n",
        "$$\n",
        "<!--\n",
        "-->\n",
        "- a\n",
        "    # C\n",
        "<A\n",
        "/>\n",
        "#",
        "> ",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..600 {
        let (flavor, most) = if round % 20 == 0 { (Flavor::Mdx, 900) } else { (Flavor::Markdown, 40) };
        let mut some = |most: usize| -> String {
            (0..random.usize(..most))
                .map(|_| parts[random.usize(..if round % 3 == 0 { 9 } else { parts.len() })])
                .collect()
        };
        let (mut text, insertions) = (some(most), [(); 8].map(|()| some(4)));
        let mut headings = Headings::of(&text, flavor);
        for inserted in insertions {
            let start = random.usize(..=text.len());
            let range = start..text.len().min(start + random.usize(..8));
            headings.follow(&text, &range, &inserted);
            text.replace_range(range, &inserted);
            let describe = |all: &[Heading]| -> Vec<_> {
                all.iter().map(|it| (it.offset, it.line, it.text.clone(), it.container.clone())).collect()
            };
            assert_eq!(describe(&headings.all), describe(&outline(&text, flavor)), "{text:?}");
        }
    }
}
