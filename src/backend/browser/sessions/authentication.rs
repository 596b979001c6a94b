//! Which origins may pair, and their tokens.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::{
    error::{Result, refuse},
    local::{
        origin::Origin,
        secret::{Secret, random_id},
    },
    markdown::lines::shorten,
};

const MAX_REFUSED_ORIGINS: usize = 5;

/// The id and secret of a bridge. A successor that inherits them needs no new pairing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Identity {
    pub id: String,
    secret: Secret,
}

impl Identity {
    pub fn random() -> Self {
        Self { id: random_id(), secret: Secret::random() }
    }
}

/// Proof that a request had the token of this origin and session.
#[derive(Debug, Clone)]
pub struct AuthenticatedSession {
    pub origin: Origin,
    pub session_id: String,
    /// Its socket has also proved that it knows the extension's secret.
    pub is_verified: bool,
}

pub struct Authenticator {
    pub identity: Identity,
    pub allowed: Vec<Origin>,
    pub refused: VecDeque<String>,
    /// The last handshake of an extension did not complete.
    pub has_unproven_extension: bool,
}

impl Authenticator {
    pub fn new(identity: Identity) -> Self {
        Self { identity, allowed: Vec::new(), refused: VecDeque::new(), has_unproven_extension: false }
    }

    pub fn is_trusted(&self, origin: &Origin) -> bool {
        let site = origin.as_str().strip_prefix("https://").and_then(|host| host.strip_suffix("underwritten.app"));
        site.is_some_and(|subdomain| subdomain.is_empty() || subdomain.ends_with('.')) || self.allowed.contains(origin)
    }

    pub fn check_origin(&mut self, header: &str) -> Result<Origin> {
        let origin: Origin = header.parse()?;
        if self.is_trusted(&origin) || origin.is_loopback() {
            return Ok(origin);
        }
        let name = shorten(origin.as_str(), 100);
        self.refused.retain(|known| *known != name);
        self.refused.push_front(name);
        self.refused.truncate(MAX_REFUSED_ORIGINS);
        refuse!(InvalidOrigin, "The origin {origin} may not use this bridge. Start it with --allow-origin to allow it.")
    }

    /// A token is its session id and a signature, so it stays valid after sleep, expiry and eviction.
    pub fn create_token(&self, origin: &Origin, session_id: &str) -> String {
        format!("{}.{}", hex::encode(session_id), self.identity.secret.sign(&[origin.as_str(), session_id]))
    }

    pub fn authenticate(&self, origin: &Origin, token: &str) -> Result<AuthenticatedSession> {
        let (encoded, signature) = token.split_once('.').unwrap_or_default();
        let session_id = hex::decode(encoded).ok().and_then(|id| String::from_utf8(id).ok()).unwrap_or_default();
        if !self.identity.secret.has_signed(&[origin.as_str(), &session_id], signature) {
            refuse!(PairingRequired, "This page is not paired with the bridge. Get a token from POST /pair.");
        }
        Ok(AuthenticatedSession { origin: origin.clone(), session_id, is_verified: false })
    }
}
