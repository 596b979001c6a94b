//! Tests that need both the tools and the backends. All run on a paused clock.

mod conformance;
mod fault_injection;
mod fixture;
mod page;
mod simulation;
