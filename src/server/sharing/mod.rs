//! One bridge for all of a user's agents. The process that holds the owner's lock runs the `server`. The others reach
//! it through an `adapter`, as `client`s of its `control` channel.

pub mod adapter;
pub mod client;
pub mod control;
pub mod server;
pub mod settings;
