//! Plumbing that both bridges share, and that knows neither.

pub mod control;
pub mod durability;
pub mod extension_secret;
pub mod http;
pub mod lines;
pub mod origin;
pub mod registry;
pub mod secret;
pub mod timer;
#[cfg(windows)]
pub mod windows;

/// A listener, and the port that it got.
pub async fn listen(ip: impl Into<std::net::IpAddr>, port: u16) -> std::io::Result<(u16, tokio::net::TcpListener)> {
    let listener = tokio::net::TcpListener::bind((ip.into(), port)).await?;
    Ok((listener.local_addr()?.port(), listener))
}
