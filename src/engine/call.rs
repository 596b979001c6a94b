//! A tool call whose arguments have been validated.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::{Context, Plan, WriteOptions};
use crate::{
    error::Result,
    history::generate_id,
    json::Object,
    markdown::{lines::shorten, links::Dialect},
    workspace::{Document, Revision},
};

#[derive(Clone)]
pub struct Call {
    pub tool: &'static str,
    pub session_id: Option<String>,
    pub requirement: Requirement,
    /// The hash of a write's tool and arguments, which recognizes a retry.
    pub arguments_hash: Option<Revision>,
    /// The size of a write's arguments.
    pub argument_bytes: usize,
    pub metadata: CallMetadata,
    pub task: Task,
}

/// What a call cannot do without.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Requirement {
    /// It is scoped to a workspace if there is one, but waits for none.
    Nothing,
    /// It runs without a workspace only to list the directories among which the caller must choose.
    Overview,
    Files,
    Editor,
}

/// Made by the caller's own process, so it outlives the bridge that runs the call.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CallMetadata {
    /// The agent's program, as the history shows it.
    pub agent_name: String,
    /// The id of its change, if it makes one.
    pub change_id: String,
    /// The caller's `--dialect`.
    pub dialect: Option<Dialect>,
    /// An earlier bridge was running this call when its process exited.
    pub was_interrupted: bool,
}

#[derive(Clone)]
pub enum Task {
    Read(Arc<dyn ReadTask>),
    Write(Arc<dyn WriteTask>),
    /// An action of the wire protocol, for a program that wants no preconditions and no history.
    Dispatch {
        action: serde_json::Value,
        is_write: bool,
    },
}

pub trait ReadTask: Send + Sync {
    fn read<'a>(&'a self, context: &'a Context) -> BoxFuture<'a, Result<Object>>;
}

pub trait WriteTask: Send + Sync {
    fn options(&self) -> WriteOptions;

    fn plan<'a>(&'a self, plan: &'a mut Plan<'_>) -> BoxFuture<'a, Result<Report<Object>>>;

    /// Whether it edits the open document's text, and so can share a write with similar calls unless it repairs links.
    fn can_merge(&self) -> bool;
}

/// Makes a write's result from the open document as it is afterwards, if there is an editor.
pub type Report<T> = Box<dyn FnOnce(Option<&Document>) -> T + Send + Sync>;

impl CallMetadata {
    pub fn new(agent_name: &str, dialect: Option<Dialect>) -> Self {
        Self { agent_name: shorten(agent_name, 80), change_id: generate_id(), dialect, was_interrupted: false }
    }
}

impl Call {
    pub fn is_write(&self) -> bool {
        matches!(self.task, Task::Write(_) | Task::Dispatch { is_write: true, .. })
    }
}
