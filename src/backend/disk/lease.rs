//! Finds out whether another program has a file open, by asking for a Linux file lease. Other systems cannot tell.

use std::{
    fs::File,
    time::{Duration, Instant},
};

const TIMEOUT: Duration = Duration::from_millis(100);
const RETRY_INTERVAL: Duration = Duration::from_micros(200);

#[derive(Clone, Copy)]
pub enum Excluded {
    /// For a read-only handle.
    Writers,
    Everyone,
}

/// Waits until no `excluded` program has `file` open, and then makes their opens wait until `file` is closed. Returns
/// false if one still has it open after [`TIMEOUT`].
pub fn acquire(file: &File, excluded: Excluded) -> bool {
    let deadline = Instant::now() + TIMEOUT;
    while !try_acquire(file, excluded) {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(RETRY_INTERVAL);
    }
    true
}

/// True also if the file system has no leases, or if the file is another user's.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "neither rustix nor nix has these fcntl commands")]
fn try_acquire(file: &File, excluded: Excluded) -> bool {
    use std::os::fd::AsRawFd;

    use nix::{errno::Errno, libc, sys::statfs};

    const F_SETSIG: libc::c_int = 10;
    const NETWORK_FILE_SYSTEMS: [u32; 3] = [0x6969, 0xFF53_4D42, 0xFE53_4D42];

    let kind = if let Excluded::Writers = excluded { libc::F_RDLCK } else { libc::F_WRLCK };
    // The kernel signals the holder when another program opens the file. SIGIO would end the process, and SIGURG is
    // ignored.
    // SAFETY: The descriptor is open, and both commands take an integer.
    let is_refused = unsafe {
        libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG) == 0
            && libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, kind) != 0
            && Errno::last() == Errno::EAGAIN
    };
    // NFS, CIFS and SMB2 also refuse a lease if the server has not delegated the file.
    let is_remote = |info: statfs::Statfs| {
        u32::try_from(info.filesystem_type().0).is_ok_and(|magic| NETWORK_FILE_SYSTEMS.contains(&magic))
    };
    !is_refused || statfs::fstatfs(file).is_ok_and(is_remote)
}

#[cfg(not(target_os = "linux"))]
fn try_acquire(_: &File, _: Excluded) -> bool {
    true
}
