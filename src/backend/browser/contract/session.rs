//! The state that a tab reports with every sync.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Capability;
use crate::workspace::{EditorView, StorageMode, Visibility};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "BridgeSessionCapabilities"))]
pub struct Capabilities {
    pub supports_directory_access: bool,
}

/// A tab's snapshot of itself. Times are epoch milliseconds on the tab's clock.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "BridgeSessionState"))]
pub struct SessionState {
    pub session_id: String,
    pub active_file_path: Option<String>,
    #[serde(default)]
    pub app_capabilities: Capabilities,
    pub dirty: bool,
    pub last_focus_at: Option<f64>,
    pub last_heartbeat_at: f64,
    pub markdown: Arc<str>,
    #[serde(default)]
    pub native_folder_selected: bool,
    pub page_url: Option<String>,
    // The website puts a second copy of the document here, which is not worth decoding.
    #[serde(default, deserialize_with = "discard")]
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub revision: Option<String>,
    pub storage_mode: StorageMode,
    pub title: String,
    #[serde(default)]
    #[cfg_attr(test, ts(inline))]
    pub visibility_state: Visibility,
    pub window_label: Option<String>,
    /// The page applies each write as small changes to its text.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub edits_in_place: Option<bool>,
    /// The page asks for a `finishedCall` message after each tool call.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub observes_calls: Option<bool>,
    /// Another tab of this page, which was focused later. A bridge that has just started waits for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub later_tab: Option<String>,
    #[serde(flatten)]
    pub page: PageInfo,
}

/// What a page on our browser client declares about itself.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenPageInfo", optional_fields))]
pub struct PageInfo {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capabilities: Option<Vec<Capability>>,
    /// Names its directory. It is the same in every tab and after a reload, and no other directory has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace_id: Option<Arc<str>>,
    /// Why its editor cannot be used now, and what the user can do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub editor_problem: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extension_version: Option<Arc<str>>,
}

impl PageInfo {
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.as_ref().is_some_and(|capabilities| capabilities.contains(&capability))
    }

    pub fn normalizes_text(&self) -> bool {
        self.has(Capability::Normalization)
    }
}

impl SessionState {
    pub fn to_view(&self) -> EditorView {
        EditorView {
            dirty: self.dirty,
            file_path: self.active_file_path.clone(),
            markdown: self.markdown.clone(),
            storage_mode: self.storage_mode,
            title: self.title.clone(),
            selection: None,
        }
    }
}

fn discard<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Option<String>, D::Error> {
    serde::de::IgnoredAny::deserialize(source).map(|_| None)
}
