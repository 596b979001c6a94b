//! The `newText` of a regex edit, in which `$1`, `${name}` and `$&` stand for what matched, and `$$` for a dollar.

use regex::Captures;

use crate::search::Pattern;

pub struct Replacement<'a>(Vec<(&'a str, Option<&'a str>)>);

impl<'a> Replacement<'a> {
    /// Each part is some text, and then perhaps a group. The regex crate's own reading would turn `$1st`, and
    /// a price, into nothing.
    pub fn parse(mut rest: &'a str, pattern: &Pattern) -> Result<Self, String> {
        let mut parts = Vec::new();
        while let Some((text, after)) = rest.split_once('$') {
            let digits = after.len() - after.trim_start_matches(|it: char| it.is_ascii_digit()).len();
            let braced =
                [('{', '}'), ('<', '>')].iter().find_map(|(open, close)| after.strip_prefix(*open)?.split_once(*close));
            let (part, next) = match (after.split_at_checked(1), braced) {
                (Some(("&", next)), _) => ((text, Some("0")), next),
                (_, Some((name, next))) => ((text, Some(name)), next),
                _ if digits > 0 => ((text, Some(&after[..digits])), &after[digits..]),
                _ => ((&rest[..=text.len()], None), after.strip_prefix('$').unwrap_or(after)),
            };
            if let Some(name) = part.1.filter(|name| !pattern.has_group(name)) {
                return Err(format!(
                    "newText names the group {name}, which the regex lacks. Write $$ for a dollar sign"
                ));
            }
            parts.push(part);
            rest = next;
        }
        parts.push((rest, None));
        Ok(Self(parts))
    }

    pub fn has_groups(&self) -> bool {
        self.0.iter().any(|(_, group)| group.is_some())
    }

    /// `None` if the result would exceed `max_bytes`.
    pub fn fill(&self, groups: Option<&Captures<'_>>, max_bytes: usize) -> Option<String> {
        let group = |name: &str| {
            groups.and_then(|groups| name.parse().map_or_else(|_| groups.name(name), |index| groups.get(index)))
        };
        let parts =
            self.0.iter().flat_map(|(text, name)| [*text, name.and_then(group).map_or("", |found| found.as_str())]);
        (parts.clone().map(str::len).sum::<usize>() <= max_bytes).then(|| parts.collect())
    }
}
