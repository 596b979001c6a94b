//! What a write tool makes: a list of operations and their preconditions. Nothing here changes the workspace.

mod buffer;
mod directories;
mod files;
mod text_rules;

use std::{collections::HashSet, ops::Range, sync::Arc};

use futures_util::future::try_join;

pub use self::buffer::unsaved_changes;
use super::{
    Context, WriteCall,
    agent::{Excerpt, ReadPrecondition, ReadSet, TextId},
    identity,
    retry::PreviousAttempts,
};
use crate::{
    error::Result,
    history::{Fingerprint, LinkProblem, UndoScope},
    json,
    markdown::small_changes::EditedRanges,
    workspace::{
        Buffer, Document, MoveMap, Operation, PathQuery, Resolution, ResolvedPath, Revision, Workspace, WorkspacePath,
    },
};

pub struct Plan<'a> {
    pub context: &'a Context,
    pub workspace: &'a Workspace,
    pub notices: Vec<String>,
    pub(super) options: WriteOptions,
    pub(super) operations: Vec<Operation>,
    /// `None` until the document is read, and always if there is no editor.
    pub(super) editor: Option<PlannedEditor>,
    pub(super) reads: PlannedReads,
    pub(super) record: RecordFields,
    /// What earlier attempts at this call have done already.
    pub(super) previous: PreviousAttempts,
    created_directories: HashSet<WorkspacePath>,
    /// The entries that the operations so far move, as they were named.
    moves: MoveMap,
}

/// What a call's arguments permit.
#[derive(Debug, Clone, Copy, Default)]
pub struct WriteOptions {
    pub is_dry_run: bool,
    /// The tool has a `force` argument.
    pub can_be_forced: bool,
    pub is_forced: bool,
    pub discards_unsaved_changes: bool,
}

impl WriteOptions {
    /// For a tool that has a `force` argument.
    pub fn with_force(force: Option<bool>) -> Self {
        Self { can_be_forced: true, is_forced: force == Some(true), ..Self::default() }
    }
}

pub(super) struct PlannedEditor {
    /// The document before the operations.
    pub document: Arc<Document>,
    /// What the editor holds after the operations so far.
    pub buffer: Buffer,
    /// The same for its other document tabs.
    pub other_buffers: Vec<Buffer>,
    pub edit_ranges: Option<EditedRanges>,
    pub is_unconditional_replace: bool,
}

/// How a plan depends on, and adds to, the agent's read set.
#[derive(Default)]
pub(super) struct PlannedReads {
    pub preconditions: Vec<ReadPrecondition>,
    /// What the result shows, or the agent wrote itself.
    excerpts: Vec<Excerpt>,
    /// The document that is open afterwards becomes the agent's target.
    sets_target: bool,
}

/// What the history stores about a change besides its operations.
#[derive(Default)]
pub(super) struct RecordFields {
    pub retry_key: Option<Revision>,
    pub undoes: Option<String>,
    pub undo_scope: UndoScope,
    pub broken_links: Vec<LinkProblem>,
    pub destination: Option<WorkspacePath>,
    pub fingerprint: Fingerprint,
}

/// What a write replaces without quoting it. The agent must have seen that, completely and as it now is.
pub enum Replaces {
    Everything,
    Ranges(Vec<Range<usize>>),
}

impl Replaces {
    pub const NOTHING: Self = Self::Ranges(Vec::new());
}

impl PlannedEditor {
    fn new(document: Arc<Document>) -> Self {
        Self {
            buffer: document.to_buffer(),
            other_buffers: document.others.iter().map(|other| other.to_buffer()).collect(),
            document,
            edit_ranges: None,
            is_unconditional_replace: false,
        }
    }

    fn list_buffers(&self) -> impl Iterator<Item = &Buffer> {
        std::iter::once(&self.buffer).chain(&self.other_buffers)
    }

    fn list_buffers_mut(&mut self) -> impl Iterator<Item = &mut Buffer> {
        std::iter::once(&mut self.buffer).chain(&mut self.other_buffers)
    }
}

impl<'a> Plan<'a> {
    pub(super) fn new(call: &WriteCall<'a>, document: Option<Arc<Document>>) -> Result<Self> {
        Ok(Self {
            context: call.context,
            workspace: call.context.workspace()?,
            notices: Vec::new(),
            options: call.task.options(),
            operations: Vec::new(),
            editor: document.map(PlannedEditor::new),
            reads: PlannedReads::default(),
            record: RecordFields::default(),
            previous: PreviousAttempts::default(),
            created_directories: HashSet::new(),
            moves: MoveMap::default(),
        })
    }

    pub fn operations(&self) -> &[Operation] {
        &self.operations
    }

    pub fn moves(&self) -> &MoveMap {
        &self.moves
    }

    pub fn previous_attempts(&self) -> &PreviousAttempts {
        &self.previous
    }

    /// Sets the key that a retry of this call has too, and loads the earlier attempts with that key.
    pub(super) async fn set_retry_key(&mut self, key: Option<Revision>) -> Result<()> {
        if let Some(key) = &key {
            self.previous = PreviousAttempts::load(key, self.context).await?;
        }
        self.record.retry_key = key;
        Ok(())
    }

    /// Makes this the undo of a change. Any undo of the same `scope` is then a retry, whatever its arguments.
    pub async fn set_undone_change(&mut self, change_id: &str, scope: UndoScope) -> Result<()> {
        let suffix = if scope.is_default() { String::new() } else { json::to_string(&scope) };
        self.record.undoes = Some(change_id.to_owned());
        self.record.undo_scope = scope;
        self.set_retry_key(Some(Revision::from_text(&format!("undo {change_id}{suffix}")))).await
    }

    /// Keeps the first of `links` in the history.
    pub fn record_broken_links(&mut self, links: &[LinkProblem]) {
        self.record.broken_links = links.iter().take(crate::limits::RECORDED_BROKEN_LINKS).cloned().collect();
    }

    /// Resolves one path and loads its content.
    pub async fn resolve_and_load(&mut self, query: &PathQuery) -> Result<ResolvedPath> {
        let workspace = self.workspace;
        Ok(self.run_lookup(workspace.resolve_and_load(query)).await?.swap_remove(0))
    }

    pub async fn resolve(&mut self, queries: &[PathQuery]) -> Result<Vec<ResolvedPath>> {
        let workspace = self.workspace;
        self.run_lookup(workspace.resolve(queries)).await
    }

    /// Reads the open document and the workspace's fingerprint concurrently with `lookup`, so all share one request.
    async fn run_lookup(&mut self, lookup: impl Future<Output = Result<Resolution>>) -> Result<Vec<ResolvedPath>> {
        let lookup = identity::run_with_fingerprint(self.context, self.workspace, lookup);
        let ((paths, fingerprint), document) = try_join(lookup, self.workspace.read_document()).await?;
        self.record.fingerprint = fingerprint;
        self.editor = document.map(PlannedEditor::new);
        Ok(paths)
    }

    /// Records that the result shows `excerpt` to the agent, or that the agent wrote it.
    pub fn add_excerpt(&mut self, excerpt: Excerpt) {
        self.reads.excerpts.push(excerpt);
    }

    pub fn get_text_id(&self, path: Option<&WorkspacePath>) -> TextId {
        TextId::new(self.workspace, path)
    }

    /// Updates `read_set` as it is once `operations` are done and the agent has the result.
    pub(super) fn record_reads(&self, read_set: &mut ReadSet, operations: &[Operation]) {
        for operation in operations {
            read_set.record_write(self.workspace, operation);
        }
        if self.context.state.is_cancelled() {
            return;
        }
        self.reads.excerpts.iter().for_each(|excerpt| read_set.add_excerpt(excerpt));
        if let (Some(session_id), Some(buffer), true) =
            (self.workspace.session_id(), self.buffer(), self.reads.sets_target)
        {
            read_set.set_target(session_id, buffer.path.clone());
        }
    }

    fn add_precondition(
        &mut self,
        path: Option<&WorkspacePath>,
        text: &Arc<str>,
        replaces: Replaces,
        read_tool: &'static str,
    ) {
        let ranges = if let Replaces::Ranges(ranges) = replaces { ranges } else { Vec::from_iter(Some(0..text.len())) };
        self.reads.preconditions.push(ReadPrecondition {
            id: self.get_text_id(path),
            text: text.clone(),
            ranges,
            read_tool,
        });
    }
}
