//! Lines on stderr. Credentials and document text never go here.

use std::{
    fmt,
    io::Write,
    sync::atomic::{AtomicBool, Ordering},
};

static VERBOSE: AtomicBool = AtomicBool::new(false);

pub fn enable_verbose() {
    VERBOSE.store(true, Ordering::Relaxed);
}

pub fn detail(line: fmt::Arguments<'_>) {
    if VERBOSE.load(Ordering::Relaxed) {
        write_line(format_args!("[underwritten-mcp] {line}"));
    }
}

/// Unlike `eprintln!`, this does not panic when nobody reads stderr.
pub fn write_line(line: impl fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// Logs a line under `--verbose`.
macro_rules! verbose {
    ($($line:tt)+) => { $crate::log::detail(format_args!($($line)+)) };
}
pub(crate) use verbose;
