//! The usual reasons why a text that was meant to match does not. This only ever explains; it never edits.

use regex::Regex;

use super::lines::{self, shorten};

/// Each row holds what is typed, and what a writer's text may have in its place.
const ALIKE: [&[&str]; 5] =
    [&["'", "’", "‘"], &["\"", "“", "”"], &["---", "--", "—", "–"], &["...", "…"], &[" ", "\u{A0}"]];
const MAX_QUERY_BYTES: usize = 4096;

/// Finds what a query would match but for its punctuation, or for line numbers that were copied with it.
pub struct NearMiss {
    loose: Regex,
    has_line_numbers: bool,
}

impl NearMiss {
    pub fn of(query: &str, is_case_sensitive: bool) -> Option<Self> {
        let unnumbered: Option<Vec<&str>> = query.lines().map(without_number).collect();
        let plain = unnumbered.as_ref().map_or_else(|| query.to_owned(), |lines| lines.join("\n"));
        let (mut source, mut rest) = (if is_case_sensitive { "" } else { "(?i)" }.to_owned(), plain.as_str());
        if plain.trim().is_empty() || plain.len() > MAX_QUERY_BYTES {
            return None;
        }
        while let Some(next) = rest.chars().next() {
            let own = [&rest[..next.len_utf8()]];
            let row =
                ALIKE.iter().find_map(|row| Some((*row, row.iter().find(|sign| rest.starts_with(**sign))?.len())));
            let (signs, length) = row.unwrap_or((&own, next.len_utf8()));
            let signs: Vec<String> = signs.iter().map(|sign| regex::escape(sign).replace('\n', r"\r?\n")).collect();
            source.extend(["(?:", &signs.join("|"), ")"]);
            rest = &rest[length..];
        }
        Some(Self { loose: Regex::new(&source).ok()?, has_line_numbers: unnumbered.is_some() })
    }

    /// A sentence, if `text[from..]` has such a match.
    pub fn explain(&self, text: &str, from: usize) -> Option<String> {
        let found = self.loose.find_at(text, from)?;
        let advice = if self.has_line_numbers {
            "Leave out the line numbers"
        } else {
            "Copy its quotes, dashes, dots and spaces exactly"
        };
        Some(format!(
            "Line {} has \"{}\". {advice}.",
            lines::line_at(text, found.start()),
            shorten(found.as_str(), 200)
        ))
    }
}

/// For a line such as `12: words`, as a diff or a host's own file viewer shows it.
fn without_number(line: &str) -> Option<&str> {
    let rest = line
        .trim_start()
        .strip_prefix(|it: char| it.is_ascii_digit())?
        .trim_start_matches(|it: char| it.is_ascii_digit());
    [": ", ":", "\t", "→", " | ", "| ", "|"].iter().find_map(|sign| rest.strip_prefix(sign))
}
