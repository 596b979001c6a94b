//! The builds of the website up to 2026-12-22, which poll for actions over HTTP, and their quirks.

mod channel;
pub mod endpoint;
mod names;
pub mod pairing_watch;
mod port_tracker;
mod render;

use std::time::Duration;

use async_trait::async_trait;

pub use self::channel::PollingChannel;
use super::{
    client::TabClient,
    contract::{Action, ActionFailure},
    editor::Exchange,
    failure::permission_expired,
    protocol::{PageCapabilities, PageProtocol},
    sessions::Capacity,
};
use crate::{
    error::{Error, Result},
    workspace::{Access, EditorView, Operation, WorkspacePath},
};

/// A port is unavailable for a second once it is used, so each must have this many reads to do.
const MIN_READS_PER_PORT: usize = 64;
/// From this many reads on, it pays to wait for ports that have no parked poll.
const LONG_JOB_READS: usize = 8 * MIN_READS_PER_PORT;
/// Titles that the website gives to a document by itself.
const DEFAULT_TITLES: [&str; 3] = ["", "Welcome!", "Untitled Document"];

pub struct PollingProtocol;

#[async_trait]
impl PageProtocol for PollingProtocol {
    fn capabilities(&self) -> PageCapabilities {
        PageCapabilities {
            normalizes_text: true,
            reports_text: true,
            loses_focus: true,
            rejects_control_characters: true,
            typing_pause: Duration::MAX,
        }
    }

    fn find_storage_failure(&self, failure: &ActionFailure) -> Option<Error> {
        let prefixes = ["File access to the chosen folder", "Choose a native folder"];
        prefixes.iter().any(|prefix| failure.message.starts_with(prefix)).then(permission_expired)
    }

    fn check_path(&self, path: &WorkspacePath, access: Access) -> Result<()> {
        names::check_path(path, access)
    }

    fn to_stored_name(&self, name: &str) -> String {
        names::replace_forbidden_characters(name)
    }

    fn get_temporary_path(&self, operation: &Operation) -> Option<WorkspacePath> {
        names::get_temporary_path(operation)
    }

    /// One port stays free, for other calls and to detect a reload.
    fn count_parallel_batches(
        &self,
        Capacity { lane_count: port_count, free_lane_count: parked_poll_count, .. }: Capacity,
        read_count: usize,
    ) -> usize {
        let usable_count = if read_count > LONG_JOB_READS || parked_poll_count == 0 {
            port_count - usize::from(port_count > 2)
        } else {
            parked_poll_count - 1
        };
        (read_count / MIN_READS_PER_PORT).min(usable_count)
    }

    fn create_render_barrier(&self, write: Option<&Action>) -> Vec<Action> {
        render::create_barrier(write)
    }

    async fn wait_for_render(&self, client: &TabClient, write: &Action, exchange: &mut Exchange) -> Result<bool> {
        render::wait_for_render(client, write, exchange).await
    }

    fn describe_load(&self, before: &EditorView, after: &EditorView) -> Option<String> {
        let title = &before.title;
        let is_file_name = before.path().is_some_and(|path| {
            path.name() == title || path.name().rfind('.').is_some_and(|index| title.ends_with(&path.name()[index..]))
        });
        let is_users_title = !DEFAULT_TITLES.contains(&title.trim()) && !is_file_name;
        (is_users_title && *title != after.title)
            .then(|| format!("The website reset the title {title:?}, which no file stores. Tell the user."))
    }
}
