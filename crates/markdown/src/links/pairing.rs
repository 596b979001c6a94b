//! Which anchor of an edited text each anchor of the original has become.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::{
    diff,
    lines::{self, floor_boundary},
    scan::Anchor,
};

/// From the path and the offset of an anchor before a change to those after it. One that is gone has no entry.
pub type AnchorMap = HashMap<(String, usize), (String, usize)>;

/// Two headings are one if their titles, or the texts below them, are at least this similar.
const MIN_SIMILARITY: f64 = 0.5;
const COMPARED_BYTES: usize = 400;
/// A heading is compared with this many of the new ones that no other has become.
const MAX_CANDIDATES: usize = 16;

/// The old and the new offset of each anchor that remains.
pub fn pair_anchors(texts: [&str; 2], anchors: [&[Anchor]; 2]) -> Vec<(usize, usize)> {
    let [old_anchors, new_anchors] = anchors;
    let has_same_name =
        |old: &Anchor, new: &Anchor| if old.id.is_some() { old.id == new.id } else { old.title == new.title };
    let mut pairs = Vec::new();
    let mut unpaired = Vec::new();
    let hunks = diff::by_line(texts[0], texts[1]);
    for old in old_anchors {
        let hunk = hunks[..hunks.partition_point(|hunk| hunk.old.start <= old.offset)].last();
        let offset = hunk.map_or(Some(old.offset), |hunk| Some(old.offset.checked_sub(hunk.old.end)? + hunk.new.end));
        let new = offset
            .and_then(|offset| new_anchors.binary_search_by_key(&offset, |new| new.offset).ok())
            .map(|index| &new_anchors[index]);
        match new.filter(|new| has_same_name(old, new)) {
            Some(new) => pairs.push((old.offset, new.offset)),
            None => unpaired.push((old, hunk.map_or(0, |hunk| hunk.new.start))),
        }
    }

    let mut taken: HashSet<usize> = pairs.iter().map(|(_, new)| *new).collect();
    let mut by_name = HashMap::<_, VecDeque<usize>>::new();
    for new in new_anchors.iter().filter(|new| !taken.contains(&new.offset)) {
        for name in [(true, &new.id), (false, &new.title)].into_iter().filter(|(_, name)| name.is_some()) {
            by_name.entry(name).or_default().push_back(new.offset);
        }
    }
    unpaired.retain(|(old, _)| {
        let name = if old.id.is_some() { (true, &old.id) } else { (false, &old.title) };
        let candidates =
            by_name.get_mut(&name).into_iter().flat_map(|offsets| std::iter::from_fn(|| offsets.pop_front()));
        let new = { candidates }.find(|offset| taken.insert(*offset));
        pairs.extend(new.map(|new| (old.offset, new)));
        new.is_none()
    });

    let renamed: Vec<&Anchor> =
        new_anchors.iter().filter(|new| new.title.is_some() && !taken.contains(&new.offset)).collect();
    let mut scored = Vec::new();
    let mut expected_index = 0;
    for (old, hunk_start) in unpaired.into_iter().filter(|(old, _)| old.title.is_some()) {
        // In a hunk of many headings, the nth old one is near the nth new one.
        expected_index = renamed.partition_point(|new| new.offset < hunk_start).max(expected_index);
        let candidates =
            renamed.iter().enumerate().skip(expected_index.saturating_sub(MAX_CANDIDATES / 2)).take(MAX_CANDIDATES);
        for (index, new) in candidates {
            scored.extend(
                score_pair(texts, anchors, old, new)
                    .map(|score| (score, index.abs_diff(expected_index), old.offset, new.offset)),
            );
        }
        expected_index += 1;
    }
    scored.sort_by(|left, right| right.0.total_cmp(&left.0).then(left.1.cmp(&right.1)));
    let mut paired_old = HashSet::new();
    for (_, _, old, new) in scored {
        if !paired_old.contains(&old) && taken.insert(new) {
            paired_old.insert(old);
            pairs.push((old, new));
        }
    }
    pairs
}

/// `None` if the two headings are too unlike to be one.
fn score_pair(texts: [&str; 2], anchors: [&[Anchor]; 2], old: &Anchor, new: &Anchor) -> Option<f64> {
    let [old_title, new_title] =
        [old, new].map(|anchor| lines::shorten(anchor.title.as_deref().unwrap_or_default(), 120).to_lowercase());
    let title_similarity = strsim::normalized_levenshtein(&old_title, &new_title);
    let old_words = list_body_words(texts[0], anchors[0], old);
    let new_words = list_body_words(texts[1], anchors[1], new);
    let body_similarity = match old_words.union(&new_words).count() {
        0 if old.depth == new.depth => MIN_SIMILARITY,
        #[expect(clippy::cast_precision_loss, reason = "the counts are small")]
        count => old_words.intersection(&new_words).count() as f64 / count.max(1) as f64,
    };
    (title_similarity.max(body_similarity) >= MIN_SIMILARITY).then_some(title_similarity + body_similarity)
}

/// The first words between a heading and the next.
fn list_body_words<'a>(text: &'a str, anchors: &[Anchor], heading: &Anchor) -> HashSet<&'a str> {
    let start = heading.offset + lines::around(&text[heading.offset..], 0).end;
    let end = floor_boundary(text, start + COMPARED_BYTES);
    let later = anchors[anchors.partition_point(|anchor| anchor.offset < start)..]
        .iter()
        .take_while(|anchor| anchor.offset < end);
    let end = { later }.find(|anchor| anchor.title.is_some()).map_or(end, |next| next.offset);
    text[start..end].split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}
