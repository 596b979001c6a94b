//! Whether a tab may still be running a batch from the bridge that had these ports before.
//!
//! The website does not poll a port while it runs a batch from there, but it goes on requesting that port's status. So
//! a port that it uses, and has not polled, may be busy.

use std::collections::BTreeMap;

use crate::backend::browser::contract::POLL_INTERVAL_MS;

/// A port that two of the tab's discovery rounds have not reached is not one of its ports.
const UNUSED_PORT_TIMEOUT_MS: u64 = 11 * POLL_INTERVAL_MS;

#[derive(Debug, Default)]
pub struct PortTracker(BTreeMap<u16, PortState>);

#[derive(Debug, PartialEq)]
enum PortState {
    /// With the uptime of its last request there.
    Unpolled(u64),
    Polled,
}

impl PortTracker {
    pub fn record_request(&mut self, port: u16, uptime: u64) {
        if let PortState::Unpolled(last_request) = self.0.entry(port).or_insert(PortState::Unpolled(uptime)) {
            *last_request = uptime;
        }
    }

    /// Ports expire only while the tab polls, so a page that is frozen in a batch stays busy.
    pub fn record_poll(&mut self, port: u16, uptime: u64) {
        self.0.insert(port, PortState::Polled);
        self.0
            .retain(|_, state| !matches!(state, PortState::Unpolled(time) if *time + UNUSED_PORT_TIMEOUT_MS <= uptime));
    }

    pub fn count_polled(&self) -> usize {
        self.0.values().filter(|state| **state == PortState::Polled).count()
    }

    /// Port 0 stands for a program that carries the protocol itself, and so has no other ports.
    pub fn has_unpolled(&self) -> bool {
        self.0.get(&0) != Some(&PortState::Polled)
            && self.0.iter().any(|(port, state)| *port != 0 && *state != PortState::Polled)
    }
}
