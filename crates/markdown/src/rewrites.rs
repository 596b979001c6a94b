//! Tells a rewritten passage from separate changes of words. A rewrite shares spaces and small words with the old text
//! only by chance. An editor would take those for the user's own typing, and remove them on undo.

use super::diff::Hunk;

/// A longer unchanged text between two changes was kept deliberately.
const MAX_SHARED_BYTES: usize = 32;

const SENTENCE_ENDS: [char; 4] = ['.', '!', '?', '。'];

pub enum Group {
    Word(Hunk),
    Rewrite(Hunk),
}

/// Groups the changed `words` of `passage`. A rewrite of most of a sentence takes all of it.
pub fn group_rewrites(old: &str, passage: &Hunk, words: Vec<Hunk>) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for word in words {
        let mut current = Group::Word(word);
        while let Some(previous) = groups.pop_if(|previous| should_join(old, previous.hunk(), current.hunk())) {
            let [first, last] = [previous.hunk(), current.hunk()];
            current = Group::Rewrite(Hunk { old: first.old.start..last.old.end, new: first.new.start..last.new.end });
        }
        groups.push(current);
    }

    for index in 0..groups.len() {
        let previous_end = index.checked_sub(1).map_or(passage.old.start, |previous| groups[previous].hunk().old.end);
        let next_start = groups.get(index + 1).map_or(passage.old.end, |next| next.hunk().old.start);
        if let Group::Rewrite(rewrite) = &mut groups[index] {
            extend_to_sentence(rewrite, &old[previous_end..rewrite.old.start], &old[rewrite.old.end..next_start]);
        }
    }
    groups
}

/// `before` and `after` are the unchanged texts on either side of `rewrite`.
fn extend_to_sentence(rewrite: &mut Hunk, before: &str, after: &str) {
    let is_boundary = |character| SENTENCE_ENDS.contains(&character) || matches!(character, '\r' | '\n' | '|');
    let start_length = before.rsplit(is_boundary).next().unwrap_or_default().trim_start().len();
    let rest = after.trim_start_matches(|character| !is_boundary(character)).trim_start_matches(SENTENCE_ENDS);
    let end_length = after.len() - rest.len();
    if start_length + end_length <= MAX_SHARED_BYTES.min(rewrite.old.len()) {
        for range in [&mut rewrite.old, &mut rewrite.new] {
            *range = range.start - start_length..range.end + end_length;
        }
    }
}

impl Group {
    fn hunk(&self) -> &Hunk {
        let (Self::Word(hunk) | Self::Rewrite(hunk)) = self;
        hunk
    }
}

/// Whether the text between them has no word, or is no longer than either change.
fn should_join(old: &str, first: &Hunk, second: &Hunk) -> bool {
    let shared = &old[first.old.end..second.old.start];
    let get_size = |hunk: &Hunk| hunk.old.len().max(hunk.new.len());
    let is_incidental =
        !shared.contains(char::is_alphanumeric) || shared.len() <= get_size(first).min(get_size(second));
    is_incidental && shared.len() <= MAX_SHARED_BYTES && !shared.contains(['\n', '|'])
}
