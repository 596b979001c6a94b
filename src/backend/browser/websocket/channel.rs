//! The socket of one tab.

use super::WebSocketProtocol;
use crate::backend::browser::{
    protocol::PageProtocol,
    sessions::{Capacity, Channel, ConnectionId, Output, Slot, SyncEvent, TabIo, Transport},
};

/// A hidden tab's timers are throttled but its messages are not, so the bridge requests each heartbeat.
const PING_INTERVAL_MS: u64 = 4000;

#[derive(Debug, Default)]
pub struct SocketChannel {
    /// `None` while the page reconnects.
    socket: Option<ConnectionId>,
    ping_at: Option<u64>,
}

impl Channel for SocketChannel {
    fn protocol(&self) -> &'static dyn PageProtocol {
        &WebSocketProtocol
    }

    fn can_accept(&self, transport: Transport) -> bool {
        matches!(transport, Transport::Socket { .. })
    }

    fn accept(&mut self, sync: SyncEvent, tab: &mut TabIo<'_>) {
        let connection = sync.transport.connection();
        self.ping_at = Some(tab.now.uptime + PING_INTERVAL_MS);
        if self.socket == Some(connection) {
            return;
        }
        tab.outputs.extend(self.socket.replace(connection).map(Output::Close));
        // The page remembers its results by id, so even a write is safe to send again.
        if let Some(actions) = tab.outbox.find_serial_batch() {
            tab.outputs.push(Output::Send(connection, actions));
        }
    }

    fn remove_connection(&mut self, connection: ConnectionId) -> bool {
        self.socket.take_if(|socket| *socket == connection).is_some()
    }

    fn find_slot(&self, _: &TabIo<'_>) -> Option<Slot> {
        self.socket.map(|connection| Slot { connection, lane: None })
    }

    fn advance(&mut self, _: bool, tab: &mut TabIo<'_>) -> Option<u64> {
        if self.ping_at.take_if(|time| *time <= tab.now.uptime).is_some() {
            tab.outputs.extend(self.socket.map(|connection| Output::Send(connection, Vec::new())));
        }
        self.ping_at
    }

    fn close(&mut self, outputs: &mut Vec<Output>) {
        outputs.extend(self.socket.take().map(Output::Close));
    }

    fn get_socket(&self) -> Option<ConnectionId> {
        self.socket
    }

    /// The page runs the batches of all bridges in order.
    fn get_capacity(&self) -> Capacity {
        Capacity { lane_count: 1, ..Capacity::default() }
    }
}
