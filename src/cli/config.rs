//! `config <host>`: the entry that starts this server, in the host's own format.

use std::path::Path;

use clap::ValueEnum;
use serde_json::{Value, json};

use super::{launcher::format_for_shell, print};
use crate::{
    error::{Result, refuse},
    log,
};

/// A listen stays open until the user sends a prompt, far past the limit that some hosts set on a call.
const LISTEN_SECONDS: u32 = 86_400;

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum AgentHost {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    #[value(alias = "gemini-cli")]
    Gemini,
    Opencode,
    Kiro,
}

pub struct Server {
    pub name: &'static str,
    /// The command and its arguments.
    pub words: Vec<String>,
    /// The project bridge's adapter, whose entry names one checkout.
    pub is_for_one_project: bool,
}

/// The entry goes to stdout and all else to stderr, so that the entry can be piped.
pub fn print_entry(host: Option<AgentHost>, server: &Server) -> Result<u8> {
    let Some(host) = host else {
        let names = AgentHost::value_variants().iter().filter_map(ValueEnum::to_possible_value);
        let names: Vec<String> = names.map(|name| name.get_name().to_owned()).collect();
        refuse!(InvalidArguments, "Name a host after config: {}.", names.join(", "));
    };
    let place = describe_location(host, server.is_for_one_project);
    match add_command(host, server) {
        Some(command) => {
            log::write_line(format_args!(
                "Run this:\n\n  {}\n\nOr add this to {place}, then restart the host.",
                format_for_shell(&command)
            ));
        }
        None => log::write_line(format_args!("Add this to {place}, then restart the host.")),
    }
    print(entry(host, server));
    Ok(0)
}

fn entry(host: AgentHost, Server { name, words, is_for_one_project }: &Server) -> String {
    let (command, arguments) = (json!(words[0]), json!(words[1..]));
    let plain = json!({ "command": command, "args": arguments });
    let typed = json!({ "type": "stdio", "command": command, "args": arguments });
    let under = |key: &str, server: Value| format!("{:#}", json!({ key: { *name: server } }));
    match host {
        AgentHost::Gemini if *is_for_one_project => {
            under("mcpServers", json!({ "command": command, "args": arguments, "timeout": LISTEN_SECONDS * 1000 }))
        }
        AgentHost::ClaudeCode | AgentHost::ClaudeDesktop | AgentHost::Gemini | AgentHost::Kiro => {
            under("mcpServers", plain)
        }
        AgentHost::Cursor | AgentHost::Vscode => under("mcpServers", typed),
        AgentHost::Opencode => under("mcp", json!({ "type": "local", "command": words })),
        // A JSON string or array of strings is also valid TOML.
        AgentHost::Codex => {
            let timeout = is_for_one_project.then(|| format!("\ntool_timeout_sec = {LISTEN_SECONDS}"));
            format!("[mcp_servers.{name}]\ncommand = {command}\nargs = {arguments}{}", timeout.unwrap_or_default())
        }
    }
}

/// The host's own command for adding a server. Only Claude Code's and Gemini CLI's can add one to a single project.
fn add_command(host: AgentHost, Server { name, words, is_for_one_project }: &Server) -> Option<Vec<String>> {
    let (start, rest) = match (host, is_for_one_project) {
        (AgentHost::ClaudeCode, false) => (format!("claude mcp add --scope user {name} --"), words.clone()),
        (AgentHost::ClaudeCode, true) => (format!("claude mcp add {name} --"), words.clone()),
        (AgentHost::Codex, false) => (format!("codex mcp add {name} --"), words.clone()),
        (AgentHost::Gemini, _) => {
            let scope =
                if *is_for_one_project { &format!("--timeout {}", LISTEN_SECONDS * 1000) } else { "--scope user" };
            (format!("gemini mcp add {scope} {name}"), [&words[..1], &["--".to_owned()], &words[1..]].concat())
        }
        (AgentHost::Opencode, false) => (format!("opencode mcp add {name} --"), with_numbers_joined(words)),
        _ => return None,
    };
    Some(start.split(' ').map(str::to_owned).chain(rest).collect())
}

/// OpenCode stores a word such as `7` as a number, and then refuses its own file. `--port=7` stays text.
fn with_numbers_joined(words: &[String]) -> Vec<String> {
    words.chunk_by(|_, next| next.parse::<u32>().is_ok()).map(|words| words.join("=")).collect()
}

fn describe_location(host: AgentHost, is_for_one_project: bool) -> String {
    let (in_project, for_user) = match host {
        AgentHost::ClaudeDesktop => return claude_desktop_file(),
        AgentHost::ClaudeCode => (".mcp.json", "~/.claude.json"),
        AgentHost::Codex => {
            (".codex/config.toml (which Codex reads only if you trust the project)", "~/.codex/config.toml")
        }
        AgentHost::Cursor => (".cursor/mcp.json", "~/.cursor/mcp.json"),
        AgentHost::Gemini => (".gemini/settings.json", "~/.gemini/settings.json"),
        AgentHost::Kiro => (".kiro/settings/mcp.json", "~/.kiro/settings/mcp.json"),
        AgentHost::Opencode => ("opencode.json", "~/.config/opencode/opencode.json"),
        AgentHost::Vscode => (".mcp.json", "~/.copilot/mcp-config.json"),
    };
    if is_for_one_project {
        format!("this project's {in_project}")
    } else {
        format!("{for_user}, or for one project to its {in_project}")
    }
}

/// Windows gives a packaged (MSIX) app a private copy of `%APPDATA%`, and the app reads only that.
fn claude_desktop_file() -> String {
    let packages = std::env::var_os("LOCALAPPDATA").and_then(|data| Path::new(&data).join("Packages").read_dir().ok());
    let mut packages = packages.into_iter().flatten().flatten();
    match packages.find(|package| package.file_name().to_string_lossy().starts_with("Claude_")) {
        Some(package) => format!(r"{}\LocalCache\Roaming\Claude\claude_desktop_config.json", package.path().display()),
        None => r"claude_desktop_config.json, in ~/Library/Application Support/Claude on macOS or %APPDATA%\Claude on Windows (for the MSIX build, %LOCALAPPDATA%\Packages\Claude_*\LocalCache\Roaming\Claude)".to_owned(),
    }
}
