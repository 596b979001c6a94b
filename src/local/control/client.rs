//! An adapter's end of the control channel.

use std::{
    collections::BTreeMap,
    marker::PhantomData,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
};

use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::{mpsc, oneshot};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{Address, FRAME_BYTES, ToAdapter, ToBridge, handshake, receive, send_all};
use crate::{local::lines::encode, progress::Progress, sync::Mutex};

/// The connection ended before the reply came.
#[derive(Debug, Clone, Copy)]
pub struct Disconnected {
    pub was_sent: bool,
}

/// Ordered, so that calls which are cut off together wake in the order in which they were made.
type Pending<Reply> = Mutex<BTreeMap<u64, (oneshot::Sender<Reply>, Progress)>>;

pub struct Client<Request, Reply> {
    outbox: mpsc::UnboundedSender<Vec<u8>>,
    pending: Arc<Pending<Reply>>,
    ids: AtomicU64,
    ended: CancellationToken,
    was_disconnected: AtomicBool,
    _reader: AbortOnDropHandle<()>,
    _sends: PhantomData<fn(Request)>,
}

/// Cancels its call at the bridge, if dropped before the reply.
struct PendingRequest<'a, Request, Reply>(&'a Client<Request, Reply>, u64);

impl<Request: Serialize, Reply: DeserializeOwned + Send + 'static> Client<Request, Reply> {
    /// `None` if nothing answers there, or what answers is not the bridge.
    pub async fn connect(address: &Address) -> Option<Self> {
        let (mut lines, writer) = handshake::as_adapter(address).await?;
        let (outbox, outgoing) = mpsc::unbounded_channel();
        let (pending, ended) = (Arc::<Pending<Reply>>::default(), CancellationToken::new());
        tokio::spawn(send_all(writer, outgoing));
        let reader = tokio::spawn({
            let (pending, ended) = (pending.clone(), ended.clone());
            async move {
                while let Some(message) = receive(&mut lines, FRAME_BYTES).await {
                    match message {
                        ToAdapter::Reply(id, reply) => {
                            drop(pending.lock().remove(&id).map(|(call, _)| call.send(reply)));
                        }
                        ToAdapter::Progress(id, message) => {
                            if let Some((_, progress)) = pending.lock().get(&id) {
                                progress.report(message);
                            }
                        }
                    }
                }
                ended.cancel();
                pending.lock().clear();
            }
        });
        Some(Self {
            outbox,
            pending,
            ids: AtomicU64::new(0),
            ended,
            was_disconnected: AtomicBool::new(false),
            _reader: AbortOnDropHandle::new(reader),
            _sends: PhantomData,
        })
    }

    pub async fn call(&self, request: &Request, progress: Progress) -> Result<Reply, Disconnected> {
        if self.has_ended() {
            return Err(Disconnected { was_sent: false });
        }
        let call = PendingRequest(self, self.ids.fetch_add(1, Ordering::Relaxed));
        let (sender, reply) = oneshot::channel();
        self.pending.lock().insert(call.1, (sender, progress));
        self.outbox.send(encode(&ToBridge::Call(call.1, request))).map_err(|_| Disconnected { was_sent: false })?;
        reply.await.map_err(|_| Disconnected { was_sent: true })
    }

    /// Gives the connection up for lost.
    pub fn disconnect(&self) {
        self.was_disconnected.store(true, Ordering::Relaxed);
        self.ended.cancel();
        self.pending.lock().clear();
    }

    /// Whether this end gave up, while the other may still be at work.
    pub fn was_disconnected(&self) -> bool {
        self.was_disconnected.load(Ordering::Relaxed)
    }

    pub fn has_ended(&self) -> bool {
        self.ended.is_cancelled()
    }

    pub async fn ended(&self) {
        self.ended.cancelled().await;
    }
}

impl<Request, Reply> Drop for PendingRequest<'_, Request, Reply> {
    fn drop(&mut self) {
        if self.0.pending.lock().remove(&self.1).is_some() {
            let _ = self.0.outbox.send(encode(&ToBridge::<()>::Cancel(self.1)));
        }
    }
}
