//! The connections on which one tab gets its batches. `polling` and `websocket` each implement this.

use std::fmt::Debug;

use super::{ConnectionId, Liveness, Now, Outbox, Output};
use crate::backend::browser::protocol::PageProtocol;

pub trait Channel: Debug + Send {
    fn protocol(&self) -> &'static dyn PageProtocol;

    fn can_accept(&self, transport: Transport) -> bool;

    /// Takes the connection on which `sync` arrived.
    fn accept(&mut self, sync: SyncEvent, tab: &mut TabIo<'_>);

    /// Returns whether that was its last connection.
    fn remove_connection(&mut self, connection: ConnectionId) -> bool;

    /// The connection that can take the next batch now.
    fn find_slot(&self, tab: &TabIo<'_>) -> Option<Slot>;

    /// Does all that is due, and returns the next deadline. Without `may_hold`, no idle request stays open.
    fn advance(&mut self, may_hold: bool, tab: &mut TabIo<'_>) -> Option<u64>;

    fn close(&mut self, outputs: &mut Vec<Output>);

    fn get_capacity(&self) -> Capacity;

    /// The connection on which a message can be sent that needs no answer.
    fn get_socket(&self) -> Option<ConnectionId> {
        None
    }

    /// Whether its idle requests count against the browser's limit on connections to one port.
    fn holds_requests(&self) -> bool {
        false
    }

    /// The tab has sent any request to `_port`.
    fn record_request(&mut self, _port: u16, _uptime: u64) {}

    /// A batch has been sent on `_connection`.
    fn record_delivery(&mut self, _connection: ConnectionId) {}

    /// A batch has been answered.
    fn record_completion(&mut self, _tab: &mut TabIo<'_>) {}

    /// How long a sync may be overdue before the tab counts as stalled. `None` if its connection would close instead.
    fn get_stall_timeout_ms(&self, _document_bytes: usize) -> Option<u64> {
        None
    }
}

/// How a sync arrived.
#[derive(Debug, Clone, Copy)]
pub enum Transport {
    /// An HTTP request that gets exactly one response, which may be delayed if `can_park`.
    Poll {
        connection: ConnectionId,
        port: u16,
        can_park: bool,
    },
    Socket {
        connection: ConnectionId,
    },
}

#[derive(Clone, Copy)]
pub struct SyncEvent {
    pub transport: Transport,
    pub heartbeat: f64,
    pub is_first: bool,
    pub has_results: bool,
}

/// The parts of a tab that its channel uses.
pub struct TabIo<'a> {
    pub outbox: &'a mut Outbox,
    pub liveness: &'a mut Liveness,
    pub outputs: &'a mut Vec<Output>,
    pub now: Now,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub connection: ConnectionId,
    /// `None` if the page runs one batch at a time.
    pub lane: Option<Lane>,
}

/// One of several paths on which a page runs batches concurrently.
#[derive(Debug, Clone, Copy)]
pub struct Lane {
    pub port: u16,
    /// That of the sync whose response had the batch.
    pub heartbeat: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Capacity {
    pub lane_count: usize,
    /// How many batches could be sent now.
    pub free_lane_count: usize,
    /// A batch from a bridge that has since exited may still be writing files.
    pub may_be_running_earlier_batch: bool,
}

impl Transport {
    pub fn connection(self) -> ConnectionId {
        let (Self::Poll { connection, .. } | Self::Socket { connection }) = self;
        connection
    }
}
