//! Why a write to the disk failed.

use std::io::{self, ErrorKind};

use crate::{
    error::{Code, Error},
    workspace::{StoreError, WorkspacePath, already_exists, file_changed},
};

pub type WriteResult<T> = Result<T, WriteError>;

#[derive(Debug)]
pub enum WriteError {
    /// The entry was not in the state that the operation expects.
    Changed,
    /// Another program would go on writing to the replaced file.
    OpenElsewhere,
    Unreadable(StoreError),
    Io(io::Error),
}

impl WriteError {
    pub fn into_error(self, path: &WorkspacePath) -> Error {
        match self {
            Self::Changed => file_changed(path),
            Self::OpenElsewhere => Code::FileChanged
                .because(format!("Another program has {path:?} open for writing."))
                .advise("Try again, or ask the user to close the file there."),
            Self::Unreadable(error) => error.into_error(path),
            Self::Io(error) if error.kind() == ErrorKind::AlreadyExists => already_exists(path),
            Self::Io(error) => Code::ActionFailed
                .because(format!("{path:?} cannot be changed on the disk: {error}. Ask the user to look at it.")),
        }
    }
}

impl From<io::Error> for WriteError {
    fn from(error: io::Error) -> Self {
        if error.kind() == ErrorKind::NotFound { Self::Changed } else { Self::Io(error) }
    }
}

impl From<StoreError> for WriteError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::PermissionDenied | StoreError::Other(_) => Self::Unreadable(error),
            _ => Self::Changed,
        }
    }
}
