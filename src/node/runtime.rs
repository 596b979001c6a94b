//! The I/O thread, on which everything runs that is not [offloaded](crate::blocking).
//!
//! With a single thread, tasks start in the order in which they were spawned, which is what
//! keeps calls in order. A call also travels from stdin to a socket without waking another thread,
//! and a busy JavaScript thread never makes a bridge look dead.

use std::sync::LazyLock;

use napi::{Env, bindgen_prelude::Object};
use serde::Serialize;
use tokio::runtime::{Builder, Handle};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::envelope;
use crate::error::{Result, contain_panic};

const STACK_BYTES: usize = 8 * crate::limits::MIB;

pub static RUNTIME: LazyLock<Handle> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().thread_stack_size(STACK_BYTES).build();
    let runtime = runtime.expect("the system provides an event queue");
    let handle = runtime.handle().clone();
    let thread = std::thread::Builder::new().name("underwritten".to_owned()).stack_size(STACK_BYTES);
    thread.spawn(move || runtime.block_on(std::future::pending::<()>())).expect("the system provides a thread");
    handle
});

/// A promise for the outcome of `work`. It keeps Node alive until it settles.
pub fn promise<T: Serialize>(
    env: &Env,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> napi::Result<Object<'_>> {
    let (deferred, promise) = env.create_deferred()?;
    RUNTIME.spawn(async move {
        let outcome = envelope(contain_panic(work).await);
        deferred.resolve(move |_| Ok(outcome));
    });
    Ok(promise)
}

/// Runs `work` once the runtime has caught up, so that it sees the effect of earlier calls.
pub fn wait_for<T: Serialize>(work: impl FnOnce() -> Result<T> + Send + 'static) -> String {
    let (sender, outcome) = std::sync::mpsc::sync_channel(1);
    RUNTIME.spawn(async move {
        tokio::task::yield_now().await;
        sender.send(envelope(contain_panic(async { work() }).await))
    });
    outcome.recv().unwrap_or_default()
}

/// How long a bridge lives.
#[derive(Clone, Default)]
pub struct Lifetime {
    pub closing: CancellationToken,
    /// Holds the task that keeps its ports open.
    pub tasks: TaskTracker,
}

impl Lifetime {
    /// Resolves when the ports have closed, and keeps Node alive until then.
    pub fn ended<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        // A worker thread can end without closing its bridge.
        env.add_env_cleanup_hook(self.closing.clone(), |closing| closing.cancel())?;
        let tasks = self.tasks.clone();
        promise(env, async move {
            tasks.close();
            tasks.wait().await;
            Ok(())
        })
    }
}
