//! What differs between the kinds of page.

use std::time::Duration;

use async_trait::async_trait;

use super::{
    client::TabClient,
    contract::{Action, ActionFailure},
    editor::Exchange,
    polling::PollingChannel,
    sessions::{Capacity, Channel, Transport},
    websocket::SocketChannel,
};
use crate::{
    error::{Error, Result},
    workspace::{Access, EditorView, Operation, WorkspacePath},
};

/// A tab that has paired and has not synced yet has no `transport`. Its requests are tracked in case it polls.
pub fn create_channel(transport: Option<Transport>) -> Box<dyn Channel> {
    match transport {
        Some(Transport::Socket { .. }) => Box::<SocketChannel>::default(),
        Some(Transport::Poll { .. }) | None => Box::<PollingChannel>::default(),
    }
}

/// The default methods describe a page that does exactly what the documented actions say.
#[async_trait]
pub trait PageProtocol: Send + Sync {
    fn capabilities(&self) -> PageCapabilities;

    /// The error for a failure which means that the page cannot reach any of its files.
    fn find_storage_failure(&self, _failure: &ActionFailure) -> Option<Error> {
        None
    }

    fn check_path(&self, _path: &WorkspacePath, _access: Access) -> Result<()> {
        Ok(())
    }

    fn to_stored_name(&self, name: &str) -> String {
        name.to_owned()
    }

    /// A path to which a file must be written or moved first, if the page would change the name of its destination.
    fn get_temporary_path(&self, _operation: &Operation) -> Option<WorkspacePath> {
        None
    }

    /// Over how many parallel batches to spread `_read_count` reads.
    fn count_parallel_batches(&self, _capacity: Capacity, _read_count: usize) -> usize {
        1
    }

    /// Actions to send between `_write` and the read of its outcome, so that the page has rendered it.
    fn create_render_barrier(&self, _write: Option<&Action>) -> Vec<Action> {
        Vec::new()
    }

    /// Updates `_exchange.after` until it shows the write. False if typing discarded the write before its render.
    async fn wait_for_render(&self, _client: &TabClient, _write: &Action, _exchange: &mut Exchange) -> Result<bool> {
        Ok(true)
    }

    /// A notice about what loading a file has discarded besides the text.
    fn describe_load(&self, _before: &EditorView, _after: &EditorView) -> Option<String> {
        None
    }
}

#[derive(Clone, Copy)]
pub struct PageCapabilities {
    /// Its editor rewrites fences and tables when it loads a text. See `normalization`.
    pub normalizes_text: bool,
    /// Every message carries the open document's text, so a snapshot is current.
    pub reports_text: bool,
    /// A write to the editor takes the keyboard focus from it.
    pub loses_focus: bool,
    pub rejects_control_characters: bool,
    /// How long the text must be unchanged before a write that replaces all of it.
    pub typing_pause: Duration,
}
