//! The `nudge-mcp` bin.

use std::path::{Path, PathBuf};

use clap::{ArgMatches, FromArgMatches, Parser, Subcommand};

use super::{Invocation, config, launcher, print};
use crate::{
    error::{Code, Result},
    json::object,
    local::registry::Registry,
    log,
    mcp::{self, arguments::decode},
    project::{
        adapter::Adapter,
        discovery::{About, Listing, Scope},
        host::{ProjectServer, default_project_id, derived_port},
        refusal::refused_origin_advice,
    },
};

/// Passes prompts from a development page to an agent. With no command, it serves MCP on stdio.
#[derive(Debug, Parser)]
#[command(name = "nudge-mcp")]
pub struct Options {
    #[command(subcommand)]
    job: Option<Job>,
    /// The app or worktree whose sessions to use. Default: where the command was started
    #[arg(long, global = true, env = "NUDGE_UI_WORKSPACE_ROOT", value_name = "FOLDER")]
    workspace_root: Option<PathBuf>,
    /// Keep the registry of bridges here
    #[arg(long, global = true, value_name = "FOLDER")]
    runtime_dir: Option<PathBuf>,
    /// Run a bridge in this process, for pages at this origin
    #[arg(long, env = "NUDGE_UI_ORIGIN", help_heading = COUPLED)]
    origin: Option<String>,
    /// Default: the workspace folder's name
    #[arg(long, env = "NUDGE_UI_PROJECT_ID", help_heading = COUPLED)]
    project_id: Option<String>,
    /// 127.0.0.1 (the default), localhost or the IPv6 loopback address
    #[arg(long, env = "NUDGE_UI_BRIDGE_HOST", help_heading = COUPLED)]
    host: Option<String>,
    /// Default: derived from the project id. 0 means any
    #[arg(long, env = "NUDGE_UI_BRIDGE_PORT", help_heading = COUPLED)]
    port: Option<u16>,
    /// How long a canvas command may take. Default: 5000
    #[arg(long, env = "NUDGE_UI_COMMAND_TIMEOUT_MS", help_heading = COUPLED)]
    command_timeout_ms: Option<u32>,
    /// The inspector's wire version: 1, 2 or 3. Default: that of the installed Nudge
    #[arg(long, help_heading = COUPLED)]
    protocol_version: Option<u8>,
}

const COUPLED: &str = "Coupled mode";

#[derive(Debug, Subcommand)]
enum Job {
    /// List the live sessions that match, with their wire version and page, and fail if there are none
    Doctor,
    /// Print the MCP entry for an agent host, and where it goes
    Config {
        #[arg(id = "agent_host", value_name = "HOST")]
        host: Option<config::AgentHost>,
    },
}

pub async fn run(invocation: &Invocation, matches: &ArgMatches) -> Result<u8> {
    let options =
        Options::from_arg_matches(matches).map_err(|error| Code::InvalidArguments.because(error.to_string()))?;
    // npm runs a script in the package's folder, and keeps the user's in this variable.
    let root = options
        .workspace_root
        .clone()
        .or_else(|| std::env::var_os("INIT_CWD").map(PathBuf::from))
        .unwrap_or_else(|| ".".into());
    let root = std::path::absolute(&root).unwrap_or(root);
    let registry = Registry::new(options.runtime_dir.clone());
    let origin = options.origin.clone().filter(|origin| !origin.is_empty());
    let given = |flag: &str, value: Option<String>| value.map(|value| [flag.to_owned(), value]);
    let flags = [
        given("--workspace-root", Some(root.display().to_string())),
        given("--origin", origin.clone()),
        given("--project-id", options.project_id.clone()),
        given("--host", options.host.clone()),
        given("--port", options.port.map(|port| port.to_string())),
        given("--command-timeout-ms", options.command_timeout_ms.map(|millis| millis.to_string())),
        given("--protocol-version", options.protocol_version.map(|version| version.to_string())),
    ];
    let flags: Vec<String> = flags.into_iter().flatten().flatten().chain(registry.flags()).collect();
    let scope = Scope::new(&root, registry)?;
    match (&options.job, &origin) {
        (Some(Job::Doctor), _) => return Ok(doctor(&root, &scope).await),
        (Some(Job::Config { host }), _) => {
            let words = [launcher::in_project(invocation, &root), flags].concat();
            return config::print_entry(*host, &config::Server { name: "nudge-ui", words, is_for_one_project: true });
        }
        (None, None) => mcp::serve(Adapter::discovering(scope), &invocation.interrupted)?.await,
        (None, Some(origin)) => {
            let project_id =
                options.project_id.map_or_else(|| default_project_id(&root).map(|id| id.to_string()), Ok)?;
            let host = ProjectServer::start(decode(object! {
                "appRoot": root, "origin": origin, "projectId": project_id, "host": options.host,
                "port": options.port.unwrap_or_else(|| derived_port(&project_id)),
                "commandTimeoutMs": options.command_timeout_ms, "protocolVersion": options.protocol_version,
            })?)
            .await?;
            log::write_line(format_args!("[nudge-ui] The bridge is listening on {}", host.address.url));
            mcp::serve(Adapter::coupled(&host), &invocation.interrupted)?.await;
            host.close().await;
        }
    }
    Ok(0)
}

async fn doctor(root: &Path, scope: &Scope) -> u8 {
    let sessions = scope.sessions().await;
    let matching: Vec<_> = sessions.iter().filter(|session| session.matches_application).collect();
    let mut lines = vec![
        format!("workspace: {}", root.display()),
        format!("live sessions: {}", sessions.len()),
        format!("matching sessions: {}", matching.len()),
    ];
    lines.extend(matching.iter().flat_map(|session| describe(session)));
    if matching.is_empty() {
        let causes: Vec<String> = scope.unreachable(&sessions).await.iter().map(ToString::to_string).collect();
        lines.extend(if causes.is_empty() { vec![scope.advice(&sessions)] } else { causes });
    }
    for line in lines {
        print(format_args!("[nudge-ui] {line}"));
    }
    u8::from(matching.is_empty())
}

fn describe(session: &Listing) -> [String; 2] {
    let About { project_id, origin, protocol_version, .. } = &session.about;
    let claimed = if session.claimed { " [claimed]" } else { "" };
    let page = match &session.refused_origin {
        _ if session.status.paired => "a page has paired".to_owned(),
        Some(refused) => format!("no page has paired. {}", refused_origin_advice(refused)),
        None => "no page has paired. Open the app. Nudge's inspector pairs only on its own wire version.".to_owned(),
    };
    [
        format!("{}: {} ({origin}){claimed}", session.activity(), project_id.escape_debug()),
        format!("  wire version {protocol_version}; {page}"),
    ]
}
