//! Ranks sections by BM25F: BM25 over the weighted fields of a document, which are its names, headings and body.

mod term_index;
mod terms;

use std::ops::Range;

pub use self::term_index::TermIndex;
use self::terms::{Term, list_terms};
use super::lines;

/// BM25's `k1` and `b`. Notes differ widely in length, so `b` is above its usual 0.75.
const SATURATION: f32 = 1.2;
const LENGTH_NORMALIZATION: f32 = 0.9;
/// How many occurrences in the body one in a heading is worth, and one in a file name, title or alias.
const HEADING_WEIGHT: f32 = 2.0;
const NAME_WEIGHT: f32 = 6.0;
/// A short section's score is noisy, so it counts for less than its document's.
const SECTION_WEIGHT: f32 = 0.1;
/// Each further section of one document has its score multiplied by this, so that no document fills a page.
const REPEAT_FACTOR: f32 = 0.6;
pub const MAX_QUERY_TERMS: usize = 64;

/// They make a query a question, and say nothing of its subject.
const STOP_WORDS: &str = "a about an and are as at be by can did do for from have how i if in is it me my of on or s t \
    that the this to was we what when where which who why with you your";

pub struct Query {
    terms: Vec<Term>,
}

/// A document's term frequencies for one query.
pub struct Candidate<'a> {
    index: &'a TermIndex,
    /// For each term of the query.
    postings: Vec<&'a [term_index::Posting]>,
}

pub struct RankedSection {
    pub document_index: usize,
    pub section_index: usize,
    score: f32,
}

struct Statistics {
    /// The inverse document frequency of each term.
    weights: Vec<f32>,
    mean_document_length: f32,
    mean_section_length: f32,
}

impl Query {
    /// `None` if `text` has no word, or more than `MAX_QUERY_TERMS` distinct ones.
    pub fn new(text: &str) -> Option<Self> {
        let mut terms = list_terms(text);
        terms.sort_unstable();
        terms.dedup();
        let stop_terms = list_terms(STOP_WORDS);
        if !terms.iter().all(|term| stop_terms.contains(term)) {
            terms.retain(|term| !stop_terms.contains(term));
        }
        (1..=MAX_QUERY_TERMS).contains(&terms.len()).then_some(Self { terms })
    }

    pub fn look_up<'a>(&self, index: &'a TermIndex) -> Candidate<'a> {
        Candidate { index, postings: self.terms.iter().map(|term| index.find_postings(*term)).collect() }
    }

    /// The best `limit` sections, best first, and how many have any term.
    pub fn rank(&self, candidates: &[Candidate<'_>], limit: usize) -> (Vec<RankedSection>, usize) {
        let statistics = self.compute_statistics(candidates);
        let mut ranked = Vec::new();
        for (document_index, candidate) in candidates.iter().enumerate() {
            self.score_sections(candidate, &statistics, document_index, &mut ranked);
        }
        let total = ranked.len();
        let compare = |left: &RankedSection, right: &RankedSection| {
            let get_position = |section: &RankedSection| (section.document_index, section.section_index);
            right.score.total_cmp(&left.score).then(get_position(left).cmp(&get_position(right)))
        };
        if limit < total {
            ranked.select_nth_unstable_by(limit, compare);
            ranked.truncate(limit);
        }
        ranked.sort_unstable_by(compare);
        (ranked, total)
    }

    /// The offset of the first term on the line of `text[section]` that has the most distinct terms.
    pub fn find_best_offset(&self, text: &str, section: Range<usize>) -> usize {
        let mut line_start = section.start;
        // If only the document's name matches, its first words stand for it.
        let body_start = crate::outline::body_start(text).clamp(section.start, section.end);
        let first_word = text[body_start..section.end].find(char::is_alphanumeric).map(|index| body_start + index);
        let mut best = (
            0,
            first_word
                .or_else(|| text[section.clone()].find(char::is_alphanumeric).map(|index| section.start + index))
                .unwrap_or(section.start),
        );
        for line in lines::split(&text[section]) {
            let mut found = 0_u64;
            let mut first_offset = None;
            terms::visit_terms(line, |term, offset| {
                if let Ok(index) = self.terms.binary_search(&term) {
                    found |= 1 << index;
                    first_offset.get_or_insert(line_start + offset);
                }
            });
            // The heading is reported anyway, so a line of the body wins a tie.
            let score = (2 * found.count_ones()).saturating_sub(line.starts_with('#').into());
            if let Some(offset) = first_offset.filter(|_| score > best.0) {
                best = (score, offset);
            }
            line_start += line.len();
        }
        best.1
    }

    fn compute_statistics(&self, candidates: &[Candidate<'_>]) -> Statistics {
        let sum = |measure: fn(&TermIndex) -> usize| to_float(candidates.iter().map(|it| measure(it.index)).sum());
        let document_count = to_float(candidates.len());
        let compute_weight = |(index, term): (usize, &Term)| {
            let has_term = |it: &&Candidate<'_>| !it.postings[index].is_empty() || it.index.has_in_name(*term);
            let frequency = to_float(candidates.iter().filter(has_term).count());
            ((document_count - frequency + 0.5) / (frequency + 0.5)).ln_1p()
        };
        let total_length = sum(|index| index.term_count).max(1.0);
        Statistics {
            weights: self.terms.iter().enumerate().map(compute_weight).collect(),
            mean_document_length: total_length / document_count,
            mean_section_length: total_length / sum(|index| index.sections.len()),
        }
    }

    /// A section's score is its own BM25F plus that of its document, which adds the context.
    fn score_sections(
        &self,
        Candidate { index, postings }: &Candidate<'_>,
        statistics: &Statistics,
        document_index: usize,
        ranked: &mut Vec<RankedSection>,
    ) {
        let start = ranked.len();
        let mut document_score = self.score_names(index, statistics);
        for ((term, postings), weight) in self.terms.iter().zip(postings).zip(&statistics.weights) {
            let mut frequency = if index.has_in_name(*term) { NAME_WEIGHT } else { 0.0 };
            for posting in *postings {
                let section_index = usize::from(posting.section_index);
                let in_heading = if posting.is_in_heading { HEADING_WEIGHT } else { 0.0 };
                let weigh = |length, mean| (in_heading + f32::from(posting.count)) / normalize_length(length, mean);
                frequency += weigh(index.term_count, statistics.mean_document_length);
                let own_frequency = weigh(index.sections[section_index].term_count, statistics.mean_section_length);
                ranked.push(RankedSection { document_index, section_index, score: weight * saturate(own_frequency) });
            }
            document_score += weight * saturate(frequency);
        }
        let mut sections = ranked.split_off(start);
        if sections.is_empty() && document_score > 0.0 {
            sections.push(RankedSection { document_index, section_index: 0, score: 0.0 });
        }
        sections.sort_by_key(|section| section.section_index);
        sections.dedup_by(|next, last| {
            (next.section_index == last.section_index).then(|| last.score += next.score).is_some()
        });
        sections.sort_by(|left, right| right.score.total_cmp(&left.score));
        let mut factor = 1.0;
        for section in sections {
            ranked.push(RankedSection { score: (SECTION_WEIGHT * section.score + document_score) * factor, ..section });
            factor *= REPEAT_FACTOR;
        }
    }

    /// Favours a document that the query names: it grows with the square of the share of a name that the query has.
    fn score_names(&self, index: &TermIndex, statistics: &Statistics) -> f32 {
        let score_name = |name: &Vec<Term>| {
            let matched = || name.iter().filter_map(|term| self.terms.binary_search(term).ok());
            let is_whole_query = matched().count() == name.len().max(self.terms.len());
            let share = to_float(matched().count()) / to_float(name.len());
            let weight: f32 = matched().map(|index| statistics.weights[index]).sum();
            weight * share * share * if is_whole_query { 2.0 * (SATURATION + 1.0) } else { 1.0 }
        };
        index.names.iter().map(score_name).fold(0.0, f32::max)
    }
}

fn saturate(frequency: f32) -> f32 {
    frequency * (SATURATION + 1.0) / (frequency + SATURATION)
}

fn normalize_length(length: usize, mean_length: f32) -> f32 {
    1.0 - LENGTH_NORMALIZATION + LENGTH_NORMALIZATION * to_float(length) / mean_length
}

#[expect(clippy::cast_precision_loss, reason = "a score needs no exact count")]
fn to_float(count: usize) -> f32 {
    count as f32
}
