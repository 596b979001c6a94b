//! Decides the race between the cancellation of a call and its first write.

use crate::{
    error::{Code, Error, Result},
    sync::Mutex,
};

#[derive(Debug, Default)]
pub struct CallState(Mutex<Flags>);

#[derive(Debug, Default)]
struct Flags {
    is_cancelled: bool,
    has_written: bool,
    was_cancelled_after_write: bool,
}

impl CallState {
    /// Returns whether a write had already begun.
    pub fn cancel(&self) -> bool {
        let mut flags = self.0.lock();
        flags.is_cancelled = true;
        flags.was_cancelled_after_write = flags.has_written;
        flags.has_written
    }

    /// Cancels only if no write has begun, and returns whether it did.
    pub fn try_cancel(&self) -> bool {
        let mut flags = self.0.lock();
        flags.is_cancelled |= !flags.has_written;
        !flags.has_written
    }

    /// Fails if the call was cancelled first.
    pub fn begin_write(&self) -> Result<()> {
        let mut flags = self.0.lock();
        flags.has_written |= !flags.is_cancelled;
        if flags.has_written { Ok(()) } else { Err(cancelled()) }
    }

    pub fn set_written(&self, has_written: bool) {
        self.0.lock().has_written = has_written;
    }

    /// Whether a write of this call may have taken effect.
    pub fn has_written(&self) -> bool {
        self.0.lock().has_written
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.lock().is_cancelled
    }

    /// Whether the caller stopped waiting without learning the outcome of its write.
    pub fn was_cancelled_after_write(&self) -> bool {
        self.0.lock().was_cancelled_after_write
    }

    /// A call that has begun to write runs to its end even if it is cancelled, so that it leaves no partial change.
    pub fn should_continue(&self) -> bool {
        let flags = self.0.lock();
        !flags.is_cancelled || flags.has_written
    }
}

pub fn cancelled() -> Error {
    Code::ActionTimeout.because("The call was cancelled.")
}
