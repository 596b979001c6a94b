//! Finds the sections that best match a query's words.

use super::{Hits, Match, SearchFiles};
use crate::{
    engine::Context,
    error::{Code, Result, refuse},
    markdown::{
        lines,
        outline::Flavor,
        ranking::{MAX_QUERY_TERMS, Query, RankedSection},
        search::SNIPPET_BYTES,
    },
    parallel,
    workspace::{Document, IndexedFile, Tree},
};

const DEFAULT_LIMIT: usize = 10;

pub async fn search(
    call: &SearchFiles,
    context: &Context,
    document: Option<&Document>,
    tree: &mut Tree,
) -> Result<Hits> {
    if [call.regex, call.case_sensitive, call.prose_only].contains(&Some(true)) {
        refuse!(InvalidArguments, "ranked excludes regex, caseSensitive and proseOnly.");
    }
    let query = Query::new(&call.query)
        .ok_or_else(|| Code::InvalidArguments.because(format!("A ranked query needs 1 to {MAX_QUERY_TERMS} words.")))?;
    tree.files.retain(|path| Flavor::from_path(Some(path)) != Flavor::Code);
    let is_selected =
        |file: &IndexedFile| call.filter.as_ref().is_none_or(|filter| filter.matches(file.get_properties()));
    let prepare = |file: &IndexedFile| _ = is_selected(file).then(|| file.get_terms());
    let mut files =
        context.engine.index.load(context.workspace()?, document, &tree.files, "Searching files", prepare).await?;
    tree.unreadable.extend(files.iter().filter_map(|file| Some((file.path().clone(), file.try_text().err()?))));
    files.retain(|file| file.try_text().is_ok() && is_selected(file));

    let candidates = parallel::map(&files, |file| query.look_up(file.get_terms()));
    let (sections, total) = query.rank(&candidates, call.get_limit(DEFAULT_LIMIT));
    let matches = parallel::map(&sections, |RankedSection { document_index, section_index, .. }| {
        let file = &files[*document_index];
        let (text, section) = (file.text_or_empty(), &file.get_terms().sections[*section_index]);
        let offset = query.find_best_offset(text, section.range.clone());
        let line = lines::around(text, offset);
        let snippet = lines::excerpt(text[line.clone()].trim_end(), offset - line.start, SNIPPET_BYTES);
        Match::new(file.path(), lines::line_at(text, offset), section.heading.as_deref(), snippet)
    });
    let mut paths = Vec::new();
    for Match { path, .. } in &matches {
        if !paths.contains(path) {
            paths.push(path.clone());
        }
    }
    Ok(Hits { matches, paths, total, files_searched: files.len() })
}
