//! Every limit that a user can meet. `docs/limits.md` lists the same ones.

pub const KIB: usize = 1024;
pub const MIB: usize = 1024 * KIB;

/// One HTTP body, WebSocket message or MCP line.
pub const MESSAGE_BYTES: usize = 64 * MIB;
/// A body from a sender that has shown no token.
pub const ANONYMOUS_BYTES: usize = 64 * KIB;
/// A text that a tool writes. The website's reply to a write holds it five times over.
pub const TEXT_BYTES: usize = 8 * MIB;
/// The text that one call edits across several files.
pub const EDITED_FILES_BYTES: usize = 64 * MIB;
/// A file that a tool reads.
pub const FILE_BYTES: usize = 64 * MIB;
/// What undo keeps of one delete.
pub const BACKUP_BYTES: usize = 64 * MIB;
/// What one batch should carry. It bounds memory, and keeps the tab's upload within its timeout.
pub const BATCH_BYTES: usize = 4 * MIB;
/// The history on disk, without assets. Past this, changes that are over a day old are evicted.
pub const HISTORY_BYTES: usize = 256 * MIB;
/// The same with the last day's changes, which are never evicted. Past this, no change is stored.
pub const RECENT_HISTORY_BYTES: usize = 4096 * MIB;
/// Backups of binary files and of very large texts. Only those that are over a day old are evicted.
pub const HISTORY_ASSET_BYTES: usize = 256 * MIB;
pub const HISTORY_DAYS: u64 = 30;
/// The history that is not on disk, apart from its latest change.
pub const UNDO_BYTES: usize = 64 * MIB;

/// The files that a bridge keeps parsed between calls.
pub const INDEX_BYTES: usize = 256 * MIB;

/// Hosts cut a longer result, or move it to a file. Such a page does not count as read.
pub const UNCUT_BYTES: usize = 30_000;

/// Paired tabs. A tab is its own pairing, so this bounds both.
pub const TABS: usize = 64;
/// Conversations on one MCP connection whose reads are remembered.
pub const CONVERSATIONS: usize = 64;
/// Calls waiting for one workspace.
pub const QUEUED_CALLS: usize = 1024;
pub const EDITS_PER_CALL: usize = 1000;
pub const FILES_PER_CALL: usize = 10_000;
/// Files that the server remembers an agent having read.
pub const READ_SET_FILES: usize = 2000;
pub const PATH_BYTES: usize = 4 * KIB;
pub const SESSION_ID_BYTES: usize = 256;
pub const SEARCH_MATCHES: usize = 1000;
/// Of the links that a change breaks, those that the history keeps.
pub const RECORDED_BROKEN_LINKS: usize = 50;
pub const LISTED_CHANGES: usize = 1000;

/// A prompt with its images, from the paired origin.
pub const PROMPT_BYTES: usize = 12 * MIB;
/// Prompts whose outcome a project bridge keeps.
pub const PROMPT_OUTCOMES: usize = 20;
/// Any other body sent to a project bridge.
pub const PROJECT_BODY_BYTES: usize = 256 * KIB;
