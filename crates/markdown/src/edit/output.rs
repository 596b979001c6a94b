//! Builds the result of one edit.

use std::ops::Range;

use super::Fault;
use crate::{
    diff::Hunk,
    front_matter,
    line_endings::{convert_endings, get_ending, replace_lone_returns},
    lines,
};

pub struct Output<'a> {
    source: &'a str,
    text: String,
    hunks: Vec<Hunk>,
    pub match_count: usize,
    line: Range<usize>,
    pub limit: usize,
}

impl<'a> Output<'a> {
    pub fn new(source: &'a str, limit: usize) -> Self {
        Self { source, text: String::new(), hunks: Vec::new(), match_count: 0, line: 0..0, limit }
    }

    /// New lines take the ending of the line at `model`.
    pub fn replace(&mut self, old: Range<usize>, inserted: &str, model: Option<usize>) -> Result<(), Fault> {
        let ending = model.filter(|_| inserted.contains('\n')).and_then(|at| {
            if !self.line.contains(&at) {
                self.line = lines::around(self.source, at);
            }
            get_ending(self.source, &self.line).filter(|ending| *ending != "\n")
        });
        let inserted = if let Some(ending) = ending { &convert_endings(inserted, ending) } else { inserted };
        if self.hunks.is_empty() {
            self.text.reserve(self.source.len() + inserted.len());
        }
        self.text.extend([&self.source[self.copied()..old.start], inserted]);
        let rest = self.source.len() - old.end;
        self.hunks.push(Hunk { old, new: self.text.len() - inserted.len()..self.text.len() });
        if self.text.len() + rest > self.limit { Err(Fault::TooLarge { limit: self.limit }) } else { Ok(()) }
    }

    /// Applies `edits` to the front matter. If `adapts`, new lines take the ending of their line.
    pub fn replace_values(&mut self, edits: Vec<(Range<usize>, String)>, adapts: bool) -> Result<(), Fault> {
        if edits.is_empty() {
            return Ok(());
        }
        let edits = front_matter::requote_edits(&replace_lone_returns(self.source), edits);
        edits
            .into_iter()
            .try_for_each(|(range, inserted)| self.replace(range.clone(), &inserted, adapts.then_some(range.start)))
    }

    pub fn finish(mut self) -> (String, Vec<Hunk>) {
        self.text.push_str(&self.source[self.copied()..]);
        (self.text, self.hunks)
    }

    pub fn copied(&self) -> usize {
        self.hunks.last().map_or(0, |last| last.old.end)
    }
}
