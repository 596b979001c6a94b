//! New files and directories.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Tool, WriteTool,
    links::{BrokenLinks, report_broken_links},
    results::{AtPath, Partial, WrittenDocument},
};
use crate::{
    engine::{Plan, Replaces, Report, Requirement, WriteOptions, agent::Excerpt},
    error::{Code, Result, refuse},
    mcp::Hints,
    workspace::{PathArgument, ResolvedPath, Revision},
};

/// Create a file with exactly this content, and any folders on its path. A new name without an extension gets .md.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateFile {
    path: PathArgument,
    content: Option<Arc<str>>,
    /// Also open it in the user's editor.
    open_after_create: Option<bool>,
    #[serde(flatten)]
    permission: OverwritePermission,
    /// Refuse unless the file being overwritten has this revision.
    expected_revision: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct OverwritePermission {
    /// Replace an existing file.
    pub overwrite: Option<bool>,
    /// Replace it even if undo cannot keep it, or you have read only part of it.
    force: Option<bool>,
}

/// Create a folder, and any folders on its path.
#[derive(Deserialize, JsonSchema)]
pub struct CreateFolder {
    path: PathArgument,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Created {
    /// With `openAfterCreate`.
    #[serde(flatten)]
    document: Partial<WrittenDocument>,
    path: String,
    revision: Revision,
    /// With `overwrite`.
    #[serde(flatten)]
    broken: BrokenLinks,
}

impl Tool for CreateFile {
    const NAME: &str = "create_file";
    const EXAMPLE: &str = r#"{"path":"<file>","content":"<text>"}"#;
    const COMMAND: &str = "files create <path> <content>";
    const HINTS: Hints = Hints::OVERWRITE;
    type Output = Created;

    fn get_requirement(&self) -> Requirement {
        if self.open_after_create == Some(true) { Requirement::Editor } else { Requirement::Files }
    }
}

impl WriteTool for CreateFile {
    fn options(&self) -> WriteOptions {
        self.permission.to_options()
    }

    async fn plan(&self, plan: &mut Plan<'_>) -> Result<Report<Created>> {
        if self.content.is_none() && self.permission.overwrite == Some(true) {
            refuse!(InvalidArguments, "overwrite needs content. To empty the file, give an empty text.");
        }
        let content = self.content.clone().unwrap_or_default();
        let file = plan.resolve_and_load(&self.path.parse_new_file()?).await?;
        self.permission.check(plan, &file)?;
        if !(plan.previous_attempts().has_written(&file) && file.content.matches(&(&content).into())) {
            Revision::require(self.expected_revision.as_deref(), file.content.text_or_empty(), &file.path)?;
            plan.write_file(&file, &content, Replaces::Everything)?;
        }
        let broken = if file.exists() { report_broken_links(plan).await? } else { BrokenLinks::default() };
        let opens = self.open_after_create == Some(true);
        if opens {
            plan.open_file(&file.path, &content)?;
        }
        let excerpt = Excerpt::whole(plan.get_text_id(Some(&file.path)), &content);
        let revision = excerpt.revision.clone();
        plan.add_excerpt(excerpt);
        let is_model = plan.context.agent.is_model;
        Ok(Box::new(move |after| Created {
            document: Partial(after.filter(|_| opens).map(|after| WrittenDocument::new(after, is_model))),
            path: file.path.to_string(),
            revision,
            broken,
        }))
    }
}

impl OverwritePermission {
    pub fn to_options(&self) -> WriteOptions {
        WriteOptions::with_force(self.force)
    }

    /// Fails unless a file may be written at `target`.
    pub fn check(&self, plan: &Plan<'_>, target: &ResolvedPath) -> Result<()> {
        target.require_not_directory()?;
        // An interrupted attempt can leave its new file empty.
        if target.exists() && self.overwrite != Some(true) && !plan.previous_attempts().has_written(target) {
            let cause = format!("{:?} already exists, so nothing was written. Choose another path.", target.path);
            return Err(Code::AlreadyExists.because(cause).pass("overwrite", "replace it"));
        }
        Ok(())
    }
}

impl Tool for CreateFolder {
    const NAME: &str = "create_folder";
    const EXAMPLE: &str = r#"{"path":"<folder>"}"#;
    const COMMAND: &str = "files mkdir <path>";
    const HINTS: Hints = Hints::ADD;
    type Output = AtPath;
}

impl WriteTool for CreateFolder {
    async fn plan(&self, plan: &mut Plan<'_>) -> Result<Report<AtPath>> {
        let entry = plan.resolve(&[self.path.parse_entry()?.for_new_directory()]).await?.swap_remove(0);
        if !entry.exists() {
            plan.create_directories(&[entry.missing_parents, vec![entry.path.clone()]].concat())?;
        } else if !entry.is_directory() {
            refuse!(AlreadyExists, "{:?} is a file. Choose another name for the folder.", entry.path);
        }
        Ok(AtPath::report(entry.path))
    }
}
