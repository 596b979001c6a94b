//! Serves the review page, which shows the history and reverts parts of it through the same tools as an agent.

use std::{fs, io::Write, path::PathBuf, sync::Arc};

use axum::{
    Router,
    extract::{Request, State},
    http::{Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::Deserialize;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::{Invocation, options::BridgeChoice, print};
use crate::{
    error::{Code, Result, refuse},
    history::now_microseconds,
    json::object,
    limits,
    local::{http, registry::Registry, secret::Secret},
    log,
    markdown::links::Dialect,
    mcp::ToolHost,
    progress::Progress,
    server::{
        Ports,
        sharing::{adapter::Adapter, control::ToolCall, settings::Owner},
    },
    workspace::Revision,
};

const AGENT_NAME: &str = "review";
const TOOLS: [&str; 3] = ["get_workspace_status", "history", "undo"];
/// What the page's token is a signature of.
const TOKEN_SUBJECT: [&str; 1] = [AGENT_NAME];
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

struct Site {
    directory: PathBuf,
    secret: Secret,
    adapter: Arc<Adapter>,
    dialect: Option<Dialect>,
    /// `None` with `--no-history`.
    registry: Option<Registry>,
}

#[derive(Deserialize)]
struct CallRequest {
    tool: String,
    arguments: Value,
}

#[derive(Deserialize)]
struct VisitRequest {
    workspace: String,
}

/// Runs until it is interrupted.
pub async fn run(invocation: &Invocation, target: BridgeChoice, opens_browser: bool) -> Result<u8> {
    // A port that is new each time is an origin on which no other program has left a service worker.
    let (port, listener) = Ports::exactly(0).bind().await?.swap_remove(0);
    let site = Arc::new(Site {
        directory: invocation.package_root.join("dist").join("review"),
        secret: Secret::random(),
        dialect: target.settings.dialect,
        registry: target.settings.has_history.then(|| target.registry.clone()),
        adapter: Adapter::new(target.settings, target.registry, Owner::Agent),
    });
    let linking = tokio::spawn({
        let adapter = site.adapter.clone();
        async move { adapter.wait_until_owner().await }
    });
    let server = http::Server::default();
    server.serve(listener, Router::new().fallback(answer).with_state(site.clone()));

    let url = format!("http://127.0.0.1:{port}/#{}", site.secret.sign(&TOKEN_SUBJECT));
    print(&url);
    log::write_line("That address is the key to the review page, so do not share it. Ctrl+C stops the page.");
    let _redirect =
        opens_browser.then(|| open_privately(&url).inspect_err(|_| log::write_line("No browser could be started.")));
    invocation.interrupted.cancelled().await;
    linking.abort();
    server.close().await;
    site.adapter.close().await;
    Ok(0)
}

/// Any user can read a process's arguments, so the browser gets a private file that redirects to `url`.
fn open_privately(url: &str) -> std::io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().prefix("underwritten-review-").suffix(".html").tempfile()?;
    write!(file, r#"<!doctype html><meta http-equiv="refresh" content="0; url={url}"><title>Review</title>"#)?;
    open::that_detached(file.path())?;
    Ok(file)
}

async fn answer(State(site): State<Arc<Site>>, request: Request) -> Result<Response> {
    http::require_loopback_host(request.headers())?;
    let path = request.uri().path().to_owned();
    if request.method() == Method::GET {
        return site.serve_file(&path);
    }
    let token =
        http::header_text(request.headers(), header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
    if !token.is_some_and(|token| site.secret.has_signed(&TOKEN_SUBJECT, token)) {
        refuse!(PairingRequired, "This page lacks the key. Open the address that `underwritten-mcp review` printed.");
    }
    let body = http::read_body(request, limits::ANONYMOUS_BYTES).await?;
    let result = match &*path {
        "/call" => {
            let CallRequest { tool, arguments } = http::decode(&body)?;
            if !TOOLS.contains(&&*tool) {
                refuse!(UnknownTool, "The review page may call only {}.", TOOLS.join(", "));
            }
            let call = ToolCall::new(&tool, arguments, AGENT_NAME, site.dialect);
            site.adapter.call_tool(call, Progress::default()).await?
        }
        "/visit" => object! { "previousMs": site.record_visit(&http::decode::<VisitRequest>(&body)?.workspace) },
        _ => refuse!(NotFound, "The review page has no such endpoint."),
    };
    Ok(http::json_response(StatusCode::OK, &result))
}

impl Site {
    /// The page itself holds no text of the user's, so it needs no key.
    fn serve_file(&self, path: &str) -> Result<Response> {
        let missing = || Code::NotFound.because("The review page has no such file. Open / instead.");
        let (name, content_type) = match path {
            "/" => ("index.html", "text/html; charset=utf-8"),
            "/style.css" => ("style.css", "text/css; charset=utf-8"),
            "/main.js" => ("main.js", "text/javascript; charset=utf-8"),
            _ => return Err(missing()),
        };
        let headers = [
            (header::CONTENT_TYPE, content_type),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        Ok((headers, fs::read(self.directory.join(name)).map_err(|_| missing())?).into_response())
    }

    /// Returns the time of the visit before, in Unix milliseconds. The page cannot keep it, since its origin changes.
    fn record_visit(&self, workspace: &str) -> Option<u64> {
        let registry = self.registry.as_ref()?;
        let directory = registry.history_directory().join("visits");
        registry.prepare_history(&directory).ok()?;
        let file = directory.join(Revision::from_text(workspace).to_string());
        let previous = fs::read_to_string(&file).ok().and_then(|text| text.parse().ok());
        // Without it, the next visit only marks too much as new.
        let _ = fs::write(file, (now_microseconds() / 1000).to_string());
        previous
    }
}
