//! Splits results into pages that concatenate exactly. Hosts truncate long results without telling the model.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    engine::agent::Agent,
    error::{Code, Error, Result, refuse},
    json, limits,
    markdown::{lines, word_diff},
    workspace::Revision,
};

/// With its other fields, a page stays under the 8,000 characters at which the strictest host truncates.
const DEFAULT_PAGE_BYTES: usize = 7000;
/// The official clients disconnect past 10 MiB, and a result's JSON is escaped once more in transit.
const MAX_MODEL_PAGE_BYTES: usize = 3_000_000;
const MIN_PAGE_BYTES: usize = 64;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Paging {
    /// The nextCursor of the last page.
    cursor: Option<String>,
    /// Bytes per page (default 7000). Hosts may cut a page over 30000.
    page_size: Option<usize>,
}

/// Gives the passages of a part of a diff, after some number of them.
pub struct DiffPiece<'a>(Box<dyn Fn(usize) -> Box<dyn Iterator<Item = String> + 'a> + 'a>);

impl<'a> DiffPiece<'a> {
    pub fn new<I: Iterator<Item = String> + 'a>(list_passages: impl Fn(usize) -> I + 'a) -> Self {
        Self(Box::new(move |skipped_count| Box::new(list_passages(skipped_count))))
    }

    pub fn from_line(line: String) -> Self {
        Self::new(move |skipped_count| std::iter::once(line.clone()).skip(skipped_count))
    }

    pub fn from_texts(old: &'a str, new: &'a str) -> Self {
        Self::new(|skipped_count| word_diff::passages(old, new, skipped_count))
    }
}

pub struct Page {
    pub range: Range<usize>,
    pub continuation: Continuation,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Continuation {
    /// For a program, only if `pageSize` was given and there is more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more: Option<String>,
}

impl Paging {
    /// For one part of a larger page.
    pub fn new(cursor: Option<&str>, bytes: usize) -> Self {
        Self { cursor: cursor.map(str::to_owned), page_size: Some(bytes) }
    }

    pub fn is_first_page(&self) -> bool {
        self.cursor.is_none()
    }

    pub fn cursor(&self) -> Option<&str> {
        self.cursor.as_deref().map(str::trim)
    }

    /// The revision of what the first page came from.
    pub fn get_revision(&self) -> Option<Revision> {
        self.cursor()?.split_once(':')?.0.to_owned().try_into().ok()
    }

    /// How many bytes of JSON a page may take.
    pub fn get_budget(&self, agent: &Agent) -> usize {
        if agent.is_model {
            self.page_size.unwrap_or(DEFAULT_PAGE_BYTES).clamp(MIN_PAGE_BYTES, MAX_MODEL_PAGE_BYTES)
        } else {
            self.page_size.unwrap_or(usize::MAX).max(MIN_PAGE_BYTES)
        }
    }

    /// For a list of which the first items and a count usually suffice.
    pub fn get_short_budget(&self, agent: &Agent) -> usize {
        self.get_budget(agent) / if self.page_size.is_none() { 2 } else { 1 }
    }

    /// Whether a host may give its model only a part of `page`.
    pub fn may_be_truncated(&self, agent: &Agent, page: &impl Serialize) -> bool {
        let is_long = || serde_json::to_writer(&mut *vec![0; limits::UNCUT_BYTES], page).is_err();
        agent.is_model && self.get_budget(agent) > limits::UNCUT_BYTES && is_long()
    }

    /// A page of `text[scope]` that ends with a line where that is possible.
    pub fn page_text(&self, text: &str, revision: &Revision, scope: Range<usize>, budget: usize) -> Result<Page> {
        // The cursor includes the scope's end, so that it is sufficient by itself.
        let [start, scope_end] = self.parse_cursor(revision)?.unwrap_or([scope.start, scope.end]);
        let rest = text
            .get(start..scope_end)
            .filter(|_| self.is_first_page() || (scope.contains(&start) && scope_end <= scope.end));
        let end = start + count_fitting_bytes(rest.ok_or_else(invalid_cursor)?, budget);
        let mut page = Page::new(start..end, scope_end, revision);
        page.continuation.next_cursor = page.continuation.next_cursor.map(|cursor| format!("{cursor}.{scope_end}"));
        Ok(page)
    }

    /// `source` is the revision of the text that the items come from, if they do.
    pub fn page_items<T: Serialize>(&self, items: &[T], source: Option<&Revision>, budget: usize) -> Result<Page> {
        let encoded: Vec<String> = items.iter().map(json::to_string).collect();
        let revision = source.cloned().unwrap_or_else(|| Revision::from_text(&encoded.concat()));
        let start = match self.parse_cursor(&revision)? {
            None => 0,
            Some([start]) if start < items.len() => start,
            Some(_) => return Err(invalid_cursor()),
        };
        let count = count_fitting_items(encoded[start..].iter().map(String::len), budget);
        Ok(Page::new(start..start + count, items.len(), &revision))
    }

    /// A page of some diffs. Only what is on it is diffed by word, so a cursor names a piece, a passage of that, and an
    /// offset there.
    pub fn page_diffs(
        &self,
        pieces: &[DiffPiece<'_>],
        revision: &Revision,
        budget: usize,
    ) -> Result<(String, Continuation)> {
        let [first_piece, mut first_passage, mut offset] = self.parse_cursor(revision)?.unwrap_or_default();
        let mut page = String::new();
        let mut bytes_left = budget;
        for (piece_index, piece) in pieces.iter().enumerate().skip(first_piece) {
            for (passage, passage_index) in piece.0(first_passage).zip(std::mem::take(&mut first_passage)..) {
                let rest = passage.get(offset..).ok_or_else(invalid_cursor)?;
                let end = Some(count_fitting_bytes(rest, bytes_left))
                    .filter(|&end| end == rest.len() || bytes_left > budget / 2);
                let included = &rest[..end.unwrap_or(0)];
                page.push_str(included);
                if included.len() < rest.len() {
                    let cursor = format!("{revision}:{piece_index}.{passage_index}.{}", offset + included.len());
                    return Ok((page, Continuation::new(cursor, "There are more changes.")));
                }
                bytes_left = bytes_left.saturating_sub(included.bytes().map(get_escaped_length).sum());
                offset = 0;
            }
        }
        if page.is_empty() && !self.is_first_page() {
            Err(invalid_cursor())
        } else {
            Ok((page, Continuation::default()))
        }
    }

    /// The numbers in the cursor, which must belong to `revision`.
    pub fn parse_cursor<const N: usize>(&self, revision: &Revision) -> Result<Option<[usize; N]>> {
        let Some(cursor) = self.cursor() else { return Ok(None) };
        let (expected, numbers) = cursor.split_once(':').ok_or_else(invalid_cursor)?;
        let numbers: Option<Vec<usize>> = numbers.split('.').map(|number| number.parse().ok()).collect();
        let numbers = numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(invalid_cursor)?;
        if expected != revision.to_string() {
            refuse!(StaleRevision, "What you are paging through has changed. Start again without cursor.");
        }
        Ok(Some(numbers))
    }
}

impl Page {
    fn new(range: Range<usize>, total: usize, revision: &Revision) -> Self {
        let Range { start, end } = range;
        let continuation = (end < total)
            .then(|| Continuation::new(format!("{revision}:{end}"), &format!("This is {start} to {end} of {total}.")));
        Self { range, continuation: continuation.unwrap_or_default() }
    }
}

impl Continuation {
    pub fn new(cursor: String, sentence: &str) -> Self {
        Self {
            next_cursor: Some(cursor),
            more: Some(format!("{sentence} To go on, read again with cursor set to nextCursor.")),
        }
    }
}

pub fn invalid_cursor() -> Error {
    Code::InvalidArguments.because("cursor must be the nextCursor of a call with the same arguments.")
}

/// How many items of these `sizes` fit `budget`. The first always does.
pub fn count_fitting_items(sizes: impl Iterator<Item = usize>, budget: usize) -> usize {
    let mut total_bytes = 0;
    let fits = |(index, size): &(usize, usize)| {
        total_bytes += size + 1;
        total_bytes <= budget || *index == 0
    };
    sizes.enumerate().take_while(fits).count()
}

/// How much of `text` fits `budget` bytes of JSON, ending with a line where that is possible.
pub fn count_fitting_bytes(text: &str, budget: usize) -> usize {
    // Only a control character takes more than two bytes, and prose has next to none.
    if text.len() <= budget / 2
        || (text.len() <= budget && text.bytes().map(get_escaped_length).sum::<usize>() <= budget)
    {
        return text.len();
    }
    let mut total_bytes = 0;
    let fitting = text.bytes().take_while(|&byte| {
        total_bytes += get_escaped_length(byte);
        total_bytes <= budget
    });
    let end = lines::floor_boundary(text, fitting.count());
    let end = text[..end].strip_suffix(json::STAND_IN).map_or(end, str::len);
    Some(lines::around(text, end).start).filter(|&line_start| line_start > end / 2).unwrap_or(end)
}

/// The length of `byte` in a JSON string.
fn get_escaped_length(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..b' ' => 6,
        _ => 1,
    }
}
