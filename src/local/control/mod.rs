//! The channel between a bridge and the adapters of the same OS user: JSON lines over loopback
//! TCP, with many calls in flight, progress and cancellation.

mod client;
mod handshake;
mod server;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::{
    io::AsyncWriteExt,
    net::{
        TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::mpsc,
};

pub use self::{
    client::{Client, Disconnected},
    server::{Listener, Server, Service},
};
use super::{
    lines::{Line, Lines},
    secret::Secret,
};

/// Where a bridge listens, and the credential that both ends must know.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Address {
    port: u16,
    credential: Secret,
}

impl Address {
    pub async fn connect(&self) -> std::io::Result<TcpStream> {
        TcpStream::connect(("127.0.0.1", self.port)).await
    }
}

#[derive(Serialize, Deserialize)]
enum ToBridge<Request> {
    Call(u64, Request),
    Cancel(u64),
}

#[derive(Serialize, Deserialize)]
enum ToAdapter<Reply> {
    Reply(u64, Reply),
    Progress(u64, crate::progress::Update),
}

/// A message wraps one MCP line or one result, and a little more.
const FRAME_BYTES: usize = 2 * crate::limits::MESSAGE_BYTES;

/// The next message, or `None` if the connection ended or broke the protocol.
async fn receive<T: DeserializeOwned>(lines: &mut Lines<OwnedReadHalf>, limit: usize) -> Option<T> {
    match lines.next(limit).await.ok()?? {
        Line::Whole(line) => serde_json::from_slice(&line).ok(),
        Line::TooLong(_) => None,
    }
}

async fn send_all(mut writer: OwnedWriteHalf, mut outbox: mpsc::UnboundedReceiver<Vec<u8>>) {
    while let Some(line) = outbox.recv().await
        && writer.write_all(&line).await.is_ok()
    {}
}
