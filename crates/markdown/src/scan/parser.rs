//! Collects links, headings, labels and code from the events of the CommonMark parser.

use std::{ops::Range, sync::LazyLock};

use foldhash::HashSet;
use pulldown_cmark::{BrokenLink, Event, LinkType, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::{Anchor, Link, Scan, Syntax, Verbatim, html::has_relevant_attribute, regex};
use crate::{lines, outline::Flavor};

/// Every line with a definition or a directive has one of these.
static MARKER: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\]:|\{[{%]|8<-|<<<|@include:|@sec-|_graphics\(|site\.baseurl|:::|=== "));
static FOOTNOTE_REFERENCE: LazyLock<Regex> = LazyLock::new(|| regex(r"\[(\^[^\[\]\s]+)\]"));

struct Collector<'a> {
    body: &'a str,
    scan: Scan,
    html_ranges: Vec<Range<usize>>,
    /// Each link that is open, and how far its text has got.
    open_links: Vec<(Tag<'a>, usize)>,
    /// The text so far of the heading that is open.
    title: Option<String>,
}

pub fn scan_body(body: &str, flavor: Flavor) -> Scan {
    let mut undefined_references = Vec::new();
    let record_undefined = |link: BrokenLink<'_>| {
        undefined_references.push((to_label(&link.reference), link.span));
        None
    };
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_MATH;
    let mut events = Parser::new_with_broken_link_callback(body, options, Some(record_undefined)).into_offset_iter();
    let mut collector =
        Collector { body, scan: Scan::default(), html_ranges: Vec::new(), open_links: Vec::new(), title: None };
    for (event, range) in events.by_ref() {
        collector.add_event(event, &range);
    }
    let Collector { mut scan, html_ranges, .. } = collector;
    let used_labels: HashSet<String> = scan.references.iter().map(|(label, _)| label.clone()).collect();
    for (label, definition) in events.reference_definitions().iter() {
        let label = to_label(label);
        scan.add_definition(body, &definition.span, !used_labels.contains(&label));
        scan.definitions.push((label, definition.span.clone()));
    }
    drop(events);

    let code = Verbatim::from_ranges(scan.verbatim.clone());
    let marked_lines: Vec<_> = lines::find_marked(body, &MARKER).collect();
    scan.add_repeated_definitions(body, &marked_lines, &code);
    // An MDX tag need not be valid HTML, so there they are looked for in all that is no code.
    let list_html =
        || html_ranges.iter().filter(|part| has_relevant_attribute(&body[(*part).clone()])).cloned().collect();
    for part in if flavor == Flavor::Mdx { code.list_gaps(body.len()) } else { list_html() } {
        scan.add_tags(body, part);
    }
    scan.add_directives(body, &marked_lines, &code, flavor);
    scan.verbatim.extend(html_ranges);
    let verbatim = Verbatim::from_ranges(scan.verbatim.clone());
    scan.add_wiki_links(body, &verbatim);
    scan.add_ids(body, &code);

    undefined_references.retain(|(label, _)| !label.starts_with('^'));
    let footnotes =
        FOOTNOTE_REFERENCE.captures_iter(body).filter_map(|found| Some((to_label(&found[1]), found.get(0)?.range())));
    undefined_references.extend(footnotes.filter(|(_, range)| !body[..range.start].ends_with('\\')));
    undefined_references.retain(|(_, range)| !verbatim.touches(&(range.end - 1..range.end)));
    undefined_references.sort_by_key(|(_, range)| range.start);
    // The parser reports `[label]` by itself too, after `[text][label]`.
    undefined_references.dedup_by(|next, last| next.1.start < last.1.end);
    Scan { undefined_references, ..scan }
}

impl<'a> Collector<'a> {
    fn add_event(&mut self, event: Event<'a>, range: &Range<usize>) {
        let opens_link = matches!(event, Event::Start(Tag::Link { .. } | Tag::Image { .. }));
        let scan = &mut self.scan;
        match event {
            Event::Start(tag @ (Tag::Link { .. } | Tag::Image { .. })) => self.open_links.push((tag, range.start)),
            Event::End(TagEnd::Link | TagEnd::Image) => self.end_link(range),
            Event::Start(Tag::Heading { .. }) => self.title = Some(String::new()),
            Event::End(TagEnd::Heading(level)) => {
                let title = self.title.take().unwrap_or_default();
                scan.anchors.push(Anchor::from_heading(range.start, level as usize, &self.body[range.clone()], &title));
            }
            Event::Text(text) => self.add_to_title(&text),
            Event::Code(text) => {
                scan.verbatim.push(range.clone());
                self.add_to_title(&text);
            }
            Event::InlineMath(_) | Event::DisplayMath(_) => {
                // `$5-$10` is no formula.
                if !self.body[range.end..].starts_with(|character: char| character.is_ascii_digit()) {
                    scan.verbatim.push(range.clone());
                }
                self.add_to_title(&self.body[range.clone()]);
            }
            Event::Start(Tag::CodeBlock(_)) => scan.verbatim.push(range.clone()),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => self.html_ranges.push(range.clone()),
            Event::Start(Tag::FootnoteDefinition(label)) => {
                scan.verbatim
                    .push(range.start..range.start + self.body[range.clone()].find(']').map_or(0, |index| index + 1));
                scan.definitions.push((format!("^{}", to_label(&label)), range.clone()));
            }
            Event::FootnoteReference(label) => {
                scan.verbatim.push(range.clone());
                scan.references.push((format!("^{}", to_label(&label)), range.clone()));
            }
            _ => {}
        }
        if let Some((_, text_end)) = self.open_links.last_mut().filter(|_| !opens_link) {
            *text_end = range.end.max(*text_end);
        }
    }

    fn add_to_title(&mut self, text: &str) {
        if let Some(title) = &mut self.title
            && !self.open_links.iter().any(|(tag, _)| matches!(tag, Tag::Image { .. }))
        {
            title.push_str(text);
        }
    }

    fn end_link(&mut self, range: &Range<usize>) {
        let Some((Tag::Link { link_type, id, .. } | Tag::Image { link_type, id, .. }, text_end)) =
            self.open_links.pop()
        else {
            return;
        };
        let text_end = text_end.min(range.end);
        if link_type == LinkType::Inline {
            let start = self.body[text_end..range.end].find("](").map(|index| text_end + index + 2);
            self.scan.links.extend(start.map(|start| parse_address(self.body, start)));
        } else if !id.is_empty() {
            self.scan.references.push((to_label(&id), range.clone()));
        }
        // In `[label]` and `<url>`, the text is the link.
        let has_own_text = matches!(link_type, LinkType::Inline | LinkType::Reference);
        self.scan.verbatim.push(if has_own_text { text_end..range.end } else { range.clone() });
    }
}

impl Scan {
    fn add_definition(&mut self, body: &str, range: &Range<usize>, is_unused: bool) {
        let link = body[range.clone()].find("]:").map(|index| parse_address(body, range.start + index + 2));
        self.links.extend(link.map(|link| Link { is_unused, ..link }));
        self.verbatim.push(range.clone());
    }

    /// The parser keeps the first definition of a label, and some generators use the last.
    fn add_repeated_definitions(&mut self, body: &str, marked_lines: &[Range<usize>], known: &Verbatim) {
        let labels: HashSet<String> = self.definitions.iter().map(|(label, _)| label.clone()).collect();
        for line in marked_lines {
            let content = body[line.clone()].trim_start_matches([' ', '\t', '>']);
            let start = line.end - content.len();
            let rest = content.strip_prefix('[').filter(|_| !known.touches(&(start + 1..start + 2)));
            let Some((label, _)) = rest.and_then(|rest| rest.split_once("]:")) else { continue };
            if !label.starts_with('^') && labels.contains(&to_label(label)) {
                self.add_definition(body, &(start..line.end), false);
            }
        }
    }
}

/// The address that follows `](` or `]:`.
fn parse_address(body: &str, offset: usize) -> Link {
    let mut start = body.len() - body[offset..].trim_ascii_start().len();
    if body[offset..start].contains('\n') {
        start = body.len() - body[start..].trim_start_matches(['>', ' ', '\t']).len();
    }
    let is_angled = body[start..].starts_with('<');
    start += usize::from(is_angled);
    let mut depth = 0;
    let mut is_escaped = false;
    let is_end = |byte: u8| {
        let is_plain = !std::mem::replace(&mut is_escaped, false);
        is_escaped = is_plain && byte == b'\\';
        depth += i32::from(is_plain && byte == b'(') - i32::from(is_plain && byte == b')');
        if is_angled { is_plain && byte == b'>' } else { byte.is_ascii_whitespace() || depth < 0 }
    };
    let end = body[start..].bytes().position(is_end).map_or(body.len(), |length| start + length);
    Link::new(body, start..end, if is_angled { Syntax::Angled } else { Syntax::Markdown })
}

fn to_label(label: &str) -> String {
    label.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
