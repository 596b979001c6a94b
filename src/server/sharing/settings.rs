//! The options of a bridge.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use crate::{
    backend::disk::resolve_directory, error::Result, json, local::origin::Origin, markdown::links::Dialect,
    server::Ports, timeouts::Timeouts, workspace::Revision,
};

pub const NAME_PREFIX: &str = "editor-";

/// Processes share a bridge only if they agree on all that is in its [name](Self::name).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub version: String,
    pub ports: Ports,
    pub allowed_origins: Vec<Origin>,
    /// Without it, the bridge writes no text to disk.
    pub has_history: bool,
    /// The directories of this process's own calls.
    pub folders: Arc<[Arc<Path>]>,
    /// Overrides the detected dialect in this process's own calls.
    #[serde(skip)]
    pub dialect: Option<Dialect>,
    #[serde(skip)]
    pub timeouts: Timeouts,
}

/// What kind of process owns a bridge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Owner {
    Agent,
    /// `serve` or `demo`, in a terminal or in the background.
    Command,
    Program,
}

impl Settings {
    pub fn new(
        ports: Ports,
        mut allowed_origins: Vec<Origin>,
        has_history: bool,
        folders: &[PathBuf],
        timeouts: Timeouts,
    ) -> Result<Self> {
        allowed_origins.sort();
        allowed_origins.dedup();
        let mut directories = Vec::new();
        for folder in folders {
            let directory = resolve_directory(folder)?;
            if !directories.contains(&directory) {
                directories.push(directory);
            }
        }
        Ok(Self {
            version: crate::VERSION.to_owned(),
            ports,
            allowed_origins,
            has_history,
            folders: directories.into(),
            dialect: None,
            timeouts,
        })
    }

    /// The name of the descriptor. Spare ports only add to what a bridge can do, and folders belong to a caller, so
    /// neither is part of it.
    pub fn name(&self) -> String {
        let key =
            json::to_string(&(&self.version, self.ports.range, &self.allowed_origins, self.has_history, self.timeouts));
        format!("{NAME_PREFIX}{}", Revision::from_text(&key))
    }
}
