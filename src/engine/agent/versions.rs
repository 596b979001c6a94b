//! The texts of the revisions that recent results have named, for later pages and for diffs.

use std::sync::Arc;

use super::TextId;
use crate::{cache::BoundedCache, limits, sync::Mutex, workspace::Revision};

const MAX_VERSIONS: usize = 512;
const MAX_BYTES: usize = 24 * limits::MIB;

pub struct VersionCache(Mutex<BoundedCache<(TextId, Revision), Arc<str>>>);

impl VersionCache {
    pub fn new() -> Self {
        Self(Mutex::new(BoundedCache::new(MAX_VERSIONS, MAX_BYTES)))
    }

    pub fn insert(&self, id: &TextId, revision: &Revision, text: &Arc<str>) {
        self.0.lock().insert((id.clone(), revision.clone()), text.clone(), text.len());
    }

    pub fn get(&self, id: &TextId, revision: &Revision) -> Option<Arc<str>> {
        self.0.lock().peek(&(id.clone(), revision.clone())).cloned()
    }
}
