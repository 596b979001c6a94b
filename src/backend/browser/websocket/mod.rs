//! Pages that use `underwritten-mcp/browser`.

mod channel;
pub mod endpoint;
mod requests;

use std::time::Duration;

pub use self::channel::SocketChannel;
use super::protocol::{PageCapabilities, PageProtocol};

pub struct WebSocketProtocol;

impl PageProtocol for WebSocketProtocol {
    fn capabilities(&self) -> PageCapabilities {
        PageCapabilities {
            normalizes_text: false,
            reports_text: false,
            loses_focus: false,
            rejects_control_characters: false,
            typing_pause: Duration::from_millis(700),
        }
    }
}
