//! What the page can do to a session.

use serde_json::Value;

use super::{Delivery, Output, Session};
use crate::{
    local::{origin::Origin, secret::Secret},
    project::{
        contract::{Event, Id, RequestStatus},
        refusal::{Result, decline},
    },
};

/// A page with no stream open polls every 2 s, so one that is silent this long has closed.
const ABSENCE_MS: u64 = 10_000;

pub struct Pairing {
    pub origin: Origin,
    pub page_url: Option<String>,
    secret: Secret,
    streams: usize,
    seen_at: u64,
}

impl Pairing {
    pub fn token(&self) -> String {
        self.secret.sign(&[])
    }

    pub(super) fn is_present(&self, now: u64) -> bool {
        self.streams > 0 || now < self.seen_at + ABSENCE_MS
    }
}

impl Session {
    pub fn pairing(&self) -> Option<&Pairing> {
        self.pairing.as_ref()
    }

    pub fn pair(&mut self, origin: &Origin, page_url: Option<String>, token: &str, now: u64) -> Result<()> {
        let is_own = self.authenticate(origin, token, now).is_ok();
        match &mut self.pairing {
            Some(pairing) if is_own => pairing.page_url = page_url.or(pairing.page_url.take()),
            Some(pairing) if pairing.is_present(now) => {
                decline!(AlreadyPaired, "Another browser is connected to this project. Disconnect it, or take over.")
            }
            pairing => {
                *pairing = Some(Pairing {
                    origin: origin.clone(),
                    page_url,
                    secret: Secret::random(),
                    streams: 0,
                    seen_at: now,
                });
            }
        }
        Ok(())
    }

    pub fn authenticate(&mut self, origin: &Origin, token: &str, now: u64) -> Result<()> {
        let Some(pairing) = self.pairing.as_mut().filter(|pairing| pairing.origin == *origin) else {
            decline!(OriginMismatch, "This origin is not paired with the bridge. Pair first.");
        };
        if !pairing.secret.has_signed(&[], token) {
            decline!(InvalidSession, "The session token is missing or no longer valid. Pair again.");
        }
        pairing.seen_at = now;
        Ok(())
    }

    pub fn count_streams(&mut self, streams: usize, now: u64) {
        if let Some(pairing) = self.pairing.as_mut().filter(|pairing| pairing.streams != streams) {
            (pairing.streams, pairing.seen_at) = (streams, now);
        }
    }

    /// A disconnect, or the first half of a takeover. A waiting listener stays.
    pub fn revoke(&mut self, now: u64) {
        if self.interrupt("The browser disconnected.") {
            self.publish_status(now);
        }
        self.outputs
            .extend([Output::Publish(Event::Disconnected { reason: "browser_disconnected" }), Output::EndStreams]);
        self.fail_command("browser_disconnected", "The browser disconnected. Ask the user to connect the page again.");
        self.pairing = None;
    }

    /// A request that the bridge has had before is accepted, and not handed out again.
    pub fn prompt(&mut self, delivery: Delivery, now: u64) -> Result<()> {
        if self.requests.get(&delivery.request.request_id).is_some() {
            return Ok(());
        }
        let Some(listener) = self.listener.take() else {
            decline!(
                ListenerUnavailable,
                "No agent is listening. Ask your agent to listen to Nudge, or wait for it to finish."
            );
        };
        self.requests.add(RequestStatus::from_request(delivery.request.clone()));
        (self.current, self.unconfirmed) = (Some(delivery.request.request_id.clone()), Some(delivery.clone()));
        self.outputs.push(Output::Prompted(listener, Ok(delivery)));
        self.publish_status(now);
        Ok(())
    }

    pub fn acknowledge(&mut self, command_id: &Id, result: Value) -> Result<()> {
        if self.command.is_none() {
            decline!(NoCommand, "No canvas command is waiting for an answer.");
        }
        let Some(command) = self.command.take_if(|command| command.id == *command_id) else {
            decline!(UnknownCommand, "Another canvas command is waiting for an answer.");
        };
        self.outputs.push(Output::Acknowledged(command.caller, result));
        Ok(())
    }
}
