//! The mutex and the timer around the [`Tabs`] state machine.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::SystemTime,
};

use tokio::sync::{Notify, mpsc, oneshot};

use super::{
    contract::{PendingAction, SyncResponse},
    sessions::{BatchOutcome, BatchRequest, ConnectionId, Now, Output, RequestId, Tabs},
};
use crate::{
    blocking,
    local::timer::{Timer, millis},
    sync::Mutex,
    timeouts::Timeouts,
    workspace::FinishedCall,
};

pub struct Hub {
    state: Mutex<State>,
    next_connection_id: AtomicU64,
    pub timeouts: Timeouts,
    pub timer: Timer,
    /// Notified after every update, for calls that wait for a tab.
    pub events: Notify,
}

struct State {
    tabs: Tabs,
    connections: HashMap<ConnectionId, mpsc::UnboundedSender<SyncResponse>>,
    waiters: HashMap<RequestId, oneshot::Sender<BatchOutcome>>,
}

/// The transport's end of a poll or a socket. Dropping it tells the state machine that it has closed.
pub struct Connection {
    pub id: ConnectionId,
    /// Whether the page is likely to reconnect if this connection closes now.
    pub may_reconnect: bool,
    batches: mpsc::UnboundedReceiver<SyncResponse>,
    hub: Arc<Hub>,
}

impl Hub {
    pub fn new(tabs: Tabs, timeouts: Timeouts) -> Self {
        Self {
            state: Mutex::new(State { tabs, connections: HashMap::new(), waiters: HashMap::new() }),
            next_connection_id: AtomicU64::new(0),
            timeouts,
            timer: Timer::new(),
            events: Notify::new(),
        }
    }

    /// For reads, and for changes that cause no output.
    pub fn query<T>(&self, read: impl FnOnce(&mut Tabs, Now) -> T) -> T {
        read(&mut self.state.lock().tabs, self.now())
    }

    /// Applies an event to the state machine, and carries out its outputs.
    pub fn update<T>(&self, event: impl FnOnce(&mut Tabs, Now) -> T) -> T {
        let mut state = self.state.lock();
        let now = self.now();
        let result = event(&mut state.tabs, now);
        state.advance(now);
        self.timer.wake();
        self.events.notify_waiters();
        result
    }

    /// The timer task does the sending, so that requests made in the same moment share a batch.
    pub async fn send(&self, session_id: &str, request: BatchRequest) -> BatchOutcome {
        let (sender, outcome) = oneshot::channel();
        {
            let mut state = self.state.lock();
            let id = state.tabs.submit(session_id, request, self.now());
            state.waiters.insert(id, sender);
        }
        // Off the I/O thread, the timer could otherwise run before the other futures of a `join` have.
        blocking::yield_to_task().await;
        self.timer.wake();
        outcome.await.unwrap_or(BatchOutcome::TabGone)
    }

    pub fn report_call(&self, session_id: &str, call: FinishedCall) {
        let state = self.state.lock();
        if let Some(socket) = state.tabs.find_call_observer(session_id) {
            state.send(socket, Vec::new(), Some(call), self.now());
        }
    }

    pub fn open_connection(self: &Arc<Self>) -> Connection {
        let id = self.next_connection_id.fetch_add(1, Ordering::Relaxed);
        let (sender, batches) = mpsc::unbounded_channel();
        self.state.lock().connections.insert(id, sender);
        Connection { id, may_reconnect: false, batches, hub: self.clone() }
    }

    pub async fn run_timer(&self) {
        self.timer.run(|| self.state.lock().advance(self.now())).await;
    }

    fn now(&self) -> Now {
        let uptime = self.timer.uptime();
        // Tests pause tokio's clock, which the system clock would not follow.
        Now { uptime, unix_ms: if cfg!(test) { uptime } else { SystemTime::UNIX_EPOCH.elapsed().map_or(0, millis) } }
    }
}

impl State {
    fn advance(&mut self, now: Now) -> Option<u64> {
        let next_deadline = self.tabs.advance(now);
        for output in self.tabs.take_outputs() {
            // A receiver that has gone is reported by its own drop.
            match output {
                Output::Send(id, actions) => self.send(id, actions, None, now),
                Output::Close(id) => drop(self.connections.remove(&id)),
                Output::Finish(id, outcome) => drop(self.waiters.remove(&id).map(|waiter| waiter.send(outcome))),
            }
        }
        next_deadline
    }

    fn send(
        &self,
        id: ConnectionId,
        pending_actions: Vec<PendingAction>,
        finished_call: Option<FinishedCall>,
        now: Now,
    ) {
        if let Some(connection) = self.connections.get(&id) {
            let _ = connection.send(SyncResponse { pending_actions, server_time: now.unix_ms, finished_call });
        }
    }
}

impl Connection {
    /// The next batch, or `None` once the state machine has closed the connection.
    pub async fn receive(&mut self) -> Option<SyncResponse> {
        self.batches.recv().await
    }

    pub fn try_receive(&mut self) -> Option<SyncResponse> {
        self.batches.try_recv().ok()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.hub.state.lock().connections.remove(&self.id);
        self.hub.update(|tabs, now| tabs.handle_closed_connection(self.id, self.may_reconnect, now));
    }
}
