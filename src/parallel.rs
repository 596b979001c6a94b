//! Runs CPU-bound work and blocking reads on all cores.

use std::{num::NonZero, sync::LazyLock, thread};

use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};

/// Fewer items take less time than starting the threads.
const MIN_ITEM_COUNT: usize = 48;

static THREAD_COUNT: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

pub fn map<'a, T: Sync, R: Send>(items: &'a [T], map: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    map_with_state(items, || (), |(), _, item| map(item))
}

pub fn map_owned<T: Send, R: Send>(items: Vec<T>, map: impl Fn(T) -> R + Sync) -> Vec<R> {
    match create_pool(items.len()) {
        Some(pool) => pool.install(|| items.into_par_iter().map(&map).collect()),
        None => items.into_iter().map(map).collect(),
    }
}

/// Runs both at once if each covers `item_count` items, and that is many.
pub fn join<A: Send, B: Send>(
    item_count: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    match create_pool(item_count / MIN_ITEM_COUNT) {
        Some(pool) => pool.join(first, second),
        None => (first(), second()),
    }
}

/// Freeing the tables of a large workspace takes a tenth of a call, and its result need not wait for that.
pub fn drop_in_background(item_count: usize, value: impl Send + 'static) {
    if item_count >= MIN_ITEM_COUNT {
        // Without a thread, it is dropped here.
        let _ = thread::Builder::new().spawn(move || drop(value));
    }
}

/// `map` gets a state that consecutive items share, and each item's index.
pub fn map_with_state<'a, T: Sync, S, R: Send>(
    items: &'a [T],
    create_state: impl Fn() -> S + Sync,
    map: impl Fn(&mut S, usize, &'a T) -> R + Sync,
) -> Vec<R> {
    if let Some(pool) = create_pool(items.len()) {
        let indexed = items.par_iter().enumerate().with_max_len(MIN_ITEM_COUNT);
        return pool
            .install(|| indexed.map_init(&create_state, |state, (index, item)| map(state, index, item)).collect());
    }
    let mut state = create_state();
    items.iter().enumerate().map(|(index, item)| map(&mut state, index, item)).collect()
}

/// Each use has its own threads, so that a slow call never delays another, and an idle process has none.
fn create_pool(item_count: usize) -> Option<ThreadPool> {
    let is_worthwhile = item_count >= MIN_ITEM_COUNT && *THREAD_COUNT > 1;
    is_worthwhile.then(|| ThreadPoolBuilder::new().num_threads(*THREAD_COUNT).build().ok())?
}
