use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Tool, WriteTool,
    links::{BrokenLinks, report_broken_links},
    results::{WrittenDocument, format_short_diff},
};
use crate::{
    engine::{Plan, Report, Requirement},
    error::Result,
    mcp::Hints,
    workspace::Revision,
};

/// Replace the whole open document, without saving. Refused if it changed since you read it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplaceCurrentDocument {
    markdown: Arc<str>,
    /// Refuse unless the text still has this revision.
    expected_revision: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Replaced {
    #[serde(flatten)]
    document: WrittenDocument,
    diff: String,
    #[serde(flatten)]
    broken: BrokenLinks,
}

impl Tool for ReplaceCurrentDocument {
    const NAME: &str = "replace_current_document";
    const EXAMPLE: &str = r#"{"markdown":"<the whole new text>"}"#;
    const COMMAND: &str = "document replace <markdown>";
    const HINTS: Hints = Hints::OVERWRITE;
    type Output = Replaced;

    fn get_requirement(&self) -> Requirement {
        Requirement::Editor
    }
}

impl WriteTool for ReplaceCurrentDocument {
    async fn plan(&self, plan: &mut Plan<'_>) -> Result<Report<Replaced>> {
        let document = plan.read_target_document().await?;
        Revision::require(self.expected_revision.as_deref(), &document.text, document.name())?;
        plan.replace_buffer(&self.markdown, self.expected_revision.is_some())?;
        let diff = format_short_diff(&document.text, &self.markdown, document.path.as_deref());
        let broken = report_broken_links(plan).await?;
        let is_model = plan.context.agent.is_model;
        Ok(Box::new(move |after| Replaced {
            document: WrittenDocument::new(after.unwrap_or(&document), is_model),
            diff,
            broken,
        }))
    }
}
