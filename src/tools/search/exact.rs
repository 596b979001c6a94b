//! Finds the lines that match a text or a regular expression. It keeps no file, so its memory does not grow with the
//! workspace.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, LazyLock, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use super::{Hits, Match, SearchFiles};
use crate::{
    blocking,
    engine::Context,
    error::{Code, Result, refuse},
    limits,
    markdown::{
        front_matter::Properties,
        lines::composed,
        near_miss::NearMiss,
        outline::{Flavor, outline},
        search::{Found, Pattern, Rules},
    },
    parallel,
    sync::Mutex,
    tools::{results::describe_wrapped, text_source::get_current_text},
    workspace::{Document, ResolvedPath, StoreResult, Tree, WorkspacePath},
};

const DEFAULT_LIMIT: usize = 20;

/// What the threads of one search share.
struct Search<'a> {
    call: &'a SearchFiles,
    context: &'a Context,
    document: Option<&'a Document>,
    pattern: Pattern,
    wrapped_pattern: Option<Pattern>,
    max_lines: usize,
    /// The first files that match, by their indexes.
    first_files: Mutex<BTreeMap<usize, MatchedFile>>,
    has_match: AtomicBool,
    /// The index of the first file that nearly matches, and the notice about it.
    near_miss: Mutex<Option<(usize, String)>>,
    timed_out_path: OnceLock<WorkspacePath>,
}

struct MatchedFile {
    text: Arc<str>,
    /// Line numbers and snippets.
    lines: Vec<(usize, String)>,
}

struct FileCounts {
    line_count: usize,
    wrapped_count: usize,
}

pub async fn search(
    call: &SearchFiles,
    context: &Context,
    document: Option<&Document>,
    tree: &mut Tree,
    notices: &mut Vec<String>,
) -> Result<Hits> {
    let workspace = context.workspace()?;
    if call.regex == Some(true) {
        blocking::offload().await;
    }
    let search = Search::new(call, context, document)?;
    let near_miss = LazyLock::new(|| compile_near_miss(call));
    let search_file = |index, file: &ResolvedPath| search.search_file(index, file, &|| near_miss.as_ref());
    let mut outcomes = Vec::new();
    if search.pattern.may_be_slow() {
        let mut reader = workspace.create_reader(&tree.files, "Searching files");
        while !reader.is_finished() && search.timed_out_path.get().is_none() {
            let batch = reader.read_at_least(limits::EDITED_FILES_BYTES).await?;
            // Writes need not wait for it once all files are read.
            if reader.is_finished() {
                context.lock.unlock_read();
            }
            let start = outcomes.len();
            outcomes.extend(parallel::map_with_state(
                &batch,
                || (),
                |(), index, file| search_file(start + index, file),
            ));
        }
    } else {
        outcomes = workspace.map_files(&tree.files, "Searching files", |index, file| search_file(index, &file)).await?;
    }
    if let Some(path) = search.timed_out_path.get() {
        return Err(Code::LimitExceeded
            .because(format!("The query takes over {:?} on {path:?}.", context.engine.timeouts.text))
            .advise("Simplify it: a part such as (?s).* reads to the end of the file for every match."));
    }

    let mut hits = Hits { matches: search.list_matches(&tree.files), ..Hits::default() };
    let mut wrapped_count = 0;
    for (path, outcome) in tree.files.iter().zip(outcomes) {
        match outcome {
            Ok(Some(counts)) => {
                hits.files_searched += 1;
                hits.total += counts.line_count;
                hits.paths.extend((counts.line_count > 0).then(|| path.to_string()));
                wrapped_count += counts.wrapped_count;
            }
            Ok(None) => {}
            Err(error) => tree.unreadable.push((path.clone(), error)),
        }
    }
    if hits.total == 0 {
        notices.extend(search.near_miss.lock().take().map(|(_, notice)| notice).or_else(|| suggest_mode(call)));
    }
    notices.extend(describe_wrapped(wrapped_count));
    Ok(hits)
}

impl<'a> Search<'a> {
    fn new(call: &'a SearchFiles, context: &'a Context, document: Option<&'a Document>) -> Result<Self> {
        if call.query.is_empty() {
            refuse!(InvalidArguments, "query must not be empty.");
        }
        let [is_regex, case_sensitive, whole_word, prose_only] =
            [call.regex, call.case_sensitive, call.whole_word, call.prose_only].map(|flag| flag == Some(true));
        let rules = Rules { is_regex, ignores_case: !case_sensitive, whole_word, prose_only };
        let query = composed(&call.query);
        let pattern = Pattern::new(&query, rules).map_err(|reason| {
            Code::InvalidArguments
                .because(format!("query cannot be searched for ({reason}). Simplify it, or turn regex off."))
        })?;
        Ok(Self {
            call,
            context,
            document,
            pattern,
            wrapped_pattern: Pattern::for_wrapped_phrase(&query, rules),
            max_lines: call.get_limit(DEFAULT_LIMIT),
            first_files: Mutex::default(),
            has_match: AtomicBool::new(false),
            near_miss: Mutex::default(),
            timed_out_path: OnceLock::new(),
        })
    }

    /// `None` if the file is not selected, or the search has timed out.
    fn search_file<'n>(
        &self,
        index: usize,
        file: &ResolvedPath,
        get_near_miss: &impl Fn() -> Option<&'n NearMiss>,
    ) -> StoreResult<Option<FileCounts>> {
        let (path, text) = (&file.path, get_current_text(self.document, file)?);
        let is_selected = self.call.filter.as_ref().is_none_or(|filter| filter.matches(&Properties::parse(path, text)));
        if !is_selected || self.timed_out_path.get().is_some() {
            return Ok(None);
        }
        let flavor = Flavor::from_path(Some(path));
        let may_be_listed = {
            let first_files = self.first_files.lock();
            first_files.len() < self.max_lines || first_files.last_key_value().is_some_and(|(last, _)| index < *last)
        };
        let limit = if may_be_listed { self.max_lines } else { 0 };
        let wrapped_count = self
            .wrapped_pattern
            .as_ref()
            .map_or(Some(0), |pattern| pattern.count_wrapped(text, flavor, &(0..text.len())));
        let search = |_| self.pattern.search(text, flavor, limit, self.context.start_text_timeout());
        let Ok(found) = wrapped_count.map_or_else(|| Ok(Found::default()), search) else {
            self.timed_out_path.get_or_init(|| path.clone());
            return Ok(None);
        };
        if !found.lines.is_empty() {
            let mut first_files = self.first_files.lock();
            first_files.insert(index, MatchedFile { text: text.clone(), lines: found.lines });
            if first_files.len() > self.max_lines {
                first_files.pop_last();
            }
        }
        if found.total > 0 {
            self.has_match.store(true, Relaxed);
        } else if !self.has_match.load(Relaxed)
            && self.near_miss.lock().as_ref().is_none_or(|(first, _)| index < *first)
            && let Some(explanation) = get_near_miss().and_then(|near_miss| near_miss.explain(text, 0))
        {
            let notice = (index, format!("Nothing matched, but {path} comes close. {explanation}"));
            let mut first = self.near_miss.lock();
            *first = first.take().into_iter().chain([notice]).min();
        }
        Ok(Some(FileCounts { line_count: found.total, wrapped_count: wrapped_count.unwrap_or(0) }))
    }

    /// The lines are shared evenly among the files.
    fn list_matches(&self, paths: &[WorkspacePath]) -> Vec<Match> {
        let files = Vec::from_iter(std::mem::take(&mut *self.first_files.lock()));
        let mut allowances = vec![0; files.len()];
        let turns = (0..self.max_lines)
            .flat_map(|round| files.iter().enumerate().filter(move |(_, (_, file))| round < file.lines.len()));
        turns.take(self.max_lines).for_each(|(position, _)| allowances[position] += 1);
        let describe_lines =
            |(): &mut (), position: usize, (index, MatchedFile { text, lines }): &(usize, MatchedFile)| {
                let (path, flavor) = (&paths[*index], Flavor::from_path(Some(&paths[*index])));
                let headings = if flavor == Flavor::Code { Vec::new() } else { outline(text, flavor) };
                let create_match = |(line, snippet): &(usize, String)| {
                    let above = headings[..headings.partition_point(|heading| heading.line <= *line)].last();
                    Match::new(path, *line, above.map(|heading| &*heading.text), snippet.clone())
                };
                lines[..allowances[position]].iter().map(create_match).collect::<Vec<_>>()
            };
        parallel::map_with_state(&files, || (), describe_lines).into_iter().flatten().collect()
    }
}

/// Finds text that differs from a literal query only in its punctuation.
fn compile_near_miss(call: &SearchFiles) -> Option<NearMiss> {
    let is_plain = ![call.regex, call.prose_only, call.whole_word].contains(&Some(true));
    let has_punctuation = call.query.contains(|character: char| !character.is_alphanumeric());
    (is_plain && has_punctuation).then(|| NearMiss::of(&call.query, call.case_sensitive == Some(true)))?
}

fn suggest_mode(call: &SearchFiles) -> Option<String> {
    let advice = if call.regex == Some(true) {
        return None;
    } else if ["|", ".*", r"\b", r"\d", r"\s", r"\w"].iter().any(|token| call.query.contains(token)) {
        "If it is a pattern, pass regex: true."
    } else if call.query.trim().contains(' ') {
        "To find its words in any order, pass ranked: true."
    } else {
        return None;
    };
    Some(format!("The query was taken literally. {advice}"))
}
