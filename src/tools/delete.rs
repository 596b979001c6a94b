use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Tool, WriteTool,
    links::{BrokenLinks, report_broken_links},
};
use crate::{
    engine::{Plan, Replaces, Report, WriteOptions},
    error::Result,
    mcp::Hints,
    workspace::{PathArgument, Revision},
};

/// Delete a file or folder.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeletePath {
    path: PathArgument,
    /// Needed for a folder that may not be empty, a file with unsaved or unread changes, or what undo cannot keep.
    force: Option<bool>,
    /// Refuse unless the file has this revision.
    expected_revision: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Deleted {
    path: String,
    #[serde(flatten)]
    broken: BrokenLinks,
}

impl Tool for DeletePath {
    const NAME: &str = "delete_path";
    const EXAMPLE: &str = r#"{"path":"<file or folder>"}"#;
    const COMMAND: &str = "files delete <path>";
    const HINTS: Hints = Hints::OVERWRITE;
    type Output = Deleted;
}

impl WriteTool for DeletePath {
    fn options(&self) -> WriteOptions {
        WriteOptions::with_force(self.force)
    }

    async fn plan(&self, plan: &mut Plan<'_>) -> Result<Report<Deleted>> {
        let entry = plan.resolve_and_load(&self.path.parse_entry()?).await?;
        if entry.exists() || !plan.previous_attempts().has_removed(&entry.path) {
            plan.workspace.require_existing(&entry).await?;
            Revision::require(self.expected_revision.as_deref(), entry.content.text_or_empty(), &entry.path)?;
            if entry.is_directory() {
                plan.delete_directory(&entry.path).await?;
            } else {
                plan.delete_file(&entry, Replaces::Everything)?;
            }
        }
        let broken = report_broken_links(plan).await?;
        Ok(Box::new(move |_| Deleted { path: entry.path.to_string(), broken }))
    }
}
