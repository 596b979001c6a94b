//! The latest requests and how they stand. A bridge keeps them for a page that was reloading, and an
//! adapter for the bridge that comes after a restart.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    limits,
    project::{
        contract::{Id, Phase, Prose, RequestStatus},
        refusal::{Result, decline},
    },
};

/// Tell the page how its request is going. Always end with completed, failed or interrupted, then listen again.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub request_id: Id,
    pub status: Phase,
    /// What you are doing or have changed, for the user.
    pub summary: Option<Prose>,
    /// What went wrong.
    pub error: Option<Prose>,
}

/// Oldest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Requests(VecDeque<RequestStatus>);

impl Report {
    /// All that the agent needs in return.
    pub fn to_acknowledgement(&self) -> Value {
        json!({ "requestId": self.request_id, "status": self.status })
    }
}

impl Requests {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &RequestStatus> {
        self.0.iter()
    }

    pub fn get(&self, id: &Id) -> Option<&RequestStatus> {
        self.0.iter().rfind(|held| held.request.request_id == *id)
    }

    pub fn add(&mut self, held: RequestStatus) {
        self.0.retain(|other| other.request.request_id != held.request.request_id);
        self.0.drain(..self.0.len().saturating_sub(limits::PROMPT_OUTCOMES - 1));
        self.0.push_back(held);
    }

    /// Ends those that are open, and says whether there were any.
    pub fn interrupt(&mut self, why: &'static str) -> bool {
        self.0.iter_mut().fold(false, |any, held| held.interrupt(why) | any)
    }

    /// Says whether the report was news.
    pub fn report(&mut self, report: &Report) -> Result<bool> {
        let Some(held) = self.0.iter_mut().rfind(|held| held.request.request_id == report.request_id) else {
            decline!(UnknownRequest, "The page has no such request. Check the requestId, or listen for the next.");
        };
        match (held.status, report.status) {
            (Phase::Working, Phase::Working) => held.summary = report.summary.clone().or(held.summary.take()),
            (Phase::Working, ended) => {
                (held.status, held.summary, held.error) = (ended, report.summary.clone(), report.error.clone());
            }
            (ended, repeated) if ended == repeated => return Ok(false),
            (ended, _) => {
                decline!(InactiveRequest, "That request has already ended as {ended:?}. Listen for the next.")
            }
        }
        Ok(true)
    }
}
