//! `extension`: writes the browser extension and the userscript, each with this user's secret.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde_json::json;
use url::Url;

use super::{Invocation, options::BridgeChoice, print};
use crate::{
    error::{Code, Error, Result},
    json,
    local::{
        extension_secret::ExtensionSecret,
        origin::Origin,
        registry::{create_private_subdirectory, write_atomically},
    },
    server::Ports,
};

const SITE_ORIGIN: &str = "https://underwritten.app";
const NAME: &str = "Underwritten MCP";
const DESCRIPTION: &str = "Lets your own agent write beside you in Underwritten.";
const MANIFEST_FILE: &str = "manifest.json";
const SCRIPT_FILE: &str = "content.js";
const USERSCRIPT_FILE: &str = "underwritten-mcp.user.js";
const LICENSES_FILE: &str = "licenses.md";

pub fn run(invocation: &Invocation, target: &BridgeChoice, output_directory: Option<PathBuf>) -> Result<u8> {
    let directory = output_directory.unwrap_or_else(|| target.registry.extension_directory());
    let directory = std::path::absolute(&directory).map_err(describe_failure(&directory))?;
    require_no_other_extension(&directory)?;

    // A `--runtime-dir` holds the secret, and a bridge refuses one that is neither empty nor private.
    target.registry.prepare()?;
    let secret_file = target.registry.extension_secret_file();
    let secret = ExtensionSecret::read_or_create(&secret_file).map_err(describe_failure(&secret_file))?;
    let mut origins = vec![SITE_ORIGIN];
    origins.extend(target.settings.allowed_origins.iter().map(Origin::as_str).filter(|origin| *origin != SITE_ORIGIN));
    let Ports { range, .. } = target.settings.ports;
    let ports: Vec<u16> = (range.start..=range.end).collect();
    let config = json!({ "version": crate::VERSION, "secret": secret.to_hex(), "origins": origins, "ports": ports });

    let bundle_directory = invocation.package_root.join("dist").join("extension");
    let read_bundled =
        |name| fs::read_to_string(bundle_directory.join(name)).map_err(describe_failure(&bundle_directory));
    // The function keeps the secret out of the page's global scope.
    let script = format!("((extensionConfig) => {{\n{}\n}})({config});\n", read_bundled(SCRIPT_FILE)?);
    let files = [
        (LICENSES_FILE, read_bundled(LICENSES_FILE)?),
        (USERSCRIPT_FILE, format_userscript_header(&origins) + &script),
        (SCRIPT_FILE, script),
        (MANIFEST_FILE, format_manifest(&origins)),
    ];
    create_private_subdirectory(&directory).map_err(describe_failure(&directory))?;
    for (name, text) in files {
        write_atomically(&directory.join(name), text).map_err(describe_failure(&directory))?;
    }
    print(format_instructions(&directory));
    Ok(0)
}

fn require_no_other_extension(directory: &Path) -> Result<()> {
    let is_ours = || {
        let manifest: serde_json::Value = json::parse(&fs::read(directory.join(MANIFEST_FILE)).ok()?).ok()?;
        Some(manifest["name"] == NAME)
    };
    match [MANIFEST_FILE, SCRIPT_FILE, LICENSES_FILE].iter().find(|name| directory.join(name).exists()) {
        Some(name) if is_ours() != Some(true) => Err(Code::AlreadyExists.because(format!(
            "{} has a {name} of its own, so nothing was written. Choose another --output-directory.",
            directory.display()
        ))),
        _ => Ok(()),
    }
}

/// A content script needs no permission beyond its `matches`.
fn format_manifest(origins: &[&str]) -> String {
    let matches: Vec<String> = origins.iter().map(|origin| format!("{origin}/*")).collect();
    let manifest = json!({
        "manifest_version": 3,
        "name": NAME,
        "description": DESCRIPTION,
        "version": crate::VERSION.split(['-', '+']).next(),
        "minimum_chrome_version": "111",
        "content_scripts": [{ "matches": matches, "js": [SCRIPT_FILE], "world": "MAIN", "run_at": "document_end" }],
    });
    format!("{manifest:#}\n")
}

/// Userscript managers ignore the port of a `@match`, so an origin with a port needs `@include`.
fn format_userscript_header(origins: &[&str]) -> String {
    let format_pattern = |origin: &&str| {
        let has_port = Url::parse(origin).is_ok_and(|url| url.port().is_some());
        format!("// @{} {origin}/*\n", if has_port { "include" } else { "match" })
    };
    format!(
        "// ==UserScript==\n// @name {NAME}\n// @namespace underwritten-mcp\n// @description {DESCRIPTION}\n\
         // @version {}\n{}// @grant none\n// @inject-into page\n// @run-at document-end\n// @noframes\n\
         // ==/UserScript==\n",
        crate::VERSION,
        origins.iter().map(format_pattern).collect::<String>()
    )
}

fn format_instructions(directory: &Path) -> String {
    format!(
        "The extension is in {}\n\n\
         In Chrome, Edge or another Chromium browser:\n\
         \x20 1. Open chrome://extensions, and turn on Developer mode.\n\
         \x20 2. Press Load unpacked, and choose that directory. If it is loaded already, press its reload button.\n\
         \x20 3. Reload {SITE_ORIGIN}, and allow access to apps on this device when the browser asks.\n\n\
         In Firefox, add this file to a userscript manager, such as Violentmonkey:\n\
         \x20 {}\n\n\
         Both hold your secret, so do not share or commit them.",
        directory.display(),
        directory.join(USERSCRIPT_FILE).display()
    )
}

fn describe_failure(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Code::ActionFailed.because(format!("Cannot use {}: {error}.", path.display()))
}
