//! Computes the normalized form of a text, with the source line of each of its lines.

use std::{borrow::Cow, ops::Range};

use super::blocks::{Block, find_blocks, format_fence, parse_fence_language, parse_placeholder, split_cells, trim};

/// Which constructs the editor normalizes. That depends on the file, the view and the preceding actions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mode {
    pub(super) parses_tables: bool,
    pub(super) parses_fences: bool,
    /// How many loose fences have become empty blocks. The write view converts one per render. A fence is loose if it
    /// is indented or unmatched.
    pub(super) emptied_count: usize,
}

pub struct Line<'a> {
    pub displayed: Cow<'a, str>,
    /// The index of the source line, unless the editor inserted this one.
    pub source: Option<usize>,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Verbatim,
    /// A line inside a code block.
    Code,
    Row,
    Rule,
    /// A loose fence that now opens an empty block.
    Emptied,
}

impl Mode {
    pub const RAW_VIEW: Self = Self { parses_tables: true, parses_fences: true, emptied_count: 0 };
    pub const WRITE_VIEW: Self = Self { emptied_count: usize::MAX, ..Self::RAW_VIEW };
    pub const PLAIN: Self = Self { parses_tables: false, parses_fences: false, emptied_count: 0 };
    /// A reload shows a plain file in the write view, where all its fences are loose.
    pub(super) const RELOADED: Self = Self { emptied_count: usize::MAX, ..Self::PLAIN };
    /// The first keystroke in the raw view then normalizes its tables.
    pub(super) const RELOADED_AND_TYPED: Self = Self { parses_tables: true, ..Self::RELOADED };

    /// The mode that rewrites most, of those in which the editor opens this file.
    pub fn for_path(path: &str) -> Self {
        let extension = path.rsplit_once('.').map(|(_, end)| end.to_ascii_lowercase());
        if matches!(extension.as_deref(), Some("md" | "markdown" | "mdown" | "mkd")) {
            Self::WRITE_VIEW
        } else {
            Self::PLAIN
        }
    }
}

/// Most prose has no fence, table or placeholder.
pub fn may_change(text: &str) -> bool {
    memchr::memchr3(b'`', b'|', b'[', text.as_bytes()).is_some()
}

pub fn normalize(text: &str, mode: Mode) -> String {
    if !may_change(text) {
        return text.to_owned();
    }
    let lines: Vec<&str> = text.split('\n').collect();
    normalize_lines(&lines, mode).iter().map(|line| &*line.displayed).collect::<Vec<_>>().join("\n")
}

/// Whether the write view has yet to empty some fence of what it shows.
pub fn has_loose_fence(displayed: &str) -> bool {
    let lines = || displayed.split('\n').collect::<Vec<_>>();
    displayed.contains("```")
        && normalize_lines(&lines(), Mode::WRITE_VIEW).iter().any(|line| line.role == Role::Emptied)
}

pub fn normalize_lines<'a>(lines: &[&'a str], mode: Mode) -> Vec<Line<'a>> {
    let blocks = find_blocks(lines, mode);
    let filter_blocks =
        |kind| blocks.iter().filter(|(block, _)| *block == kind).map(|(_, range)| range).collect::<Vec<_>>();
    let (tables, code) = (filter_blocks(Block::Table), filter_blocks(Block::Code));
    let mut form = Vec::with_capacity(lines.len());
    let mut remaining_fence_count = mode.emptied_count;
    // A placeholder repeats a whole block, so many of them could fill all memory.
    let mut remaining_line_count = 4 * lines.len() + 10_000;
    for (block, range) in &blocks {
        let index = range.start;
        let line = lines[index];
        let referenced_block = parse_placeholder(line).and_then(|(block, number)| {
            let range = *if block == Block::Table { &tables } else { &code }.get(number? - 1)?;
            remaining_line_count = remaining_line_count.checked_sub(range.len())?;
            Some(normalize_block(lines, block, range))
        });
        match (referenced_block, parse_fence_language(trim(line))) {
            (Some(copy), _) => form.extend(copy.into_iter().enumerate().map(|(at, line)| Line {
                source: (at == 0).then_some(index),
                role: Role::Verbatim,
                ..line
            })),
            (None, Some(language)) if *block == Block::Line && remaining_fence_count > 0 => {
                remaining_fence_count -= 1;
                form.push(Line { displayed: format_fence(language).into(), source: Some(index), role: Role::Emptied });
                form.extend(["", "```", ""].map(create_inserted_line));
            }
            _ if *block == Block::Line => {
                form.push(Line { displayed: line.into(), source: Some(index), role: Role::Verbatim });
            }
            _ => form.extend(normalize_block(lines, *block, range)),
        }
    }
    // The caret needs a line after a final block.
    if blocks
        .last()
        .is_some_and(|(block, range)| *block != Block::Line || parse_placeholder(lines[range.start]).is_some())
    {
        form.push(create_inserted_line(""));
    }
    form
}

fn normalize_block<'a>(lines: &[&'a str], block: Block, range: &Range<usize>) -> Vec<Line<'a>> {
    let row = |cells: Vec<&str>| format!("| {} |", cells.join(" | ")).into();
    let get_cells = |index: usize| split_cells(lines[index]).into_iter().flatten();
    let line = |index: usize| {
        let (displayed, role) = match block {
            Block::Table if index == range.start + 1 => {
                (row(get_cells(range.start).map(|_| "---").collect()), Role::Rule)
            }
            Block::Table => (row(get_cells(index).map(trim).collect()), Role::Row),
            _ if index == range.start || index == range.end - 1 => {
                (format_fence(parse_fence_language(lines[index]).unwrap_or_default()).into(), Role::Verbatim)
            }
            _ => (lines[index].into(), Role::Code),
        };
        Line { displayed, source: Some(index), role }
    };
    let mut displayed: Vec<Line<'a>> = range.clone().map(line).collect();
    if block == Block::Code && range.len() == 2 {
        displayed.insert(1, create_inserted_line(""));
    }
    displayed
}

fn create_inserted_line(displayed: &str) -> Line<'_> {
    Line { displayed: displayed.into(), source: None, role: Role::Verbatim }
}
