//! Finds a moved path in texts whose links are not modelled, such as a sidebar script.

use std::collections::HashMap;

use aho_corasick::{AhoCorasick, MatchKind};

use super::{
    is_markdown,
    paths::{get_extension, get_name, get_parent, join, strip_extension},
};
use crate::lines;

/// How far a path may reach on each side of the name in it.
const MAX_PATH_BYTES: usize = 1024;

/// The scripts and data files in which a quoted word may be the name of a page.
const NAVIGATION_EXTENSIONS: [&str; 12] =
    ["cjs", "js", "json", "jsx", "mjs", "mts", "toml", "ts", "tsx", "vue", "yaml", "yml"];

pub struct Mentions<'a> {
    /// Finds the last name of each old path.
    names: Option<AhoCorasick>,
    /// For each of its patterns.
    moves: Vec<Vec<Move<'a>>>,
}

struct Move<'a> {
    /// Both without the extension of a page.
    from: &'a str,
    to: &'a str,
    /// What may follow the name.
    extensions: Vec<&'a str>,
}

impl<'a> Mentions<'a> {
    /// `moves` has each old path with its new one.
    pub fn new(moves: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let strip = |path: &'a str| if is_markdown(path) { strip_extension(path) } else { path };
        let mut by_name = HashMap::<&str, Vec<Move<'a>>>::new();
        for (from, to) in moves {
            let extensions = if is_markdown(from) { vec![get_extension(from), "html"] } else { Vec::new() };
            by_name.entry(get_name(strip(from))).or_default().push(Move {
                from: strip(from),
                to: strip(to),
                extensions,
            });
        }
        let (names, moves): (Vec<_>, Vec<_>) = by_name.into_iter().unzip();
        Self { names: AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(names).ok(), moves }
    }

    /// The offset of each mention of an old path, in order. `text` is that of the file `path`.
    pub fn find_offsets(&self, path: &str, text: &str) -> Vec<usize> {
        let names = self.names.iter().filter(|_| !self.moves.is_empty()).flat_map(|names| names.find_iter(text));
        let is_mention = |name: &aho_corasick::Match| {
            self.moves[name.pattern()].iter().any(|candidate| candidate.is_mention(path, text, name.start()))
        };
        names.filter(is_mention).map(|name| name.start()).collect()
    }
}

impl Move<'_> {
    fn is_mention(&self, path: &str, text: &str, offset: usize) -> bool {
        let is_in_name = |character: char| character.is_alphanumeric() || "-_.@%~".contains(character);
        let name_end = offset + get_name(self.from).len();
        let before = &text[lines::floor_boundary(text, offset.saturating_sub(MAX_PATH_BYTES))..offset];
        let after = &text[name_end..];
        let extension = after
            .strip_prefix('.')
            .and_then(|rest| self.extensions.iter().find_map(|extension| rest.strip_prefix(extension)));
        let rest = extension.unwrap_or(after);
        if before.ends_with(is_in_name) || rest.trim_start_matches('.').starts_with(is_in_name) {
            return false;
        }
        let surrounding = before.trim_end_matches(|character| is_in_name(character) || character == '/');
        let written = &text[offset - (before.len() - surrounding.len())..name_end];
        let has_extension = extension.is_some() || get_name(self.from).contains('.');
        let is_quoted = surrounding.ends_with(['"', '\''])
            && rest.starts_with(['"', '\'', '#'])
            && NAVIGATION_EXTENSIONS.contains(&get_extension(path));
        if surrounding.ends_with(':') || !(has_extension || is_quoted || written.contains('/') || rest.starts_with('/'))
        {
            return false;
        }

        let literal = join(get_parent(path), written);
        let suffix = written.trim_start_matches(['.', '/', '@']);
        let is_suffix_of =
            |whole: &str| whole.strip_suffix(suffix).is_some_and(|above| above.is_empty() || above.ends_with('/'));
        if literal == self.from || literal == self.to || (written.starts_with('.') && is_markdown(path)) {
            return literal == self.from;
        }
        // A script may give a page by its name, below a directory that it gives elsewhere.
        is_suffix_of(self.from) && (!is_suffix_of(self.to) || (is_quoted && !has_extension && !written.contains('/')))
    }
}
