//! The likely fix for a broken link.

use super::{
    Address, LinkIndex, Missing, Resolution,
    fragment::AnchorMatch,
    lookup::list_bases,
    paths::{get_extension, get_name, strip_extension},
    spelling::Goal,
};
use crate::scan::{Link, Syntax};

const MIN_SIMILARITY: f64 = 0.7;
const MAX_COMPARED_BYTES: usize = 120;

/// An address that works, for the file or the heading whose name is most like the missing one.
pub fn suggest_address(index: &LinkIndex, source: &str, link: &Link, resolution: &Resolution) -> Option<String> {
    let Resolution::Broken(missing, target) = resolution else { return None };
    let address = Address::parse(&link.written, link.syntax)?;
    if *missing == Missing::Heading {
        let fragment = address.decode(address.fragment?).to_lowercase().replace(' ', "-");
        let scores = index
            .get_anchors(&target.path)?
            .names
            .iter()
            .enumerate()
            .filter_map(|(position, name)| Some((get_similarity(&fragment, &name.to_lowercase())?, position)));
        let (_, position) = scores.rev().max_by(|left, right| left.0.total_cmp(&right.0))?;
        let anchor = Some(AnchorMatch { index: position, title_count: usize::from(link.syntax == Syntax::Wiki) });
        return index.spell_address(
            &address,
            source,
            &Goal { path: &target.path, exists: true, anchor, base: target.base },
        );
    }

    let name = get_name(strip_extension(&target.path)).to_lowercase();
    let count_shared_bytes = |path: &str| crate::lines::common_prefix(path, &target.path);
    let kind = get_kind(&target.path).to_lowercase();
    let site_index = index.sites.find_index(source);
    let similar = index
        .names
        .list_names()
        .filter(|(other, _)| get_kind(other) == kind)
        .filter_map(|(other, paths)| Some((get_similarity(&name, strip_extension(other))?, paths)));
    let scores = similar.flat_map(|(score, paths)| {
        let in_site = paths.iter().filter(|path| index.sites.find_index(path) == site_index);
        in_site.map(move |path| (score, count_shared_bytes(path), &**path))
    });
    let (.., path) =
        scores.max_by(|left, right| left.0.total_cmp(&right.0).then(left.1.cmp(&right.1)).then(right.2.cmp(left.2)))?;
    let base = list_bases(index.sites.find(source).dialect, source, &address).first().copied();
    index.spell_address(&address, source, &Goal { path, exists: true, anchor: None, base })
}

/// `None` if it is below `MIN_SIMILARITY`.
fn get_similarity(left: &str, right: &str) -> Option<f64> {
    let length = left.len().max(right.len());
    if length > MAX_COMPARED_BYTES {
        return None;
    }
    // Most names share too few bytes, which takes far less time to count than the edit distance.
    let mut counts = [0_u8; 256];
    left.bytes().for_each(|byte| counts[usize::from(byte)] += 1);
    let take_byte =
        |byte: &u8| counts[usize::from(*byte)].checked_sub(1).map(|rest| counts[usize::from(*byte)] = rest).is_some();
    let shared_count = right.bytes().filter(take_byte).count();
    (10 * shared_count >= 6 * length)
        .then(|| strsim::normalized_levenshtein(left, right))
        .filter(|score| *score >= MIN_SIMILARITY)
}

/// The extension of a file, and `""` for a page.
fn get_kind(path: &str) -> &str {
    Some(get_extension(path)).filter(|extension| *extension != "html" && !super::is_markdown(path)).unwrap_or_default()
}
