//! A section is a heading and all below it, up to the next heading that is no deeper and is in the same container,
//! or up to the end of its container.

use std::{borrow::Cow, fmt, ops::Range};

use super::{
    lines::{composed, shorten},
    outline::Heading,
    scan::strip_attributes,
};

/// How many headings an error lists.
const LISTED: usize = 12;
/// A heading longer than this is cut short in an error.
const LISTED_BYTES: usize = 1000;

#[derive(Debug, PartialEq, Eq)]
pub struct SectionError {
    pub ambiguous: bool,
    name: String,
    candidates: Vec<String>,
}

/// A heading behind its ancestors, each with its depth and its text in one Unicode normal form.
type Trail<'a> = [(usize, &'a str)];

/// Finds the section called `name`: `Install`, `## Install`, `Guide > Install`, or `Install [2]`
/// for the second of that name. `occurrence`, from 1, chooses in the same way.
pub fn find(
    markdown: &str,
    headings: &[Heading],
    name: &str,
    occurrence: Option<usize>,
) -> Result<Range<usize>, SectionError> {
    let texts: Vec<Cow<'_, str>> = headings.iter().map(|heading| composed(&heading.text)).collect();
    let titles: Vec<(usize, &str)> =
        headings.iter().zip(&texts).map(|(heading, text)| (heading.depth, &**text)).collect();
    let mut named = named(&titles, &composed(name));
    if named.is_empty() {
        let without_attributes: Vec<_> = titles.iter().map(|(depth, text)| (*depth, strip_attributes(text))).collect();
        named = self::named(&without_attributes, &composed(name));
    }
    let chosen = match (occurrence, named.as_slice()) {
        (None, [only]) => Some(only),
        (None, _) => None,
        (Some(number), _) => number.checked_sub(1).and_then(|index| named.get(index)),
    };
    let Some(&index) = chosen else {
        let ambiguous = occurrence.is_none() && !named.is_empty();
        let mut listed = if named.is_empty() { (0..headings.len()).collect() } else { named };
        let name = shorten(name, 120);
        listed.sort_by_cached_key(|&index| strsim::levenshtein(&name, &shorten(&texts[index], 120)));
        let describe = |&index: &usize| {
            format!("\"{}\" (line {})", shorten(&own_name(&titles, index), LISTED_BYTES), headings[index].line)
        };
        return Err(SectionError { ambiguous, candidates: listed.iter().take(LISTED).map(describe).collect(), name });
    };
    Ok(at(markdown, headings, index))
}

/// The section of the heading with this index.
pub fn at(markdown: &str, headings: &[Heading], index: usize) -> Range<usize> {
    let Heading { depth, offset, container, .. } = &headings[index];
    let end = container.as_ref().map_or(markdown.len(), |container| container.end);
    let mut later = headings[index + 1..].iter().take_while(|next| next.offset < end);
    *offset..later.find(|next| next.depth <= *depth && next.container == *container).map_or(end, |next| next.offset)
}

/// Hands `visit` the index and the trail of each of the `titles`, which are headings' depths and texts.
fn each_trail<'a>(titles: &[(usize, &'a str)], mut visit: impl FnMut(usize, &Trail<'a>)) {
    let mut trail = Vec::<(usize, &str)>::new();
    for (index, title) in titles.iter().enumerate() {
        trail.retain(|(depth, _)| *depth < title.0);
        trail.push(*title);
        visit(index, &trail);
    }
}

/// The headings that answer to `name`. A whole path wins over one that leaves out some levels.
fn named(titles: &[(usize, &str)], name: &str) -> Vec<usize> {
    let name = name.trim_ascii();
    let matching = |test: &dyn Fn(&Trail<'_>) -> bool| {
        let mut found = Vec::new();
        each_trail(titles, |index, trail| {
            found.extend((name.ends_with(titles[index].1) && test(trail)).then_some(index));
        });
        found
    };
    let exact = if name.contains(" > ") { matching(&|trail| has_path(trail, name)) } else { Vec::new() };
    let found = if exact.is_empty() { matching(&|trail| matches_trail(trail, name)) } else { exact };
    let numbered = name.strip_suffix(']').and_then(|name| name.rsplit_once(" ["));
    match numbered.and_then(|(name, number)| Some((name, number.parse::<usize>().ok()?.checked_sub(1)?))) {
        Some((name, index)) if found.is_empty() && name.matches(" [").count() < LISTED => {
            named(titles, name).into_iter().skip(index).take(1).collect()
        }
        _ => found,
    }
}

/// A name that only this heading answers to.
fn own_name(titles: &[(usize, &str)], index: usize) -> String {
    let mut own = Vec::new();
    each_trail(&titles[..=index], |_, trail| trail.clone_into(&mut own));
    let path = path(&own);
    match if path.len() > LISTED_BYTES { vec![index] } else { named(titles, &path) }.as_slice() {
        [_] => path,
        namesakes => format!("{path} [{}]", namesakes.partition_point(|&other| other <= index)),
    }
}

fn path(trail: &Trail<'_>) -> String {
    trail.iter().map(|(_, text)| *text).collect::<Vec<_>>().join(" > ").trim_ascii().to_owned()
}

fn has_path(trail: &Trail<'_>, name: &str) -> bool {
    trail.iter().map(|(_, text)| text.len()).sum::<usize>() <= name.len() && path(trail) == name
}

fn matches_trail(trail: &Trail<'_>, name: &str) -> bool {
    let Some((heading, ancestors)) = trail.split_last() else { return false };
    let is = |&(depth, text): &(usize, &str), name: &str| {
        let name = name.trim_ascii();
        let bare = name.trim_start_matches('#');
        name == text || (name.len() - bare.len() == depth && bare.trim_ascii() == text)
    };
    let mut steps = name.rsplit(" > ");
    let mut ancestors = ancestors.iter().rev();
    is(heading, name)
        || has_path(trail, name)
        || (steps.next().is_some_and(|last| is(heading, last))
            && steps.all(|step| ancestors.any(|ancestor| is(ancestor, step))))
}

impl fmt::Display for SectionError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, candidates) = (&self.name, self.candidates.join(", "));
        if self.ambiguous {
            write!(formatter, "The section \"{name}\" is ambiguous. Name one of: {candidates}.")
        } else if candidates.is_empty() {
            write!(formatter, "The section \"{name}\" was not found: the text has no headings.")
        } else {
            write!(formatter, "The section \"{name}\" was not found. The nearest headings are: {candidates}.")
        }
    }
}
