//! Applies plans whose preconditions hold. The history is written one group of operations ahead.

use std::time::Duration;

use tokio::time::Instant;

use super::{
    Changed, Plan, PlannedCall, add_notices, autosave, deadline,
    executor::Executor,
    interruption::describe_leftovers,
    recorder::Recorder,
    rollback::{Failure, recover},
    root_switch::root_switched,
};
use crate::{
    blocking,
    error::{Code, Result},
    history::now_microseconds,
    json::{self, Object},
    markdown::small_changes::EditedRanges,
    workspace::{Document, Operation, WriteRequest, describe_losses, find_receiving_write},
};

/// One write to a workspace, for one call or for several merged edits.
pub struct Write<'p, 'a> {
    /// Not empty.
    pub plans: Vec<&'p Plan<'a>>,
    pub operations: &'p [Operation],
    pub executor: Executor,
    pub recorder: Recorder<'p, 'a>,
    /// In Unix milliseconds.
    pub started_ms: u64,
}

/// What a write adds to the result of one of its calls.
#[derive(Default)]
struct Conclusion {
    change_id: Option<String>,
    notices: Vec<String>,
}

pub async fn apply(calls: Vec<Result<PlannedCall<'_>>>) -> Result<Vec<Result<Object>>> {
    let plans: Vec<&Plan<'_>> =
        calls.iter().flatten().map(|call| &call.plan).filter(|plan| !plan.options.is_dry_run).collect();
    let operations = merge_operations(plans.iter().flat_map(|plan| plan.operations.iter().cloned()));
    let (document, conclusions) =
        if plans.is_empty() { (None, Vec::new()) } else { Write::new(plans, &operations).run().await? };
    let mut conclusions = conclusions.into_iter();
    let to_result = |call: Result<PlannedCall<'_>>| {
        let PlannedCall { plan, report } = call?;
        let conclusion = if plan.options.is_dry_run { None } else { conclusions.next() }.unwrap_or_default();
        let mut result = report(document.as_ref().or(plan.document().map(|document| &**document)));
        result.extend(json::to_object(&Changed {
            change_id: conclusion.change_id,
            dry_run: plan.options.is_dry_run.then_some(true),
        }));
        add_notices(&mut result, [plan.notices, conclusion.notices].concat());
        Ok(result)
    };
    Ok(calls.into_iter().map(to_result).collect())
}

impl<'p, 'a> Write<'p, 'a> {
    fn new(plans: Vec<&'p Plan<'a>>, operations: &'p [Operation]) -> Self {
        let first = plans[0];
        let request = first.editor.as_ref().map(|editor| WriteRequest {
            document: editor.document.clone(),
            calls: plans.iter().map(|plan| plan.context.state.clone()).collect(),
            change_id: first.context.metadata.change_id.clone(),
            edit_ranges: plans
                .iter()
                .filter_map(|plan| plan.editor.as_ref()?.edit_ranges.clone())
                .reduce(EditedRanges::then),
            is_unconditional_replace: editor.is_unconditional_replace && plans.len() == 1,
        });
        Self {
            executor: Executor::new(first.workspace, request, operations.len()),
            recorder: Recorder::new(&plans),
            started_ms: now_microseconds() / 1000,
            plans,
            operations,
        }
    }

    /// Returns the document afterwards, and a conclusion for each plan.
    async fn run(mut self) -> Result<(Option<Document>, Vec<Conclusion>)> {
        // The journal syncs every change that is more than an edit to a buffer.
        if self.operations.iter().any(|operation| !matches!(operation, Operation::EditBuffer { .. })) {
            blocking::offload().await;
        }
        if let Some(editor) = &mut self.executor.editor {
            editor.prepare(self.operations).await?;
        }
        self.plans.iter().for_each(|plan| autosave::back_up_loaded_file(plan));
        let outcome = match self.apply_groups().await {
            Ok(()) => Ok(self.executor.document()),
            Err(failure) => recover(&mut self, failure).await,
        };
        self.executor.refresh_tree().await;
        let document = outcome?;
        let first = self.plans[0];
        let mut notices = describe_leftovers(&self.executor.applied);
        if let (Some(editor), Some(document)) = (&mut self.executor.editor, &document) {
            first.context.engine.versions.insert(
                &first.get_text_id(document.path.as_ref()),
                &document.revision,
                &document.text,
            );
            notices.splice(..0, editor.take_notices());
            if let Some(repair) = editor.take_autosave_repair() {
                notices.push(autosave::restore_true_text(first, repair).await);
            }
        }
        let conclusions = self.plans.iter().map(|plan| self.conclude(plan, notices.clone())).collect();
        Ok((document.as_deref().cloned(), conclusions))
    }

    async fn apply_groups(&mut self) -> Result<(), Failure<'p>> {
        let Plan { context, workspace, .. } = self.plans[0];
        let timeouts = &context.engine.timeouts;
        let mut remaining = self.operations;
        let mut slowest_group = Duration::ZERO;
        let receiving_index = find_receiving_write(remaining);
        while !remaining.is_empty() {
            let started_at = Instant::now();
            // A store makes each group durable before the next.
            let start_index = self.operations.len() - remaining.len();
            let barrier = receiving_index.and_then(|index| index.checked_sub(start_index)).map(|offset| offset + 1);
            let (group, rest) = remaining.split_at(self.executor.get_group_length(remaining, barrier));
            let done = &self.executor.applied.done;
            if !deadline::allows_group(done.len(), group.len(), slowest_group, context.deadline - started_at, timeouts)
            {
                self.recorder.update(done, &[], remaining);
                let cause =
                    format!("The call stopped, since the rest would exceed its timeout of {:?}.", timeouts.call);
                return Err(Failure { error: Code::PartlyDone.because(cause), unconfirmed: remaining });
            }
            self.recorder.update(done, &self.executor.list_pending(group), rest);
            let to_failure = |error| Failure { error, unconfirmed: remaining };
            self.recorder.require_backup(remaining).map_err(to_failure)?;
            self.executor.apply_group(group).await.map_err(to_failure)?;
            if self.recorder.has_records() && workspace.files.may_have_switched_root(self.started_ms) {
                return Err(Failure { error: root_switched(), unconfirmed: rest });
            }
            remaining = rest;
            slowest_group = slowest_group.max(started_at.elapsed());
        }
        self.recorder.update(&self.executor.applied.done, &[], &[]);
        Ok(())
    }

    /// Tells the agent's read set and the history that `plan` is done.
    fn conclude(&self, plan: &Plan<'_>, mut notices: Vec<String>) -> Conclusion {
        let done = if self.plans.len() == 1 { &self.executor.applied.done } else { &plan.operations };
        plan.context.agent.update_read_set(|read_set| plan.record_reads(read_set, done));
        let (own_id, journal_failure) = self.recorder.conclude(plan);
        notices.extend(plan.previous.describe(own_id.is_some()));
        let change_id = own_id.or_else(|| plan.previous.last_change_id());
        if plan.record.undoes.is_some() && change_id.is_none() {
            notices.push("Nothing of that change was there to revert.".to_owned());
        }
        notices.extend(describe_losses(done).map(|losses| format!("Undo cannot bring back {losses}.")));
        notices.extend(journal_failure);
        Conclusion { change_id, notices }
    }
}

/// Merges consecutive edits. Operations on the buffer go first, while the user is still not typing.
fn merge_operations(operations: impl Iterator<Item = Operation>) -> Vec<Operation> {
    let mut merged: Vec<Operation> = Vec::new();
    for operation in operations {
        match (merged.last_mut(), operation) {
            (Some(Operation::EditBuffer { to, .. }), Operation::EditBuffer { to: next, .. })
                if to.path == next.path =>
            {
                *to = next;
            }
            (_, operation) => merged.push(operation),
        }
    }
    // They name the open file by its path at that point, so none may cross a move.
    for between_moves in merged.split_mut(|operation| matches!(operation, Operation::Move { .. })) {
        between_moves.sort_by_key(|operation| match operation {
            Operation::EditBuffer { .. } => 0,
            Operation::SaveBuffer { .. } => 1,
            _ => 2,
        });
    }
    merged
}
