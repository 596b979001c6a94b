//! As much of a diff by word as a result or an error carries, and an account of the rest.

use std::{collections::HashMap, fmt::Write};

use super::{
    diff::Hunk,
    lines::{self, LineCounter},
    outline::{Flavor, Heading, outline},
    word_diff::{stretches, words, write_rows},
};

const SHORT_BYTES: usize = 2800;
/// A removal or an insertion longer than this loses its middle.
const SIDE_BYTES: usize = 240;
const NAMED_HEADINGS: usize = 12;
/// Once this much has been compared, the changes that are left out are only counted roughly.
const COMPARED_BYTES: usize = 256 * 1024;

/// The short diff of one text, for an error.
pub fn short(old: &str, new: &str) -> String {
    ShortDiff::of(old, new, Flavor::Markdown).finish("")
}

#[derive(Default)]
pub struct ShortDiff {
    text: String,
    left_out: usize,
    is_cut: bool,
    compared_bytes: usize,
    is_rough: bool,
    /// Those whose removal the rows do not show.
    lost_headings: Vec<String>,
}

impl ShortDiff {
    pub fn of(old: &str, new: &str, flavor: Flavor) -> Self {
        let mut diff = Self::default();
        diff.add(None, old, new, flavor);
        diff
    }

    /// `name` tells one text of several from the next.
    pub fn add(&mut self, name: Option<&str>, old: &str, new: &str, flavor: Flavor) {
        if self.has_seen_enough() && heading_marks(old) <= heading_marks(new) {
            self.left_out += usize::from(old != new);
            (self.is_cut, self.is_rough) = (true, true);
            return;
        }
        let mut changes = Vec::new();
        for stretch in stretches(old, new) {
            // A change takes some bytes of a row, so these later ones are never shown.
            if self.compared_bytes > COMPARED_BYTES && self.text.len() + 5 * changes.len() >= SHORT_BYTES {
                self.is_rough = true;
                changes.push(stretch);
            } else {
                self.compared_bytes += stretch.old.len().max(stretch.new.len());
                changes.extend(words(old, new, &stretch));
            }
        }
        self.compared_bytes += old.len();
        if let Some(name) = name.filter(|_| !changes.is_empty() && self.text.len() < SHORT_BYTES) {
            let _ = writeln!(self.text, "--- {name}");
        }
        let count =
            write_rows(&mut self.text, [old, new], &mut LineCounter::new(new), &changes, SHORT_BYTES, SIDE_BYTES);
        let (shown, left_out) = changes.split_at(count);
        let is_long = |hunk: &&Hunk| hunk.old.len().max(hunk.new.len()) > SIDE_BYTES;
        let hidden: Vec<&Hunk> = shown.iter().filter(is_long).chain(left_out).collect();
        self.left_out += left_out.len();
        self.is_cut |= !hidden.is_empty();
        let within = name.map(|name| format!(" in {name}")).unwrap_or_default();
        let lost = if hidden.is_empty() { Vec::new() } else { lost_headings(old, new, flavor, &hidden) };
        self.lost_headings.extend(lost.into_iter().map(|heading| format!("{heading:?}{within}")));
    }

    fn has_seen_enough(&self) -> bool {
        self.text.len() >= SHORT_BYTES && self.compared_bytes > COMPARED_BYTES
    }

    /// `pointer` is a sentence that says where the rest can be seen.
    pub fn finish(self, pointer: &str) -> String {
        let (left_out, lost) = (self.left_out, &self.lost_headings);
        let more = lost.len().checked_sub(NAMED_HEADINGS + 1).map(|count| format!(" and {} more", count + 1));
        let named = lost[..lost.len().min(NAMED_HEADINGS)].join(", ") + &more.unwrap_or_default();
        let sentences = [
            (left_out > 0)
                .then(|| format!("Changes not shown: {}{left_out}.", if self.is_rough { "at least " } else { "" })),
            (!lost.is_empty()).then(|| format!("Headings removed: {named}.")),
            self.is_cut.then(|| pointer.to_owned()),
        ];
        self.text + sentences.into_iter().flatten().collect::<Vec<_>>().join(" ").trim_end()
    }
}

/// How many lines start as a heading or its underline does.
fn heading_marks(text: &str) -> usize {
    let starts = std::iter::once(0).chain(super::lines::find_line_ends(text, 0));
    starts.filter(|&at| matches!(text.as_bytes()[at..], [b'#' | b'=', ..] | [b'-', b'-', ..])).count()
}

/// The headings that `new` has fewer of, if `hunks` remove them and do not merely correct them.
fn lost_headings(old: &str, new: &str, flavor: Flavor, hunks: &[&Hunk]) -> Vec<String> {
    let mut kept = HashMap::<String, usize>::new();
    for heading in outline(new, flavor) {
        *kept.entry(heading.text).or_default() += 1;
    }
    let is_hit = |heading: &Heading| {
        let line = lines::around(old, heading.offset);
        let near = hunks[hunks.partition_point(|hunk| hunk.old.end <= line.start)..]
            .iter()
            .take_while(|hunk| hunk.old.start < line.end);
        2 * near.map(|hunk| hunk.old.end.min(line.end) - hunk.old.start.max(line.start)).sum::<usize>()
            > heading.text.len()
    };
    let mut is_kept = |text: &String| kept.get_mut(text).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    let (hit, others): (Vec<Heading>, Vec<Heading>) = outline(old, flavor).into_iter().partition(is_hit);
    // Of two that have one name, the untouched one is the one that was kept.
    let lost = others
        .iter()
        .chain(&hit)
        .enumerate()
        .filter(|(index, heading)| !is_kept(&heading.text) && *index >= others.len());
    lost.map(|(_, heading)| lines::shorten(&heading.text, 80)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_change_has_its_line_and_a_few_words() {
        let old = "# Title\n\nIn teh morning the keeper climbed the long stair, and he wrote teh log.\r\nEnd";
        assert_eq!(
            short(old, &old.replace("teh", "the").replace("End", "The end\n")),
            "3: In [-teh-]{+the+} morning the keeper…\n3: …stair, and he wrote [-teh-]{+the+} log.\n4: [-End-]{+The end\n+}\n"
        );
        let old = "灯台守は毎晩記録をつけていたが嵐の夜だけは何も書かなかったと言われている";
        assert_eq!(short(old, &old.replace('嵐', "雪")), "1: …録をつけていたが[-嵐-]{+雪+}の夜だけは何も書…\n");
    }

    #[test]
    fn what_does_not_fit_is_counted_and_named() {
        let fixes = |count: usize| {
            let old =
                "The keeper climbed the long stair in teh morning, and wrote down all that he saw.\n\n".repeat(count);
            let diff = short(&format!("{old}## Notes\n"), &old.replace("teh", "the"));
            (diff.matches("[-teh-]{+the+}").count(), diff)
        };
        assert_eq!(fixes(25).0, 25);
        let (shown, diff) = fixes(100);
        assert!(diff.ends_with(&format!("not shown: {}. Headings removed: \"Notes\".", 101 - shown)), "{diff}");
    }

    #[test]
    fn a_corrected_heading_is_not_a_removed_one() {
        let old = format!("{}## In teh end\n", "One teh.\n\n".repeat(400));
        assert!(!short(&old, &old.replace("teh", "the")).contains("Headings"));
    }

    #[test]
    fn a_heading_is_named_however_many_files_come_before_it() {
        let (mut diff, old) = (ShortDiff::default(), "# A\n\nteh word\n".repeat(20));
        for _ in 0..2000 {
            diff.add(Some("a"), &old, &old.replace("teh", "the"), Flavor::Markdown);
        }
        diff.add(Some("b"), "# A\n\n## Notes\n", "# A\n", Flavor::Markdown);
        let text = diff.finish("");
        assert!(text.contains("not shown: at least") && text.ends_with("\"Notes\" in b."), "{text}");
    }
}
