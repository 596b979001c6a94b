//! Serves the demo page, which is a small editor built on `underwritten-mcp/browser`.

use std::{path::PathBuf, sync::Arc};

use axum::{
    Router,
    extract::{Request, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};

use super::{Invocation, launcher, options::BridgeChoice, print};
use crate::{
    error::{Code, Result},
    json::{Object, object},
    local::http,
    log,
    server::{PORT_RANGE, Ports},
};

/// The browser keeps the sample workspace by origin, so the port should stay the same.
const USUAL_PORT: u16 = PORT_RANGE.start - 1;
/// CodeMirror writes its styles into the page.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; \
    connect-src 'self' http://127.0.0.1:* ws://127.0.0.1:*; img-src data:; frame-ancestors 'none'";

struct Site {
    folder: PathBuf,
    settings: Object,
}

pub async fn start(
    invocation: &Invocation,
    target: &BridgeChoice,
    bridge_port: u16,
    open: bool,
) -> Result<http::Server> {
    let mut listeners = match Ports::exactly(USUAL_PORT).bind().await {
        Ok(listeners) => listeners,
        Err(_) => Ports::exactly(0).bind().await?,
    };
    let (port, listener) = listeners.swap_remove(0);
    let command =
        launcher::format_for_shell(&[launcher::get_portable_command(invocation), target.flags.clone()].concat());
    let ports = (target.settings.ports != Ports::DEFAULT).then_some([bridge_port]);
    let settings = object! { "ports": ports, "command": command, "isWindows": cfg!(windows) };
    let site = Arc::new(Site { folder: invocation.package_root.join("dist").join("demo"), settings });
    let server = http::Server::default();
    server.serve(listener, Router::new().fallback(answer).with_state(site));

    let url = format!("http://127.0.0.1:{port}/");
    print(format_args!("The demo is at {url}"));
    if open && open::that_detached(&url).is_err() {
        log::write_line("No browser could be started. Open that address yourself.");
    }
    Ok(server)
}

async fn answer(State(site): State<Arc<Site>>, request: Request) -> Result<Response> {
    http::require_loopback_host(request.headers())?;
    let missing = || Code::NotFound.because("The demo has no such file. Open / instead.");
    let (name, kind) = match request.uri().path() {
        "/settings.json" => return Ok(http::json_response(StatusCode::OK, &site.settings)),
        "/" => ("index.html", "text/html; charset=utf-8"),
        "/style.css" => ("style.css", "text/css; charset=utf-8"),
        "/main.js" => ("main.js.gz", "text/javascript; charset=utf-8"),
        _ => return Err(missing()),
    };
    let body = std::fs::read(site.folder.join(name)).map_err(|_| missing())?;
    let encoding = (name == "main.js.gz").then_some([(header::CONTENT_ENCODING, "gzip")]);
    Ok(([(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, POLICY)], encoding, body).into_response())
}
