//! The session that an adapter has chosen: the way to it, and the heartbeat that keeps its claim.

use std::{sync::Arc, time::Duration};

use serde_json::Value;
use tokio::time::{self, sleep};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    local::control::Service,
    progress::Progress,
    project::{
        control::{Client, Connection, ProjectRequest},
        discovery::About,
        refusal::{Reason, Refusal, Result},
    },
    sync::Mutex,
};

/// Also how often a listen reports progress, which makes hosts that allow it wait on.
pub const HEARTBEAT: Duration = Duration::from_secs(10);

pub struct Selection {
    pub about: About,
    link: Link,
    /// Starts with the first call that claims.
    heartbeat: Mutex<Option<AbortOnDropHandle<()>>>,
}

pub enum Link {
    Remote(Client),
    Local(Connection),
}

impl Selection {
    pub fn new(about: About, link: Link) -> Arc<Self> {
        Arc::new(Self { about, link, heartbeat: Mutex::default() })
    }

    pub fn is_live(&self) -> bool {
        !matches!(&self.link, Link::Remote(client) if client.has_ended())
    }

    pub async fn request(self: &Arc<Self>, request: ProjectRequest) -> Result<Value> {
        if !matches!(request, ProjectRequest::Status | ProjectRequest::Resume(_)) {
            self.heartbeat
                .lock()
                .get_or_insert_with(|| AbortOnDropHandle::new(tokio::spawn(keep_claim(Arc::downgrade(self)))));
        }
        let answer = self.send(request).await;
        if matches!(answer, Err(Refusal { code: Reason::SessionClaimed, .. })) {
            // Or the next heartbeat would take the session the moment that it came free.
            *self.heartbeat.lock() = None;
        }
        answer
    }

    async fn send(&self, request: ProjectRequest) -> Result<Value> {
        match &self.link {
            Link::Local(connection) => connection.call(request, Progress::default()).await,
            Link::Remote(client) => client.call(&request, Progress::default()).await.unwrap_or_else(|_| {
                Err(Reason::SessionClosed.because("The development server stopped. Listen again once it is back."))
            }),
        }
    }

    pub async fn release(&self) {
        *self.heartbeat.lock() = None;
        let _ = time::timeout(Duration::from_millis(300), self.send(ProjectRequest::Release)).await;
    }
}

async fn keep_claim(selection: std::sync::Weak<Selection>) {
    loop {
        sleep(HEARTBEAT).await;
        let Some(selection) = selection.upgrade() else { return };
        let _ = selection.send(ProjectRequest::Heartbeat).await;
    }
}
