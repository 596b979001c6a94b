//! The operations of a plan that create, move and delete directories.

use std::sync::Arc;

use futures_util::future::try_join;

use super::{Plan, PlannedEditor};
use crate::{
    error::{Result, refuse},
    limits,
    markdown::links::is_markdown,
    workspace::{
        Access, DirectoryBackup, FileContent, FileMetadata, Operation, PathQuery, ResolvedPath, Tree, WorkspacePath,
    },
};

const MODE_RESET_NOTICE: &str =
    "The tab moves a file by copying it, which resets its mode: an executable file no longer is one.";

impl Plan<'_> {
    /// Skips those that this plan or an earlier attempt creates already.
    pub fn create_directories(&mut self, directories: &[WorkspacePath]) -> Result<()> {
        for directory in directories {
            if !self.previous.has_created_directory(directory) && self.created_directories.insert(directory.clone()) {
                self.workspace.files.check_path(directory, Access::Create)?;
                self.operations.push(Operation::CreateDirectory(directory.clone()));
            }
        }
        Ok(())
    }

    pub fn remove_directory_if_empty(&mut self, directory: &WorkspacePath) {
        self.operations.push(Operation::RemoveEmptyDirectory(directory.clone()));
    }

    pub fn set_directory_metadata(&mut self, path: &WorkspacePath, metadata: &FileMetadata) {
        if self.workspace.files.capabilities().writes_any_content {
            self.operations.push(Operation::SetDirectoryMetadata { path: path.clone(), metadata: metadata.clone() });
        }
    }

    pub async fn delete_directory(&mut self, path: &WorkspacePath) -> Result<()> {
        let backup = self.back_up_directory(path).await?;
        self.add_removal(Operation::DeleteDirectory { path: path.clone(), backup }, path)
    }

    /// `source` is the entry as it is now. The operations so far may move it before this move does.
    pub async fn move_path(&mut self, source: &ResolvedPath, to: &WorkspacePath) -> Result<()> {
        let from = &self.moves.to_new_path(&source.path);
        self.record.destination = Some(to.clone());
        for (original, copy) in self.previous.list_partial_copies() {
            if original.is_within(from) {
                self.remove_partial_copy(&original, &copy).await?;
            }
        }
        let rebase = |path: &WorkspacePath| path.rebase(from, to).unwrap_or_else(|| path.clone());
        let (mut parts, mut split_directories) = self.split_move(source, to).await?;
        let mut directory_metadata = self.read_directory_metadata(&split_directories).await?;
        for path in
            parts.iter_mut().chain(&mut split_directories).chain(directory_metadata.iter_mut().map(|(path, _)| path))
        {
            *path = self.moves.to_new_path(path);
        }
        if self.previous.destination.is_some() {
            self.require_vacant(&parts.iter().map(rebase).collect::<Vec<_>>()).await?;
        }
        self.create_directories(&split_directories.iter().map(rebase).collect::<Vec<_>>())?;
        for (path, metadata) in &directory_metadata {
            self.set_directory_metadata(&rebase(path), metadata);
        }
        for part in &parts {
            self.check_move(part, &rebase(part), part == from)?;
            self.operations.push(Operation::Move { from: part.clone(), to: rebase(part) });
        }
        let capabilities = self.workspace.files.capabilities();
        let leaves_directories = capabilities.has_unlisted_entries && !capabilities.moves_only_files;
        let copies_files = capabilities.has_unlisted_entries && !parts.iter().all(|part| is_markdown(part));
        if leaves_directories || copies_files {
            self.add_copy_notices(split_directories.first().filter(|_| leaves_directories));
        }
        if !leaves_directories {
            for (path, metadata) in &directory_metadata {
                self.set_directory_metadata(path, metadata);
            }
            split_directories.iter().rev().for_each(|directory| self.remove_directory_if_empty(directory));
        }
        for buffer in self.editor.iter_mut().flat_map(PlannedEditor::list_buffers_mut) {
            buffer.path = buffer.path.as_ref().map(rebase);
        }
        self.moves.push(from, to);
        Ok(())
    }

    /// Deletes what an interrupted move left at `to`, provided that `from` still has all of it.
    pub async fn remove_partial_copy(&mut self, from: &WorkspacePath, to: &WorkspacePath) -> Result<()> {
        let entries = self.workspace.resolve(&[from.into(), to.into()]).await?.paths;
        if !entries[1].exists() {
            return Ok(());
        }
        let tree = if entries[1].is_directory() {
            self.workspace.walk_exhaustively(&entries[1].path, |_| true).await?
        } else {
            Tree { files: vec![entries[1].path.clone()], ..Tree::default() }
        };
        let originals: Vec<WorkspacePath> =
            tree.files.iter().filter_map(|path| path.rebase(&entries[1].path, from)).collect();
        let mut originals =
            self.workspace.resolve(&originals.iter().map(PathQuery::from).collect::<Vec<_>>()).await?.paths;
        let mut reader = self.workspace.create_reader(&tree.files, "Reading files").including_evicted();
        let (copied, _) =
            try_join(reader.read_at_least(usize::MAX), self.workspace.load(&mut originals, usize::MAX)).await?;
        // The file at which the copying stopped is empty.
        let is_redundant = |copy: &ResolvedPath, original: &ResolvedPath| {
            original.is_file() && (copy.content == original.content || copy.text().is_some_and(|text| text.is_empty()))
        };
        let differing = copied
            .iter()
            .zip(&originals)
            .find(|(copy, original)| !is_redundant(copy, original))
            .map(|(copy, _)| &copy.path);
        if let Some(path) = differing.or(tree.unreadable.first().map(|(path, _)| path)) {
            refuse!(
                AlreadyExists,
                "An interrupted move left {to:?} as a partial copy of {from:?}, but {path:?} is no longer the same in both, \
                 so nothing was changed. Compare the two, and delete one."
            );
        }
        self.operations.push(Operation::RemovePartialCopy { from: from.clone(), to: to.clone() });
        Ok(())
    }

    /// The entries to move one by one, and the directories that hold them, outermost first. A directory moves whole
    /// unless that would destroy unlisted entries, move the open file without the editor, or collide with an earlier
    /// attempt's result.
    async fn split_move(
        &self,
        source: &ResolvedPath,
        to: &WorkspacePath,
    ) -> Result<(Vec<WorkspacePath>, Vec<WorkspacePath>)> {
        let capabilities = self.workspace.files.capabilities();
        let must_split = |directory: &WorkspacePath| {
            let has_open_file = !self.has_document_tabs()
                && self.buffer().is_some_and(|buffer| buffer.is_within(&self.moves.to_new_path(directory)));
            let is_begun =
                || directory.rebase(&source.path, to).is_some_and(|moved| self.previous.has_created_directory(&moved));
            capabilities.has_unlisted_entries
                || capabilities.moves_only_files
                || (!capabilities.notifies_editor && (has_open_file || is_begun()))
        };
        if !source.is_directory() || !must_split(&source.path) {
            return Ok((vec![source.path.clone()], Vec::new()));
        }
        let Tree { files, directories, .. } = self.workspace.walk_exhaustively(&source.path, must_split).await?;
        let (split, whole): (Vec<_>, Vec<_>) = directories.into_iter().partition(must_split);
        if whole.len() + files.len() > limits::FILES_PER_CALL {
            refuse!(
                LimitExceeded,
                "One call may move {} entries one by one. Move the folder in parts.",
                limits::FILES_PER_CALL
            );
        }
        Ok(([whole, files].concat(), [vec![source.path.clone()], split].concat()))
    }

    fn check_move(&self, from: &WorkspacePath, to: &WorkspacePath, is_named: bool) -> Result<()> {
        let files = &self.workspace.files;
        // A `.git` that a call may not name still moves along with its directory, and back again.
        if files.capabilities().notifies_editor || (is_named && self.record.undoes.is_none()) {
            files.check_path(from, Access::Remove)?;
            files.check_path(to, Access::Create)?;
        }
        match &self.workspace.editor {
            Some(editor) if self.is_open(from) => editor.check_path(to, Access::Create),
            _ => Ok(()),
        }
    }

    fn add_copy_notices(&mut self, source_directory: Option<&WorkspacePath>) {
        if let Some(directory) = source_directory {
            self.notices.push(format!(
                "The folder {directory:?} was left in place, since it may hold files that the tab cannot see, such as \
                 symlinks and names with ? or :. Ask the user to look, and to remove it."
            ));
        }
        if !self.notices.iter().any(|notice| notice == MODE_RESET_NOTICE) {
            self.notices.push(MODE_RESET_NOTICE.to_owned());
        }
    }

    /// The retry of a move goes into an existing directory, where the user may have created something since.
    async fn require_vacant(&self, paths: &[WorkspacePath]) -> Result<()> {
        let entries = self.workspace.resolve(&paths.iter().map(PathQuery::from).collect::<Vec<_>>()).await?.paths;
        let is_removed = |path| self.operations.iter().any(|operation| operation.removed_path() == Some(path));
        let Some(entry) = entries.iter().find(|entry| entry.exists() && !is_removed(&entry.path)) else {
            return Ok(());
        };
        refuse!(AlreadyExists, "{:?} already exists, so nothing more was moved. Rename or delete it first.", entry.path)
    }

    async fn back_up_directory(&self, path: &WorkspacePath) -> Result<DirectoryBackup> {
        let store = &self.workspace.files;
        let tree = self.workspace.walk_exhaustively(path, |_| true).await?;
        let mut directories = [vec![path.clone()], tree.directories].concat();
        directories.iter().chain(&tree.files).try_for_each(|path| store.check_path(path, Access::Remove))?;
        let mut omissions: Vec<String> = tree.unreadable.iter().map(|(path, _)| format!("{path:?}")).collect();
        if store.capabilities().has_unlisted_entries {
            omissions.push("any files that the tab cannot see, such as names with ? or :".to_owned());
        }
        if tree.files.len() > limits::FILES_PER_CALL {
            omissions.push(format!("any of it, since it has over {} files", limits::FILES_PER_CALL));
            return Ok(DirectoryBackup { omissions, ..DirectoryBackup::default() });
        }
        // Texts have a budget of their own, so that large media files cannot displace them.
        let mut text_budget = limits::BACKUP_BYTES;
        let mut asset_budget = limits::BACKUP_BYTES;
        let mut files = Vec::new();
        let mut reader = self.workspace.create_reader(&tree.files, "Reading files").including_evicted();
        while let Some(batch) = reader.next_batch().await? {
            for file in batch {
                let mut change = self.create_delete_change(&file)?;
                let bytes = change.before.byte_count();
                let budget = if change.before.is_asset() { &mut asset_budget } else { &mut text_budget };
                match budget.checked_sub(bytes) {
                    Some(remaining) => *budget = remaining,
                    None => change.before = FileContent::Unavailable,
                }
                files.push(change);
            }
        }
        let metadata = self.read_directory_metadata(&directories).await?;
        directories.retain(|directory| store.check_path(directory, Access::Create).is_ok());
        Ok(DirectoryBackup { directories, metadata, files, omissions })
    }

    async fn read_directory_metadata(
        &self,
        directories: &[WorkspacePath],
    ) -> Result<Vec<(WorkspacePath, FileMetadata)>> {
        let store = &self.workspace.files;
        if !store.capabilities().writes_any_content {
            return Ok(Vec::new());
        }
        let mut all = Vec::new();
        for (directory, stat) in directories.iter().zip(store.stat(directories).await?) {
            let mode = stat.map_err(|error| error.into_error(directory))?.mode;
            if mode.is_some() {
                let attributes = store.read_attributes(directory).map(Arc::new);
                all.push((directory.clone(), FileMetadata { mode, attributes, has_byte_order_mark: false }));
            }
        }
        Ok(all)
    }
}
