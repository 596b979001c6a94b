//! Moves, promotes and renames a section, some lines or a whole file, and says what became of each anchor. Links are left to `links`.

mod definitions;
mod ids;
mod reshape;
mod selection;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use self::selection::Selection;
use super::{
    edit::{EditKind, find_content_end, place},
    headings::Headings,
    line_endings::{replace_lone_returns, restore_lone_returns, with_endings_of},
    links::AnchorMap,
    outline::Flavor,
    scan::{Anchor, Scan},
    section::{self, SectionError},
};

/// An untitled document's path is empty.
#[derive(Clone, Copy)]
pub struct File<'a> {
    pub path: &'a str,
    pub text: &'a str,
}

#[derive(Default)]
pub struct Request<'a> {
    pub selection: Selection<'a>,
    /// Another file for it. Without a neighbour it goes to the end of that.
    pub destination: Option<File<'a>>,
    /// A section to put it beside, and on which side.
    pub neighbour: Option<(&'a str, EditKind)>,
    pub level: Option<usize>,
    pub title: Option<&'a str>,
}

pub struct Restructured {
    /// The source, if the section has left it.
    pub rest: Option<String>,
    /// The text that the section is now in, and where.
    pub text: String,
    pub range: Range<usize>,
    pub anchors: AnchorMap,
}

#[derive(Debug)]
pub enum Refusal {
    Section(SectionError),
    Impossible(String),
}

pub fn restructure(source: File<'_>, request: &Request<'_>) -> Result<Restructured, Refusal> {
    let source_text = replace_lone_returns(source.text);
    let destination_text = replace_lone_returns(request.destination.map_or("", |file| file.text));
    let destination = request.destination.map(|file| File { text: &destination_text, ..file });
    let result = restructure_lines(File { text: &source_text, ..source }, &Request { destination, ..*request })?;
    // An empty destination takes the line endings of the source.
    let home = request.destination.filter(|file| !file.text.is_empty() || source.text.contains('\n')).unwrap_or(source);
    Ok(Restructured {
        rest: result.rest.map(|rest| restore_lone_returns(source.text, rest)),
        text: restore_lone_returns(home.text, result.text),
        ..result
    })
}

/// Neither text has a lone CR.
fn restructure_lines(source: File<'_>, request: &Request<'_>) -> Result<Restructured, Refusal> {
    let headings = Headings::of(source.text, source.flavor());
    let scan = source.scan();
    let range = request.selection.find_range(source.text, &headings, &scan)?;
    let own = headings.all.partition_point(|it| it.offset < range.start)
        ..headings.all.partition_point(|it| it.offset < range.end);
    let reshape = |block: String| reshape::reshape(block, source.flavor(), request).map_err(Refusal::Impossible);

    let (rest, (text, placed)) = match (request.destination, request.neighbour) {
        (None, None) => {
            let block = reshape(source.text[range.clone()].to_owned())?;
            let text = [&source.text[..range.start], &block, &source.text[range.end..]].concat();
            (None, (text, range.start..range.start + block.len()))
        }
        (None, Some((name, side))) => {
            let block = reshape(source.text[range.clone()].to_owned())?;
            let start = find(source.text, &headings, name)?.start;
            if range.contains(&start) {
                return Err(Refusal::Impossible(
                    "A section cannot move beside itself, or a part of itself.".to_owned(),
                ));
            }
            let index =
                headings.all.partition_point(|it| it.offset < start) - if start > range.start { own.len() } else { 0 };
            let rest = remove(source.text, &headings, &range)?;
            let headings = Headings::of(&rest, source.flavor());
            let beside =
                (index < headings.all.len()).then(|| section::at(&rest, &headings.all, index)).ok_or_else(unclosed)?;
            (
                None,
                insert(
                    &rest,
                    &headings,
                    &ids::with_those_above(&rest, beside),
                    side,
                    &block[..find_content_end(&block)],
                )?,
            )
        }
        (Some(destination), neighbour) => {
            let is_merge = matches!(request.selection, Selection::File);
            let transfer = definitions::plan_transfer(source, &scan, &range, destination, is_merge);
            let mut block = append(File { text: &reshape(transfer.block)?, ..source }, &transfer.for_block)?;
            if is_merge {
                let comment = selection::format_front_matter(source, destination)?;
                block = [&with_endings_of(source.text, 0, &comment), block.trim_start_matches(['\r', '\n'])].concat();
            }
            let rest = append(File { text: &remove(source.text, &headings, &range)?, ..source }, &transfer.for_source)?;
            let headings = Headings::of(destination.text, destination.flavor());
            let beside = neighbour.map(|(name, _)| find(destination.text, &headings, name));
            let beside = beside.transpose()?.unwrap_or(0..destination.text.len());
            let side = neighbour.map_or(EditKind::Append, |(_, side)| side);
            let ending =
                with_endings_of(source.text, range.start, if block.trim_ascii().is_empty() { "" } else { "\n" });
            let block = [&block[..find_content_end(&block)], &ending].concat();
            (Some(rest), insert(destination.text, &headings, &beside, side, &block)?)
        }
    };

    // Headings keep their order within the section, and within each file without it.
    let home = File { text: &text, ..request.destination.unwrap_or(source) };
    let (moved, stayed) = split(scan.anchors, &range);
    let (arrived, around) = split(home.scan().anchors, &placed);
    ids::check(&moved, &arrived, request.destination.map_or(&[], |_| &around)).map_err(Refusal::Impossible)?;
    let mut groups = vec![(source.path, moved, home.path, arrived)];
    match rest.as_deref().zip(request.destination) {
        Some((text, destination)) => groups.extend([
            (source.path, stayed, source.path, File { text, ..source }.scan().anchors),
            (home.path, destination.scan().anchors, home.path, around),
        ]),
        None => groups.push((source.path, stayed, source.path, around)),
    }
    let mut anchors = AnchorMap::new();
    for (from, old, to, new) in groups {
        let (old, old_ids): (Vec<_>, Vec<_>) = old.into_iter().partition(|anchor| anchor.title.is_some());
        let (new, new_ids): (Vec<_>, Vec<_>) = new.into_iter().partition(|anchor| anchor.title.is_some());
        if old.len() != new.len() {
            return Err(unclosed());
        }
        let same = old_ids.into_iter().zip(new_ids).chain(old.into_iter().zip(new));
        anchors.extend(same.map(|(old, new)| ((from.to_owned(), old.offset), (to.to_owned(), new.offset))));
    }
    Ok(Restructured { rest, text, range: placed, anchors })
}

impl File<'_> {
    fn flavor(self) -> Flavor {
        Flavor::from_path(Some(self.path))
    }

    fn scan(self) -> Scan {
        Scan::from_markdown(self.text, self.flavor())
    }
}

fn find(text: &str, headings: &Headings, name: &str) -> Result<Range<usize>, Refusal> {
    let section = section::find(text, &headings.all, name, None).map_err(Refusal::Section)?;
    Ok(ids::with_those_above(text, section))
}

/// The file ends as it did.
fn remove(text: &str, headings: &Headings, section: &Range<usize>) -> Result<String, Refusal> {
    let (above, end) = (&text[..section.start], find_content_end(&text[..section.start]));
    if section.end == text.len() {
        let has_text = !above.trim_start_matches('\u{FEFF}').trim_ascii().is_empty();
        return Ok(if has_text { [&text[..end], &text[find_content_end(text)..]].concat() } else { above.to_owned() });
    }
    let (range, gap) = place(text, headings, section, EditKind::Delete, "").ok_or_else(unclosed)?;
    Ok([&text[..range.start], &with_endings_of(text, range.start, &gap), &text[range.end..]].concat())
}

fn insert(
    text: &str,
    headings: &Headings,
    beside: &Range<usize>,
    side: EditKind,
    block: &str,
) -> Result<(String, Range<usize>), Refusal> {
    let (range, inserted) = place(text, headings, beside, side, block).ok_or_else(unclosed)?;
    let inserted = with_endings_of(text, range.start, &inserted);
    Ok(([&text[..range.start], &inserted, &text[range.end..]].concat(), range.start..range.start + inserted.len()))
}

fn append(file: File<'_>, addition: &str) -> Result<String, Refusal> {
    if addition.is_empty() {
        return Ok(file.text.to_owned());
    }
    Ok(insert(file.text, &Headings::of(file.text, file.flavor()), &(0..file.text.len()), EditKind::Append, addition)?.0)
}

/// Those inside `range`, and the others.
fn split(anchors: Vec<Anchor>, range: &Range<usize>) -> (Vec<Anchor>, Vec<Anchor>) {
    anchors.into_iter().partition(|anchor| range.contains(&anchor.offset))
}

fn unclosed() -> Refusal {
    Refusal::Impossible(
        "A heading would no longer be one, since a fence, comment or list before it is left open. Close that first."
            .to_owned(),
    )
}
