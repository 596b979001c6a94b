//! `doctor`: what a call would meet, and what to do about it. It prints no credential or text.

use std::{fmt, path::Path, sync::Arc, time::Duration};

use futures_util::future::join_all;
use serde::Serialize;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

use super::{options::BridgeChoice, print};
use crate::{
    json,
    local::registry::Descriptor,
    progress::Progress,
    server::{
        Caller, DiscoveryResponse, Ports,
        sharing::{
            client::{RemoteBridge, require_no_unresponsive_owner},
            control::{Client, ControlReply, ControlRequest, Report, ToolCall},
            settings::{NAME_PREFIX, Owner, Settings},
        },
    },
    workspace::{StorageMode, TabSummary, WorkspaceId},
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Findings {
    /// Whether a call would reach a workspace.
    ok: bool,
    version: &'static str,
    addon: String,
    registry: String,
    /// Its folder, unless it is kept in memory.
    history: Option<String>,
    folders: Vec<DirectoryReport>,
    ports: Vec<Port>,
    bridges: Vec<Bridge>,
    problems: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DirectoryReport {
    path: String,
    session_id: String,
    /// Why it cannot be listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
struct Port {
    port: u16,
    holder: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Bridge {
    pid: u32,
    /// Whether calls with the options given to `doctor` go to this one.
    selected: bool,
    settings: Settings,
    /// Absent if it does not answer.
    #[serde(flatten)]
    report: Option<Report>,
    /// For the workspace that calls go to.
    #[serde(flatten)]
    file_access: Option<FileAccess>,
}

#[derive(Serialize)]
struct FileAccess {
    #[serde(rename = "fileAccess")]
    way: &'static str,
    folder: Option<String>,
    #[serde(rename = "hasEditor")]
    has_editor: bool,
}

const FREE: &str = "free";

pub async fn run(target: &BridgeChoice, as_json: bool) -> u8 {
    let descriptors = target.registry.list::<Settings>(NAME_PREFIX);
    let bridges =
        join_all(descriptors.into_iter().map(|(name, descriptor)| inspect_bridge(target, name, descriptor))).await;
    let range = target.settings.ports.range;
    let ports = join_all(
        (range.start..=range.end).map(async |port| Port { port, holder: describe_port_owner(port, &bridges).await }),
    )
    .await;
    let selected = bridges.iter().find(|bridge| bridge.selected);
    let report = selected.and_then(|bridge| bridge.report.as_ref());

    let mut problems: Vec<String> = target.registry.prepare().err().iter().map(ToString::to_string).collect();
    let folders: Vec<DirectoryReport> = target.settings.folders.iter().map(|path| inspect_directory(path)).collect();
    let describe = |folder: &DirectoryReport| {
        Some(format!("The folder {} cannot be listed: {}. Check its permissions.", folder.path, folder.error.as_ref()?))
    };
    problems.extend(folders.iter().filter_map(describe));
    match (selected, report) {
        // A folder needs no bridge, port or tab.
        (None, _) if !folders.is_empty() => {}
        (_, Some(report)) => {
            problems.extend(report.problem.clone());
            problems.extend(report.tabs.iter().find_map(TabSummary::describe_outdated_extension));
            let refused =
                |origin| format!("A page at {origin} was refused. If it is your editor, add --allow-origin {origin}.");
            problems.extend(report.refused_origins.iter().filter(|_| report.problem.is_none()).map(refused));
        }
        (Some(_), None) => {
            let refusal = require_no_unresponsive_owner(&target.registry, &target.settings).await.err();
            problems.extend(refusal.iter().map(ToString::to_string));
        }
        (None, _) if ports.iter().all(|port| port.holder != FREE) => {
            problems.push(
                "No port is free for a bridge. Stop one of the holders above, or choose another --port.".to_owned(),
            );
        }
        (None, _) => problems.push(
            "No bridge is running with these options. To work on a folder, pass --folder. For a tab, start your \
             agent, or run `underwritten-mcp serve`."
                .to_owned(),
        ),
    }
    let findings = Findings {
        ok: report.map_or(!folders.is_empty(), |report| report.problem.is_none())
            && folders.iter().all(|folder| folder.error.is_none()),
        version: crate::VERSION,
        addon: super::addon(),
        registry: target.registry.directory.display().to_string(),
        history: target.settings.has_history.then(|| target.registry.history_directory().display().to_string()),
        folders,
        ports,
        bridges,
        problems,
    };
    print(if as_json { json::to_string(&findings) } else { findings.to_string() });
    u8::from(!findings.ok)
}

fn inspect_directory(path: &Path) -> DirectoryReport {
    DirectoryReport {
        path: path.display().to_string(),
        session_id: WorkspaceId::directory_session_id(path),
        error: path.read_dir().err().map(|error| error.to_string()),
    }
}

async fn inspect_bridge(target: &BridgeChoice, name: String, descriptor: Descriptor<Settings>) -> Bridge {
    let (selected, mut file_access) = (name == target.settings.name(), None);
    let query_report = async {
        let client = Client::connect(&descriptor.control).await?;
        let ControlReply::Report(mut report) = client.call(&ControlRequest::Report, Progress::default()).await.ok()?
        else {
            return None;
        };
        file_access = report.tabs.first().map(|_| FileAccess { way: "tab", folder: None, has_editor: true });
        let has_folders = selected && !target.settings.folders.is_empty();
        if has_folders {
            report.problem = None;
        }
        if has_folders || report.tabs.first().is_some_and(|tab| tab.storage_mode == StorageMode::NativeFolder) {
            let caller =
                Caller::for_terminal(if has_folders { target.settings.folders.clone() } else { Arc::default() });
            let remote = RemoteBridge::join_at(&descriptor.control, &target.settings, &caller).await?;
            match query_file_access(&remote, &caller).await {
                Ok(access) => file_access = Some(access),
                Err(problem) => report.problem = Some(problem),
            }
        }
        // A title is the user's text, and people paste this output into bug reports.
        for tab in &mut report.tabs {
            (tab.title, tab.active_file_path) = (None, None);
        }
        Some(report)
    };
    let report = query_report.await;
    Bridge { pid: descriptor.pid, selected, report, file_access, settings: descriptor.about }
}

/// The browser's permission for a native folder lapses, and its prompt holds up every read.
async fn query_file_access(remote: &RemoteBridge, caller: &Caller) -> Result<FileAccess, String> {
    let call_tool = async |tool| {
        let mut call = ToolCall::new(tool, serde_json::Value::Null, Caller::TERMINAL, None);
        let outcome = timeout(Duration::from_secs(4), remote.call(caller, &mut call, Progress::default())).await;
        let slow = "The tab is slow to list its folder. If it is asking, click in the tab and allow the folder.";
        outcome.ok().flatten().ok_or(slow)?.map_err(|error| error.to_string())
    };
    if caller.directories.is_empty() {
        call_tool("list_files").await?;
    }
    let status = call_tool("get_workspace_status").await?;
    let folder = status.get("folder").and_then(|path| path.as_str()).map(str::to_owned);
    Ok(FileAccess {
        way: if caller.directories.is_empty() { "tab" } else { "disk" },
        folder,
        has_editor: status["hasEditor"] == true,
    })
}

async fn describe_port_owner(port: u16, bridges: &[Bridge]) -> String {
    if let Some(bridge) =
        bridges.iter().find(|bridge| bridge.report.as_ref().is_some_and(|report| report.ports.contains(&port)))
    {
        return format!("bridge, process {}", bridge.pid);
    }
    if Ports::exactly(port).bind().await.is_ok() {
        return FREE.to_owned();
    }
    let is_bridge = timeout(Duration::from_millis(500), discover(port)).await.is_ok_and(|found| found.is_some());
    if is_bridge { "an Underwritten bridge that is not shared with you" } else { "another program" }.to_owned()
}

/// Asks what the website would ask.
async fn discover(port: u16) -> Option<DiscoveryResponse> {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).await.ok()?;
    stream.write_all(b"GET /discover HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n").await.ok()?;
    let mut response = String::new();
    stream.take(4096).read_to_string(&mut response).await.ok()?;
    json::parse(response.split_once("\r\n\r\n")?.1.as_bytes()).ok()
}

impl fmt::Display for Findings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "underwritten-mcp {}, addon for {}\nRegistry: {}\nHistory: {}",
            self.version,
            self.addon,
            self.registry,
            self.history.as_deref().unwrap_or("in memory")
        )?;
        for folder in &self.folders {
            writeln!(out, "Folder: {} (sessionId {})", folder.path, folder.session_id)?;
        }
        writeln!(out, "\nPorts")?;
        for run in self.ports.chunk_by(|a, b| a.holder == b.holder) {
            let last = run.get(1..).and_then(<[Port]>::last).map(|last| format!("-{}", last.port)).unwrap_or_default();
            writeln!(out, "  {:<12} {}", format!("{}{last}", run[0].port), run[0].holder)?;
        }
        for bridge in &self.bridges {
            write!(out, "\n{bridge}")?;
        }
        for problem in &self.problems {
            write!(out, "\nProblem: {problem}")?;
        }
        let verdict = match (self.ok, self.folders.is_empty()) {
            (false, _) => "Calls would fail.",
            (true, true) => "Calls will reach a tab.",
            (true, false) => "Calls will work on the disk, with or without a tab.",
        };
        write!(out, "\n{verdict}")
    }
}

impl fmt::Display for Bridge {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { version, ports, allowed_origins, has_history, .. } = &self.settings;
        let mut options: Vec<_> = allowed_origins.iter().map(|origin| format!(", allows {origin}")).collect();
        if !has_history {
            options.push(", no history".to_owned());
        }
        let other = if self.selected { "" } else { ": not used, since its version or options differ" };
        writeln!(out, "Bridge in process {} (version {version}, ports {ports}{}){other}", self.pid, options.concat())?;
        let Some(report) = &self.report else { return writeln!(out, "  It does not answer.") };
        let owner = match report.owner {
            Owner::Agent => "an agent",
            Owner::Command => "a command",
            Owner::Program => "a Node program",
        };
        writeln!(
            out,
            "  Owned by {owner}. Attached agents: {}. Live tabs: {}.",
            report.attached_agents,
            report.tabs.len()
        )?;
        for tab in &report.tabs {
            let trust = match &tab.extension_version {
                Some(version) => &format!("extension {}", version.escape_debug()),
                None if tab.trusted => "trusted",
                None => "local",
            };
            let (age, heard) = (tab.age_ms / 1000, tab.heartbeat_age_ms);
            writeln!(
                out,
                "  Tab {} at {} ({trust}), connected for {age} s, heard {heard} ms ago",
                tab.session_id.escape_debug(),
                tab.origin
            )?;
        }
        let is_routed = self.selected && self.file_access.as_ref().is_none_or(|access| access.way == "tab");
        if let (Some(tab), Some(reason)) = (report.tabs.first().filter(|_| is_routed), &report.routing_reason) {
            writeln!(out, "  Calls go to {}, because {reason}.", tab.session_id.escape_debug())?;
        }
        if let Some(access) = &self.file_access {
            let is_private = report.tabs.first().is_some_and(|tab| tab.storage_mode == StorageMode::OriginPrivate);
            let way = match &access.folder {
                Some(folder) if access.has_editor => &format!("on the disk, in {folder}, which a tab shows"),
                Some(folder) => &format!("on the disk, in {folder}, which no tab shows"),
                None if access.way == "disk" => "on the disk, in the folder whose sessionId a call names",
                None if is_private => "through the tab, in its private storage",
                None => "through the tab. To make that far quicker, pass --folder with its native folder",
            };
            writeln!(out, "  Saved files are reached {way}.")?;
        }
        report.refused_origins.iter().try_for_each(|origin| writeln!(out, "  Refused: {origin}"))
    }
}
