//! Maps the user's edits from the editor's view back to the source text.
//!
//! Every difference between the normalized form and the view is an edit by the user. A line or cell without one keeps
//! its source bytes. A carriage return cannot be typed, so it never counts as an edit.

use std::{borrow::Cow, collections::HashMap, ops::Range};

use super::{
    Mode,
    blocks::{find_blocks, is_space, parse_fence_language, split_cells, trim},
    normalize::{Line, Role, may_change, normalize_lines},
};
use crate::markdown::{
    diff::{self, Hunk},
    lines::common_prefix,
};

/// How many lines of a hunk are searched for a line's counterpart.
const MAX_PAIRING_DISTANCE: usize = 64;

/// The difference between a source text and a view, in the mode that minimizes it.
pub struct Comparison<'a> {
    text: &'a str,
    /// The text's lines, each with its line break.
    sources: Vec<&'a str>,
    form: Vec<Line<'a>>,
    displayed: Vec<&'a str>,
    displays_returns: bool,
    hunks: Vec<Hunk>,
    /// The number of added non-whitespace bytes, and the number of changed lines.
    pub distance: (usize, usize),
}

/// Whether `displayed` is a normalized form of `text`, without any edit.
pub fn is_normalized_form(text: &str, displayed: &str) -> bool {
    Comparison::new(text, displayed).is_exact()
}

impl<'a> Comparison<'a> {
    pub fn new(text: &'a str, displayed: &'a str) -> Self {
        let mut best = Self {
            text,
            sources: vec![],
            form: vec![],
            displayed: vec![],
            displays_returns: false,
            hunks: vec![],
            distance: (0, 0),
        };
        if text == displayed {
            return best;
        }
        best.displayed = displayed.split('\n').map(strip_line_ending).collect();
        (best.distance, best.displays_returns) = ((usize::MAX, 0), displayed.contains('\r'));
        // A keystroke in the raw view also converts each lone carriage return to a line feed.
        for splits_at_returns in [false, true].into_iter().take(1 + usize::from(has_lone_carriage_return(text))) {
            let sources = split_lines(text, splits_at_returns);
            let lines: Vec<&str> = sources.iter().map(|line| strip_line_ending(line)).collect();
            let mut modes = vec![Mode::PLAIN];
            if may_change(text) {
                modes.extend([Mode::RELOADED_AND_TYPED, Mode::RELOADED, Mode::RAW_VIEW, Mode::WRITE_VIEW]);
            }
            let mut tried: Vec<Vec<Cow<'_, str>>> = Vec::new();
            while let Some(mode) = modes.pop().filter(|_| !best.is_exact()) {
                let form = normalize_lines(&lines, mode);
                let texts: Vec<_> = form.iter().map(|line| line.displayed.clone()).collect();
                if tried.contains(&texts) {
                    continue;
                }
                // The write view may be partway through the loose fences.
                let same = texts.iter().zip(&best.displayed).take_while(|(old, new)| old == *new).count();
                let emptied_count =
                    form[..same.saturating_sub(3)].iter().filter(|line| line.role == Role::Emptied).count();
                if mode.emptied_count == usize::MAX && emptied_count > 0 {
                    modes.push(Mode { emptied_count, ..mode });
                }

                let (hunks, distance) =
                    diff_lines(&texts.iter().map(|line| &**line).collect::<Vec<_>>(), &best.displayed);
                if distance < best.distance {
                    best = Self { sources: sources.clone(), form, hunks, distance, ..best };
                }
                tried.push(texts);
            }
        }
        best
    }

    pub fn is_exact(&self) -> bool {
        self.distance == (0, 0)
    }

    /// How many bytes of words the user has changed.
    pub fn count_changed_bytes(&self) -> usize {
        let old = |hunk: &Hunk| self.form[hunk.old.clone()].iter().map(|line| &*line.displayed).collect::<Vec<_>>();
        self.hunks
            .iter()
            .map(|hunk| diff::distance(&old(hunk).join("\n"), &self.displayed[hunk.new.clone()].join("\n")))
            .sum()
    }

    /// The text with the user's changes.
    pub fn map_edits_to_source(&self) -> Cow<'a, str> {
        if self.is_exact() {
            return self.text.into();
        }
        let first_ending = self.sources.first().map(|line| get_line_ending(line)).filter(|ending| !ending.is_empty());
        let mut output = Output { text: String::new(), ending: first_ending.unwrap_or("\n"), is_started: false };
        // In the write view the caret can land after a line's carriage return.
        let keeps_returns = has_lone_carriage_return(self.text);
        let mut copied = 0;
        let mut columns = Vec::new();
        let mut is_moving = false;
        // A line that one hunk removes and another adds was moved, and keeps its source bytes.
        let removed =
            self.hunks.iter().flat_map(|hunk| &self.form[hunk.old.clone()]).filter(|line| line.role != Role::Emptied);
        let removed: HashMap<&str, &Line<'_>> = removed.map(|line| (&*line.displayed, line)).collect();
        for (index, hunk) in self.hunks.iter().enumerate() {
            self.copy(copied..hunk.old.start, &mut output);
            if index > 0 && self.has_orphaned_blank_line(&self.hunks[index - 1], hunk) {
                output.push("", "");
            }
            let (old, new) = (&self.form[hunk.old.clone()], &self.displayed[hunk.new.clone()]);
            let new = &new[..new.len() - usize::from(self.ends_in_spurious_line(hunk, copied))];
            for (typed, counterpart) in new.iter().zip(pair_lines(old, new)) {
                let moved = removed.get(typed).filter(|line| line.role != Role::Rule || is_moving).copied();
                is_moving = moved.is_some();
                if let Some(source) = moved.and_then(|line| line.source).map(|index| self.sources[index]) {
                    output.push(strip_line_ending(source), get_line_ending(source));
                    continue;
                }
                let typed = if keeps_returns { (*typed).to_owned() } else { typed.replace('\r', "") };
                match counterpart.and_then(|line| Some((line.role, self.sources[line.source?]))) {
                    Some((role, source)) => {
                        let kept = restore_source_bytes(role, strip_line_ending(source), &typed, &mut columns);
                        output.push(kept.as_ref().unwrap_or(&typed), get_line_ending(source));
                    }
                    None => output.push(&typed, ""),
                }
            }
            copied = hunk.old.end;
        }
        self.copy(copied..self.form.len(), &mut output);
        output.text.into()
    }

    /// On the first keystroke in a CRLF code block, the write view converts its last carriage return to an empty line.
    /// If no carriage return remains, only another edit in the block identifies that line.
    fn ends_in_spurious_line(&self, hunk: &Hunk, last_change_end: usize) -> bool {
        let is_code = |line: &Line<'_>| line.role == Role::Code;
        let blank =
            self.form[hunk.old.end..].iter().take_while(|line| is_code(line) && line.displayed.is_empty()).count();
        let (above, below) = self.form.split_at(hunk.old.end + blank);
        let ends_code = above.last().filter(|line| is_code(line) && !below.first().is_some_and(is_code));
        let has_other_change = hunk.old.len() + hunk.new.len() > 1
            || (last_change_end > 0 && above[last_change_end..].iter().all(is_code));
        ends_code.and_then(|line| line.source).is_some_and(|source| self.sources[source].ends_with("\r\n"))
            && self.displayed[hunk.new.clone()].last() == Some(&"")
            && (self.displays_returns || has_other_change)
    }

    /// The editor inserts a blank line in an empty block. Once both fences are deleted, that line is the user's.
    fn has_orphaned_blank_line(&self, above: &Hunk, below: &Hunk) -> bool {
        let between = &self.form[above.old.end..below.old.start];
        matches!(between, [line] if line.source.is_none() && line.displayed.is_empty())
            && !above.old.is_empty()
            && !below.old.is_empty()
    }

    fn copy(&self, lines: Range<usize>, output: &mut Output<'a>) {
        for source in self.form[lines].iter().filter_map(|line| Some(self.sources[line.source?])) {
            output.push(strip_line_ending(source), get_line_ending(source));
        }
    }
}

struct Output<'a> {
    text: String,
    /// The last line's ending, which is written once another line follows. A new line inherits it.
    ending: &'a str,
    is_started: bool,
}

impl<'a> Output<'a> {
    fn push(&mut self, line: &str, ending: &'a str) {
        self.text.extend([if self.is_started { self.ending } else { "" }, line]);
        (self.is_started, self.ending) = (true, if ending.is_empty() { self.ending } else { ending });
    }
}

/// Compares whole blocks first, so that the fences of one are not matched with those of another.
fn diff_lines(old: &[&str], new: &[&str]) -> (Vec<Hunk>, (usize, usize)) {
    let starts = |lines: &[&str]| -> Vec<usize> {
        find_blocks(lines, Mode::RAW_VIEW).into_iter().map(|(_, range)| range.start).chain([lines.len()]).collect()
    };
    let (old_starts, new_starts) = (starts(old), starts(new));
    let [old_blocks, new_blocks] = [(old, &old_starts), (new, &new_starts)]
        .map(|(lines, starts)| starts.windows(2).map(|pair| &lines[pair[0]..pair[1]]).collect::<Vec<_>>());
    let mut hunks = Vec::new();
    for Hunk { old: from, new: to } in diff::by_item(&old_blocks, &new_blocks) {
        let (from, to) = (old_starts[from.start]..old_starts[from.end], new_starts[to.start]..new_starts[to.end]);
        let inner = diff::by_item(&old[from.clone()], &new[to.clone()]).into_iter();
        hunks.extend(inner.map(|hunk| hunk.shifted(from.start, to.start)));
    }
    let added = hunks.iter().flat_map(|hunk| &new[hunk.new.clone()]).map(|line| trim(line).len()).sum();
    let distance = (added, hunks.iter().map(|hunk| hunk.old.len() + hunk.new.len()).sum());
    (hunks, distance)
}

/// For each new line, the old one that it was most likely made from. The pairs keep their order.
fn pair_lines<'f, 'a>(old: &'f [Line<'a>], new: &[&str]) -> Vec<Option<&'f Line<'a>>> {
    let get_similarity = |from: usize, to: usize| {
        let (from, to) = (&*old[from].displayed, new[to]);
        common_prefix(from, to) + from.bytes().rev().zip(to.bytes().rev()).take_while(|(a, b)| a == b).count()
    };
    let (fewer, more) = (old.len().min(new.len()), old.len().max(new.len()));
    let ordered = |few: usize, many: usize| if old.len() == fewer { (few, many) } else { (many, few) };
    let mut counterparts = vec![None; new.len()];
    let mut next = 0;
    for few in 0..fewer {
        let choices = next..=(more - fewer + few).min(next + MAX_PAIRING_DISTANCE);
        let best = choices
            .rev()
            .map(|many| (many, ordered(few, many)))
            .max_by_key(|(_, (from, to))| get_similarity(*from, *to));
        if let Some((many, (from, to))) = best {
            (counterparts[to], next) = (Some(&old[from]), many + 1);
        }
    }
    counterparts
}

/// `typed` with the bytes of `source` that normalization removed. `columns` passes a header's changes to the rule below
/// it.
fn restore_source_bytes(role: Role, source: &str, typed: &str, columns: &mut Vec<Hunk>) -> Option<String> {
    if role == Role::Emptied {
        return parse_fence_language(typed).map(|_| [get_padding(source).0, typed].concat());
    }
    let old: Vec<&str> = split_cells(source).filter(|_| matches!(role, Role::Row | Role::Rule))?.collect();
    let new: Vec<&str> = split_cells(typed)?.map(trim).collect();
    let trimmed: Vec<&str> = old.iter().map(|cell| trim(cell)).collect();
    if old.len() == new.len() {
        *columns = vec![Hunk { old: 0..old.len(), new: 0..new.len() }];
    } else if role == Role::Row {
        *columns = diff::by_item(&trimmed, &new);
    }
    let mut row = Vec::<Cow<'_, str>>::new();
    let mut copied = 0;
    for hunk in &*columns {
        row.extend(old.get(copied..hunk.old.start)?.iter().copied().map(Cow::from));
        let mut replaced = old.get(hunk.old.clone())?.iter();
        row.extend(new.get(hunk.new.clone())?.iter().map(|text| match replaced.next() {
            Some(&cell) if trim(cell) == *text || (role == Role::Rule && *text == "---") => cell.into(),
            Some(cell) if !trim(cell).is_empty() => [get_padding(cell).0, text, get_padding(cell).1].concat().into(),
            _ => format!(" {text} ").into(),
        }));
        copied = hunk.old.end;
    }
    row.extend(old[copied..].iter().copied().map(Cow::from));
    (row.len() == new.len()).then(|| format!("{}|{}|{}", get_padding(source).0, row.join("|"), get_padding(source).1))
}

fn get_padding(text: &str) -> (&str, &str) {
    (&text[..text.len() - text.trim_start_matches(is_space).len()], &text[text.trim_end_matches(is_space).len()..])
}

/// Lines with their breaks. The last has none, and may be empty.
fn split_lines(text: &str, at_returns: bool) -> Vec<&str> {
    let is_line_end = |at: &usize| text.as_bytes()[*at] == b'\n' || (at_returns && !text[*at..].starts_with("\r\n"));
    let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).filter(is_line_end).map(|at| at + 1);
    ends.chain([text.len()]).scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end])).collect()
}

fn has_lone_carriage_return(text: &str) -> bool {
    memchr::memchr_iter(b'\r', text.as_bytes()).any(|at| !text[at..].starts_with("\r\n"))
}

fn strip_line_ending(line: &str) -> &str {
    line.trim_end_matches(['\n', '\r'])
}

fn get_line_ending(line: &str) -> &str {
    &line[strip_line_ending(line).len()..]
}
