//! The metadata by which a file is known to be unchanged.

use std::time::{Duration, SystemTime};

use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;

use crate::workspace::FileStamp;

/// Upper bounds of a timestamp's tick: on FAT and others that store whole seconds, and on all others.
const COARSE_TICK: Duration = Duration::from_secs(3);
const FINE_TICK: Duration = Duration::from_millis(250);

/// `None` if the file is so recent that another write could get the same timestamps. `now` precedes `metadata`.
pub fn create_stamp(metadata: &Metadata, now: SystemTime) -> Option<FileStamp> {
    let modified = metadata.modified().ok()?.into_std().duration_since(SystemTime::UNIX_EPOCH).ok()?;
    let changed = get_change_time(metadata).unwrap_or(modified);
    let is_settled = |time: Duration| {
        let tick = if time.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
        now.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|now| now.saturating_sub(time) > tick)
    };
    (metadata.is_file() && is_settled(modified) && is_settled(changed)).then(|| FileStamp {
        size: metadata.len(),
        inode: metadata.ino(),
        modified,
        changed,
    })
}

/// Unlike the modification time, no program can set it back.
#[cfg(unix)]
fn get_change_time(metadata: &Metadata) -> Option<Duration> {
    use cap_std::fs::MetadataExt;
    Some(Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?))
}

#[cfg(not(unix))]
fn get_change_time(_metadata: &Metadata) -> Option<Duration> {
    None
}

#[test]
fn a_file_has_no_stamp_within_one_tick_of_a_write() {
    let metadata = Metadata::from_file(&tempfile::tempfile().unwrap()).unwrap();
    let written_at = metadata.modified().unwrap().into_std();
    assert_eq!(create_stamp(&metadata, written_at + FINE_TICK / 2), None);
    assert!(create_stamp(&metadata, written_at + 2 * COARSE_TICK).is_some());
}
