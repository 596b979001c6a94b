//! Reaching the bridge from a terminal command, which starts one if there is none.

use std::{io, path::Path, time::Duration};

use tokio::time::sleep;

use super::{Invocation, options::BridgeChoice};
use crate::{
    error::{Code, Result, refuse},
    log,
    server::{
        Caller,
        sharing::client::{RemoteBridge, require_no_unresponsive_owner},
    },
};

/// How long a bridge started by a command outlives the last call.
const IDLE_SECONDS: &str = "600";

pub async fn connect(invocation: &Invocation, target: &BridgeChoice, caller: &Caller) -> Result<RemoteBridge> {
    let connect = || RemoteBridge::join(&target.registry, &target.settings, caller);
    if let Some(client) = connect().await {
        return Ok(client);
    }
    require_no_unresponsive_owner(&target.registry, &target.settings).await?;
    // A background bridge that cannot be registered could never be reached, or stopped.
    target.registry.prepare()?;
    log::write_line("Starting a bridge in the background. It exits when idle, or on `underwritten-mcp stop`.");
    let mut words = invocation.build_command(&invocation.script);
    words.extend(["serve", "--idle-exit", IDLE_SECONDS].map(str::to_owned).into_iter().chain(target.flags.clone()));
    // At the root, since Windows cannot remove a folder that a process is working in.
    let root = invocation.script.ancestors().last().unwrap_or(Path::new("/"));
    let mut has_exited = start(&words, root).map_err(|error| {
        Code::BridgeUnavailable
            .because(format!("Cannot start a background bridge: {error}. Run `underwritten-mcp serve`."))
    })?;
    for _ in 0..1000 {
        let is_last_try = has_exited();
        if let Some(client) = connect().await {
            return Ok(client);
        }
        if is_last_try {
            break;
        }
        sleep(Duration::from_millis(10)).await;
    }
    target.settings.ports.bind().await?;
    refuse!(BridgeUnavailable, "The background bridge did not start. Run `underwritten-mcp serve` to see why.")
}

/// Apart from the terminal, so that Ctrl+C or closing it leaves the bridge running. Gives a test of whether it has exited.
#[cfg(unix)]
fn start(words: &[String], folder: &Path) -> io::Result<impl FnMut() -> bool + use<>> {
    use std::{
        os::unix::process::CommandExt,
        process::{Command, Stdio},
    };
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(folder).process_group(0);
    let mut bridge = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    Ok(move || bridge.try_wait().is_ok_and(|status| status.is_some()))
}

#[cfg(windows)]
fn start(words: &[String], folder: &Path) -> io::Result<impl FnMut() -> bool + use<>> {
    let bridge = crate::local::windows::Process::detached(words, folder)?;
    Ok(move || bridge.has_exited())
}
