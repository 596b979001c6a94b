//! Shortens each paragraph that cannot hold or affect a link or an anchor to its first letter. Such paragraphs are most
//! of a book, and the parser's time is most of a scan's.

use std::{ops::Range, sync::LazyLock};

use memchr::memchr_iter;
use regex::Regex;

use super::{converted::Converted, html::has_relevant_attribute, regex};

/// Every link, anchor and directive outside HTML has one of these, as has the end of an HTML block that may hold
/// empty lines. The exception is a declaration such as `<!DOCTYPE>`, which is taken to hold none.
static SYNTAX: LazyLock<Regex> = LazyLock::new(|| regex(r"[\[{^@]|-->|</|\?>|\]>|_graphics\("));

pub fn shorten(text: &str) -> Converted<'_> {
    let is_plain = |paragraph: &str| !SYNTAX.is_match(paragraph) && !has_relevant_attribute(paragraph);
    let mut shortened = String::with_capacity(text.len());
    let mut segment_starts = vec![(0, 0)];
    let mut copied = 0;
    for paragraph in list_paragraphs(text).filter(|paragraph| is_plain(&text[paragraph.clone()])) {
        shortened.push_str(&text[copied..=paragraph.start]);
        copied = paragraph.end;
        segment_starts.push((shortened.len(), copied));
    }
    Converted { text: (shortened + &text[copied..]).into(), segment_starts }
}

/// The runs of lines between two empty lines that start with a letter and open or close no other block, without their
/// last line break. Inside a code block or an HTML block, such a run changes the parser's state no more than a letter.
fn list_paragraphs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut line_start = 0;
    let mut follows_empty_line = true;
    let mut paragraph: Option<Range<usize>> = None;
    memchr_iter(b'\n', text.as_bytes()).filter_map(move |line_break| {
        let start = std::mem::replace(&mut line_start, line_break + 1);
        let line = &text.as_bytes()[start..line_break];
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let is_first = std::mem::replace(&mut follows_empty_line, line.is_empty());
        let Some(first_byte) = line.first() else { return paragraph.take() };
        let may_be_syntax =
            b" \t#<>-+*=~|:0123456789".contains(first_byte) || line.starts_with(b"```") || line.starts_with(b"import ");
        let paragraph_start = if is_first {
            first_byte.is_ascii_alphabetic().then_some(start)
        } else {
            paragraph.as_ref().map(|paragraph| paragraph.start)
        };
        paragraph =
            paragraph_start.filter(|_| !may_be_syntax).map(|paragraph_start| paragraph_start..start + line.len());
        None
    })
}

#[test]
fn a_scan_finds_the_same_in_the_shortened_text() {
    use super::{Flavor, Scan};

    let lines: Vec<&str> = "|||||||Plain words|More `code` and $x$|Open `code|é|`b` c|Use $a|# Title|===|---|```|~~~|    [i](i.md)|\
        [a](a.md) x`|[r]: r.md|See [r] and [u][v][^1]|[^1]: Note|> [[Wiki]]|- item|1. one|<!--|-->|<pre>|</pre>|<div id=d>|\
        Block ^id|Text {#id}|{{#include x.md}}|See @sec-a|import a from './a'|knitr::include_graphics(\"a.png\")|!!! note|\
        ::: a.b|$$|Text <a href=b.md>|A `Vec<T>` <b>|Text -->|Text </pre>|___|>|a | b"
        .split('|')
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut shortened_count = 0;
    for _ in 0..4000 {
        let line_break = ["\n", "\r\n"][random.usize(..2)];
        let text = (0..14).map(|_| lines[random.usize(..lines.len())]).collect::<Vec<_>>().join(line_break);
        let [expected, actual] = [Scan::from_markdown(&text, Flavor::Markdown), Scan::from_file("a.md", &text)]
            .map(|scan| format!("{:?}", Scan { verbatim: Vec::new(), ..scan }));
        assert_eq!(actual, expected, "{text:?}");
        shortened_count += usize::from(shorten(&text).text.len() < text.len());
    }
    assert!(shortened_count > 100, "{shortened_count}");
}
