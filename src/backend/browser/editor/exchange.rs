//! Sends one action that affects the open document, and determines its outcome.
//!
//! The batch is `[read, write, barrier, read]`. The first read is exactly what the write ran on, because a page does
//! not yield between the two. The barrier lets it render, so that the last read shows the write.

use std::sync::Arc;

use super::typing;
use crate::{
    backend::browser::{
        client::{TabClient, decode_text},
        contract::{Action, Answer},
        normalization,
        sessions::{BatchOutcome, Precondition, Scheduling},
        store::BrowserStore,
    },
    error::Result,
    json::{self, Object},
    markdown::{edit, outline::Flavor},
    workspace::{
        EditorView, FileChange, FileContent, Operation, WorkspacePath, document_busy,
        effects::{self, Effect},
        outcome_unknown,
    },
};

pub struct Exchange {
    /// What the write ran on.
    pub before: Arc<EditorView>,
    /// The text that the editor was given, before any normalization.
    pub source: Option<Arc<str>>,
    /// What the editor displays once it has rendered the write.
    pub after: Arc<EditorView>,
    /// What the file that the write replaced held, if that is known.
    pub replaced_text: Option<Arc<str>>,
    /// What the file that was open holds, now that another is.
    pub closed_file_text: Option<Arc<str>>,
    result: Object,
}

pub async fn send_unconditionally(client: &TabClient, action: Action) -> Result<Object> {
    if action.is_read() {
        return client.read(action).await?.map(json::into_object).map_err(|failure| client.convert_failure(&failure));
    }
    Ok(send(client, action, &client.snapshot().view, |_| Precondition::None).await?.result)
}

/// Runs `action` at most once. `DOCUMENT_BUSY` means that it did not run, and may be planned again.
pub async fn send(
    client: &TabClient,
    action: Action,
    planned: &Arc<EditorView>,
    precondition: fn(Arc<EditorView>) -> Precondition,
) -> Result<Exchange> {
    let had_written = client.has_written();
    let activity = client.snapshot().history.activity;
    let fail_unwritten = |error| {
        client.set_written(had_written);
        Err(error)
    };
    let read_replaced = match &action {
        Action::CreateFile { path, .. } | Action::SaveDocument { path: Some(path) } => Some(Action::read(path)),
        _ => None,
    };
    let may_have_autosaved = matches!(action, Action::OpenFile { .. })
        && client.capabilities().normalizes_text
        && normalization::may_change(&planned.markdown);
    let read_closed = planned.file_path.as_deref().filter(|_| may_have_autosaved).map(Action::read);
    let view_index = usize::from(read_replaced.is_some());
    let mut actions = Vec::from_iter(read_replaced);
    actions.extend([Action::GET_DOCUMENT, action.clone()]);
    actions.extend(read_closed.clone());
    actions.extend(client.protocol.create_render_barrier(Some(&action)));
    actions.push(Action::GET_DOCUMENT);
    let mut exchange = match client.send(actions, precondition(planned.clone()), Scheduling::Shared).await {
        BatchOutcome::Answered(mut answers) => {
            let views = client
                .decode_view(answers.get(view_index))
                .and_then(|before| Ok((before, client.decode_view(answers.last())?)));
            let replaced_text = answers[..view_index].first().and_then(decode_text);
            let closed_file_text = read_closed.and(answers.get(view_index + 2)).and_then(decode_text);
            match (answers.swap_remove(view_index + 1), views) {
                (Ok(result), _) if result["isOutdated"] == true => return fail_unwritten(document_busy()),
                (Ok(result), Ok((before, after))) => {
                    let source = match &action {
                        Action::ChangeText(changes) => Some(changes.text.clone()),
                        _ => result["markdown"].as_str().map(Arc::from),
                    };
                    Exchange {
                        before,
                        source,
                        after,
                        replaced_text,
                        closed_file_text,
                        result: json::into_object(result),
                    }
                }
                (Ok(_), Err(_)) => return Err(outcome_unknown("The tab did not return its document")),
                (Err(_), Ok((before, _))) if !before.matches(planned) => return fail_unwritten(document_busy()),
                (Err(failure), _) => return fail_unwritten(client.convert_failure(&failure)),
            }
        }
        BatchOutcome::Lost | BatchOutcome::TooLarge => match inspect_lost_write(client, &action, planned).await? {
            Some(exchange) => exchange,
            None => return fail_unwritten(document_busy()),
        },
        outcome => return Err(client.convert_outcome(&outcome)),
    };
    if !client.protocol.wait_for_render(client, &action, &mut exchange).await? {
        return fail_unwritten(document_busy());
    }
    let Exchange { before, source, after, .. } = &mut exchange;
    let file_path = get_path_after(&action, before);
    let text = source.as_ref().unwrap_or(&before.markdown);
    if after.file_path != file_path {
        // The user has already opened another file, which is no effect of this write.
        *after = Arc::new(EditorView { file_path, markdown: text.clone(), ..(**before).clone() });
    } else if before.markdown == planned.markdown && displays(client, text, &after.markdown) {
        typing::set_activity(client, activity);
    } else {
        typing::record_typing(client);
    }
    Ok(exchange)
}

/// The view once the page has rendered, and the answers to `actions`.
pub async fn probe_view(client: &TabClient, mut actions: Vec<Action>) -> Result<(Arc<EditorView>, Vec<Answer>)> {
    actions.extend(client.protocol.create_render_barrier(None));
    actions.push(Action::GET_DOCUMENT);
    let answers = client.read_all(actions).await?;
    Ok((client.decode_view(answers.last())?, answers))
}

/// The file that is open once `action` has run on `before`.
pub fn get_path_after(action: &Action, before: &EditorView) -> Option<String> {
    let parse = WorkspacePath::normalize;
    match (action, before.path()) {
        (
            Action::OpenFile { path, .. }
            | Action::CreateFile { path, open_after_create: Some(true), .. }
            | Action::SaveDocument { path: Some(path) },
            _,
        ) => Some(path.clone()),
        (Action::MovePath { source_path, destination_path }, Some(open)) if open.is_within(&parse(source_path)) => {
            open.rebase(&parse(source_path), &parse(destination_path)).map(|path| path.to_string())
        }
        (Action::DeletePath { path, .. }, Some(open)) if open.is_within(&parse(path)) => None,
        _ => before.file_path.clone(),
    }
}

/// Whether `displayed` is what the page displays for `text`, without any edit.
pub fn displays(client: &TabClient, text: &str, displayed: &str) -> bool {
    text == displayed || (client.capabilities().normalizes_text && normalization::is_normalized_form(text, displayed))
}

/// A write whose answer was lost ran once or not at all. Returns `None` if it did not.
async fn inspect_lost_write(
    client: &TabClient,
    action: &Action,
    planned: &Arc<EditorView>,
) -> Result<Option<Exchange>> {
    let path = get_path_after(action, planned);
    let (after, answers) = probe_view(client, path.iter().map(|path| Action::read(path)).collect()).await?;
    let file_text = path.as_ref().and(answers.first()).and_then(decode_text);
    let source = match action {
        Action::ReplaceCurrentDocument { markdown } => Some(markdown.clone()),
        Action::ApplyMarkdownEdits { edits } => {
            edit::apply(&planned.markdown, Flavor::Markdown, edits, usize::MAX).ok().map(|edited| edited.text.into())
        }
        Action::ChangeText(changes) => Some(changes.text.clone()),
        Action::OpenFile { .. } => file_text.clone(),
        Action::CreateFile { content, open_after_create: Some(true), .. } => content.clone(),
        _ => None,
    };
    let has_run = match (action, to_file_operation(action)) {
        (_, Some(operation)) => {
            match effects::inspect(&BrowserStore::new(client.clone()).to_workspace(), &[operation]).await?[0] {
                Effect::Partial(_) => None,
                ref effect => Some(matches!(effect, Effect::Complete)),
            }
        }
        (Action::OpenFile { .. }, _) => Some(after.file_path == path),
        (Action::SaveDocument { .. }, _) => Some(
            after.file_path == path
                && (path != planned.file_path || !after.dirty || file_text.as_ref() == Some(&planned.markdown)),
        ),
        _ => {
            let is_displayed = source
                .as_ref()
                .is_some_and(|source| after.file_path == path && displays(client, source, &after.markdown));
            (is_displayed || after.matches(planned)).then_some(is_displayed)
        }
    };
    let has_run = has_run.ok_or_else(|| outcome_unknown("The tab's reply was lost and the text has changed since"))?;
    Ok(has_run.then(|| Exchange {
        before: planned.clone(),
        source,
        after,
        replaced_text: None,
        closed_file_text: None,
        result: Object::new(),
    }))
}

/// An operation with the same effect on saved files.
fn to_file_operation(action: &Action) -> Option<Operation> {
    let parse = WorkspacePath::normalize;
    Some(match action {
        Action::CreateFile { path, content, .. } => Operation::WriteFile(FileChange::new(
            &parse(path),
            FileContent::Unavailable,
            &content.clone().unwrap_or_default(),
        )),
        Action::CreateFolder { path } => Operation::CreateDirectory(parse(path)),
        Action::MovePath { source_path, destination_path } => {
            Operation::Move { from: parse(source_path), to: parse(destination_path) }
        }
        Action::DeletePath { path, .. } => Operation::RemoveEmptyDirectory(parse(path)),
        _ => return None,
    })
}
