//! How a long call says that it is still at work.

use std::{pin::pin, time::Duration};

use serde::{Deserialize, Serialize};
use tokio::{sync::mpsc, time::Instant};

use crate::sync::Mutex;

/// Work on fewer things says nothing unless it takes a while.
const MANY: usize = 32;
const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

/// The default reports to nobody.
#[derive(Debug, Clone, Default)]
pub struct Progress(Option<mpsc::UnboundedSender<Update>>);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Update {
    /// `message` names one stage of a call, such as "Reading files".
    Working { message: String, done: usize, total: usize },
    /// Explains a silence that would otherwise look like a hang.
    Waiting(String),
}

/// Reports one stage as its parts are done.
#[derive(Default)]
pub struct Counter {
    progress: Progress,
    message: &'static str,
    total: usize,
    /// How many are done, and when that may next be said.
    state: Mutex<(usize, Option<Instant>)>,
}

impl Counter {
    pub fn add(&self, count: usize) {
        let (done, next_report) = &mut *self.state.lock();
        *done = self.total.min(*done + count);
        if self.total > 1 && next_report.is_none_or(|at| at <= Instant::now()) {
            *next_report = Some(Instant::now() + BETWEEN_REPORTS);
            self.progress.report(Update::Working { message: self.message.to_owned(), done: *done, total: self.total });
        }
    }
}

impl Progress {
    pub fn report(&self, update: Update) {
        if let Some(listener) = &self.0 {
            let _ = listener.send(update);
        }
    }

    pub fn count(&self, message: &'static str, total: usize) -> Counter {
        let next_report = (total < MANY).then(|| Instant::now() + BETWEEN_REPORTS);
        let counter = Counter { progress: self.clone(), message, total, state: Mutex::new((0, next_report)) };
        counter.add(0);
        counter
    }

    /// Runs `work`, and hands `show` each update that it reports before it ends.
    pub async fn watch<Work: Future, Shown: Future>(
        work: impl FnOnce(Self) -> Work,
        mut show: impl FnMut(Update) -> Shown,
    ) -> Work::Output {
        let (sender, mut messages) = mpsc::unbounded_channel();
        let mut work = pin!(work(Self(Some(sender))));
        loop {
            tokio::select! {
                biased;
                Some(message) = messages.recv() => drop(show(message).await),
                output = &mut work => return output,
            }
        }
    }
}
