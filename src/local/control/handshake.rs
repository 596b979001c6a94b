//! Each end proves that it knows the credential, and neither sends it. The bridge goes first, so
//! a program that has taken a dead bridge's port learns nothing and is told nothing. A browser
//! can only open with an HTTP request line, which ends the connection.

use std::time::Duration;

use tokio::{
    io::AsyncWriteExt,
    net::{
        TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    time::timeout,
};

use super::{Address, receive};
use crate::local::{
    lines::{Lines, encode},
    secret::random_id,
};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
const MESSAGE_BYTES: usize = 1024;

pub type Connection = (Lines<OwnedReadHalf>, OwnedWriteHalf);

pub async fn as_adapter(address: &Address) -> Option<Connection> {
    let exchange = async {
        let (mut lines, mut writer) = split(address.connect().await.ok()?)?;
        let (port, ours) = (address.port.to_string(), random_id());
        writer.write_all(&encode(&ours)).await.ok()?;
        let (theirs, proof): (String, String) = receive(&mut lines, MESSAGE_BYTES).await?;
        address.credential.has_signed(&["bridge", &port, &ours], &proof).then_some(())?;
        writer.write_all(&encode(&address.credential.sign(&["adapter", &port, &theirs]))).await.ok()?;
        Some((lines, writer))
    };
    timeout(HANDSHAKE_TIMEOUT, exchange).await.ok()?
}

pub async fn as_bridge(stream: TcpStream, address: &Address) -> Option<Connection> {
    let exchange = async {
        let (mut lines, mut writer) = split(stream)?;
        let (port, ours) = (address.port.to_string(), random_id());
        let theirs: String = receive(&mut lines, MESSAGE_BYTES).await?;
        writer.write_all(&encode(&(&ours, address.credential.sign(&["bridge", &port, &theirs])))).await.ok()?;
        let proof: String = receive(&mut lines, MESSAGE_BYTES).await?;
        address.credential.has_signed(&["adapter", &port, &ours], &proof).then_some((lines, writer))
    };
    timeout(HANDSHAKE_TIMEOUT, exchange).await.ok()?
}

fn split(stream: TcpStream) -> Option<Connection> {
    stream.set_nodelay(true).ok()?;
    let (reader, writer) = stream.into_split();
    Some((Lines::new(reader), writer))
}
