//! The one write path. A tool makes a [`Plan`]. The engine checks its preconditions, records it in the history, and
//! applies it or rolls it back. Nothing else applies an operation.

pub mod agent;
mod apply;
pub mod autosave;
mod call;
mod context;
mod deadline;
mod executor;
mod identity;
mod interruption;
mod plan;
mod preconditions;
mod recorder;
pub mod retry;
mod rollback;
mod root_switch;
mod state;

use std::{collections::HashMap, sync::Arc};

use self::agent::ReadSet;
pub use self::{
    call::{Call, CallMetadata, ReadTask, Report, Requirement, Task, WriteTask},
    context::{Context, Selection},
    identity::find_workspace_mismatch,
    interruption::describe_interruption,
    plan::{Plan, Replaces, WriteOptions},
    recorder::reconcile,
    state::EngineState,
};
use crate::{
    error::{Code, Result},
    json::Object,
    workspace::Document,
};

/// How often a call is planned if the document keeps changing under it.
const MAX_PLAN_ATTEMPTS: usize = 8;

/// What a write adds to its tool's own result.
#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Changed {
    /// For `undo`. Absent if nothing changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    change_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dry_run: Option<bool>,
}

pub struct WriteCall<'a> {
    pub task: &'a dyn WriteTask,
    pub context: &'a Context,
}

struct PlannedCall<'a> {
    plan: Plan<'a>,
    report: Report<Object>,
}

/// Runs one write of any kind, or several that [can be merged](WriteTask::can_merge), as one write to the workspace.
/// Returns a result for each, or one error for all. After `USER_TYPING` they may be tried again.
pub async fn write(calls: &[WriteCall<'_>]) -> Result<Vec<Result<Object>>> {
    let Some(first) = calls.first() else { return Ok(Vec::new()) };
    let workspace = first.context.workspace()?;
    // A write to files excludes other processes from its first read on.
    let mut store_lock = if first.task.can_merge() { None } else { Some(workspace.files.lock().await?) };
    if let Some(result) = retry::resume_after_bridge_exit(first).await? {
        return Ok(vec![Ok(result)]);
    }
    let mut recent_document =
        workspace.editor.as_ref().filter(|_| first.task.can_merge()).and_then(|editor| editor.get_recent_document());
    let mut write_guards = None;
    let mut attempt_count = 1;
    loop {
        let planned = plan_all(calls, recent_document.clone()).await;
        // The editor verifies a cached document only when it is written to, so any other outcome needs a fresh one.
        if recent_document.take().is_some() && !planned.iter().all(has_writes) {
            continue;
        }
        // An edit to the document has turned out to repair links in files.
        if store_lock.is_none() && planned.iter().any(writes_files) {
            drop((planned, write_guards.take()));
            if calls.len() > 1 {
                return write_separately(calls).await;
            }
            store_lock = Some(workspace.files.lock().await?);
            continue;
        }
        if write_guards.is_none() && planned.iter().any(has_writes) {
            write_guards = first.context.lock.try_lock_write();
            // The workspace can change during a long wait for readers, so the calls are planned again after it.
            if write_guards.is_none() {
                write_guards = Some(first.context.lock.lock_write().await);
                continue;
            }
        }
        let busy = planned.iter().filter_map(|call| call.as_ref().err()).find(|error| error.code == Code::DocumentBusy);
        let outcome = match busy {
            Some(error) => Err(error.clone()),
            None => apply::apply(planned).await,
        };
        match outcome {
            Err(error) if error.code == Code::DocumentBusy && attempt_count < MAX_PLAN_ATTEMPTS => attempt_count += 1,
            outcome => return outcome,
        }
    }
}

/// Only the first call can be tried again after `USER_TYPING`, since the others follow a write.
async fn write_separately(calls: &[WriteCall<'_>]) -> Result<Vec<Result<Object>>> {
    let mut results = Vec::new();
    for call in calls.chunks(1) {
        match Box::pin(write(call)).await {
            Ok(outcomes) => results.extend(outcomes),
            Err(error) if results.is_empty() && error.code == Code::UserTyping => return Err(error),
            Err(error) => results.push(Err(error)),
        }
    }
    Ok(results)
}

fn writes_files(call: &Result<PlannedCall<'_>>) -> bool {
    call.as_ref().is_ok_and(|call| call.plan.operations.iter().any(|operation| !operation.files().is_empty()))
}

fn has_writes(call: &Result<PlannedCall<'_>>) -> bool {
    call.as_ref().is_ok_and(|call| !call.plan.options.is_dry_run && !call.plan.operations.is_empty())
}

/// Each plan starts from the document, and from its agent's read set, as the plans before it leave them.
async fn plan_all<'a>(calls: &[WriteCall<'a>], mut document: Option<Arc<Document>>) -> Vec<Result<PlannedCall<'a>>> {
    let mut planned = Vec::new();
    let mut read_sets = HashMap::<&str, ReadSet>::new();
    for call in calls {
        let agent = &call.context.agent;
        let read_set = read_sets.entry(&agent.id).or_insert_with(|| agent.with_read_set(ReadSet::clone));
        let outcome = plan_one(call, document.clone(), read_set).await;
        if let Ok(PlannedCall { plan, .. }) = &outcome
            && calls.len() > 1
        {
            document = plan.get_planned_document();
            if agent.is_model {
                plan.record_reads(read_set, &plan.operations);
            }
        }
        planned.push(outcome);
    }
    planned
}

async fn plan_one<'a>(
    call: &WriteCall<'a>,
    document: Option<Arc<Document>>,
    read_set: &ReadSet,
) -> Result<PlannedCall<'a>> {
    let mut plan = Plan::new(call, document)?;
    plan.set_retry_key(call.context.arguments_hash.clone()).await?;
    let report = call.task.plan(&mut plan).await?;
    if plan.record.undoes.is_none() {
        plan.omit_oversized_backups();
    }
    preconditions::check(&plan, read_set).await?;
    Ok(PlannedCall { plan, report })
}

/// Adds sentences that the caller should read although the call succeeded.
pub fn add_notices(result: &mut Object, notices: impl IntoIterator<Item = String>) {
    for notice in notices {
        if let Some(list) = result.entry("notices").or_insert_with(|| serde_json::json!([])).as_array_mut() {
            list.push(notice.into());
        }
    }
}
