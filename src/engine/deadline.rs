//! When a call stops by itself, so that it can still report exactly how far it got.

use std::time::Duration;

use crate::timeouts::Timeouts;

/// Time reserved before the call's timeout to send the `PARTLY_DONE` response.
const RESPONSE_MARGIN: Duration = Duration::from_secs(1);
/// The operations that write the open file belong together, so this many are applied however late it is.
const MIN_OPERATIONS: usize = 3;

/// Whether to begin a group of `group_length` operations after `done_count` others.
pub fn allows_group(
    done_count: usize,
    group_length: usize,
    slowest_group: Duration,
    time_left: Duration,
    timeouts: &Timeouts,
) -> bool {
    // Batches start small and grow, so a quick one says little about the next.
    let expected = if group_length > 1 { slowest_group.max(timeouts.batch) } else { slowest_group };
    done_count == 0
        || done_count + group_length <= MIN_OPERATIONS
        || expected + expected / 4 + RESPONSE_MARGIN <= time_left
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows_in_seconds(done_count: usize, group_length: usize, slowest_group: u64, time_left: u64) -> bool {
        let [slowest_group, time_left] = [slowest_group, time_left].map(Duration::from_secs);
        allows_group(done_count, group_length, slowest_group, time_left, &Timeouts::DEFAULT)
    }

    #[test]
    fn a_batch_needs_the_duration_that_it_may_have_grown_to() {
        assert!(!allows_in_seconds(2, 6, 1, 4));
        assert!(!allows_in_seconds(40, 300, 1, 4));
        assert!(allows_in_seconds(40, 300, 1, 8));
        assert!(!allows_in_seconds(40, 40, 8, 8));
    }

    #[test]
    fn a_single_operation_is_estimated_from_the_earlier_ones() {
        assert!(allows_in_seconds(5, 1, 1, 4));
        assert!(!allows_in_seconds(5, 1, 3, 4));
    }

    #[test]
    fn a_late_call_still_applies_one_group_and_saves_the_open_file() {
        assert!(allows_in_seconds(0, 50, 0, 0));
        assert!(allows_in_seconds(1, 1, 9, 0));
    }
}
