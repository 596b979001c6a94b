//! The commands. These read arguments and print; the rules are elsewhere.

mod background;
mod check;
mod config;
mod demo;
mod doctor;
mod editor;
mod extension;
mod history;
mod launcher;
mod nudge;
mod options;
mod progress_bar;
mod review;
mod terminal;

use std::{
    fmt::Display,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{ArgMatches, Command, CommandFactory};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::{error::Code, json, log};

/// How a bin was started.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Invocation {
    program: String,
    arguments: Vec<String>,
    /// The words that run a script: Node's path, or another runtime's with its options.
    runtime: Vec<String>,
    script: PathBuf,
    package_root: PathBuf,
    /// Whether Yarn's Plug'n'Play found the package, which then has no `node_modules`.
    is_plug_and_play: bool,
    #[serde(skip)]
    pub interrupted: CancellationToken,
}

/// Runs a bin to its end, and returns the exit code.
pub async fn run(invocation: Invocation) -> u8 {
    let outcome = if invocation.program == "nudge-mcp" {
        // Nudge's convention: one line, and 1 for every failure.
        match invocation.parse(nudge::Options::command()) {
            Ok(matches) => nudge::run(&invocation, &matches).await.map_err(|error| (error.to_string(), 1)),
            Err(error) if error.use_stderr() => {
                let text = error.to_string();
                let cause: Vec<&str> = text.lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
                Err((cause.join(" "), 1))
            }
            Err(help) => return print_help(&help),
        }
    } else {
        match invocation.parse(editor::command()) {
            Ok(matches) => editor::run(&invocation, &matches)
                .await
                .map_err(|error| (json::to_string(&error.body(&terminal::WORDING)), error.code.exit_code())),
            Err(error) if error.use_stderr() => {
                Err((error.to_string().trim_end().to_owned(), Code::InvalidArguments.exit_code()))
            }
            Err(help) => return print_help(&help),
        }
    };
    outcome.unwrap_or_else(|(message, code)| {
        log::write_line(message);
        code
    })
}

impl Invocation {
    fn build_command(&self, script: &Path) -> Vec<String> {
        self.runtime.iter().cloned().chain([script.display().to_string()]).collect()
    }

    fn parse(&self, command: Command) -> Result<ArgMatches, clap::Error> {
        command.version(crate::VERSION).try_get_matches_from(std::iter::once(&self.program).chain(&self.arguments))
    }
}

fn print_help(help: &clap::Error) -> u8 {
    print(help.to_string().trim_end());
    0
}

fn print(text: impl Display) {
    let _ = try_print(text);
}

/// Waits for a slow reader of a non-blocking pipe. One that has gone, as `head` does, is no error.
fn try_print(text: impl Display) -> io::Result<()> {
    let line = format!("{text}\n");
    let (mut stdout, mut rest) = (io::stdout(), line.as_bytes());
    loop {
        let step = if rest.is_empty() { stdout.flush().map(|()| None) } else { stdout.write(rest).map(Some) };
        match step.map_err(|error| (error.kind(), error)) {
            Ok(Some(written)) => rest = &rest[written..],
            Ok(None) | Err((ErrorKind::BrokenPipe, _)) => return Ok(()),
            Err((ErrorKind::WouldBlock | ErrorKind::Interrupted, _)) => std::thread::sleep(Duration::from_millis(1)),
            Err((_, error)) => return Err(error),
        }
    }
}

/// The platform that the loaded addon was built for.
fn addon() -> String {
    let libc = if cfg!(target_env = "musl") { "-musl" } else { "" };
    format!("{}-{}{libc}", std::env::consts::OS, std::env::consts::ARCH)
}
