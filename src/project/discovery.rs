//! Finds the live project bridges, and chooses the one for an application. Neither a branch nor a
//! shared Git folder ever leads to another worktree.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::{
    checkout::{Checkout, canonicalize_directory},
    contract::{Connection, Id},
    control::{Client, Health, ProjectRequest},
    refusal::{Result, decline},
};
use crate::{
    error::Error,
    local::{control::Address, origin::Origin, registry::Registry},
    progress::Progress,
};

pub const NAME_PREFIX: &str = "project-";
const PROBE_TIME: Duration = Duration::from_millis(750);

/// The public part of a descriptor.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct About {
    pub schema_version: u8,
    pub protocol_version: u8,
    pub session_id: String,
    pub project_id: Id,
    pub workspace_root: PathBuf,
    pub app_root: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git_common_dir: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    pub origin: Origin,
    pub endpoint: String,
    pub started_at: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    #[serde(flatten)]
    pub about: About,
    matches_workspace: bool,
    pub matches_application: bool,
    pub claimed: bool,
    pub status: Summary,
    /// The last origin whose page was turned away.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused_origin: Option<Origin>,
    #[serde(skip)]
    pub(super) control: Address,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    connection: Connection,
    listener_active: bool,
    pub paired: bool,
}

/// Where an adapter works.
pub struct Scope {
    application: PathBuf,
    workspace: PathBuf,
    registry: Registry,
}

impl Scope {
    pub fn new(root: &Path, registry: Registry) -> crate::error::Result<Self> {
        let application = canonicalize_directory("--workspace-root", root)?;
        Ok(Self { workspace: Checkout::containing(&application).root, application, registry })
    }

    /// All live sessions, newest first.
    pub async fn sessions(&self) -> Vec<Listing> {
        let probes = self
            .registry
            .list::<About>(NAME_PREFIX)
            .into_iter()
            .map(|(_, found)| timeout(PROBE_TIME, self.probe(found.about, found.control)));
        let mut sessions: Vec<Listing> = join_all(probes).await.into_iter().flatten().flatten().collect();
        sessions.sort_by(|a, b| b.about.started_at.cmp(&a.about.started_at));
        sessions
    }

    /// The session named, or else the restart of `previous`, or else the only one there is.
    pub(super) async fn choose(&self, named: Option<&str>, previous: Option<&About>) -> Result<Listing> {
        let mut sessions = self.sessions().await;
        let advice = self.advice(&sessions);
        sessions.retain(|Listing { about, matches_application, .. }| {
            let continues = previous.is_none_or(|previous| previous.app_root == about.app_root);
            *matches_application && named.map_or(continues, |id| id == about.session_id)
        });
        let application = self.application.display();
        match (sessions.len(), named, previous) {
            (1, ..) => Ok(sessions.swap_remove(0)),
            (0, Some(_), _) => {
                decline!(NoSession, "No live session of {application} has that sessionId. Call nudge_list_sessions.")
            }
            (0, _, Some(previous)) => {
                decline!(
                    SessionStopped,
                    "The app in {} has stopped. Ask the user to start its development server.",
                    previous.app_root.display()
                )
            }
            (0, ..) => decline!(NoSession, "{advice}"),
            _ => {
                let describe =
                    |Listing { about, .. }: &Listing| format!("{} ({})", about.session_id, about.app_root.display());
                decline!(
                    AmbiguousSession,
                    "Several apps run here. Pass one sessionId to nudge_listen: {}.",
                    sessions.iter().map(describe).collect::<Vec<_>>().join(", ")
                )
            }
        }
    }

    /// What to do if none of `sessions` matches.
    pub fn advice(&self, sessions: &[Listing]) -> String {
        let is_near = |Listing { about, matches_workspace, .. }: &&Listing| {
            *matches_workspace
                || about.app_root.starts_with(&self.application)
                || self.application.starts_with(&about.app_root)
        };
        let describe = |Listing { about, .. }: &Listing| format!("{} ({})", about.app_root.display(), about.origin);
        let near: Vec<String> = sessions.iter().filter(is_near).map(describe).collect();
        if near.is_empty() {
            return format!(
                "Nothing runs in the workspace {}. Start the development server.",
                self.workspace.display()
            );
        }
        format!(
            "Other apps run nearby, but not {}: {}. If one of them is meant, give nudge-mcp its folder as \
             --workspace-root. Otherwise start this app's development server.",
            self.application.display(),
            near.join(", ")
        )
    }

    /// Why each bridge that is registered, and yet not among `sessions`, cannot be reached.
    pub async fn unreachable(&self, sessions: &[Listing]) -> Vec<Error> {
        let mut registered = self.registry.list::<About>(NAME_PREFIX);
        registered.retain(|(_, found)| {
            found.about.workspace_root == self.workspace
                && sessions.iter().all(|session| session.about.session_id != found.about.session_id)
        });
        join_all(registered.iter().map(|(_, found)| found.explain_unreachable())).await
    }

    async fn probe(&self, about: About, control: Address) -> Option<Listing> {
        let health =
            Client::connect(&control).await?.call(&ProjectRequest::Health, Progress::default()).await.ok()?.ok()?;
        let Health { claimed, status, refused_origin } =
            serde_json::from_value(health).ok().filter(|_| about.app_root.is_dir())?;
        let matches_workspace = about.workspace_root == self.workspace;
        let matches_application =
            matches_workspace && (self.application == self.workspace || self.application == about.app_root);
        let status =
            Summary { connection: status.connection, listener_active: status.listener_active, paired: status.paired };
        Some(Listing { about, matches_workspace, matches_application, claimed, status, refused_origin, control })
    }
}

impl Listing {
    pub fn activity(&self) -> &'static str {
        match self.status {
            Summary { connection: Connection::Working, .. } => "working",
            Summary { listener_active: true, .. } => "listening",
            _ => "available",
        }
    }
}
