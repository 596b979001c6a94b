//! The calls that have begun to write and whose result has not reached the caller, so that a retry finds them.
//! Each has an empty file named `<microseconds>-<change id>-<retry key>`.

use std::{fmt, fs, io, path::Path};

use super::{
    Summary, now_microseconds,
    segments::{DAY_MICROSECONDS, list_names, remove_directory},
};
use crate::{
    limits,
    local::registry::{Registry, write_atomically},
    sync::Mutex,
    workspace::Revision,
};

const DIRECTORY: &str = "open";

#[derive(Default)]
pub struct OpenCalls {
    registry: Option<Registry>,
    /// Oldest first.
    calls: Mutex<Vec<OpenCall>>,
}

#[derive(PartialEq)]
struct OpenCall {
    microseconds: u64,
    change_id: String,
    retry_key: Revision,
}

impl OpenCalls {
    pub fn load(registry: &Registry) -> Self {
        let directory = registry.history_directory().join(DIRECTORY);
        let names = if registry.is_history_private() { list_names(&directory) } else { Vec::new() };
        let mut calls: Vec<OpenCall> = names.iter().filter_map(|name| OpenCall::parse(name)).collect();
        let oldest = now_microseconds().saturating_sub(limits::HISTORY_DAYS * DAY_MICROSECONDS);
        for expired in calls.extract_if(.., |call| call.microseconds < oldest) {
            let _ = fs::remove_file(directory.join(expired.to_string()));
        }
        calls.sort_unstable_by_key(|call| call.microseconds);
        Self { registry: Some(registry.clone()), calls: Mutex::new(calls) }
    }

    pub fn open(&self, summary: &Summary) {
        let Some(retry_key) = summary.retry_key.clone() else { return };
        let call = OpenCall { microseconds: summary.microseconds, change_id: summary.id.clone(), retry_key };
        let mut calls = self.calls.lock();
        if calls.contains(&call) {
            return;
        }
        // If this fails then so does the journal, which reports it.
        if let Some(registry) = &self.registry
            && registry.prepare_history(Path::new(DIRECTORY)).is_ok()
        {
            let _ = write_atomically(&registry.history_directory().join(DIRECTORY).join(call.to_string()), "");
        }
        calls.push(call);
    }

    pub fn close(&self, change_id: &str) {
        for call in self.calls.lock().extract_if(.., |call| call.change_id == change_id) {
            if let Some(registry) = &self.registry {
                let _ = fs::remove_file(registry.history_directory().join(DIRECTORY).join(call.to_string()));
            }
        }
    }

    /// The ids of the changes with this key, oldest first.
    pub fn find_change_ids(&self, retry_key: &Revision) -> Vec<String> {
        self.calls
            .lock()
            .iter()
            .filter(|call| call.retry_key == *retry_key)
            .map(|call| call.change_id.clone())
            .collect()
    }

    pub fn clear(registry: &Registry) -> io::Result<()> {
        remove_directory(&registry.history_directory().join(DIRECTORY))
    }
}

impl OpenCall {
    fn parse(file_name: &str) -> Option<Self> {
        let (microseconds, rest) = file_name.split_once('-')?;
        let (change_id, retry_key) = rest.split_once('-')?;
        Some(Self {
            microseconds: microseconds.parse().ok()?,
            change_id: change_id.to_owned(),
            retry_key: retry_key.to_owned().try_into().ok()?,
        })
    }
}

impl fmt::Display for OpenCall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}-{}", self.microseconds, self.change_id, self.retry_key)
    }
}
