//! Refuses, before anything is written, the operations that permissions would make fail.

use std::io::{self, ErrorKind};

use cap_std::fs::Dir;

use super::{cursor::Cursor, failure::WriteError, staged::require_writable_mode};
use crate::{
    error::Result,
    workspace::{Operation, WorkspacePath},
};

impl Cursor<'_> {
    pub fn check_access(&mut self, operations: &[Operation]) -> Result<()> {
        // Each destination and source, since later operations name an entry by its new path.
        let mut moves: Vec<(&WorkspacePath, &WorkspacePath)> = Vec::new();
        for operation in operations {
            let mut check = |path: &WorkspacePath, is_overwrite: bool| {
                let outcome = if is_overwrite {
                    let current_path = moves.iter().rev().find_map(|(to, from)| path.rebase(to, from));
                    self.check_file(current_path.as_ref().unwrap_or(path))
                } else {
                    self.check_parent(path)
                };
                match outcome {
                    // An earlier operation creates it.
                    Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
                    outcome => outcome.map_err(|error| WriteError::Io(error).into_error(path)),
                }
            };
            for file in operation.files() {
                check(&file.path, file.before.exists() && file.after.exists())?;
            }
            match operation {
                Operation::CreateDirectory(path) | Operation::DeleteDirectory { path, .. } => check(path, false)?,
                Operation::Move { from, to } => {
                    check(from, false).and(check(to, false))?;
                    moves.push((to, from));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_file(&mut self, path: &WorkspacePath) -> io::Result<()> {
        let (parent, name) = self.open_parent(path)?;
        let metadata = parent.symlink_metadata(name)?;
        if metadata.is_symlink() {
            return self.check_parent(path);
        }
        require_writable_mode(&metadata)?;
        require_write_access(parent, name)
    }

    fn check_parent(&mut self, path: &WorkspacePath) -> io::Result<()> {
        require_write_access(self.open_parent(path)?.0, ".")
    }
}

#[cfg(unix)]
fn require_write_access(directory: &Dir, name: &str) -> io::Result<()> {
    use rustix::fs::{Access, AtFlags, accessat};

    Ok(accessat(directory, name, Access::WRITE_OK, AtFlags::empty())?)
}

/// Only the write itself can tell what an ACL allows.
#[cfg(windows)]
#[expect(clippy::unnecessary_wraps, reason = "the signature is that of Unix")]
fn require_write_access(_: &Dir, _: &str) -> io::Result<()> {
    Ok(())
}
