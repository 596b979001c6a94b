//! Workspaces in a browser tab. `sessions` tracks the tabs and delivers batches of actions to them. Two pairs of modules
//! implement the store and the editor:
//!
//! - `handle_store` and `documents`, for a page with the `storage` capability, such as the extension.
//! - `store` and `editor`, for a page that runs the twelve actions. What differs between those pages is behind
//!   [`PageProtocol`](protocol::PageProtocol), in `polling` and `websocket`.

mod attachment;
mod client;
pub mod contract;
mod documents;
mod editor;
mod failure;
mod handle_store;
pub mod http;
pub mod hub;
pub(crate) mod normalization;
mod polling;
mod protocol;
pub mod sessions;
mod store;
mod tab_handle;
mod websocket;

use std::sync::Arc;

use self::{
    attachment::ProofCache,
    client::TabClient,
    documents::StateCache,
    editor::DocumentCache,
    hub::Hub,
    sessions::{Identity, Tabs},
};
pub use self::{attachment::Verification, normalization::SourceBackups, tab_handle::TabHandle};
use crate::{local::secret::random_id, progress::Progress, timeouts::Timeouts, workspace::CallState};

pub struct BrowserBackend {
    pub hub: Arc<Hub>,
    pub documents: DocumentCache,
    editor_states: StateCache,
    proofs: ProofCache,
}

impl BrowserBackend {
    pub fn new(identity: Identity, timeouts: Timeouts) -> Self {
        let tabs = Tabs::new(identity, random_id()[..8].to_owned(), timeouts);
        Self {
            hub: Arc::new(Hub::new(tabs, timeouts)),
            documents: DocumentCache::new(),
            editor_states: StateCache::new(),
            proofs: ProofCache::new(),
        }
    }

    pub fn open_tab(self: &Arc<Self>, session_id: String, call: &Arc<CallState>, progress: &Progress) -> TabHandle {
        let client = TabClient::new(self.hub.clone(), session_id, vec![call.clone()]);
        TabHandle { backend: self.clone(), client, progress: progress.clone() }
    }

    /// Drops every text that is held for a tab.
    pub fn clear_texts(&self) {
        self.documents.clear();
        self.editor_states.clear();
    }
}
