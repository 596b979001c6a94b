//! Where two lists differ, in a time that grows no faster than they do.
//!
//! Myers' algorithm takes minutes over a million items that are much alike. So long lists are first cut
//! at the items that occur once in each, and what is still long is compared a window at a time.

use std::{hash::Hash, ops::Range};

use imara_diff::{Algorithm, Diff, InternedInput};

use super::diff::Hunk;

/// Lists with this many items between them are compared in one go.
const SHORT: usize = 4096;
const WINDOW: usize = 512;

/// The hunks are by index.
pub fn align<T: Eq + Hash + Copy + Default>(old: &[T], new: &[T]) -> Vec<Hunk> {
    if old.len() + new.len() <= SHORT {
        return myers(old, new);
    }
    let start = shared(old.iter(), new.iter());
    let end = shared(old[start..].iter().rev(), new[start..].iter().rev());
    let input = intern(&old[start..old.len() - end], &new[start..new.len() - end]);
    let [old, new] = [&input.before, &input.after].map(|list| list.iter().map(|item| item.0).collect::<Vec<u32>>());
    let anchors = if old.len() + new.len() <= SHORT { Vec::new() } else { anchors(&old, &new) };

    let (mut hunks, mut from) = (Vec::new(), (0, 0));
    for to in anchors.into_iter().chain([(old.len(), new.len())]) {
        in_windows(&old[from.0..to.0], &new[from.1..to.1], (start + from.0, start + from.1), &mut hunks);
        from = (to.0 + 1, to.1 + 1);
    }
    hunks
}

/// The longest run of items that occur once in each list, and in the same order.
fn anchors(old: &[u32], new: &[u32]) -> Vec<(usize, usize)> {
    let kinds = old.iter().chain(new).max().map_or(0, |last| *last as usize + 1);
    let (mut counts, mut place_in_new) = (vec![[0_u8; 2]; kinds], vec![0; kinds]);
    for (side, list) in [old, new].into_iter().enumerate() {
        for (at, &item) in list.iter().enumerate() {
            counts[item as usize][side] = counts[item as usize][side].saturating_add(1);
            place_in_new[item as usize] = at;
        }
    }
    let unique = old.iter().enumerate().filter(|(_, item)| counts[**item as usize] == [1, 1]);
    let pairs: Vec<(usize, usize)> = unique.map(|(at, item)| (at, place_in_new[*item as usize])).collect();

    // `ends[n]` is the pair that best ends a rising run of n + 1.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, (_, in_new)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < *in_new);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let mut run: Vec<_> = std::iter::successors(ends.last().copied(), |&at| previous[at]).map(|at| pairs[at]).collect();
    run.reverse();
    run
}

/// Adds the hunks of two lists that start at `at`. Of each window it trusts only the first half.
fn in_windows(mut old: &[u32], mut new: &[u32], mut at: (usize, usize), hunks: &mut Vec<Hunk>) {
    loop {
        let same = shared(old.iter(), new.iter());
        (old, new, at) = (&old[same..], &new[same..], (at.0 + same, at.1 + same));
        let found = if old.is_empty() && new.is_empty() {
            return;
        } else if old.is_empty() || new.is_empty() {
            vec![Hunk { old: 0..old.len(), new: 0..new.len() }]
        } else if old.len() + new.len() <= SHORT {
            myers(old, new)
        } else {
            let mut found = myers(&old[..old.len().min(WINDOW)], &new[..new.len().min(WINDOW)]);
            found.truncate(found.partition_point(|hunk| hunk.old.start.max(hunk.new.start) < WINDOW / 2).max(1));
            found
        };
        let done = found.last().map_or((0, 0), |last| (last.old.end, last.new.end));
        for hunk in found.into_iter().map(|hunk| hunk.shifted(at.0, at.1)) {
            match hunks.last_mut().filter(|last| last.old.end == hunk.old.start) {
                Some(last) => (last.old.end, last.new.end) = (hunk.old.end, hunk.new.end),
                None => hunks.push(hunk),
            }
        }
        (old, new, at) = (&old[done.0..], &new[done.1..], (at.0 + done.0, at.1 + done.1));
    }
}

fn myers<T: Eq + Hash + Copy + Default>(old: &[T], new: &[T]) -> Vec<Hunk> {
    let input = intern(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let indexes = |tokens: Range<u32>| tokens.start as usize..tokens.end as usize;
    diff.hunks().map(|hunk| Hunk { old: indexes(hunk.before), new: indexes(hunk.after) }).collect()
}

fn intern<T: Eq + Hash + Copy + Default>(old: &[T], new: &[T]) -> InternedInput<T> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    input
}

fn shared<T: Eq>(left: impl Iterator<Item = T>, right: impl Iterator<Item = T>) -> usize {
    left.zip(right).take_while(|(left, right)| left == right).count()
}

#[test]
fn long_lists_get_a_true_diff_that_is_no_longer_than_their_changes() {
    let mut random = fastrand::Rng::with_seed(1);
    for kinds in [2, 30, 5000, 1_000_000] {
        let old: Vec<u32> = (0..12_000).map(|_| random.u32(..kinds)).collect();
        let mut new = old.clone();
        for _ in 0..40 {
            let at = random.usize(..new.len() - 5);
            new.splice(at..at + random.usize(..5), (0..random.usize(..5)).map(|_| random.u32(..kinds)));
        }
        let (hunks, mut patched) = (align(&old, &new), old.clone());
        for hunk in hunks.iter().rev() {
            patched.splice(hunk.old.clone(), new[hunk.new.clone()].iter().copied());
        }
        assert_eq!(patched, new);
        assert!(hunks.iter().map(|hunk| hunk.old.len() + hunk.new.len()).sum::<usize>() <= 40 * 8, "{kinds}");
    }
}
