//! Lets a local agent work on markdown files, and with a live browser page. `docs/architecture.md` has the map, and
//! `import_rules` enforces the direction of imports.

// napi registers nothing in a test build, which leaves every entry point unused.
#![cfg_attr(test, allow(dead_code))]

mod backend;
mod blocking;
mod cache;
mod cli;
mod engine;
mod error;

#[cfg(test)]
mod generated;
mod history;
#[cfg(test)]
mod import_rules;
mod json;
mod limits;
mod list;
mod local;
mod log;
mod mcp;
mod node;
mod parallel;
mod progress;
mod project;
mod server;
mod sync;
mod timeouts;
mod tools;
mod workspace;

use underwritten_markdown as markdown;

const VERSION: &str = env!("CARGO_PKG_VERSION");
