//! Why edits fail, in words that say how to mend them.

use std::{fmt, ops::Range};

use crate::{
    lines::{self, LineCounter, shorten},
    near_miss::NearMiss,
    nearest::nearest,
    section::SectionError,
};

/// How many of an ambiguous target's matches are listed, and how many with their words.
const LISTED: usize = 20;
const QUOTED: usize = 6;
const DESCRIBED_FAULTS: usize = 8;

/// Each edit that failed, by its number from 1. There is at least one.
#[derive(Debug, PartialEq, Eq)]
pub struct EditError(pub Vec<(usize, Fault)>);

#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    Malformed(String),
    Section(SectionError),
    Missing { anchor: String, hint: Option<String> },
    TooFew { anchor: String, found: usize },
    Ambiguous { anchor: String, found: usize, lines: Vec<usize>, quotes: Vec<String> },
    Unclosed,
    TooLarge { limit: usize },
    Stopped,
}

impl EditError {
    /// Whether a further fault is still worth a search for its cause.
    pub(super) fn has_room(&self) -> bool {
        self.0.len() < DESCRIBED_FAULTS
    }
}

impl Fault {
    pub(super) fn missing(anchor: &str, text: &str, scope: Range<usize>, looks_for_cause: bool) -> Self {
        let hint = || {
            let near_miss = NearMiss::of(anchor, true).and_then(|miss| miss.explain(&text[..scope.end], scope.start));
            let nearest = nearest(text, scope.clone(), anchor).map(|nearest| nearest.to_string());
            [near_miss, nearest].into_iter().flatten().reduce(|first, second| format!("{first} {second}"))
        };
        Self::Missing { anchor: shorten(anchor, 120), hint: looks_for_cause.then(hint).flatten() }
    }

    pub(super) fn ambiguous(anchor: &str, text: &str, found: &[Range<usize>]) -> Self {
        let mut counter = LineCounter::new(text);
        let quote = |hit: &Range<usize>| {
            let line = lines::around(text, hit.start);
            lines::excerpt(text[line.clone()].trim_end(), hit.start - line.start, 72)
        };
        Self::Ambiguous {
            anchor: shorten(anchor, 120),
            found: found.len(),
            lines: found.iter().take(LISTED).map(|hit| counter.line_at(hit.start)).collect(),
            quotes: found.iter().take(QUOTED).map(quote).collect(),
        }
    }

    /// Whether the text merely lacks what the edit is about.
    pub fn is_absence(&self) -> bool {
        match self {
            Self::Section(error) => !error.ambiguous,
            other => matches!(other, Self::Missing { .. } | Self::TooFew { .. }),
        }
    }
}

impl From<&str> for Fault {
    fn from(reason: &str) -> Self {
        Self::Malformed(reason.to_owned())
    }
}

impl fmt::Display for EditError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (described, others) = self.0.split_at(self.0.len().min(DESCRIBED_FAULTS));
        let mut sentences: Vec<String> =
            described.iter().map(|(number, fault)| format!("Edit {number}: {fault}")).collect();
        let others: Vec<usize> = others.iter().map(|(number, _)| *number).collect();
        sentences.extend(
            (!others.is_empty()).then(|| format!("Edits {} failed too.", shorten(&format!("{others:?}"), 300))),
        );
        formatter.write_str(&sentences.join("\n"))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed(reason) => write!(formatter, "{reason}."),
            Self::Section(error) => error.fmt(formatter),
            Self::Missing { anchor, hint } => {
                let hint = hint.as_deref().unwrap_or("Read the text and copy the target from it.");
                write!(formatter, "the target {anchor:?} was not found. {}", hint.trim_end())
            }
            Self::TooFew { anchor, found } => {
                write!(formatter, "that occurrence of {anchor:?} was not found: there are only {found}.")
            }
            Self::Ambiguous { anchor, found, lines, quotes } => {
                write!(formatter, "the target {anchor:?} is ambiguous, with {found} matches, on lines {lines:?}:")?;
                quotes.iter().zip(1..).try_for_each(|(quote, number)| write!(formatter, " ({number}) \"{quote}\""))?;
                formatter.write_str(". Lengthen it, or add occurrence, section or all.")
            }
            Self::Unclosed => formatter.write_str(
                "the next heading would no longer be one. It would fall inside a fence, comment or list. \
                 Close that in newText, or give exact text as the target.",
            ),
            Self::Stopped => formatter.write_str("the edits took too long. Split the list, or simplify any regex."),
            Self::TooLarge { limit } => {
                write!(formatter, "the result would pass the limit of {limit} bytes. Split the document.")
            }
        }
    }
}
