//! What the terminal does with the history that no tool does.

use std::time::Duration;

use clap::Command;
use futures_util::future::join_all;

use super::{options::BridgeChoice, print};
use crate::{
    error::Result,
    history::History,
    json::{self, object},
    progress::Progress,
    server::{
        SourceBackups,
        sharing::{
            control::{Client, ControlRequest},
            settings::{NAME_PREFIX, Settings},
        },
    },
};

/// It is no tool, so that an agent cannot erase the record of what it did.
pub fn clear_command() -> Command {
    Command::new("clear").about("Empty the history. Nothing can then be undone.")
}

pub async fn clear(target: &BridgeChoice) -> Result<u8> {
    let forget = async |address| {
        Client::connect(&address).await?.call(&ControlRequest::ClearHistory, Progress::default()).await.ok()
    };
    join_all(target.registry.list::<Settings>(NAME_PREFIX).into_iter().map(|(_, bridge)| forget(bridge.control))).await;
    let history = History::default();
    history.enable_journal(target.registry.clone());
    SourceBackups::remove_older_than(&target.registry, Duration::ZERO);
    history.clear()?;
    print(json::to_string(&object! { "cleared": true }));
    Ok(0)
}
