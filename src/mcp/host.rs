//! Notices that the host has gone although the input has not ended, as when another process holds it open.

use std::time::Duration;

use tokio::time::sleep;

const CHECK: Duration = Duration::from_secs(1);

#[cfg(unix)]
pub async fn wait_for_exit() {
    let orphaned = async {
        let first = list_ancestor_pids();
        // A lineage that could not be read to its end proves nothing.
        while list_ancestor_pids().iter().zip(&first).all(|(now, then)| now == then) {
            sleep(CHECK).await;
        }
    };
    tokio::select! {
        Ok(()) = super::stdio::output_abandoned() => {}
        () = orphaned => {}
    }
}

#[cfg(windows)]
pub async fn wait_for_exit() {
    use crate::local::windows::{Process, is_output_abandoned};
    let host = Process::find_stdin_creator();
    // The question waits behind any write that is under way.
    while !host.as_ref().is_some_and(Process::has_exited)
        && !tokio::task::spawn_blocking(is_output_abandoned).await.unwrap_or(false)
    {
        sleep(CHECK).await;
    }
}

/// Our ancestors, up to the host. A launcher such as npx is known by having the same input as we do.
/// Only Linux shows that, so elsewhere this is the parent alone.
#[cfg(unix)]
fn list_ancestor_pids() -> Vec<u32> {
    let input_of = |process: u32| std::fs::read_link(format!("/proc/{process}/fd/0")).ok();
    let parent_of = |process: u32| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    };
    let ours = input_of(std::process::id());
    let above_launcher = |&process: &u32| {
        input_of(process).filter(|input| Some(input) == ours.as_ref()).and_then(|_| parent_of(process))
    };
    std::iter::successors(Some(std::os::unix::process::parent_id()), above_launcher).collect()
}
