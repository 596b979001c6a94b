//! The two renames that cannot destroy another program's file.
//!
//! `rename_no_replace(from_directory, from, to_directory, to)` fails with `AlreadyExists` if `to` exists.
//!
//! `exchange(directory, temporary_name, name, spare_name)` swaps the first two files. Where that is not atomic, the
//! file `name` passes through `spare_name`, and may remain there after an error.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use self::unix::{exchange, rename_no_replace};
#[cfg(windows)]
pub use self::windows::{exchange, rename_no_replace};
