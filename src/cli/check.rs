//! `check`: the broken links of a directory, for CI and pre-commit hooks.

use std::{path::Path, sync::Arc};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{options::BridgeChoice, print};
use crate::{
    error::{Code, Result, refuse},
    json, log,
    progress::Progress,
    server::{
        Bridge, Caller, Identity, resolve_directory,
        sharing::{control::ToolCall, server::Server, settings::Owner},
    },
};

/// The fields of a `find_links` result that are printed.
#[derive(Deserialize)]
struct Report {
    links: Vec<BrokenLink>,
    checked: usize,
    #[serde(default)]
    undecided: usize,
    #[serde(default)]
    notices: Vec<String>,
}

#[derive(Deserialize)]
struct BrokenLink {
    path: String,
    line: usize,
    column: usize,
    link: String,
    missing: String,
    target: Option<String>,
    suggestion: Option<String>,
}

/// Checks the saved files in this process, whatever bridge is running. The exit code is 1 if a link is broken.
pub async fn run(target: &BridgeChoice, directory: Option<&Path>, prints_json: bool) -> Result<u8> {
    let BridgeChoice { settings, registry, .. } = target;
    let directory = match (directory, &*settings.folders) {
        (Some(directory), _) => directory,
        (None, []) => Path::new("."),
        (None, [only]) => only,
        (None, _) => refuse!(InvalidArguments, "check takes one directory, and --folder names several."),
    };
    let caller = Caller::for_terminal(Arc::new([resolve_directory(directory)?]));
    let server =
        Server::without_ports(settings, registry, Bridge::new(Identity::random(), settings.timeouts), Owner::Command);
    let call = ToolCall::new("find_links", json!({ "broken": true }), Caller::TERMINAL, settings.dialect);
    let result = Value::from(server.shared.call(&caller, call, Progress::default()).await?);
    let report = Report::deserialize(&result).map_err(|error| Code::InternalError.because(error.to_string()))?;
    if prints_json {
        print(json::to_string(&result));
    } else {
        report.links.iter().for_each(|link| print(link.format(directory)));
        report.notices.iter().for_each(log::write_line);
        log::write_line(format_args!(
            "{} links: {} broken, {} undecided.",
            report.checked,
            report.links.len(),
            report.undecided
        ));
    }
    Ok(u8::from(!report.links.is_empty()))
}

impl BrokenLink {
    /// The path starts with `directory`, so that a terminal or an editor can open it.
    fn format(&self, directory: &Path) -> String {
        let Self { path, line, column, link, .. } = self;
        let file = if directory == Path::new(".") { path.into() } else { directory.join(path) };
        let target = self.target.as_deref().unwrap_or_default();
        let (cause, fallback) = match &*self.missing {
            "file" => ("its file does not exist".to_owned(), "Create it, or remove the link."),
            "heading" => (format!("{target:?} has no such heading"), "Add it, or remove the fragment."),
            _ => ("its label has no definition".to_owned(), "Define it, or escape the bracket."),
        };
        let fix = self
            .suggestion
            .as_ref()
            .map_or_else(|| fallback.to_owned(), |suggestion| format!("Did you mean {suggestion:?}?"));
        format!(
            "{}:{line}:{column}: {link:?}: {cause}. {fix}",
            file.display().to_string().replace(char::is_control, "\u{FFFD}")
        )
    }
}
