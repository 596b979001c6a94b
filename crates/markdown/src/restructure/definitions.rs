//! Reference links and footnotes need their definitions in the same file, so each side of a move gets those that it
//! uses. A label that the destination defines otherwise is renamed.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::File;
use crate::{lines, links::Address, scan::Scan};

type Labelled = (String, Range<usize>);

pub struct Transfer {
    /// The moved text, without the definitions that it does not need.
    pub block: String,
    /// The definitions to add after the block, and after the rest of the source.
    pub for_block: String,
    pub for_source: String,
}

/// With `keeps_unused`, the source is going away, so every definition moves.
pub fn plan_transfer(
    source: File<'_>,
    scan: &Scan,
    moved: &Range<usize>,
    destination: File<'_>,
    keeps_unused: bool,
) -> Transfer {
    let is_moved = |(_, range): &Labelled| moved.contains(&range.start);
    let starts_line = |range: &Range<usize>| {
        source.text[lines::around(source.text, range.start).start..range.start].trim().is_empty()
    };
    let used = find_used_labels(scan, is_moved, |_| false);
    let (leaving, staying): (Vec<_>, Vec<_>) = scan.definitions.iter().partition(|definition| {
        used.contains(&*definition.0) || (is_moved(definition) && (keeps_unused || !starts_line(&definition.1)))
    });
    let staying_labels: HashSet<&str> = staying.iter().map(|(label, _)| &**label).collect();
    let still_used = find_used_labels(scan, |reference| !is_moved(reference), |label| staying_labels.contains(label));
    let for_source = scan
        .definitions
        .iter()
        .filter(|it| is_moved(it) && (staying_labels.contains(&*it.0) || still_used.contains(&*it.0)));

    let other = destination.scan();
    let existing: HashMap<&str, &Range<usize>> =
        other.definitions.iter().map(|(label, range)| (&**label, range)).collect();
    let (shared, leaving): (Vec<_>, Vec<_>) = leaving.into_iter().partition(|(label, range)| {
        existing
            .get(&**label)
            .is_some_and(|theirs| get_meaning(destination, &other, theirs) == get_meaning(source, scan, range))
    });
    let clashing = leaving.iter().map(|(label, _)| &**label).filter(|label| existing.contains_key(label));
    let mut edits = list_renames(source.text, scan, &choose_labels(clashing, [scan, &other]));
    let for_block = format_definitions(leaving.into_iter().filter(|it| !is_moved(it)), source.text, &edits);
    for (_, range) in staying.into_iter().chain(shared).filter(|it| is_moved(it) && starts_line(&it.1)) {
        edits.push((get_whole_lines(source.text, range, moved.end), String::new()));
    }
    edits.sort_by_key(|(range, _)| range.start);
    Transfer {
        block: apply_edits(source.text, moved, &edits),
        for_block,
        for_source: format_definitions(for_source, source.text, &[]),
    }
}

/// The labels that the `is_root` references and the `is_root_footnote` footnotes use, if only by way of a footnote.
fn find_used_labels(
    scan: &Scan,
    is_root: impl Fn(&Labelled) -> bool,
    is_root_footnote: impl Fn(&str) -> bool,
) -> HashSet<&str> {
    let mut nested = HashMap::<&str, Vec<&str>>::new();
    let mut pending = Vec::new();
    for reference @ (label, range) in &scan.references {
        let above = &scan.definitions[..scan.definitions.partition_point(|(_, other)| other.start <= range.start)];
        match above.last().filter(|(_, other)| other.contains(&range.start)) {
            Some((footnote, _)) if !is_root_footnote(footnote) => nested.entry(footnote).or_default().push(label),
            footnote if footnote.is_some() || is_root(reference) => pending.push(&**label),
            _ => {}
        }
    }
    let mut used = HashSet::new();
    while let Some(label) = pending.pop() {
        used.insert(label);
        pending.extend(nested.remove(label).unwrap_or_default());
    }
    used
}

/// A new label for each of `labels` that none of `scans` has: the next number, or the label with a number after it.
fn choose_labels<'a>(labels: impl Iterator<Item = &'a str>, scans: [&Scan; 2]) -> HashMap<&'a str, String> {
    let known = scans.into_iter().flat_map(|scan| scan.definitions.iter().chain(&scan.undefined_references));
    let mut taken: HashSet<String> = known.map(|(label, _)| label.clone()).collect();
    let mut next_numbers = HashMap::new();
    let mut new_labels = HashMap::new();
    for label in labels {
        let prefix = label.trim_end_matches(|character: char| character.is_ascii_digit());
        let prefix = if matches!(prefix, "" | "^") { prefix.to_owned() } else { format!("{label}-") };
        let numbers = next_numbers.entry(prefix.clone()).or_insert(2_usize..);
        let new_label =
            numbers.map(|number| format!("{prefix}{number}")).find(|candidate| taken.insert(candidate.clone()));
        new_labels.extend(new_label.map(|new_label| (label, new_label)));
    }
    new_labels
}

/// In order.
fn list_renames(text: &str, scan: &Scan, new_labels: &HashMap<&str, String>) -> Vec<(Range<usize>, String)> {
    let mut edits = Vec::new();
    for (label, range) in &scan.definitions {
        let label_end = text[range.clone()].find("]:").map(|index| range.start + index + 1);
        edits.extend(new_labels.get(&**label).zip(label_end).map(|(new, end)| (range.start..end, format!("[{new}]"))));
    }
    for (label, range) in &scan.references {
        let Some(new_label) = new_labels.get(&**label) else { continue };
        let written_label = match text[range.clone()].rfind("][") {
            _ if label.starts_with('^') => range.clone(),
            Some(index) => range.start + index + 1..range.end,
            None => range.end..range.end + if text[range.end..].starts_with("[]") { 2 } else { 0 },
        };
        edits.push((written_label, format!("[{new_label}]")));
    }
    edits.sort_by_key(|(range, _)| range.start);
    edits
}

/// The lines of a definition, and the blank lines after it if one comes before it.
fn get_whole_lines(text: &str, definition: &Range<usize>, max_end: usize) -> Range<usize> {
    let content_end = definition.start + text[definition.clone()].trim_end().len();
    let range = lines::around(text, definition.start).start..lines::around(text, content_end).end;
    range.start..super::selection::extend_over_blank_lines(text, &range).min(max_end)
}

/// `text[range]` with those of `edits` that start in it and in no earlier edit.
fn apply_edits(text: &str, range: &Range<usize>, edits: &[(Range<usize>, String)]) -> String {
    let mut result = String::new();
    let mut copied = range.start;
    let later = &edits[edits.partition_point(|(old, _)| old.start < range.start)..];
    for (old, inserted) in later.iter().take_while(|(old, _)| old.end <= range.end) {
        if copied <= old.start {
            result.extend([&text[copied..old.start], inserted]);
            copied = old.end;
        }
    }
    result + &text[copied..range.end]
}

/// Those of links first, and then the footnotes.
fn format_definitions<'a>(
    definitions: impl Iterator<Item = &'a Labelled>,
    text: &str,
    edits: &[(Range<usize>, String)],
) -> String {
    let (footnotes, links): (Vec<_>, Vec<_>) = definitions.partition(|(label, _)| label.starts_with('^'));
    // A link's definition may have stood in a block quote.
    let links = links
        .into_iter()
        .map(|(_, range)| format!("\n{}", apply_edits(text, range, edits).trim_end().replace("\n>", "\n")));
    let footnotes =
        footnotes.into_iter().map(|(_, range)| format!("\n\n{}", apply_edits(text, range, edits).trim_end()));
    links.chain(footnotes).collect::<String>().trim_start().to_owned()
}

/// What a definition says after its label, with each link as the path from the root.
fn get_meaning(file: File<'_>, scan: &Scan, definition: &Range<usize>) -> String {
    let mut copied = definition.start + file.text[definition.clone()].find("]:").map_or(0, |index| index + 2);
    let mut words = String::new();
    for link in &scan.links[scan.links.partition_point(|link| link.range.start < copied)..] {
        let (Some(before), true) = (file.text.get(copied..link.range.start), link.range.end <= definition.end) else {
            break;
        };
        let written = &file.text[link.range.clone()];
        let Some(address) = Address::parse(written, link.syntax) else { continue };
        words.extend([
            before,
            &address.to_literal_path(file.path),
            written.find(['?', '#']).map_or("", |index| &written[index..]),
        ]);
        copied = link.range.end;
    }
    (words + &file.text[copied..definition.end]).split_whitespace().collect::<Vec<_>>().join(" ")
}
