//! Detects tabs whose pairing has failed. After a 401, or a pairing slower than 350 ms, the website never pairs on that
//! port again until the bridge id changes.

use std::collections::BTreeMap;

use crate::{limits, local::origin::Origin};

/// A healthy tab sends its next request well within this.
const NEXT_REQUEST_TIMEOUT_MS: u64 = 2000;
/// A new id makes every tab pair again, so it changes no more often than this.
const MIN_GENERATION_MS: u64 = 10_000;

/// A step of pairing that should be followed by another request on the same port.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PairingStep {
    Preflight(Origin, u16),
    Paired(String, u16),
    Rejected(Origin),
}

#[derive(Default)]
pub struct PairingWatch {
    pending: BTreeMap<PairingStep, PendingStep>,
    generation: u64,
    next_generation_at: u64,
}

struct PendingStep {
    deadline: u64,
    is_trusted: bool,
}

impl PairingWatch {
    /// How often the bridge id has changed.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn begin(&mut self, step: PairingStep, is_trusted: bool, uptime: u64) {
        if self.pending.len() < if is_trusted { 8 * limits::TABS } else { 4 * limits::TABS } {
            let timeout_ms = if matches!(step, PairingStep::Rejected(_)) { 0 } else { NEXT_REQUEST_TIMEOUT_MS };
            self.pending.entry(step).or_insert(PendingStep { deadline: uptime + timeout_ms, is_trusted });
        }
    }

    pub fn complete(&mut self, step: &PairingStep) {
        self.pending.remove(step);
    }

    /// An untrusted page counts only while there is no live tab that a new id would disturb.
    pub fn advance_generation_if_needed(&mut self, has_live_tab: bool, uptime: u64) {
        let has_failed = |step: &PendingStep| step.deadline <= uptime && (step.is_trusted || !has_live_tab);
        if uptime >= self.next_generation_at && self.pending.values().any(has_failed) {
            self.pending.clear();
            self.generation += 1;
            self.next_generation_at = uptime + MIN_GENERATION_MS;
        }
    }
}
