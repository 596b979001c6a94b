//! Which ports a bridge listens on.

use std::{fmt, io, net::Ipv4Addr};

use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;

use crate::{
    backend::browser::contract::{PORT_RANGE, PortRange},
    error::{Result, refuse},
    local::listen,
};

/// The website takes one batch a second on each port, so more ports allow more batches.
const MAX_PORTS: usize = 9;
/// Spares are taken only above this many free ports, on which other bridges can start.
const RESERVED_PORT_COUNT: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ports {
    /// From 0 to 0 means any free port.
    pub range: PortRange,
    pub spares: bool,
}

impl Ports {
    pub const DEFAULT: Self = Self { range: PORT_RANGE, spares: true };

    pub fn exactly(port: u16) -> Self {
        Self { range: PortRange { start: port, end: port }, spares: false }
    }

    /// The first free port and then the spares. A port that is taken or forbidden is skipped.
    pub async fn bind(self) -> Result<Vec<(u16, TcpListener)>> {
        let PortRange { start, end } = self.range;
        let mut reason = io::Error::other("the range is empty");
        for port in start..=end {
            match listen(Ipv4Addr::LOCALHOST, port).await {
                Err(error) => reason = error,
                Ok(main) => {
                    let mut listeners = vec![main];
                    let mut free_count = 0;
                    for above in (port..=end).skip(1).take_while(|_| self.spares) {
                        if let Ok(spare) = listen(Ipv4Addr::LOCALHOST, above).await {
                            free_count += 1;
                            if free_count > RESERVED_PORT_COUNT {
                                listeners.push(spare);
                            }
                        }
                        if listeners.len() == MAX_PORTS {
                            break;
                        }
                    }
                    return Ok(listeners);
                }
            }
        }
        // Windows also gives this error for a port that it has reserved.
        if reason.kind() == io::ErrorKind::PermissionDenied && listen(Ipv4Addr::LOCALHOST, 0).await.is_err() {
            refuse!(
                BridgeUnavailable,
                "Listening on 127.0.0.1 is blocked: {reason}. This is probably a sandbox without network access. \
                 Run the command outside it."
            );
        }
        refuse!(
            BridgeUnavailable,
            "No free port: cannot listen on 127.0.0.1:{self} ({reason}). \
             A bridge there is shared only with the same version, port, origins, timeouts and --no-history. Stop what \
             holds it, or choose another port; `underwritten-mcp doctor` shows the holders."
        )
    }
}

impl fmt::Display for Ports {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let PortRange { start, end } = self.range;
        if start == end { write!(formatter, "{start}") } else { write!(formatter, "{start}-{end}") }
    }
}
