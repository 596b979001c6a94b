//! Reads a saved file or the open document, whole or in part.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ReadTool, Tool,
    paging::{Continuation, Paging, invalid_cursor},
    results::{DocumentState, describe_staleness},
    text_range::{RangeDetails, TextRange},
    user_selection::UserSelection,
};
use crate::{
    engine::{
        Context, Requirement,
        agent::{Excerpt, ReadRecord, ReadSource, TextId},
    },
    error::{Result, refuse},
    json, limits,
    mcp::Hints,
    workspace::{FileContent, PathArgument, Revision, StoredFile, WorkspacePath},
};

/// A page of several files starts no further file with fewer bytes left.
const MIN_FILE_BYTES: usize = 100;

/// Read a saved file without opening it. For the open file's unsaved text, use get_current_document.
#[derive(Deserialize, JsonSchema)]
pub struct ReadFile {
    path: Option<PathArgument>,
    /// Several files at once.
    paths: Option<Vec<PathArgument>>,
    #[serde(flatten)]
    range: TextRange,
}

/// Read the document that is open in the editor, with its unsaved changes and the user's selection.
#[derive(Deserialize, JsonSchema)]
pub struct GetCurrentDocument {
    #[serde(flatten)]
    range: TextRange,
}

/// With `paths`, it has only `files` and the cursor.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FileText {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "string"))]
    path: Option<WorkspacePath>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "Revision"))]
    revision: Option<Revision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "FileText[]", optional))]
    files: Option<Vec<FileText>>,
    /// Why one of the `files` has no text.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    error: Option<String>,
    /// Left out with `outlineOnly`, and for a `diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "string"))]
    content: Option<String>,
    #[serde(flatten)]
    details: RangeDetails,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DocumentText {
    #[serde(flatten)]
    state: DocumentState,
    /// Left out with `outlineOnly`, and for a `diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "string"))]
    markdown: Option<String>,
    /// On the first page, if the editor reports it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    selection: Option<UserSelection>,
    #[serde(flatten)]
    details: RangeDetails,
}

impl Tool for ReadFile {
    const NAME: &str = "read_file";
    const EXAMPLE: &str = r#"{"path":"notes/a.md"}"#;
    const COMMAND: &str = "files read <path>";
    const HINTS: Hints = Hints::READ;
    type Output = FileText;
}

impl ReadTool for ReadFile {
    async fn read(&self, context: &Context, notices: &mut Vec<String>) -> Result<FileText> {
        let (result, records) = match (&self.path, self.paths.as_deref()) {
            (Some(path), None) => {
                self.read_one(path, context, notices).await.map(|(file, record)| (file, vec![record]))?
            }
            (None, Some(_)) if self.range.has_since() => {
                refuse!(InvalidArguments, "since describes one file. Give path, not paths.")
            }
            (None, Some(paths @ [_, ..])) => self.read_many(paths, context, notices).await?,
            _ => refuse!(InvalidArguments, "Give either path, or one or more paths."),
        };
        self.range.record_reads(context, records, &result, notices);
        Ok(result)
    }
}

impl ReadFile {
    async fn read_one(
        &self,
        path: &PathArgument,
        context: &Context,
        notices: &mut Vec<String>,
    ) -> Result<(FileText, ReadRecord)> {
        let workspace = context.workspace()?;
        let query = path.parse_entry()?;
        // A path that is spelled as it is stored needs no resolution.
        if let Some(path) = query.to_unambiguous_path()
            && let Ok(StoredFile { content: FileContent::Text(text), .. }) = workspace.read_file(&path).await?
        {
            return select_file_text(&self.range, context, &path, &text, notices).await;
        }
        let file = workspace.resolve_and_load(&query).await?.paths.swap_remove(0);
        workspace.require_existing(&file).await?;
        select_file_text(&self.range, context, &file.path, file.require_text()?, notices).await
    }

    /// A cursor is the index of a file, and then any cursor within that.
    async fn read_many(
        &self,
        paths: &[PathArgument],
        context: &Context,
        notices: &mut Vec<String>,
    ) -> Result<(FileText, Vec<ReadRecord>)> {
        let workspace = context.workspace()?;
        let (first_index, inner_cursor) =
            self.range.paging.cursor().unwrap_or("0/").split_once('/').ok_or_else(invalid_cursor)?;
        let first_index = first_index.parse().ok().filter(|index| *index < paths.len()).ok_or_else(invalid_cursor)?;
        let mut inner_cursor = Some(inner_cursor).filter(|cursor| !cursor.is_empty());
        let budget = self.range.paging.get_budget(&context.agent);
        let queries = paths[first_index..]
            .iter()
            .take(budget / MIN_FILE_BYTES + 1)
            .map(PathArgument::parse_entry)
            .collect::<Result<Vec<_>>>()?;
        let mut entries = workspace.resolve(&queries).await?.paths;
        if !workspace.load(&mut entries, limits::EDITED_FILES_BYTES).await? {
            refuse!(LimitExceeded, "One call may read {} bytes of files. Split the list.", limits::EDITED_FILES_BYTES);
        }
        let mut files = Vec::new();
        let mut records = Vec::new();
        let mut bytes_left = budget;
        let mut next_cursor = None;
        for entry in entries {
            if next_cursor.is_some() || (!files.is_empty() && bytes_left < MIN_FILE_BYTES.max(budget / 8)) {
                break;
            }
            let range = self.range.with_paging(Paging::new(inner_cursor.take(), bytes_left));
            let selected =
                async { select_file_text(&range, context, &entry.path, entry.require_text()?, notices).await };
            let mut file = match selected.await {
                Ok((file, record)) => {
                    records.push(record);
                    file
                }
                Err(error) => {
                    FileText { path: Some(entry.path), error: Some(error.to_string()), ..FileText::default() }
                }
            };
            next_cursor = std::mem::take(&mut file.details.continuation).next_cursor;
            bytes_left = bytes_left.saturating_sub(json::to_string(&file).len());
            files.push(file);
        }
        let complete_count = first_index + files.len() - usize::from(next_cursor.is_some());
        let mut result = FileText { files: Some(files), ..FileText::default() };
        if complete_count < paths.len() {
            let sentence = format!("{complete_count} of {} files are complete.", paths.len());
            result.details.continuation =
                Continuation::new(format!("{complete_count}/{}", next_cursor.unwrap_or_default()), &sentence);
        }
        Ok((result, records))
    }
}

async fn select_file_text(
    range: &TextRange,
    context: &Context,
    path: &WorkspacePath,
    text: &Arc<str>,
    notices: &mut Vec<String>,
) -> Result<(FileText, ReadRecord)> {
    let workspace = context.workspace()?;
    let mut excerpt = Excerpt::whole(TextId::new(workspace, Some(path)), text);
    let (text, details) = range.select(context, &mut excerpt, notices).await?;
    let file = FileText {
        path: Some(path.clone()),
        revision: Some(excerpt.revision.clone()),
        content: text,
        details,
        ..FileText::default()
    };
    let open_file =
        workspace.editor.as_ref().and_then(|editor| editor.get_open_file()).filter(|open| open.path == *path);
    let session_id = workspace.session_id().filter(|_| open_file.is_some()).map(str::to_owned);
    let source = if open_file.is_some_and(|open| open.is_unsaved) {
        ReadSource::FileWithUnsavedChanges
    } else {
        ReadSource::File
    };
    Ok((file, ReadRecord { excerpt, source, session_id }))
}

impl Tool for GetCurrentDocument {
    const NAME: &str = "get_current_document";
    const COMMAND: &str = "document get";
    const HINTS: Hints = Hints::READ;
    type Output = DocumentText;

    fn get_requirement(&self) -> Requirement {
        Requirement::Editor
    }
}

impl ReadTool for GetCurrentDocument {
    async fn read(&self, context: &Context, notices: &mut Vec<String>) -> Result<DocumentText> {
        let workspace = context.workspace()?;
        let editor = workspace.require_editor()?;
        let document = editor.read_document().await?;
        context.lock.unlock_read();
        let id = TextId::new(workspace, document.path.as_ref());
        let mut excerpt = Excerpt {
            id,
            text: document.text.clone(),
            revision: document.revision.clone(),
            range: 0..0,
            diff_base: None,
        };
        // The user's selection shares the page with the text.
        let budget = self.range.paging.get_budget(&context.agent);
        let selection = self.range.paging.is_first_page().then(|| UserSelection::new(&document, budget / 2)).flatten();
        let range = match &selection {
            Some(selection) => {
                &self.range.with_paging(Paging::new(None, budget.saturating_sub(json::to_string(selection).len())))
            }
            None => &self.range,
        };
        let (markdown, details) = range.select(context, &mut excerpt, notices).await?;
        let paged_version =
            if excerpt.revision == document.revision { &*document } else { &document.with_text(&excerpt.text) };
        let result = DocumentText { state: DocumentState::new(paged_version), markdown, selection, details };
        notices.extend(describe_staleness(&document));
        let record =
            ReadRecord { excerpt, source: ReadSource::Document, session_id: Some(editor.session_id().to_owned()) };
        self.range.record_reads(context, vec![record], &result, notices);
        Ok(result)
    }
}
