//! The lines that still have an old path after a change.

use std::collections::HashSet;

use super::{LinkChange, report::Mention};
use crate::{
    markdown::{
        lines::{self, LineCounter},
        links::{Mentions, is_link_source},
    },
    parallel,
    workspace::WorkspacePath,
};

const MENTION_BYTES: usize = 120;

/// `texts` has each new path with its text. `named` are the paths and lines that the result lists already.
pub fn find_mentions(
    change: &LinkChange,
    texts: &[(&WorkspacePath, &str)],
    named: &HashSet<(&str, usize)>,
) -> Vec<Mention> {
    let merge = change.get_merge().map(|merge| (merge.source, merge.destination));
    let list_moves = || change.moves.iter().map(|(from, to)| (&**from, &**to)).chain(merge);
    let destinations: HashSet<&str> = list_moves().map(|(_, to)| to).collect();
    // Where links are repaired, a path that another file has taken is that file's.
    let in_sources = Mentions::new(list_moves().filter(|(from, _)| !destinations.contains(from)));
    let elsewhere = Mentions::new(list_moves());
    let find_in_text = |&(path, text): &(&WorkspacePath, &str)| {
        let offsets = if is_link_source(path) { &in_sources } else { &elsewhere }.find_offsets(path, text);
        let mut counter = LineCounter::new(text);
        let mut positions: Vec<(usize, usize)> =
            offsets.into_iter().map(|offset| (counter.line_at(offset), offset)).collect();
        positions.dedup_by_key(|(line, _)| *line);
        positions.retain(|(line, _)| !named.contains(&(&**path, *line)));
        let create_mention = |(line, offset)| {
            let range = lines::around(text, offset);
            let excerpt = lines::excerpt(&text[range.clone()], offset - range.start, MENTION_BYTES);
            Mention { path: path.to_string(), line, text: excerpt.trim().to_owned() }
        };
        positions.into_iter().map(create_mention).collect::<Vec<_>>()
    };
    parallel::map(texts, find_in_text).into_iter().flatten().collect()
}
