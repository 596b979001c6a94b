//! A live browser tab, as results and `doctor` describe it.

use std::sync::Arc;

use semver::Version;
use serde::{Deserialize, Serialize};

use super::{StorageMode, WorkspaceId};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "LiveTab", optional_fields))]
pub struct TabSummary {
    pub session_id: String,
    pub origin: String,
    pub trusted: bool,
    /// If our extension connects it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extension_version: Option<String>,
    /// If the page names its directory.
    #[serde(skip)]
    pub storage_id: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active_file_path: Option<String>,
    pub storage_mode: StorageMode,
    #[cfg_attr(test, ts(inline))]
    pub visibility_state: Visibility,
    pub age_ms: u64,
    pub heartbeat_age_ms: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Visibility {
    #[default]
    Visible,
    Hidden,
}

impl TabSummary {
    pub fn workspace_id(&self) -> WorkspaceId {
        WorkspaceId::for_page(self.origin.as_str().into(), self.storage_mode, self.storage_id.clone())
    }

    pub fn describe_outdated_extension(&self) -> Option<String> {
        let loaded = Version::parse(self.extension_version.as_ref()?).ok()?;
        (loaded < Version::parse(crate::VERSION).ok()?).then(|| {
            format!(
                "The loaded extension, version {loaded}, is older than this package, {}. To update it, run \
                 `npx -y underwritten-mcp extension` and follow its steps.",
                crate::VERSION
            )
        })
    }
}
