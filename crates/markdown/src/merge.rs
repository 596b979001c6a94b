//! Three-way merges: two sets of changes to one base, joined by line and, where lines are
//! shared, by word. Undo rests on this.

use std::ops::Range;

use super::diff::{self, Hunk};

/// `base` with the changes of both `ours` and `theirs`, or `None` if they changed the same words.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Option<String> {
    if theirs == base || theirs == ours {
        return Some(ours.to_owned());
    }
    if ours == base {
        return Some(theirs.to_owned());
    }
    join(base, [ours, theirs], diff::by_line, |base, sides| join(base, sides, diff::by_word, |_, _| None))
}

/// `resolve` gets each stretch of the base that both sides changed, and what each made of it.
fn join(
    base: &str,
    sides: [&str; 2],
    diff: fn(&str, &str) -> Vec<Hunk>,
    resolve: fn(&str, [&str; 2]) -> Option<String>,
) -> Option<String> {
    let mut changes: Vec<(usize, Hunk)> =
        (0..2).flat_map(|side| diff(base, sides[side]).into_iter().map(move |hunk| (side, hunk))).collect();
    changes.sort_by_key(|(_, hunk)| (hunk.old.start, hunk.old.end));

    let mut merged = String::with_capacity(sides[0].len());
    let mut copied = 0;
    let mut rest = changes.as_slice();
    while let Some((_, first)) = rest.first() {
        let mut span = first.old.clone();
        let mut count = 1;
        while let Some((_, next)) = rest.get(count).filter(|(_, next)| collides(&span, &next.old)) {
            span.end = span.end.max(next.old.end);
            count += 1;
        }
        let group;
        (group, rest) = rest.split_at(count);

        let version = |side: usize| {
            let mut own = group.iter().filter(|(owner, _)| *owner == side).map(|(_, hunk)| hunk);
            let first = own.next()?;
            let last = own.next_back().unwrap_or(first);
            Some(
                &sides[side]
                    [first.new.start - (first.old.start - span.start)..last.new.end + (span.end - last.old.end)],
            )
        };
        merged.push_str(&base[copied..span.start]);
        match (version(0), version(1)) {
            (Some(ours), Some(theirs)) if ours != theirs => {
                merged.push_str(&resolve(&base[span.clone()], [ours, theirs])?);
            }
            (ours, theirs) => merged.extend(ours.or(theirs)),
        }
        copied = span.end;
    }
    merged.push_str(&base[copied..]);
    Some(merged)
}

/// Changes that merely touch have an order. Two insertions at one point have none.
fn collides(span: &Range<usize>, next: &Range<usize>) -> bool {
    next.start < span.end || next == span
}
