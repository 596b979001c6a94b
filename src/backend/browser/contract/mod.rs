//! The wire format between a tab and the bridge, written once. `typescript.rs` generates the
//! TypeScript of `underwritten-mcp/contract` from it.

mod action;
mod delta;
mod failure;
mod in_place;
mod message;
mod request;
mod session;
#[cfg(test)]
mod typescript;
mod workspace;

pub use action::*;
pub use delta::*;
pub use failure::*;
pub use in_place::*;
pub use message::*;
pub use request::*;
pub use session::*;
pub use workspace::*;

/// Polling builds of the website refuse any other version.
pub const API_VERSION: &str = "2026-03-16";
pub const PORT_RANGE: PortRange = PortRange { start: 45261, end: 45271 };

pub const POLL_INTERVAL_MS: u64 = 1000;

pub const SOCKET_PATH: &str = "/session/socket";
/// A socket offers this subprotocol and then its token, which keeps the token out of the URL.
pub const SOCKET_PROTOCOL: &str = "underwritten.v1";

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct PortRange {
    pub start: u16,
    pub end: u16,
}
