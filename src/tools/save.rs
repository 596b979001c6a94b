use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Tool, WriteTool,
    create::OverwritePermission,
    results::{DocumentState, format_short_diff},
};
use crate::{
    engine::{Plan, Replaces, Report, Requirement, WriteOptions},
    error::{Result, refuse},
    mcp::Hints,
    workspace::{PathArgument, PathQuery, Revision, SaveMode, document_busy},
};

/// Save the open document. Only real changes are written, never the editor's reformatting.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SaveDocument {
    /// Save under this path instead.
    path: Option<PathArgument>,
    #[serde(flatten)]
    permission: OverwritePermission,
    /// Save the text just as the editor shows it, which may damage fences and tables.
    accept_reformatting: Option<bool>,
    /// Refuse unless the text still has this revision.
    expected_revision: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Saved {
    path: String,
    /// Unless it was saved under another path.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    #[serde(flatten)]
    state: DocumentState,
}

impl Tool for SaveDocument {
    const NAME: &str = "save_document";
    const EXAMPLE: &str = r#"{"path":"<another file, if not its own>"}"#;
    const COMMAND: &str = "document save <path>";
    const HINTS: Hints = Hints::OVERWRITE;
    type Output = Saved;

    fn get_requirement(&self) -> Requirement {
        Requirement::Editor
    }
}

impl WriteTool for SaveDocument {
    fn options(&self) -> WriteOptions {
        self.permission.to_options()
    }

    async fn plan(&self, plan: &mut Plan<'_>) -> Result<Report<Saved>> {
        // With the last known path, one request fetches both the document and its file.
        let open_path = plan.workspace.require_editor()?.get_open_file().map(|open| open.path);
        let query = match (&self.path, open_path) {
            (Some(path), open_path) if open_path != Some(path.parse_entry()?.to_path()) => path.parse_new_file()?,
            (_, Some(open_path)) => PathQuery::from(&open_path),
            (_, None) if plan.read_target_document().await?.path.is_some() => return Err(document_busy()),
            (_, None) => refuse!(InvalidArguments, "The open document has never been saved. Give it a path."),
        };
        let file = plan.resolve_and_load(&query).await?;
        let document = plan.read_target_document().await?;
        Revision::require(self.expected_revision.as_deref(), &document.text, document.name())?;
        let text = if self.accept_reformatting == Some(true) { &document.view.markdown } else { &document.text };
        plan.edit_buffer(text, Replaces::NOTHING)?;
        let mut diff = None;
        if document.is_at(&file.path) {
            diff = Some(format_short_diff(file.content.text_or_empty(), text, Some(&file.path)));
            let is_stored = file.text() == Some(text);
            if !is_stored || document.is_marked_unsaved() || document.get_autosave().is_some() {
                let may_overwrite = is_stored || self.permission.overwrite == Some(true);
                plan.save_buffer(&file, text, if may_overwrite { SaveMode::Unchecked } else { SaveMode::Checked })?;
            }
        } else if self.path.is_some() {
            self.permission.check(plan, &file)?;
            plan.write_file(&file, text, Replaces::Everything)?;
            plan.open_file(&file.path, text)?;
        } else {
            return Err(document_busy());
        }
        Ok(Box::new(move |after| Saved {
            path: file.path.to_string(),
            diff,
            state: DocumentState::new(after.unwrap_or(&document)),
        }))
    }
}
