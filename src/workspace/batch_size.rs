//! An adaptive batch size, for a store whose speed is unknown.

use std::time::Duration;

const MAX_GROWTH_FACTOR: usize = 4;

#[derive(Clone, Copy)]
pub struct BatchSize {
    pub item_count: usize,
    target_duration: Duration,
}

impl BatchSize {
    pub fn new(item_count: usize, target_duration: Duration) -> Self {
        Self { item_count, target_duration }
    }

    /// Sizes the next batch from a batch of `item_count` items that took `elapsed`.
    pub fn update(&mut self, item_count: usize, elapsed: Duration) {
        let fitting = item_count as u128 * self.target_duration.as_micros() / elapsed.as_micros().max(1);
        let max_count = self.item_count.saturating_mul(MAX_GROWTH_FACTOR);
        self.item_count = usize::try_from(fitting).unwrap_or(max_count).clamp(1, max_count);
    }
}

#[test]
fn a_batch_grows_gradually_and_shrinks_at_once() {
    let mut size = BatchSize::new(8, Duration::from_secs(5));
    size.update(8, Duration::from_millis(1));
    assert_eq!(size.item_count, 32);
    size.update(32, Duration::from_secs(16));
    assert_eq!(size.item_count, 10);
}
