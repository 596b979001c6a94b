use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Tool, WriteTool,
    paging::{Continuation, Paging},
    results::{DocumentState, describe_staleness},
};
use crate::{
    engine::{Plan, Replaces, Report, Requirement, WriteOptions, agent::Excerpt},
    error::Result,
    mcp::Hints,
    workspace::{PathArgument, SaveMode},
};

/// Open a file in the user's editor and return its text. To only read it, use read_file.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenFile {
    path: PathArgument,
    /// Drop the editor's unsaved changes. On the open file, this reverts it.
    discard_unsaved_changes: Option<bool>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Opened {
    #[serde(flatten)]
    state: DocumentState,
    markdown: String,
    #[serde(flatten)]
    continuation: Continuation,
}

impl Tool for OpenFile {
    const NAME: &str = "open_file";
    const EXAMPLE: &str = r#"{"path":"<file>"}"#;
    const COMMAND: &str = "files open <path>";
    const HINTS: Hints = Hints::OVERWRITE;
    type Output = Opened;

    fn get_requirement(&self) -> Requirement {
        Requirement::Editor
    }
}

impl WriteTool for OpenFile {
    fn options(&self) -> WriteOptions {
        WriteOptions { discards_unsaved_changes: self.discard_unsaved_changes == Some(true), ..WriteOptions::default() }
    }

    async fn plan(&self, plan: &mut Plan<'_>) -> Result<Report<Opened>> {
        let file = plan.resolve_and_load(&self.path.parse_entry()?).await?;
        let document = plan.read_document().await?;
        let is_open = document.is_at(&file.path);
        // A document in another document tab is shown as it is.
        let inactive = document.find_open(&file.path).filter(|_| !is_open);
        if !is_open && inactive.is_none() {
            plan.workspace.require_existing(&file).await?;
        }
        let text = if let Some(inactive) = inactive {
            &inactive.text
        } else if is_open && document.is_unsaved && self.discard_unsaved_changes != Some(true) {
            plan.notices.extend(describe_staleness(&document));
            &document.text
        } else {
            file.require_text()?
        };
        if is_open {
            // An editor does nothing when asked to open the open file, so the text is written into it.
            plan.edit_buffer(text, Replaces::NOTHING)?;
            // Only a save tells the editor which version now counts as saved.
            let has_other_base = plan.has_document_tabs() && document.base.text.as_ref() != Some(text);
            if Some(text) == file.text() && (document.base.is_stale || !document.base.is_verified || has_other_base) {
                plan.save_buffer(&file, text, SaveMode::Unchecked)?;
            }
        }
        plan.open_file(&file.path, text)?;
        let paging = Paging::default();
        let mut excerpt = Excerpt::whole(plan.get_text_id(Some(&file.path)), text);
        let page = paging.page_text(text, &excerpt.revision, 0..text.len(), paging.get_budget(&plan.context.agent))?;
        let markdown = text[page.range.clone()].to_owned();
        let mut continuation = page.continuation;
        continuation.more =
            continuation.more.map(|_| "To go on, call get_current_document with cursor set to nextCursor.".to_owned());
        excerpt.range = page.range;
        plan.add_excerpt(excerpt);
        Ok(Box::new(move |after| Opened {
            state: DocumentState::new(after.unwrap_or(&document)),
            markdown,
            continuation,
        }))
    }
}
