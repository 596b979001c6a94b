//! Removes the indentation that CommonMark would take for code: all of it in MDX, and that of the bodies of
//! Python-Markdown's admonitions, tabs and definitions.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{converted::Converted, regex};
use crate::{lines, masks::indent, outline::Flavor};

const BODY_INDENT: usize = 4;
const OPENER: &str = r#"(?:(?:!!!|\?\?\?\+?) ?[A-Za-z]|===[!+]{0,2} "|: {3}[^ \r\n])"#;
const MARKDOWN_TAG: &str = r"<[a-z][^<>\n]* markdown[ =>]";
static MARKER: LazyLock<Regex> = LazyLock::new(|| regex(r"!!!|\?\?\?|===|:   | markdown"));
static STARTS_WITH_OPENER: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{OPENER}")));
static STARTS_WITH_MARKDOWN_TAG: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{MARKDOWN_TAG}")));

/// Converts `text[start..]`.
pub fn convert(text: &str, mut start: usize, flavor: Flavor) -> Converted<'_> {
    let is_extension = |line: Range<usize>| {
        let content = text[start..][line].trim_start_matches([' ', '\t']);
        STARTS_WITH_OPENER.is_match(content) || STARTS_WITH_MARKDOWN_TAG.is_match(content)
    };
    if flavor != Flavor::Mdx && !lines::find_marked(&text[start..], &MARKER).any(is_extension) {
        return Converted::from_suffix(text, start);
    }
    let mut body = String::new();
    let mut line_starts = Vec::new();
    let mut blocks = OpenBlocks::default();
    for line in text[start..].split_inclusive('\n').chain([""]) {
        let content = &line[indent(line)..];
        let removed = if flavor == Flavor::Mdx { indent(line) } else { blocks.count_removable(line) };
        // A tag at the start of a line would hide the markdown after it.
        if if flavor == Flavor::Mdx { content.starts_with('<') } else { STARTS_WITH_MARKDOWN_TAG.is_match(content) } {
            body.push_str("x ");
        }
        line_starts.push((body.len(), start + removed));
        body.push_str(&line[removed..]);
        start += line.len();
    }
    Converted { text: body.into(), segment_starts: line_starts }
}

#[derive(Default)]
struct OpenBlocks<'a> {
    /// The indentation of each body that the last line was in.
    indents: Vec<usize>,
    /// The backticks or tildes that opened the code that the last line was in.
    fence: Option<&'a str>,
}

impl<'a> OpenBlocks<'a> {
    /// How many bytes at the start of the next `line` only put it into a body.
    fn count_removable(&mut self, line: &'a str) -> usize {
        let (margin, content) = line.split_at(indent(line));
        if content.trim_ascii().is_empty() {
            return 0;
        }
        let get_width = |margin: &str| margin.len() + (BODY_INDENT - 1) * margin.matches('\t').count();
        let width = get_width(margin);
        while self.indents.pop_if(|indent| *indent > width).is_some() {
            self.fence = None;
        }
        let removable_width = BODY_INDENT * self.indents.len();
        let marks = &content[..content.len() - content.trim_start_matches(['`', '~']).len()];
        match self.fence {
            Some(fence) if marks.starts_with(fence) && content.trim_ascii_end() == marks => self.fence = None,
            None if marks.len() >= 3 && !content[marks.len()..].contains('`') => self.fence = Some(marks),
            None if STARTS_WITH_OPENER.is_match(content) => self.indents.push(width + BODY_INDENT),
            _ => {}
        }
        let mut remaining_width = removable_width;
        margin
            .bytes()
            .take_while(|byte| {
                let is_removed = remaining_width > 0;
                remaining_width = remaining_width.saturating_sub(if *byte == b'\t' { BODY_INDENT } else { 1 });
                is_removed
            })
            .count()
    }
}
