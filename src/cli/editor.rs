//! The `underwritten-mcp` bin.

use std::{path::PathBuf, time::Duration};

use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};
use tokio::time::sleep_until;

use super::{
    Invocation, config, demo, doctor, extension, history, launcher,
    options::{BridgeChoice, Options},
    print, terminal,
};
use crate::{
    error::{Code, Result, refuse},
    json::{self, object},
    log,
    mcp::{self, ToolHost},
    progress::Progress,
    server::{
        Caller,
        sharing::{
            adapter::{Adapter, Link},
            client::{RemoteBridge, require_no_unresponsive_owner},
            control::{ControlReply, ControlRequest},
            settings::Owner,
        },
    },
};

const EXIT_CODES: &str = "Exit codes: 0 done, 1 failed, 2 bad input, 3 no tab or bridge, 4 not found, \
    5 refused by a guard, 6 timed out, 7 outcome unknown, 8 done in part.";

#[derive(Debug, Subcommand)]
enum Job {
    /// Run the bridge in the foreground, without MCP
    Serve {
        /// Exit after this many seconds with no call and no agent
        #[arg(long, value_name = "SECONDS")]
        idle_exit: Option<u32>,
    },
    /// Open a small editor page to try the tools on
    Demo {
        /// Only print the page's address
        #[arg(long)]
        no_open: bool,
    },
    /// Write the browser extension for underwritten.app, and print how to load it
    Extension {
        /// Write it here, and not in your data directory
        #[arg(long, value_name = "PATH")]
        output_directory: Option<PathBuf>,
    },
    /// Print each broken link of a directory, and exit with 1 if there is one
    Check {
        /// Default: the current directory
        directory: Option<PathBuf>,
        /// Print the findings as JSON
        #[arg(long)]
        json: bool,
    },
    /// Open a page that shows what agents changed, and reverts any part of it
    Review {
        /// Only print the page's address
        #[arg(long)]
        no_open: bool,
    },
    /// End a bridge that serve, demo or a terminal command started
    Stop,
    /// Check the folders, the bridge and its tabs, and say what to do about each problem
    Doctor {
        /// Print the findings as JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the MCP entry for an agent host, and where it goes
    Config { host: Option<config::AgentHost> },
}

pub fn command() -> Command {
    let command = Job::augment_subcommands(Options::augment_args(Command::new("underwritten-mcp")));
    command
        .subcommands(terminal::commands())
        .mut_subcommand("history", |command| command.subcommand(history::clear_command()))
        .about(
            "Lets an agent work on a folder of markdown files, or in a live Underwritten tab. With no command, \
             it serves MCP on stdio.",
        )
        .after_help(EXIT_CODES)
}

pub async fn run(invocation: &Invocation, matches: &ArgMatches) -> Result<u8> {
    let target = Options::from_arg_matches(matches)
        .map_err(|error| Code::InvalidArguments.because(error.to_string()))?
        .choice()?;
    if matches.subcommand().is_none() {
        let adapter = Adapter::new(target.settings, target.registry, Owner::Agent);
        let linking = adapter.clone();
        let linking = tokio::spawn(async move { linking.wait_until_owner().await });
        mcp::serve(adapter, &invocation.interrupted)?.await;
        linking.abort();
        return Ok(0);
    }
    match Job::from_arg_matches(matches) {
        Ok(Job::Serve { idle_exit }) => serve(invocation, &target, idle_exit, async |_| Ok(())).await,
        Ok(Job::Demo { no_open }) => {
            serve(invocation, &target, None, async |ports| demo::start(invocation, &target, ports, !no_open).await)
                .await
        }
        Ok(Job::Extension { output_directory }) => extension::run(invocation, &target, output_directory),
        Ok(Job::Check { directory, json }) => super::check::run(&target, directory.as_deref(), json).await,
        Ok(Job::Review { no_open }) => super::review::run(invocation, target, !no_open).await,
        Ok(Job::Stop) => stop(&target).await,
        Ok(Job::Doctor { json }) => Ok(doctor::run(&target, json).await),
        Ok(Job::Config { host }) => {
            let words = [launcher::get_portable_command(invocation), target.flags].concat();
            config::print_entry(host, &config::Server { name: "underwritten", words, is_for_one_project: false })
        }
        Err(_) if matches.subcommand_matches("history").is_some_and(|history| history.subcommand().is_some()) => {
            history::clear(&target).await
        }
        Err(_) => terminal::run(invocation, &target, matches).await,
    }
}

/// Owns the bridge or stands by to, and keeps whatever `alongside` starts until the end.
async fn serve<T>(
    invocation: &Invocation,
    target: &BridgeChoice,
    idle_exit: Option<u32>,
    alongside: impl AsyncFnOnce(u16) -> Result<T>,
) -> Result<u8> {
    let adapter = Adapter::new(target.settings.clone(), target.registry.clone(), Owner::Command);
    let work = async {
        let link = adapter.get_link().await?;
        let port = link.ports()[0];
        match *link {
            // Another background bridge won the race, and one is enough.
            Link::Remote(_) if idle_exit.is_some() => return Ok(()),
            Link::Remote(_) => log::write_line(format_args!(
                "Sharing the bridge on http://127.0.0.1:{port}. This process takes over if its owner exits."
            )),
            Link::Own(_) => log::write_line(format_args!("The bridge is listening on http://127.0.0.1:{port}.")),
        }
        let _kept = alongside(port).await?;
        let shared = adapter.wait_until_owner().await.shared.clone();
        let idle = async {
            let Some(limit) = idle_exit.map(|seconds| Duration::from_secs(seconds.into())) else {
                return std::future::pending().await;
            };
            while shared.get_last_use().elapsed() < limit {
                sleep_until(shared.get_last_use() + limit).await;
            }
        };
        shared.stop_requested.run_until_cancelled(idle).await;
        Ok(())
    };
    let outcome = invocation.interrupted.run_until_cancelled(work).await;
    adapter.close().await;
    outcome.unwrap_or(Ok(())).map(|()| 0)
}

async fn stop(target: &BridgeChoice) -> Result<u8> {
    let client =
        RemoteBridge::join(&target.registry, &target.settings, &Caller::for_terminal(target.settings.folders.clone()))
            .await
            .map(|remote| remote.client);
    if let Some(client) = &client {
        if let Ok(ControlReply::Report(report)) = client.call(&ControlRequest::Stop, Progress::default()).await
            && report.owner != Owner::Command
        {
            refuse!(
                ActionFailed,
                "This bridge belongs to an agent or another program, and ends when that does. Quit it instead."
            );
        }
        client.ended().await;
    } else {
        require_no_unresponsive_owner(&target.registry, &target.settings).await?;
    }
    print(json::to_string(&object! { "stopped": client.is_some() }));
    Ok(0)
}
