//! Splits text into terms: the stems of words, without case or accents. In a script without spaces, each character
//! and each pair of adjacent characters is a term.

use std::{cell::RefCell, hash::BuildHasher};

use foldhash::{HashMap, quality::FixedState};
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::lines::composed;

/// The hash of a stem. In a vocabulary of 100,000 words, about one query word in 40,000 collides with another.
pub type Term = u32;

const MAX_CACHED_WORDS: usize = 100_000;
/// A longer run is data, which is not worth stemming.
const MAX_WORD_BYTES: usize = 64;

thread_local! {
    /// By the hash of a word as it is written. Stemming takes many times as long as a lookup.
    static TERMS: RefCell<HashMap<u64, Term>> = RefCell::default();
}

pub fn list_terms(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    visit_terms(text, |term, _| terms.push(term));
    terms
}

/// `visit` also gets the offset of the run of letters that has the term.
pub fn visit_terms(text: &str, mut visit: impl FnMut(Term, usize)) {
    let is_in_word =
        |character: char| character.is_alphanumeric() || (!character.is_ascii() && is_combining_mark(character));
    TERMS.with_borrow_mut(|cache| {
        if cache.len() > MAX_CACHED_WORDS {
            cache.clear();
        }
        let mut to_term = |word: &str| {
            if word.len() > MAX_WORD_BYTES || cache.len() > 2 * MAX_CACHED_WORDS {
                return stem_word(word);
            }
            *cache.entry(FixedState::default().hash_one(word)).or_insert_with(|| stem_word(word))
        };
        for run in text.split(|character| !is_in_word(character)).filter(|run| !run.is_empty()) {
            let offset = run.as_ptr().addr() - text.as_ptr().addr();
            if run.is_ascii() {
                visit(to_term(run), offset);
                continue;
            }
            let run = composed(run);
            run.split(is_unspaced).filter(|word| !word.is_empty()).for_each(|word| visit(to_term(word), offset));
            let mut previous = ' ';
            for character in run.chars() {
                if is_unspaced(character) {
                    visit(hash_term(character), offset);
                    if is_unspaced(previous) {
                        visit(hash_term([previous, character]), offset);
                    }
                }
                previous = character;
            }
        }
    });
}

fn stem_word(word: &str) -> Term {
    let is_accent = |character: &char| ('\u{300}'..='\u{36F}').contains(character);
    let folded: String = word.to_lowercase().nfkd().filter(|character| !is_accent(character)).collect();
    if folded.len() > MAX_WORD_BYTES {
        hash_term(&*folded)
    } else {
        hash_term(&*Stemmer::create(Algorithm::English).stem(&folded))
    }
}

#[expect(clippy::cast_possible_truncation, reason = "any bits of a hash will do")]
fn hash_term(value: impl std::hash::Hash) -> Term {
    FixedState::default().hash_one(value) as Term
}

/// Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han. Hangul too, since Korean joins particles to its words.
fn is_unspaced(character: char) -> bool {
    matches!(
        character,
        '\u{E00}'..='\u{109F}'
            | '\u{1780}'..='\u{17FF}'
            | '\u{3005}'..='\u{30FF}'
            | '\u{3400}'..='\u{9FFF}'
            | '\u{AC00}'..='\u{D7A3}'
            | '\u{F900}'..='\u{FAFF}'
            | '\u{20000}'..='\u{323AF}'
    )
}

#[test]
fn inflections_cases_and_accents_have_one_term() {
    assert_eq!(list_terms("Recovering *notes*, CAFÉS"), list_terms("recover note cafe\u{301}"));
    let sentence = list_terms("Obsidianで灯台を見る");
    assert!(list_terms("灯台 obsidian").iter().all(|term| sentence.contains(term)));
    assert!(!list_terms("台灯").iter().all(|term| sentence.contains(term)));
}
