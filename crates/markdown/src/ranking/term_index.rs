//! The terms of one document, by section.

use std::ops::Range;

use super::terms::{Term, list_terms, visit_terms};
use crate::{
    front_matter::Properties,
    links::{get_name, strip_extension},
    outline::{Flavor, outline},
};

pub struct TermIndex {
    /// The text before the first heading, if there is any, and each heading with the text up to the next.
    pub sections: Vec<Section>,
    /// The terms of the file name, the title and each alias.
    pub(super) names: Vec<Vec<Term>>,
    pub(super) term_count: usize,
    /// Sorted by term and section.
    postings: Box<[Posting]>,
}

pub struct Section {
    pub range: Range<usize>,
    pub heading: Option<String>,
    pub(super) term_count: usize,
}

pub(super) struct Posting {
    term: Term,
    pub section_index: u16,
    /// It saturates, as its effect on a score does.
    pub count: u8,
    pub is_in_heading: bool,
}

impl TermIndex {
    pub fn new(path: &str, text: &str, properties: &Properties) -> Self {
        let mut headings = outline(text, Flavor::from_path(Some(path)));
        headings.truncate(u16::MAX.into());
        let first_title = headings.first().filter(|first| first.depth == 1).map(|first| &*first.text);
        let names = [strip_extension(get_name(path))].into_iter().chain(properties.get_title()).chain(first_title);
        let names =
            names.chain(properties.list_values("aliases")).map(list_terms).filter(|name| !name.is_empty()).collect();

        let mut starts: Vec<_> = headings.into_iter().map(|heading| (heading.offset, Some(heading.text))).collect();
        if starts.first().is_none_or(|(offset, _)| *offset > 0) {
            starts.insert(0, (0, None));
        }
        let ends: Vec<usize> = starts.iter().skip(1).map(|(offset, _)| *offset).chain([text.len()]).collect();
        let mut sections = Vec::new();
        let mut postings: Vec<Posting> = Vec::new();
        let mut posting_indexes = foldhash::HashMap::default();
        for (((start, heading), end), section_index) in starts.into_iter().zip(ends).zip(0..=u16::MAX) {
            let mut term_count = 0;
            for (part, is_in_heading) in [(heading.as_deref().unwrap_or_default(), true), (&text[start..end], false)] {
                visit_terms(part, |term, _| {
                    let index = posting_indexes.entry(term).or_insert(usize::MAX);
                    if postings.get(*index).is_none_or(|posting| posting.section_index != section_index) {
                        *index = postings.len();
                        postings.push(Posting { term, section_index, count: 0, is_in_heading });
                    }
                    postings[*index].count = postings[*index].count.saturating_add((!is_in_heading).into());
                    term_count += usize::from(!is_in_heading);
                });
            }
            sections.push(Section { range: start..end, heading, term_count });
        }
        postings.sort_unstable_by_key(|posting| u64::from(posting.term) << 16 | u64::from(posting.section_index));
        let term_count = sections.iter().map(|section| section.term_count).sum();
        Self { sections, names, term_count, postings: postings.into() }
    }

    pub(super) fn find_postings(&self, term: Term) -> &[Posting] {
        let rest = &self.postings[self.postings.partition_point(|posting| posting.term < term)..];
        &rest[..rest.iter().take_while(|posting| posting.term == term).count()]
    }

    pub(super) fn has_in_name(&self, term: Term) -> bool {
        self.names.iter().any(|name| name.contains(&term))
    }
}
