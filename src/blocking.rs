//! Keeps blocking and CPU-bound work off the I/O thread.
//!
//! A call starts on that thread, where its latency is lowest. When it reaches a large text or the disk, its whole
//! future moves to a blocking thread, so the code after that point may compute and block.

use std::{
    future::poll_fn,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::Poll,
};

use tokio::{runtime::Handle, task::spawn_blocking};

/// No work on this many bytes takes more than a few milliseconds.
const MAX_INLINE_BYTES: usize = 32 * crate::limits::KIB;
const MAX_INLINE_JSON_BYTES: usize = crate::limits::MIB;

tokio::task_local! {
    static OFFLOAD: Arc<OffloadState>;
}

#[derive(Default)]
struct OffloadState {
    is_requested: AtomicBool,
    is_done: AtomicBool,
}

/// Runs `work`, which may call [`offload`]. Once it has, dropping this future no longer cancels it.
pub async fn run_offloadable<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    let state = Arc::<OffloadState>::default();
    let mut work = Box::pin(OFFLOAD.scope(state.clone(), work));
    let inline = poll_fn(|context| match work.as_mut().poll(context) {
        Poll::Pending if state.is_requested.load(Relaxed) => Poll::Ready(None),
        outcome => outcome.map(Some),
    });
    if let Some(output) = inline.await {
        return output;
    }
    state.is_done.store(true, Relaxed);
    run_on_thread(|| Handle::current().block_on(work)).await
}

/// Returns on a blocking thread.
pub async fn offload() {
    // Tests pause tokio's clock, which does not advance while a blocking thread runs.
    let Some(state) = OFFLOAD.try_with(Arc::clone).ok().filter(|_| !cfg!(test)) else { return };
    state.is_requested.store(true, Relaxed);
    while !state.is_done.load(Relaxed) {
        yield_to_task().await;
    }
}

/// Offloads if the work ahead covers more than `MAX_INLINE_BYTES`.
pub async fn offload_if_large(bytes: usize) {
    if bytes > MAX_INLINE_BYTES {
        offload().await;
    }
}

/// Parses `bytes` of JSON for a transport, which has no call to offload.
pub async fn run_parser<T: Send + 'static>(bytes: usize, parse: impl FnOnce() -> T + Send + 'static) -> T {
    if bytes > MAX_INLINE_JSON_BYTES { run_on_thread(parse).await } else { parse() }
}

/// Lets the other futures that this task has joined run first.
pub async fn yield_to_task() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

async fn run_on_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    spawn_blocking(work).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
