//! The headings of a document. `src/js/contract/outline.ts` is the browser's twin, without MDX or containers.

use std::{borrow::Cow, ops::Range};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use serde::Serialize;

use super::{
    containers,
    line_endings::replace_lone_returns,
    lines::{self, LineCounter},
    masks,
};

/// How many levels of indented MDX are searched for headings.
const DEEPEST_INDENT: usize = 8;

/// A heading outside code, math, front matter, lists and block quotes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "MarkdownOutlineItem"))]
pub struct Heading {
    pub depth: usize,
    /// From 1.
    pub line: usize,
    /// As it is written, inline markup included.
    pub text: String,
    #[serde(skip)]
    pub offset: usize,
    /// Nothing above it bears on how the text below it is parsed.
    #[serde(skip)]
    pub starts_afresh: bool,
    /// The innermost container around it, from its opening line to the start of its closing line.
    #[serde(skip)]
    pub container: Option<Range<usize>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    /// GitHub's markdown, with math and front matter.
    Markdown,
    /// The same, but tags hide no headings and indentation makes no code.
    Mdx,
    /// A script or a data file, none of which is prose.
    Code,
}

/// Besides those of markdown.
const PROSE_EXTENSIONS: [&str; 11] =
    ["", "adoc", "asciidoc", "fountain", "htm", "html", "org", "rst", "tex", "text", "txt"];

impl Flavor {
    /// An untitled document has no `path`.
    pub fn from_path(path: Option<&str>) -> Self {
        let path = path.unwrap_or_default();
        let extension = super::links::get_extension(path).to_ascii_lowercase();
        if extension == "mdx" {
            Self::Mdx
        } else if super::links::is_markdown(path) || PROSE_EXTENSIONS.contains(&&*extension) {
            Self::Markdown
        } else {
            Self::Code
        }
    }
}

pub fn outline(markdown: &str, flavor: Flavor) -> Vec<Heading> {
    let markdown = &*replace_lone_returns(markdown);
    let start = body_start(markdown);
    let lines: Vec<&str> = markdown[start..].split_inclusive('\n').collect();
    let mut masked: Vec<Cow<'_, str>> = lines.iter().copied().map(Cow::Borrowed).collect();
    let containers =
        if containers::may_have_containers(markdown) { containers::hide_fences(&mut masked) } else { Vec::new() };
    let mut found = Vec::new();
    find_headings(&masked.iter().map(|line| &**line).collect::<Vec<_>>(), 0, flavor, DEEPEST_INDENT, &mut found);
    let mut enclosing = containers::Enclosing::new(&containers, &lines, start);

    let first_line = LineCounter::new(markdown).line_at(start);
    let (mut offset, mut passed) = (start, 0);
    let describe = |Found { depth, first, last, starts_afresh }| {
        offset += lines[passed..first].iter().map(|line| line.len()).sum::<usize>();
        passed = first;
        Heading {
            depth,
            line: first_line + first,
            text: heading_text(&lines[first..=last]),
            offset,
            starts_afresh,
            container: enclosing.find(offset),
        }
    };
    found.into_iter().map(describe).collect()
}

/// A heading, by its first and last line.
struct Found {
    depth: usize,
    first: usize,
    last: usize,
    starts_afresh: bool,
}

/// `lines` start at line `skipped`.
fn find_headings(lines: &[&str], skipped: usize, flavor: Flavor, depth: usize, found: &mut Vec<Found>) {
    let mut masked: Vec<Cow<'_, str>> = lines.iter().copied().map(Cow::Borrowed).collect();
    let in_code = if flavor == Flavor::Mdx { masks::hide_jsx(&mut masked) } else { Vec::new() };
    let verbatim = masks::hide_math(&mut masked);
    let starts_afresh = |line: usize| {
        depth == DEEPEST_INDENT
            && masks::is_atx_heading(lines[line])
            && ![in_code.get(line), verbatim.get(line)].contains(&Some(&true))
    };
    for (tag, first, last) in top_level_blocks(&masked.concat()) {
        match tag {
            Tag::Heading { level, .. } => found.push(Found {
                depth: level as usize,
                first: skipped + first,
                last: skipped + last,
                starts_afresh: starts_afresh(first),
            }),
            Tag::CodeBlock(CodeBlockKind::Indented) if flavor == Flavor::Mdx && depth > 0 => {
                let indent = masks::indent(lines[first]);
                let inner: Vec<&str> =
                    lines[first..=last].iter().map(|line| &line[masks::indent(line).min(indent)..]).collect();
                find_headings(&inner, skipped + first, flavor, depth - 1, found);
            }
            _ => {}
        }
    }
}

/// Each block that is inside no other, with its first and last line, from 0.
fn top_level_blocks(text: &str) -> impl Iterator<Item = (Tag<'_>, usize, usize)> {
    let (mut counter, mut nesting) = (LineCounter::new(text), 0_usize);
    Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter().filter_map(move |(event, range)| {
        nesting -= usize::from(matches!(event, Event::End(_)));
        let Event::Start(tag) = event else { return None };
        nesting += 1;
        (nesting == 1).then(|| {
            let first = counter.line_at(range.start) - 1;
            (tag, first, first + text[range].trim_end().matches('\n').count())
        })
    })
}

/// Skips a byte order mark and YAML or TOML front matter. pulldown-cmark's own option would also
/// take text between two rules further down for metadata.
pub fn body_start(markdown: &str) -> usize {
    let start = markdown.len() - markdown.strip_prefix('\u{FEFF}').unwrap_or(markdown).len();
    let (mut end, mut opener) = (start, "");
    for (index, line) in lines::split(&markdown[start..]).enumerate() {
        end += line.len();
        match (index, opener, line.trim_ascii_end()) {
            (0, _, first @ ("---" | "+++")) => opener = first,
            (0, ..) | (1, "---", "") => break,
            (_, "---", "---" | "...") | (_, "+++", "+++") => return end,
            _ => {}
        }
    }
    start
}

fn heading_text(lines: &[&str]) -> String {
    match lines {
        [atx] => {
            let text = atx.trim_ascii().trim_start_matches('#');
            let unclosed = text.trim_end_matches('#');
            if unclosed.ends_with([' ', '\t']) { unclosed } else { text }.trim_ascii().to_owned()
        }
        [setext @ .., _underline] => setext.iter().map(|line| line.trim_ascii()).collect::<Vec<_>>().join(" "),
        [] => String::new(),
    }
}
