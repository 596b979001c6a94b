//! The few calls to Windows that the standard library does not offer.

#![expect(unsafe_code, clippy::cast_possible_truncation, reason = "these are C functions, which take sizes as u32")]

use std::{
    io,
    os::windows::{
        ffi::OsStrExt,
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
    },
    path::Path,
    ptr::null,
};

use windows_sys::{
    Wdk::Storage::FileSystem::{
        FILE_PIPE_CONNECTED_STATE, FILE_PIPE_LOCAL_INFORMATION, FilePipeLocalInformation, NtQueryInformationFile,
    },
    Win32::{
        Foundation::{STATUS_SUCCESS, WAIT_OBJECT_0},
        Storage::FileSystem::{MOVEFILE_WRITE_THROUGH, MoveFileExW, REPLACEFILE_IGNORE_MERGE_ERRORS, ReplaceFileW},
        System::{
            IO::IO_STATUS_BLOCK,
            Pipes::GetNamedPipeServerProcessId,
            Threading::{
                CreateProcessW, DETACHED_PROCESS, OpenProcess, PROCESS_INFORMATION, PROCESS_SYNCHRONIZE, STARTUPINFOW,
                WaitForSingleObject,
            },
        },
    },
};

pub struct Process(OwnedHandle);

impl Process {
    /// Starts a program with no console and none of our handles. `Command` would pass on every one that we inherited.
    pub fn detached(words: &[String], folder: &Path) -> io::Result<Self> {
        let line = words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
        let mut line: Vec<u16> = line.encode_utf16().chain([0]).collect();
        let folder = to_wide(folder);
        let startup = STARTUPINFOW { cb: size_of::<STARTUPINFOW>() as u32, ..STARTUPINFOW::default() };
        let mut started = PROCESS_INFORMATION::default();
        // SAFETY: Both strings end in zero, and every pointer outlives the call. On success the two handles are ours.
        unsafe {
            let (line, folder) = (line.as_mut_ptr(), folder.as_ptr());
            if CreateProcessW(
                null(),
                line,
                null(),
                null(),
                0,
                DETACHED_PROCESS,
                null(),
                folder,
                &raw const startup,
                &raw mut started,
            ) == 0
            {
                return Err(io::Error::last_os_error());
            }
            drop(OwnedHandle::from_raw_handle(started.hThread));
            Ok(Self(OwnedHandle::from_raw_handle(started.hProcess)))
        }
    }

    /// The process that made the pipe on our input. That is the host, even if a launcher stands between us.
    pub fn find_stdin_creator() -> Option<Self> {
        let mut id = 0;
        // SAFETY: `id` outlives the call.
        let is_pipe = unsafe { GetNamedPipeServerProcessId(io::stdin().as_raw_handle(), &raw mut id) } != 0;
        is_pipe.then(|| Self::open(id).ok())?
    }

    /// It fails with `InvalidInput` if there is no such process.
    pub fn open(id: u32) -> io::Result<Self> {
        // SAFETY: A handle that this returns is ours.
        unsafe {
            let handle = OpenProcess(PROCESS_SYNCHRONIZE, 0, id);
            if handle.is_null() {
                Err(io::Error::last_os_error())
            } else {
                Ok(Self(OwnedHandle::from_raw_handle(handle)))
            }
        }
    }

    pub fn has_exited(&self) -> bool {
        // SAFETY: The handle is open.
        unsafe { WaitForSingleObject(self.0.as_raw_handle(), 0) == WAIT_OBJECT_0 }
    }
}

/// Fails if `to` exists, and returns once the move is on the disk.
pub fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    let [from, to] = [from, to].map(to_wide);
    // SAFETY: Both strings end in zero, and outlive the call.
    check_status(unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), MOVEFILE_WRITE_THROUGH) })
}

/// Moves `target` to `backup` and `replacement` to `target`, which keeps its ACL, attributes and streams.
pub fn replace_file(target: &Path, replacement: &Path, backup: &Path) -> io::Result<()> {
    let [target, replacement, backup] = [target, replacement, backup].map(to_wide);
    let flags = REPLACEFILE_IGNORE_MERGE_ERRORS;
    // SAFETY: The strings end in zero, and outlive the call. The last two parameters are reserved.
    check_status(unsafe { ReplaceFileW(target.as_ptr(), replacement.as_ptr(), backup.as_ptr(), flags, null(), null()) })
}

fn to_wide(path: &Path) -> Vec<u16> {
    path.as_os_str().encode_wide().chain([0]).collect()
}

fn check_status(status: i32) -> io::Result<()> {
    if status == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Whether our output is a pipe whose reader has gone.
pub fn is_output_abandoned() -> bool {
    let (mut status, mut pipe) = (IO_STATUS_BLOCK::default(), FILE_PIPE_LOCAL_INFORMATION::default());
    let (output, size) = (io::stdout().as_raw_handle(), size_of_val(&pipe) as u32);
    // SAFETY: Both structures outlive the call, and `pipe` has the size and the layout of the class that is asked for.
    let outcome = unsafe {
        NtQueryInformationFile(output, &raw mut status, (&raw mut pipe).cast(), size, FilePipeLocalInformation)
    };
    outcome == STATUS_SUCCESS && pipe.NamedPipeState != FILE_PIPE_CONNECTED_STATE
}

/// No path, port or origin holds a quote, so only the backslashes before the closing one need doubling.
pub fn quote(word: &str) -> String {
    format!("\"{word}{}\"", &word[word.trim_end_matches('\\').len()..])
}
