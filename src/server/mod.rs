//! Runs tool calls: selects each call's workspace, queues the call, and shares the bridge between processes. This is
//! the only module that names a backend.

mod bridge;
mod caller;
mod job;
mod ports;
mod queue;
mod selection;
pub mod sharing;
mod supervisor;
mod tab_wait;
#[cfg(test)]
mod tests;

pub use self::{
    bridge::{Bridge, prepare_dispatch},
    caller::Caller,
    ports::Ports,
    tab_wait::TabWait,
};
pub use crate::backend::{
    browser::{
        SourceBackups,
        contract::{DiscoveryResponse, PORT_RANGE, PortRange},
        sessions::{AuthenticatedSession, Identity, Transport},
    },
    disk::resolve_directory,
};
