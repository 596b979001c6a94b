use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Tool, WriteTool,
    links::{LinkChange, LinkReview, Relinked, ReviewOptions, SectionMove},
    text_range::convert_section_error,
    text_source::TextSource,
};
use crate::{
    blocking,
    engine::{Plan, Replaces, Report, Requirement, WriteOptions},
    error::{Code, Result, refuse},
    markdown::{
        edit::EditKind,
        lines,
        restructure::{File, Refusal, Request, Restructured, Selection, restructure},
        words,
    },
    mcp::Hints,
    workspace::{PathArgument, ResolvedPath, Revision},
};

/// Move, promote or rename a section with its subsections, without retyping it. Or move some lines. With neither, merge
/// the file path into toPath and delete it. Links and footnotes follow.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MoveSection {
    /// A heading, or "Parent > Child".
    section: Option<String>,
    start_line: Option<usize>,
    /// Inclusive.
    end_line: Option<usize>,
    /// Default: the open document.
    path: Option<PathArgument>,
    /// Another file, created if missing. By default it goes to the end.
    to_path: Option<PathArgument>,
    /// A section.
    before: Option<String>,
    /// A section.
    after: Option<String>,
    /// 1 to 6. Subheadings shift with it.
    level: Option<usize>,
    title: Option<String>,
    /// Also repair links in hidden and gitignored files.
    include_ignored: Option<bool>,
    dry_run: Option<bool>,
    /// Refuse unless the source has this revision.
    expected_revision: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MovedSection {
    /// Where the section now starts. An untitled document has no path.
    path: Option<String>,
    line: usize,
    words: usize,
    /// Its `diff` leaves out the text that only moved.
    #[serde(flatten)]
    links: Relinked,
}

impl Tool for MoveSection {
    const NAME: &str = "move_section";
    const EXAMPLE: &str = r#"{"section":"<heading>","path":"<file>","toPath":"<other file>"}"#;
    const COMMAND: &str = "document move-section <section>";
    const HINTS: Hints = Hints::ACT;
    type Output = MovedSection;

    fn get_requirement(&self) -> Requirement {
        if self.path.is_none() { Requirement::Editor } else { Requirement::Files }
    }
}

impl WriteTool for MoveSection {
    fn options(&self) -> WriteOptions {
        WriteOptions { is_dry_run: self.dry_run == Some(true), ..WriteOptions::default() }
    }

    async fn plan(&self, plan: &mut Plan<'_>) -> Result<Report<MovedSection>> {
        let neighbour = match (self.before.as_deref(), self.after.as_deref()) {
            (Some(_), Some(_)) => refuse!(InvalidArguments, "Give either before or after, not both."),
            (before, after) => {
                before.map(|name| (name, EditKind::InsertBefore)).or(after.map(|name| (name, EditKind::InsertAfter)))
            }
        };
        if neighbour.is_none() && self.to_path.is_none() && self.level.is_none() && self.title.is_none() {
            refuse!(InvalidArguments, "Say what to do with it: give toPath, before, after, level or title.");
        }
        plan.context.require_same_workspace()?;
        let (source, other) = self.load_sources(plan).await?;
        let other = other.as_ref();
        Revision::require(self.expected_revision.as_deref(), &source.text, source.name())?;
        let selection = self.get_selection()?;
        let merged_file =
            matches!(selection, Selection::File).then(|| require_mergeable(&source, other)).transpose()?;
        blocking::offload_if_large(source.text.len() + other.map_or(0, |other| other.text.len())).await;
        let request = Request {
            selection,
            destination: other.map(to_file),
            neighbour,
            level: self.level,
            title: self.title.as_deref(),
        };
        let Restructured { rest, text, range, anchors } =
            restructure(to_file(&source), &request).map_err(|refusal| match refusal {
                Refusal::Section(error) => convert_section_error(&error),
                Refusal::Impossible(reason) => Code::InvalidArguments.because(reason),
            })?;
        let named: Vec<&ResolvedPath> = source.file().into_iter().chain(other.and_then(TextSource::file)).collect();
        let destination = other.unwrap_or(&source);
        let text = Arc::<str>::from(text);
        let mut writes = vec![(destination, text.clone())];
        writes.extend(rest.filter(|_| merged_file.is_none()).map(|rest| (&source, rest.into())));
        let [source_path, destination_path] = [&source, destination].map(|text| text.path_or_empty().to_owned());
        let section = SectionMove { source: source_path, destination: destination_path, range: range.clone(), anchors };
        let mut change = LinkChange { section: Some(section), ..LinkChange::default() };
        change.removed.extend(merged_file.map(|file| file.path.clone()));
        for (written, text) in &writes {
            let is_new = written.text.is_empty() && written.file().is_some_and(|file| !file.exists());
            change.add_text(&written.path.clone().unwrap_or_default(), Some(&written.text).filter(|_| !is_new), text);
        }
        let options = ReviewOptions {
            repairs_links: true,
            include_ignored: self.include_ignored,
            named: &named,
            finds_mentions: merged_file.is_some(),
        };
        let mut review = LinkReview::new(plan, &change, options).await?;
        if other.is_none() && neighbour.is_none() {
            review.diff.add(Some(source.path_or_empty()), &source.text, &text, source.flavor());
        }
        writes.iter().try_for_each(|(written, text)| review.write(plan, written, text))?;
        let writes_other_files = other.is_some() || review.list_repaired_paths().next().is_some();
        let links = review.finish(plan)?;
        // The delete comes last, so a retry finds the file for as long as any link to it is unrepaired.
        if let Some(file) = merged_file.filter(|file| file.exists()) {
            plan.delete_file(file, Replaces::NOTHING)?;
        }
        if self.path.is_none() && writes_other_files {
            plan.notices.push("Other files were saved, and the open document was not. Call save_document.".to_owned());
        }
        let moved = MovedSection {
            path: destination.path.as_ref().map(ToString::to_string),
            line: lines::line_at(&text, range.end - text[range.clone()].trim_start().len()),
            words: words::count(&text[range], destination.flavor()),
            links,
        };
        Ok(Box::new(|_| moved))
    }
}

impl MoveSection {
    fn get_selection(&self) -> Result<Selection<'_>> {
        Ok(match (&self.section, self.start_line, self.end_line) {
            (Some(name), None, None) => Selection::Section(name),
            (None, Some(first), Some(last)) => Selection::Lines { first, last },
            (None, None, None) => Selection::File,
            _ => refuse!(InvalidArguments, "Give either section, or both startLine and endLine."),
        })
    }

    /// The text that has the section, and any other that is to receive it.
    async fn load_sources(&self, plan: &mut Plan<'_>) -> Result<(TextSource, Option<TextSource>)> {
        let queries = [
            self.path.as_ref().map(PathArgument::parse_entry),
            self.to_path.as_ref().map(PathArgument::parse_new_file),
        ];
        let mut files = plan.resolve(&queries.into_iter().flatten().collect::<Result<Vec<_>>>()?).await?;
        plan.workspace.load(&mut files, usize::MAX).await?;
        let destination = files.pop_if(|_| self.to_path.is_some());
        let source = match files.pop() {
            Some(file) if plan.previous_attempts().has_removed(&file.path) => TextSource::for_file(plan, file)?,
            Some(file) => {
                plan.workspace.require_existing(&file).await.and_then(|()| TextSource::for_file(plan, file))?
            }
            None => TextSource::for_document(plan).await?,
        };
        let destination = destination.filter(|file| Some(&file.path) != source.path.as_ref());
        Ok((source, destination.map(|file| TextSource::for_new_file(plan, file)).transpose()?))
    }
}

/// The file that a merge deletes.
fn require_mergeable<'a>(source: &'a TextSource, destination: Option<&TextSource>) -> Result<&'a ResolvedPath> {
    let (Some(file), Some(destination)) = (source.file(), destination) else {
        refuse!(
            InvalidArguments,
            "Give section, or startLine and endLine. To merge a whole file, give path and another toPath."
        );
    };
    if destination.file().is_some_and(|file| !file.exists()) {
        return Err(Code::FileNotFound
            .because(format!("{:?} does not exist, so there is nothing to merge into.", destination.name()))
            .call("move_path", "rename the file"));
    }
    if let Some(unsaved) = [source, destination].into_iter().find(|text| text.is_in_editor) {
        return Err(Code::UnsavedChanges
            .because(format!("{} has unsaved changes, so nothing was merged.", unsaved.name()))
            .call("save_document", "save them first"));
    }
    Ok(file)
}

fn to_file(source: &TextSource) -> File<'_> {
    File { path: source.path_or_empty(), text: &source.text }
}
