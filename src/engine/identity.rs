//! Takes a workspace's fingerprint before a change, and verifies later that a workspace is that of a change.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures_util::future::{join, try_join};

use super::Context;
use crate::{
    error::Result,
    history::{Change, ExpectedContent, Fingerprint},
    limits,
    workspace::{Operation, Resolution, ResolvedPath, StorageMode, Workspace, WorkspacePath},
};

const SAMPLED_FILE_COUNT: usize = 3;
/// Sampled files are read before every write, so they must be small.
const MAX_SAMPLED_FILE_BYTES: usize = 256 * limits::KIB;
const MAX_REQUESTS: usize = 4;
const MAX_SEARCHED_DIRECTORIES: usize = 6;
const MAX_REJECTED_FILES: usize = 24;
const SAMPLED_EXTENSIONS: [&str; 4] = [".md", ".markdown", ".mdx", ".txt"];

/// Where the last fingerprint found its files. Reading the same ones again needs no request of its own.
#[derive(Debug, Clone, Default)]
pub struct SampleCandidates {
    files: Vec<WorkspacePath>,
    /// Where to search while there are too few files.
    directories: Vec<WorkspacePath>,
    /// Blank, large or unreadable.
    rejected: HashSet<WorkspacePath>,
}

/// The entries of some directories, and the texts of some files.
#[derive(Default)]
struct Sample {
    entries: Vec<WorkspacePath>,
    texts: Vec<Option<Arc<str>>>,
}

/// Runs `lookup`, and concurrently takes the fingerprint of a workspace whose id is not unique.
pub async fn run_with_fingerprint(
    context: &Context,
    workspace: &Workspace,
    lookup: impl Future<Output = Result<Resolution>>,
) -> Result<(Vec<ResolvedPath>, Fingerprint)> {
    let Some(session_id) = workspace.session_id().filter(|_| !workspace.id.is_unique()) else {
        return Ok((lookup.await?.paths, Fingerprint::default()));
    };
    let cache = &context.engine.sample_candidates;
    let mut candidates = cache.lock().peek(session_id).cloned().unwrap_or_default();
    let (resolution, sample) = join(lookup, read_sample(workspace, &candidates.directories, &candidates.files)).await;
    let Resolution { paths, root_entries } = resolution?;
    let fingerprint = async { take_fingerprint(workspace, &mut candidates, root_entries, sample?).await }.await;
    cache.lock().insert(session_id.to_owned(), candidates, 0);
    Ok((paths, fingerprint.unwrap_or_default()))
}

/// Why `workspace` may not be the one in which `change` was made, or `None` if it is.
pub async fn find_workspace_mismatch(workspace: &Workspace, change: &Change) -> Result<Option<String>> {
    let recorded_id = change.workspace.id();
    // If the change's page did not name its directory, only its fingerprint can match one.
    let may_be_this_directory = !recorded_id.is_unique()
        && recorded_id.storage_mode() == workspace.id.storage_mode()
        && workspace.id.origin().is_none_or(|origin| Some(origin) == recorded_id.origin());
    if recorded_id != workspace.id && !may_be_this_directory {
        let has_same_name = recorded_id.to_string() == workspace.id.to_string();
        return Ok(Some(format!(
            "it was made in {recorded_id}{}",
            if has_same_name { " other than this one" } else { "" }
        )));
    }
    let is_same_private_storage = recorded_id.storage_mode() == StorageMode::OriginPrivate
        && workspace.session_id() == Some(&change.workspace.session_id);
    if recorded_id.is_unique()
        || (is_same_private_storage && !workspace.files.may_have_switched_root(change.started_ms()))
    {
        return Ok(None);
    }
    let expected = ExpectedContent::after(change);
    let paths = expected.paths();
    let (sample, document) =
        try_join(read_sample(workspace, &[WorkspacePath::root()], &paths), workspace.read_document()).await?;
    let mut texts: HashMap<&WorkspacePath, &str> =
        paths.iter().zip(&sample.texts).filter_map(|(path, text)| Some((path, text.as_deref()?))).collect();
    if change.attempted().all(|operation| matches!(operation, Operation::EditBuffer { .. })) {
        texts.extend(document.as_ref().and_then(|document| Some((document.path.as_ref()?, &*document.text))));
        // An edit cannot take effect where its file is missing.
        if !paths.iter().any(|path| texts.contains_key(path)) {
            return Ok(None);
        }
    }
    if !expected.matches(&sample.entries, &texts) {
        // That explains any sign of a switch, which must not count against a return to the first root.
        workspace.files.acknowledge_root_switch();
        return Ok(Some("the files here do not match its fingerprint".to_owned()));
    }
    let may_be_copy = workspace.files.may_have_switched_root(change.started_ms());
    Ok(may_be_copy.then(|| "the tab has closed its file as Change Folder does, so this may be a copy".to_owned()))
}

async fn read_sample(workspace: &Workspace, directories: &[WorkspacePath], files: &[WorkspacePath]) -> Result<Sample> {
    let (listings, reads) =
        try_join(workspace.files.list_paths(directories), workspace.files.read_all_files(files)).await?;
    Ok(Sample {
        entries: listings.into_iter().flatten().flatten().collect(),
        texts: reads.into_iter().map(|read| read.ok()?.content.text().cloned()).collect(),
    })
}

/// `sample` has the entries and texts of `candidates`, which this updates.
async fn take_fingerprint(
    workspace: &Workspace,
    candidates: &mut SampleCandidates,
    mut root_entries: Vec<WorkspacePath>,
    mut sample: Sample,
) -> Result<Fingerprint> {
    root_entries.sort_unstable();
    let mut entries = root_entries.clone();
    let mut files = candidates.files.clone();
    let mut accepted: Vec<(WorkspacePath, Arc<str>)> = Vec::new();
    for request_count in 1..=MAX_REQUESTS {
        entries.append(&mut sample.entries);
        for (path, text) in files.into_iter().zip(sample.texts.drain(..)) {
            match text {
                Some(text) if text.len() <= MAX_SAMPLED_FILE_BYTES && !text.trim().is_empty() => {
                    accepted.push((path, text));
                }
                // A file that was sampled before and is now missing may return.
                None if request_count == 1 => {}
                _ => drop(candidates.rejected.insert(path)),
            }
        }
        let needed_count =
            if candidates.rejected.len() < MAX_REJECTED_FILES { SAMPLED_FILE_COUNT - accepted.len() } else { 0 };
        let is_new = |path: &&WorkspacePath| {
            !candidates.rejected.contains(*path) && accepted.iter().all(|(known, _)| known != *path)
        };
        files = entries.iter().filter(|path| is_distinctive(path)).filter(is_new).take(needed_count).cloned().collect();
        candidates.directories.retain(|directory| entries.contains(directory));
        let directory_count =
            if files.len() < needed_count { MAX_SEARCHED_DIRECTORIES - candidates.directories.len() } else { 0 };
        let may_be_new_directory = |path: &&WorkspacePath| {
            !path.name().contains('.') && path.name() != "node_modules" && !candidates.directories.contains(path)
        };
        let directories: Vec<WorkspacePath> =
            entries.iter().filter(may_be_new_directory).take(directory_count).cloned().collect();
        candidates.directories.extend_from_slice(&directories);
        if (files.is_empty() && directories.is_empty()) || request_count == MAX_REQUESTS {
            break;
        }
        sample = read_sample(workspace, &directories, &files).await?;
    }
    candidates.files = accepted.iter().map(|(path, _)| path.clone()).collect();
    candidates.directories.retain(|_| accepted.len() < SAMPLED_FILE_COUNT);
    Ok(Fingerprint::new(&root_entries, accepted.iter().map(|(path, text)| (path, &**text))))
}

/// A text file, but not one such as `LICENSE.md` or `CODE_OF_CONDUCT.md` that many projects share.
fn is_distinctive(path: &WorkspacePath) -> bool {
    let stem = SAMPLED_EXTENSIONS.iter().find_map(|extension| path.name().strip_suffix(extension));
    stem.is_some_and(|stem| {
        stem == "README"
            || stem.len() < 6
            || stem.contains(|letter: char| !(letter.is_ascii_uppercase() || "_-".contains(letter)))
    })
}
