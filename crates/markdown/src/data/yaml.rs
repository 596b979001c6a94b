//! The scalars and the top-level entries of a YAML text, from the parser's events.

use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle};

use super::{MAX_DEPTH, Parent, Scalar, Style};

#[derive(Default)]
pub struct Yaml {
    /// Without the keys of mappings.
    pub scalars: Vec<Scalar>,
    pub entries: Vec<Entry>,
    /// The outermost node, unless that is a scalar or there is none.
    pub root: Option<Parent>,
}

/// A key of the outermost mapping.
pub struct Entry {
    pub key: String,
    pub key_range: Range<usize>,
    /// Where its value ends. For an empty value, where the key does.
    pub end: usize,
}

struct Collection {
    kind: Parent,
    /// In a mapping, the key whose value comes next.
    key: Option<String>,
}

impl Yaml {
    /// The spans are in `text`. `None` if `text[range]` is malformed.
    pub fn parse(text: &str, range: Range<usize>) -> Option<Self> {
        let source = &text[range.clone()];
        // The parser counts characters.
        let offsets: Vec<usize> =
            if source.is_ascii() { Vec::new() } else { source.char_indices().map(|(offset, _)| offset).collect() };
        let to_offset = |index: usize| {
            range.start
                + if offsets.is_empty() {
                    index.min(source.len())
                } else {
                    offsets.get(index).copied().unwrap_or(source.len())
                }
        };
        let mut yaml = Self::default();
        let mut stack: Vec<Collection> = Vec::new();
        for item in Parser::new_from_str(source) {
            let (event, span) = item.ok()?;
            let start = to_offset(span.start.index());
            let span = start..to_offset(span.end.index()).max(start);
            match event {
                Event::Scalar(value, style, ..) => {
                    let (style, span) = measure_scalar(&text[..range.end], span, style);
                    yaml.add_scalar(
                        &mut stack,
                        if span.is_empty() { String::new() } else { value.into() },
                        span,
                        style,
                    );
                }
                Event::Alias(_) => yaml.end_node(&mut stack, Some(span.end)),
                Event::SequenceStart(..) | Event::MappingStart(..) => {
                    let is_in_flow = stack.last().is_some_and(Collection::is_flow);
                    let kind = match (
                        matches!(event, Event::MappingStart(..)),
                        is_in_flow || text[span].starts_with(['[', '{']),
                    ) {
                        (true, true) => Parent::FlowMapping,
                        (true, false) => Parent::BlockMapping,
                        (false, true) => Parent::FlowSequence,
                        (false, false) => Parent::BlockSequence,
                    };
                    yaml.root.get_or_insert(kind);
                    stack.push(Collection { kind, key: None });
                    if stack.len() > MAX_DEPTH {
                        return None;
                    }
                }
                Event::SequenceEnd | Event::MappingEnd => {
                    let has_bracket = stack.pop()?.is_flow() && text[start..].starts_with([']', '}']);
                    yaml.end_node(&mut stack, has_bracket.then_some(start + 1));
                }
                _ => {}
            }
        }
        Some(yaml)
    }

    fn add_scalar(&mut self, stack: &mut [Collection], value: String, range: Range<usize>, style: Style) {
        let is_top_level = stack.len() == 1;
        let Some(parent) = stack.last_mut() else { return };
        if parent.is_mapping() && parent.key.is_none() {
            if is_top_level {
                self.entries.push(Entry { key: value.clone(), end: range.end, key_range: range });
            } else if let Some(entry) = self.entries.last_mut() {
                entry.end = entry.end.max(range.end);
            }
            parent.key = Some(value);
            return;
        }
        let parent = parent.kind;
        let keys = stack.iter().filter_map(|collection| collection.key.clone()).collect();
        self.end_node(stack, (!range.is_empty()).then_some(range.end));
        self.scalars.push(Scalar { keys, value, range, style, parent });
    }

    fn end_node(&mut self, stack: &mut [Collection], end: Option<usize>) {
        let Some(parent) = stack.last_mut() else { return };
        // A node in the position of a key, such as the inner mapping of `{{title}}`, is a key without a name.
        parent.key = (parent.is_mapping() && parent.key.is_none()).then(String::new);
        if let Some((entry, end)) = self.entries.last_mut().zip(end) {
            entry.end = entry.end.max(end);
        }
    }
}

impl Collection {
    fn is_flow(&self) -> bool {
        matches!(self.kind, Parent::FlowMapping | Parent::FlowSequence)
    }

    fn is_mapping(&self) -> bool {
        matches!(self.kind, Parent::FlowMapping | Parent::BlockMapping)
    }
}

/// The parser's span may include the whitespace or the comment after a scalar.
fn measure_scalar(text: &str, span: Range<usize>, style: ScalarStyle) -> (Style, Range<usize>) {
    let written = &text[span.clone()];
    let find_closing_quote = |quote: u8, escape: u8| {
        let bytes = written.as_bytes();
        let mut index = 1;
        while index < bytes.len() {
            if bytes[index] == escape && (escape != quote || bytes.get(index + 1) == Some(&quote)) {
                index += 1;
            } else if bytes[index] == quote {
                return index + 1;
            }
            index += 1;
        }
        bytes.len()
    };
    let (style, length) = match style {
        ScalarStyle::SingleQuoted => (Style::SingleQuoted, find_closing_quote(b'\'', b'\'')),
        ScalarStyle::DoubleQuoted => (Style::DoubleQuoted, find_closing_quote(b'"', b'\\')),
        // An empty value has the span of the indicator before it.
        ScalarStyle::Plain if written == ":" => (Style::Plain, 0),
        ScalarStyle::Plain => (Style::Plain, written.trim_end().len()),
        _ => (Style::Literal, written.trim_end().len()),
    };
    (style, span.start..span.start + length)
}
