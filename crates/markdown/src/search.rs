//! The one matcher, for searches and for edits.

use std::{borrow::Cow, cell::OnceCell, ops::Range};

use memchr::memmem::{self, Finder};
use regex::{Captures, Regex, RegexBuilder};
use regex_syntax::{
    ParserBuilder,
    hir::{Class, Hir, HirKind, Look},
};
use unicode_normalization::char::is_combining_mark;

use super::{
    line_endings::replace_lone_returns,
    lines::{self, LineCounter, composed},
    outline::Flavor,
    scan::Verbatim,
    wrapped,
};

pub const SNIPPET_BYTES: usize = 140;
/// One pass over a text cannot be stopped, and at worst takes a step for each byte and each part of a regex.
const MAX_PARTS: usize = 500;
const MAX_FAST_PARTS: usize = 20;
const MAX_STEPS: usize = 400_000_000;
/// So a regex that cannot span lines goes over about this much at a time.
const WINDOW_BYTES: usize = 32 * 1024;

#[derive(Debug, Clone, Copy, Default)]
pub struct Rules {
    pub is_regex: bool,
    pub ignores_case: bool,
    pub whole_word: bool,
    pub prose_only: bool,
}

pub struct Pattern {
    engine: Engine,
    rules: Rules,
    /// It may span lines and has no carriage return of its own, so its LF also matches CRLF and CR.
    ignores_returns: bool,
    is_ascii: bool,
    parts: usize,
    spans_lines: bool,
    /// It is a phrase of prose, in which a space also matches a line break.
    pub is_wrappable: bool,
}

enum Engine {
    Exact(Box<Finder<'static>>),
    Regex(Regex),
}

/// A text as a pattern sees it.
pub struct Haystack<'a> {
    pattern: &'a Pattern,
    text: Cow<'a, str>,
    /// Where each carriage return was dropped, in this text and in the original.
    breaks: Vec<(usize, usize)>,
    flavor: Flavor,
    verbatim: OnceCell<Verbatim>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Found {
    /// The number and a snippet of the first matching lines.
    pub lines: Vec<(usize, String)>,
    pub total: usize,
}

/// The work was told to stop.
#[derive(Debug, PartialEq, Eq)]
pub struct Stopped;

impl Pattern {
    /// The error is the reason, in a few words.
    pub fn new(query: &str, rules: Rules) -> Result<Self, String> {
        let syntax = rules.is_regex.then(|| ParserBuilder::new().multi_line(true).build().parse(query).ok()).flatten();
        let (parts, spans_lines) = syntax.map_or((1, true), |syntax| (parts(&syntax), spans_lines(&syntax)));
        if parts > MAX_PARTS {
            return Err(format!("with its repeats written out, it has over {MAX_PARTS} parts"));
        }
        let build = |source: &str| {
            let built =
                RegexBuilder::new(source).case_insensitive(rules.ignores_case).multi_line(true).crlf(true).build();
            built.map(Engine::Regex).map_err(|error| error.to_string().lines().last().unwrap_or_default().to_owned())
        };
        let wrappable = wrapped::to_regex(query).filter(|_| rules.prose_only && !rules.is_regex);
        let engine = match rules {
            _ if wrappable.is_some() => build(wrappable.as_deref().unwrap_or_default())?,
            // Inside the regex, the boundary also chooses among its alternatives.
            Rules { is_regex: true, whole_word: true, .. } => {
                build(query).and(build(&format!(r"(?:{query})\b{{end-half}}")))?
            }
            Rules { is_regex: true, .. } => build(query)?,
            Rules { ignores_case: true, .. } => build(&regex::escape(query))?,
            _ => Engine::Exact(Box::new(Finder::new(query).into_owned())),
        };
        let has_return = query.contains('\r') || (rules.is_regex && query.contains(r"\r"));
        Ok(Self {
            engine,
            rules,
            ignores_returns: (rules.is_regex || wrappable.is_some() || query.contains('\n')) && !has_return,
            is_wrappable: wrappable.is_some(),
            is_ascii: query.is_ascii(),
            parts,
            spans_lines: spans_lines || has_return,
        })
    }

    /// For a literal phrase without `prose_only`: the pattern that [`count_wrapped`](Self::count_wrapped) needs.
    pub fn for_wrapped_phrase(query: &str, rules: Rules) -> Option<Self> {
        let applies = !rules.is_regex && !rules.prose_only && query.contains(' ');
        applies
            .then(|| Self::new(query, Rules { prose_only: true, ..rules }).ok())
            .flatten()
            .filter(|pattern| pattern.is_wrappable)
    }

    /// How many matches in `scope` a line break interrupts, without the cost of telling prose from code. `None` if the
    /// phrase is certainly not there, with or without line breaks.
    pub fn count_wrapped(&self, text: &str, flavor: Flavor, scope: &Range<usize>) -> Option<usize> {
        let haystack = self.in_text(&text[scope.clone()], flavor);
        let Engine::Regex(regex) = &self.engine else { return Some(0) };
        let text = &*haystack.text;
        let mut hits = regex.find_iter(text).map(|hit| hit.range()).peekable();
        let may_be_there = hits.peek().is_some() || !self.is_ascii;
        let is_wrapped = |hit: &Range<usize>| {
            flavor != Flavor::Code
                && text[hit.clone()].contains('\n')
                && wrapped::is_in_paragraph(text, hit)
                && !self.is_part_of_word(text, hit)
        };
        may_be_there.then(|| hits.filter(is_wrapped).count())
    }

    fn is_part_of_word(&self, text: &str, hit: &Range<usize>) -> bool {
        self.rules.whole_word && (joins(text[..hit.start].chars().rev()) || joins(text[hit.end..].chars()))
    }

    pub fn in_text<'a>(&'a self, text: &'a str, flavor: Flavor) -> Haystack<'a> {
        let has_returns = self.ignores_returns && memchr::memchr(b'\r', text.as_bytes()).is_some();
        let returns = has_returns.then(|| memmem::find_iter(text.as_bytes(), "\r\n")).into_iter().flatten();
        let breaks: Vec<_> = returns.enumerate().map(|(dropped, at)| (at - dropped, at)).collect();
        let text = if has_returns { replace_lone_returns(text) } else { text.into() };
        let text = if breaks.is_empty() { text } else { text.replace("\r\n", "\n").into() };
        Haystack { pattern: self, text, breaks, flavor, verbatim: OnceCell::new() }
    }

    /// Whether it may take many times as long as reading the text.
    pub fn may_be_slow(&self) -> bool {
        self.rules.is_regex && (self.spans_lines || self.parts > MAX_FAST_PARTS)
    }

    /// Whether a replacement can name this group.
    pub fn has_group(&self, name: &str) -> bool {
        let Engine::Regex(regex) = &self.engine else { return false };
        name.parse().map_or_else(
            |_| regex.capture_names().any(|known| known == Some(name)),
            |index: usize| index < regex.captures_len(),
        )
    }

    /// Counts every line on which a match starts, and describes the first `limit`.
    pub fn search(
        &self,
        original: &str,
        flavor: Flavor,
        limit: usize,
        must_stop: impl Fn() -> bool,
    ) -> Result<Found, Stopped> {
        // An accent may be stored apart from its letter. Snippets stay as stored, to serve as anchors.
        let text = if self.is_ascii { original.into() } else { composed(original) };
        let (haystack, mut found, mut from) = (self.in_text(&text, flavor), Found::default(), 0);
        let (mut counter, mut stored_lines) = (LineCounter::new(&haystack.text), lines::split(original).zip(1..));
        while let Some(hit) =
            haystack.next(from..haystack.text.len(), &must_stop)?.filter(|hit| hit.start < haystack.text.len())
        {
            let line = lines::around(&haystack.text, hit.start);
            if found.lines.len() < limit {
                let number = counter.line_at(hit.start);
                let (shown, _) = stored_lines.find(|(_, at)| *at == number).unwrap_or_default();
                found.lines.push((
                    number,
                    lines::excerpt(shown.trim_end_matches(['\r', '\n']), hit.start - line.start, SNIPPET_BYTES),
                ));
            }
            found.total += 1;
            from = line.end.max(hit.end);
        }
        Ok(found)
    }
}

impl Haystack<'_> {
    /// The matches within `scope` that do not overlap, as ranges of the text that it was made from.
    pub fn all(&self, scope: &Range<usize>, must_stop: impl Fn() -> bool) -> Result<Vec<Range<usize>>, Stopped> {
        let (mut found, mut rest) = (Vec::<Range<usize>>::new(), self.inside(scope.start)..self.inside(scope.end));
        while let Some(hit) = self.next(rest.clone(), &must_stop)? {
            let is_past_last_line = hit.start == rest.end && self.text[..hit.start].ends_with('\n');
            let original = self.outside(hit.start)..self.outside(hit.end);
            if !hit.is_empty() || !(is_past_last_line || found.last().is_some_and(|last| last.end == original.start)) {
                found.push(original);
            }
            rest.start = if hit.is_empty() { self.after(hit.end) } else { hit.end };
        }
        Ok(found)
    }

    /// The groups of the match that `all` found at `start`.
    pub fn groups(&self, start: usize, scope: &Range<usize>) -> Option<Captures<'_>> {
        let Engine::Regex(regex) = &self.pattern.engine else { return None };
        regex.captures_at(&self.text[..self.inside(scope.end)], self.inside(start))
    }

    /// Finding a regex can take a pass over all the rest, so this first asks whether it `must_stop`.
    fn next(&self, mut rest: Range<usize>, must_stop: &impl Fn() -> bool) -> Result<Option<Range<usize>>, Stopped> {
        let Pattern { engine, rules, parts, spans_lines, .. } = self.pattern;
        while rest.start <= rest.end {
            let beyond = self.text.as_bytes().get(rest.start + WINDOW_BYTES..rest.end).filter(|_| !spans_lines);
            let end = beyond
                .and_then(|bytes| memchr::memchr(b'\n', bytes))
                .map_or(rest.end, |at| rest.start + WINDOW_BYTES + at);
            let text = &self.text[..end];
            let hit = match engine {
                Engine::Regex(_) if rules.is_regex && (must_stop() || parts * (end - rest.start) > MAX_STEPS) => {
                    return Err(Stopped);
                }
                Engine::Regex(regex) => regex.find_at(text, rest.start).map(|hit| hit.range()),
                Engine::Exact(finder) => finder
                    .find(&text.as_bytes()[rest.start..])
                    .map(|at| rest.start + at..rest.start + at + finder.needle().len()),
            };
            let Some(hit) = hit else {
                rest.start = end + 1;
                continue;
            };
            let is_part_of_word = self.pattern.is_part_of_word(&self.text, &hit);
            let verbatim = || self.verbatim.get_or_init(|| Verbatim::of(&self.text, self.flavor));
            let leaves_paragraph = self.pattern.is_wrappable && !wrapped::is_in_paragraph(&self.text, &hit);
            if !(is_part_of_word || leaves_paragraph || (rules.prose_only && verbatim().touches(&hit))) {
                return Ok(Some(hit));
            } else if must_stop() {
                return Err(Stopped);
            }
            rest.start = self.after(hit.start);
        }
        Ok(None)
    }

    fn after(&self, offset: usize) -> usize {
        offset + self.text[offset..].chars().next().map_or(1, char::len_utf8)
    }

    fn outside(&self, offset: usize) -> usize {
        offset + self.breaks.partition_point(|(at, _)| *at < offset)
    }

    fn inside(&self, offset: usize) -> usize {
        offset - self.breaks.partition_point(|(_, at)| *at < offset)
    }
}

/// Whether the characters beside a match make it part of a longer word. `_` does so in `a_b`, and not in `_b_`.
fn joins(mut beside: impl Iterator<Item = char>) -> bool {
    beside
        .find(|character| *character != '_')
        .is_some_and(|character| character.is_alphanumeric() || is_combining_mark(character))
}

/// Whether a regex can match a line break, or looks for the end of the text.
fn spans_lines(syntax: &Hir) -> bool {
    match syntax.kind() {
        HirKind::Literal(literal) => literal.0.contains(&b'\n'),
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&'\n'))
        }
        HirKind::Class(Class::Bytes(_)) | HirKind::Look(Look::End) => true,
        other => other.subs().iter().any(spans_lines),
    }
}

/// How many words and classes a regex has, if `a{3}` counts as three.
fn parts(syntax: &Hir) -> usize {
    match syntax.kind() {
        HirKind::Repetition(repeat) => {
            parts(&repeat.sub).saturating_mul(repeat.max.unwrap_or(repeat.min).max(1) as usize)
        }
        HirKind::Capture(group) => parts(&group.sub),
        HirKind::Concat(all) | HirKind::Alternation(all) => all.iter().map(parts).fold(0, usize::saturating_add),
        _ => 1,
    }
}
