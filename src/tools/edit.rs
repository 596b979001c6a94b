//! Anchored edits, to the open document or to saved files.

use std::{collections::HashSet, sync::Arc};

use futures_util::future::try_join;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Tool, WriteTool,
    glob::{Glob, has_binary_extension},
    links::{BrokenLinks, LinkChange, LinkReview, ReviewOptions},
    property_filter::PropertyFilter,
    results::{
        Partial, SEE_HISTORY, WrittenDocument, describe_unreadable, describe_wrapped, format_short_diff,
        suggest_include_ignored,
    },
    text_range::convert_section_error,
    text_source::{EditBudget, TextSource, too_many_files},
};
use crate::{
    blocking,
    engine::{Context, Plan, Replaces, Report, Requirement, WriteOptions},
    error::{Code, Error, Result, refuse},
    limits,
    list::format_quoted,
    markdown::{
        edit::{self, Edit, EditError, Fault, Script},
        front_matter::Properties,
        short_diff::ShortDiff,
        small_changes::EditedRanges,
    },
    mcp::Hints,
    workspace::{PathArgument, ResolvedPath, Revision, WalkOptions, WorkspacePath},
};

const MAX_FILES_FOR_MODEL: usize = 6;

/// Edit by text, regex, section or front matter key; append and prepend need no target. Edits apply in order, and
/// all succeed or none does. By default this edits the open document, without saving. With path, paths or glob it
/// edits saved files and keeps every other byte.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApplyMarkdownEdits {
    edits: Vec<Edit>,
    /// Edit this saved file instead of the open document.
    path: Option<PathArgument>,
    /// The same edits in each of these files.
    paths: Option<Vec<PathArgument>>,
    /// Every file that matches, such as **/*.md. Those without the target are skipped.
    glob: Option<String>,
    /// Only files with this front matter, as in list_files.
    #[serde(rename = "where")]
    filter: Option<PropertyFilter>,
    /// Default: true, so links to a changed heading follow, in other files too.
    update_links: Option<bool>,
    /// Let glob match hidden and gitignored files.
    include_ignored: Option<bool>,
    /// Show the diff and change nothing.
    dry_run: Option<bool>,
    /// Refuse unless the text still has this revision.
    expected_revision: Option<String>,
}

/// The document's fields come with an edit of the open document, `path` with one of a file, and `files` with more.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Edited {
    #[serde(flatten)]
    document: Partial<WrittenDocument>,
    #[serde(flatten)]
    file: Partial<EditedFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file_count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Vec<EditedFile>>,
    /// With `glob`.
    #[serde(skip_serializing_if = "Option::is_none")]
    files_without_match: Option<usize>,
    /// With `glob`: how many hidden and ignored entries were skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    ignored: Option<usize>,
    matches: usize,
    diff: String,
    /// How many links to changed headings were repaired.
    #[serde(skip_serializing_if = "Option::is_none")]
    links_updated: Option<usize>,
    #[serde(flatten)]
    broken: BrokenLinks,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct EditedFile {
    path: String,
    revision: Revision,
    matches: usize,
}

impl Tool for ApplyMarkdownEdits {
    const NAME: &str = "apply_markdown_edits";
    const EXAMPLE: &str =
        r#"{"path":"<file>","edits":[{"type":"replace","target":{"text":"<old>"},"newText":"<new>"}]}"#;
    const COMMAND: &str = "document edit <edits>";
    const HINTS: Hints = Hints::DESTROY;
    type Output = Edited;

    fn get_requirement(&self) -> Requirement {
        if self.path.is_none() && self.paths.is_none() && self.glob.is_none() && self.filter.is_none() {
            Requirement::Editor
        } else {
            Requirement::Files
        }
    }
}

impl WriteTool for ApplyMarkdownEdits {
    fn options(&self) -> WriteOptions {
        WriteOptions { is_dry_run: self.dry_run == Some(true), ..WriteOptions::default() }
    }

    async fn plan(&self, plan: &mut Plan<'_>) -> Result<Report<Edited>> {
        if !(1..=limits::EDITS_PER_CALL).contains(&self.edits.len()) {
            let code = if self.edits.is_empty() { Code::InvalidArguments } else { Code::LimitExceeded };
            return Err(code.because(format!("Give 1 to {} edits.", limits::EDITS_PER_CALL)));
        }
        // One edit of all matches can multiply the work of the next.
        let is_expensive =
            |edit: &Edit| edit.target.regex == Some(true) || (edit.target.all == Some(true) && self.edits.len() > 1);
        if self.edits.iter().any(is_expensive) {
            blocking::offload().await;
        }
        let mut script = Script::new(&self.edits, limits::TEXT_BYTES).map_err(|error| convert_edit_error(&error))?;
        script.keeps_hunks = plan.workspace.editor.as_ref().is_some_and(|editor| editor.capabilities().edits_in_place);
        let glob = Glob::parse(self.glob.as_deref().or(self.filter.as_ref().map(|_| "**")))?;
        let paths = match (&self.path, self.paths.as_deref(), &glob) {
            (None, None, None) => return self.edit_document(plan, &script).await,
            (Some(path), None, None) => std::slice::from_ref(path),
            (None, Some(paths @ [_, ..]), None) => paths,
            (None, None, Some(_)) => &[],
            _ => refuse!(InvalidArguments, "Give only one of path, one or more paths, and glob or where."),
        };
        if paths.len() != 1 && self.expected_revision.is_some() {
            refuse!(InvalidArguments, "A revision describes one file. Leave it out, or give one path.");
        }
        plan.context.require_same_workspace()?;
        script.skips_absent = glob.is_some();
        let batch = FileEdits {
            call: self,
            script,
            edited: Vec::new(),
            wrapped_count: 0,
            budget: EditBudget::default(),
            match_counts: vec![0; self.edits.len()],
        };
        let edited = if let Some(glob) = glob {
            batch.edit_matching(plan, &glob).await?
        } else {
            batch.edit_named(plan, paths).await?
        };
        Ok(Box::new(|_| edited))
    }

    fn can_merge(&self) -> bool {
        self.get_requirement() == Requirement::Editor && self.dry_run != Some(true)
    }
}

impl ApplyMarkdownEdits {
    async fn edit_document(&self, plan: &mut Plan<'_>, script: &Script<'_>) -> Result<Report<Edited>> {
        let source = TextSource::for_document(plan).await?;
        Revision::require(self.expected_revision.as_deref(), &source.text, source.name())?;
        let edited = self.run_script(script, &source, plan.context).await?;
        let matches = edited.matches.iter().sum();
        plan.notices.extend(describe_wrapped(edited.wrapped_count));
        let (written, links) = self.write_all(plan, vec![(source, edited)]).await?;
        let diff = written
            .iter()
            .map(|text| format_short_diff(&text.source.text, &text.planned, text.source.path.as_deref()))
            .collect();
        let is_model = plan.context.agent.is_model;
        Ok(Box::new(move |after| Edited {
            document: Partial(after.map(|after| WrittenDocument::new(after, is_model))),
            matches,
            diff,
            ..links
        }))
    }

    /// Plans the writes of `edited`, and the repairs of the links that they would break. The result has only those.
    async fn write_all(
        &self,
        plan: &mut Plan<'_>,
        edited: Vec<(TextSource, edit::Edited)>,
    ) -> Result<(Vec<WrittenText>, Edited)> {
        let mut change = LinkChange::default();
        let mut writes = Vec::new();
        for (source, mut edited) in edited {
            let text = Arc::from(std::mem::take(&mut edited.text));
            change.add_text(&source.path.clone().unwrap_or_default(), Some(&source.text), &text);
            writes.push((source, text, edited));
        }
        let options = ReviewOptions {
            repairs_links: self.update_links != Some(false),
            include_ignored: self.include_ignored,
            ..ReviewOptions::default()
        };
        let mut review = LinkReview::new(plan, &change, options).await?;
        let mut written = Vec::new();
        for (source, text, edit::Edited { hunks, unquoted, matches, .. }) in writes {
            let planned = review.take_text(&source, text.clone());
            if !hunks.is_empty() && Arc::ptr_eq(&planned, &text) {
                plan.set_edit_ranges(EditedRanges { old: source.text.clone(), new: text, hunks });
            }
            let actual = source.write(plan, &planned, Replaces::Ranges(unquoted))?;
            written.push(WrittenText { source, planned, actual, match_count: matches.iter().sum() });
        }
        let other_paths = format_quoted(review.list_repaired_paths());
        if !other_paths.is_empty() {
            plan.notices.push(format!("Links to the changed headings were repaired in {other_paths}."));
        }
        let links = review.finish(plan)?;
        Ok((
            written,
            Edited {
                links_updated: Some(links.links_updated).filter(|count| *count > 0),
                broken: links.broken,
                ..Edited::default()
            },
        ))
    }

    async fn run_script(&self, script: &Script<'_>, source: &TextSource, context: &Context) -> Result<edit::Edited> {
        blocking::offload_if_large(source.text.len() * self.edits.len()).await;
        let edited = script
            .apply(&source.text, source.flavor(), context.start_text_timeout())
            .map_err(|error| convert_edit_error(&error))?;
        blocking::offload_if_large(edited.text.len()).await;
        Ok(edited)
    }
}

struct WrittenText {
    source: TextSource,
    /// With its own links repaired.
    planned: Arc<str>,
    /// It differs from `planned` if an earlier attempt wrote it, and it has changed since.
    actual: Arc<str>,
    match_count: usize,
}

/// Applies the same edits to one saved file after another.
struct FileEdits<'a> {
    call: &'a ApplyMarkdownEdits,
    script: Script<'a>,
    /// Those with a match.
    edited: Vec<(TextSource, edit::Edited)>,
    wrapped_count: usize,
    budget: EditBudget,
    /// For each edit, in all files.
    match_counts: Vec<usize>,
}

impl FileEdits<'_> {
    async fn edit_named(mut self, plan: &mut Plan<'_>, paths: &[PathArgument]) -> Result<Edited> {
        let files = load_named_files(plan, paths).await?;
        let is_single_file = files.len() == 1;
        for file in files {
            self.edit_file(plan, file).await?;
        }
        self.finish(plan, is_single_file).await
    }

    async fn edit_matching(mut self, plan: &mut Plan<'_>, glob: &Glob) -> Result<Edited> {
        let workspace = plan.workspace;
        let root = WorkspacePath::root();
        let (_, mut tree) =
            try_join(plan.resolve(&[]), workspace.walk(&root, WalkOptions::recursive(self.call.include_ignored)))
                .await?;
        tree.files.retain(|path| !has_binary_extension(path) && glob.matches(path, &root));
        let mut reader = workspace.create_reader(&tree.files, "Reading files");
        let mut searched_count = 0;
        while let Some(batch) = reader.next_batch().await? {
            for file in batch {
                if let Err(error) = file.try_text() {
                    tree.unreadable.push((file.path, error));
                } else if self.is_selected(plan, &file)? {
                    searched_count += 1;
                    self.edit_file(plan, file).await?;
                }
            }
        }
        let unreadable = describe_unreadable("These were left out", &tree.unreadable);
        if self.edited.is_empty() {
            return Err(Code::TargetNotFound
                .because(format!("The glob chose {searched_count} files, and none has a match. Nothing was changed."))
                .call("search_files", "check the target")
                .showing(describe_wrapped(self.wrapped_count).unwrap_or_default())
                .showing(suggest_include_ignored(&tree).unwrap_or_default())
                .showing(unreadable.unwrap_or_default()));
        }
        plan.notices.extend(unreadable);
        let unmatched: Vec<usize> =
            (1..).zip(&self.match_counts).filter(|(_, count)| **count == 0).map(|(number, _)| number).collect();
        if !unmatched.is_empty() {
            plan.notices.push(format!("These edits matched in no file: {unmatched:?}."));
        }
        Ok(Edited {
            files_without_match: Some(searched_count - self.edited.len()),
            ignored: tree.count_ignored(),
            ..self.finish(plan, false).await?
        })
    }

    fn is_selected(&self, plan: &Plan<'_>, file: &ResolvedPath) -> Result<bool> {
        let Some(filter) = &self.call.filter else { return Ok(true) };
        Ok(filter.matches(&Properties::parse(&file.path, &TextSource::for_file(plan, file.clone())?.text)))
    }

    async fn edit_file(&mut self, plan: &Plan<'_>, file: ResolvedPath) -> Result<()> {
        let path = file.path.clone();
        let source = TextSource::for_file(plan, file)?;
        let name = if source.is_in_editor { &format!("{path}, with its unsaved changes,") } else { &*path };
        Revision::require(self.call.expected_revision.as_deref(), &source.text, name)?;
        let edited =
            self.call.run_script(&self.script, &source, plan.context).await.map_err(|error| error.within(&path))?;
        self.wrapped_count += edited.wrapped_count;
        if edited.matches.iter().any(|count| *count > 0) {
            self.budget.spend(&edited.text)?;
            self.match_counts.iter_mut().zip(&edited.matches).for_each(|(total, count)| *total += count);
            self.edited.push((source, edited));
        }
        Ok(())
    }

    async fn finish(self, plan: &mut Plan<'_>, is_single_file: bool) -> Result<Edited> {
        plan.notices.extend(describe_wrapped(self.wrapped_count));
        let (written, links) = self.call.write_all(plan, self.edited).await?;
        let mut diff = ShortDiff::default();
        let mut files = Vec::new();
        for WrittenText { source, planned, actual, match_count } in written {
            let path = source.path_or_empty();
            diff.add((!is_single_file).then_some(path), &source.text, &planned, source.flavor());
            files.push(EditedFile {
                path: path.to_owned(),
                revision: Revision::from_text(&actual),
                matches: match_count,
            });
        }
        let edited = Edited { matches: self.match_counts.iter().sum(), diff: diff.finish(SEE_HISTORY), ..links };
        if is_single_file {
            return Ok(Edited { file: Partial(files.pop()), ..edited });
        }
        let file_count = Some(files.len());
        files.truncate(if plan.context.agent.is_model { MAX_FILES_FOR_MODEL } else { usize::MAX });
        Ok(Edited { file_count, files: Some(files), ..edited })
    }
}

/// Each file once, with its content.
async fn load_named_files(plan: &mut Plan<'_>, paths: &[PathArgument]) -> Result<Vec<ResolvedPath>> {
    if paths.len() > limits::FILES_PER_CALL {
        return Err(too_many_files());
    }
    let queries = paths.iter().map(PathArgument::parse_entry).collect::<Result<Vec<_>>>()?;
    let mut files = if let [query] = queries.as_slice() {
        vec![plan.resolve_and_load(query).await?]
    } else {
        plan.resolve(&queries).await?
    };
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.path.clone()));
    for file in files.iter().filter(|file| !plan.is_open(&file.path)) {
        plan.workspace.require_existing(file).await?;
    }
    let is_within_limit = queries.len() == 1 || plan.workspace.load(&mut files, limits::EDITED_FILES_BYTES).await?;
    if is_within_limit { Ok(files) } else { Err(too_many_files()) }
}

fn convert_edit_error(error: &EditError) -> Error {
    let code = match &error.0[0].1 {
        Fault::Malformed(_) | Fault::Unclosed => Code::InvalidArguments,
        Fault::Section(section) => convert_section_error(section).code,
        Fault::Missing { .. } | Fault::TooFew { .. } => Code::TargetNotFound,
        Fault::Ambiguous { .. } => Code::AmbiguousTarget,
        Fault::TooLarge { .. } | Fault::Stopped => Code::LimitExceeded,
    };
    code.because(format!("{error} Nothing was changed."))
}
