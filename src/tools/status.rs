use std::{path::Path, sync::Arc};

use futures_util::future::try_join;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ReadTool, Tool, links::detect_top_sites, results::describe_staleness};
use crate::{
    engine::{Context, Requirement},
    error::{Code, Result},
    markdown::links::{Dialect, Sites},
    mcp::Hints,
    workspace::{Document, EditorStatus, LiveEditor, StorageMode, TabSummary, Workspace, WorkspaceId, WorkspaceStatus},
};

/// Show the folder or storage, whether there is an editor, its open file, unsaved changes and typing, and all live tabs.
#[derive(Deserialize, JsonSchema)]
pub struct GetWorkspaceStatus {}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Status {
    #[serde(flatten)]
    workspace: WorkspaceStatus,
    /// Without one, the tools for the open document fail.
    has_editor: bool,
    /// The files in the editor's other document tabs.
    #[serde(skip_serializing_if = "Option::is_none")]
    other_documents: Option<Vec<OtherDocument>>,
    /// In an editor that cannot edit in place, a write waits while they are.
    user_is_typing: bool,
    /// How saved files are reached.
    #[cfg_attr(test, ts(type = r#""tab" | "disk""#))]
    file_access: &'static str,
    /// The workspace's directory on the disk.
    #[serde(skip_serializing_if = "Option::is_none")]
    folder: Option<String>,
    /// Whose link rules apply: that of the site at the root, or else of the first in `sites`.
    dialect: Dialect,
    /// The sites in the root's folders, if the root has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    sites: Option<Vec<ListedSite>>,
    /// The editor's tab, or else the folder. It is empty if calls must name one of `folders`.
    session_id: String,
    /// If `--folder` names several.
    #[serde(skip_serializing_if = "Option::is_none")]
    folders: Option<Vec<ListedFolder>>,
    tabs: Vec<TabSummary>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ListedFolder {
    session_id: String,
    path: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct OtherDocument {
    path: String,
    dirty: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ListedSite {
    path: String,
    dialect: Dialect,
}

impl Tool for GetWorkspaceStatus {
    const NAME: &str = "get_workspace_status";
    const COMMAND: &str = "workspace status";
    const HINTS: Hints = Hints::READ;
    type Output = Status;

    fn get_requirement(&self) -> Requirement {
        Requirement::Overview
    }
}

impl ReadTool for GetWorkspaceStatus {
    async fn read(&self, context: &Context, notices: &mut Vec<String>) -> Result<Status> {
        let workspace = context.workspace().map_err(|error| notices.push(error.to_string())).ok();
        let editor = workspace.and_then(|workspace| workspace.editor.as_deref());
        let directory = workspace.and_then(|workspace| workspace.id.directory());
        let tabs = (context.selection.list_tabs)();
        notices.extend(tabs.iter().find_map(TabSummary::describe_outdated_extension));
        notices.extend(workspace.and_then(|workspace| workspace.editor_error.as_ref()).map(ToString::to_string));
        let read_status = async {
            match editor {
                Some(editor) => read_editor_status(editor, notices).await,
                None => Ok(describe_without_editor(workspace)),
            }
        };
        // The status must also describe a workspace whose files cannot be listed.
        let detect_sites = async { Ok(detect_top_sites(context).await.ok()) };
        let (EditorStatus { workspace: status, is_user_typing, document }, sites) =
            try_join(read_status, detect_sites).await?;
        let sites = sites.as_ref().map_or(&[][..], Sites::list);
        let nested = sites.iter().filter(|site| !site.root.is_empty());
        let nested: Vec<_> = nested.map(|site| ListedSite { path: site.root.clone(), dialect: site.dialect }).collect();
        let others = document.and_then(Result::ok).map(|document| document.others.clone()).unwrap_or_default();
        let describe_other = |other: &Arc<Document>| {
            Some(OtherDocument { path: other.view.file_path.clone()?, dirty: other.is_unsaved })
        };
        let tab = tabs.iter().find(|tab| workspace.is_some_and(|workspace| workspace.id == tab.workspace_id()));
        let directories = &context.selection.directories;
        let describe = |path: &Arc<Path>| ListedFolder {
            session_id: WorkspaceId::directory_session_id(path),
            path: path.display().to_string(),
        };
        let session_id = editor
            .map(|editor| editor.session_id().to_owned())
            .or(directory.map(|path| WorkspaceId::directory_session_id(path)))
            .or(tab.map(|tab| tab.session_id.clone()));
        Ok(Status {
            workspace: status,
            has_editor: editor.is_some(),
            other_documents: (!others.is_empty()).then(|| others.iter().filter_map(describe_other).collect()),
            user_is_typing: is_user_typing,
            file_access: if workspace.is_some() && directory.is_none() { "tab" } else { "disk" },
            folder: directory.map(|path| path.display().to_string()),
            dialect: sites.get(1).map(|site| site.dialect).or(context.metadata.dialect).unwrap_or_default(),
            sites: Some(nested).filter(|sites| !sites.is_empty()),
            session_id: session_id.unwrap_or_default(),
            folders: (directories.len() > 1).then(|| directories.iter().map(describe).collect()),
            tabs,
        })
    }
}

async fn read_editor_status(editor: &dyn LiveEditor, notices: &mut Vec<String>) -> Result<EditorStatus> {
    let mut status = editor.read_status().await?;
    match &status.document {
        Some(Ok(document)) => {
            status.workspace.has_unsaved_changes = document.is_unsaved;
            notices.extend(describe_staleness(document));
        }
        Some(Err(error)) if error.code == Code::ActionFailed => notices.push(error.to_string()),
        Some(Err(error)) => return Err(error.clone()),
        None => {}
    }
    Ok(status)
}

fn describe_without_editor(workspace: Option<&Workspace>) -> EditorStatus {
    let storage_mode = workspace.map_or(StorageMode::NativeFolder, |workspace| workspace.id.storage_mode());
    let workspace = WorkspaceStatus {
        has_native_folder_selected: storage_mode == StorageMode::NativeFolder,
        storage_mode,
        ..WorkspaceStatus::default()
    };
    EditorStatus { workspace, is_user_typing: false, document: None }
}
