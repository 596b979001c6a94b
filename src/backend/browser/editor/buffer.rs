//! The primitive changes to what a tab's editor holds. Each keeps the record current, and preserves what the user types
//! at the last moment.

use std::sync::Arc;

use super::{
    BrowserEditor, EditorRecord,
    exchange::{Exchange, send},
    typing,
};
use crate::{
    backend::browser::{
        client::TabClient,
        contract::{Action, TextChanges},
        normalization::{self, Comparison},
        sessions::Precondition,
    },
    error::{Code, Error, Result},
    markdown::{
        edit::Edit,
        lines::shorten,
        merge::merge,
        small_changes::{self, EditedRanges},
    },
    workspace::{
        Access, Document, EditorView, FileChange, LiveEditor, Revision, WorkspacePath, WriteRequest, document_busy,
        outcome_unknown,
    },
};

pub struct BufferWriter {
    pub editor: BrowserEditor,
    pub document: Arc<Document>,
    pub notices: Vec<String>,
    /// Once a write has taken the focus, its later operations do not wait for typing.
    pub has_taken_focus: bool,
    /// Restores the true text of a file that the editor had autosaved and has left.
    pub autosave_repair: Option<FileChange>,
    /// The text that the editor would hold if the user had typed nothing during this write.
    pub text_without_typing: Arc<str>,
    change_id: String,
    edit_ranges: Option<EditedRanges>,
}

/// What loading a file has replaced.
pub struct Load {
    /// The file's earlier text, if it is known and the editor did not have it.
    pub replaced_text: Option<Arc<str>>,
    /// The editor's earlier text.
    pub dropped_text: Arc<str>,
}

impl BufferWriter {
    pub fn new(editor: BrowserEditor, request: WriteRequest) -> Self {
        Self {
            editor,
            text_without_typing: request.document.text.clone(),
            document: request.document,
            notices: Vec::new(),
            has_taken_focus: false,
            autosave_repair: None,
            change_id: request.change_id,
            edit_ranges: request.edit_ranges,
        }
    }

    pub fn client(&self) -> &TabClient {
        self.editor.client()
    }

    pub fn get_record(&self) -> EditorRecord {
        self.editor.cache().get_record(self.client())
    }

    pub fn require_typing_pause(&self) -> Result<()> {
        let is_harmless = self.has_taken_focus || self.editor.capabilities().edits_in_place;
        if is_harmless || typing::get_retry_time(self.client(), self.document.has_user_edits).is_none() {
            return Ok(());
        }
        Err(Code::UserTyping
            .because("The user kept typing, and a write would take the keyboard from them, so nothing was changed.")
            .advise("Ask them to pause for five seconds, and try again."))
    }

    /// Whether the editor is known to have loaded or saved `file_text`.
    pub fn has_verified_base(&self, file_text: &str) -> bool {
        let record = self.get_record();
        record.verified_at.is_some() && record.base_revision == Some(Revision::from_text(file_text))
    }

    /// Makes the next checked save fail, although the page itself would overwrite the file.
    pub fn mark_conflict(&mut self) {
        self.update(EditorRecord { has_conflict: true, ..self.get_record() }, self.document.view.clone());
    }

    /// Gives the editor `text` by a compare-and-swap inside the page: one edit that is anchored on all that it
    /// displays. That fails if the middle has changed, and keeps what was typed at either end. An unconditional
    /// replace has no anchor, so it is reverted if it turns out to have replaced new typing.
    pub async fn replace_text(&mut self, text: &Arc<str>, is_unconditional: bool) -> Result<()> {
        let planned = self.document.view.clone();
        let record = self.get_record();
        if planned.markdown == *text {
            self.update(record.with_source(text), planned);
            return Ok(());
        } else if self.editor.capabilities().edits_in_place {
            return self.edit_in_place(text).await;
        }
        self.require_typing_pause()?;
        let client = self.client();
        let had_written = client.has_written();
        // If no answer comes, the editor may have either text.
        let sources = [text].into_iter().chain(record.sources.first()).cloned().collect();
        self.editor.cache().set_record(
            client,
            EditorRecord { sources, view_before_write: Some(planned.markdown.clone()), ..record.clone() },
        );
        let action = create_replacement(&planned.markdown, text, is_unconditional);
        let is_anchored = matches!(action, Action::ApplyMarkdownEdits { .. });
        let outcome = match send(client, action, &planned, Precondition::SameText).await {
            Ok(Exchange { before, after, .. })
                if before.file_path != planned.file_path || !(is_anchored || before.matches(&planned)) =>
            {
                let revert = create_replacement(&after.markdown, &before.markdown, false);
                send(client, revert, &after, Precondition::SameFile)
                    .await
                    .map_err(|_| concurrent_change_error(&before.markdown))?;
                client.set_written(had_written);
                typing::record_typing(client);
                Err(document_busy())
            }
            outcome => outcome,
        };
        let exchange = outcome.inspect_err(|error| {
            if error.code != Code::OutcomeUnknown {
                self.editor.cache().set_record(client, record.clone());
            }
        })?;
        self.update(self.observe_base(record, &exchange.before).with_source(text), exchange.after);
        self.record_focus_taken();
        Ok(())
    }

    /// Applies the change from `from` to `to`, and keeps whatever else has been typed. This is for the later operations
    /// of a write, which can no longer be planned again.
    pub async fn merge_change(&mut self, from: &str, to: &str) -> Result<()> {
        let path = self.document.path.clone();
        for _ in 0..super::MAX_MERGE_ATTEMPTS {
            let Some(merged) = merge(from, to, &self.document.text).filter(|_| self.document.path == path) else {
                break;
            };
            if merged == *self.document.text {
                return Ok(());
            }
            match self.replace_text(&merged.into(), false).await {
                Err(error) if error.code == Code::DocumentBusy => self.document = self.editor.read_document().await?,
                outcome => return outcome,
            }
        }
        Err(concurrent_change_error(to))
    }

    /// Makes the page save what it displays. Returns the exchange, and the true text of what it saved.
    pub async fn save(&mut self, path: Option<&WorkspacePath>) -> Result<(Exchange, Arc<str>)> {
        let action = Action::SaveDocument { path: path.map(ToString::to_string) };
        let exchange = send(self.client(), action, &self.document.view, Precondition::SameFile).await?;
        if exchange.before.file_path != self.document.view.file_path {
            return Err(outcome_unknown("The user opened another document at the moment of saving"));
        }
        let text = self.map_to_true_text(&exchange.before);
        if text == exchange.before.markdown {
            self.update(self.create_loaded_record(&text), exchange.after.clone());
        } else {
            // The file has the normalized form only until the load that follows.
            self.document =
                Arc::new(Document { text: text.clone(), view: exchange.after.clone(), ..(*self.document).clone() });
        }
        Ok((exchange, text))
    }

    /// Writes the open file and makes the editor load it, which is the only way to store a text that it normalizes.
    pub async fn write_and_load(&mut self, path: &WorkspacePath, text: &Arc<str>) -> Result<Load> {
        self.editor.check_path(path, Access::Overwrite)?;
        let (exchange, dropped_text) = self.send_load(Action::create(path, text, true)).await?;
        self.update(self.create_loaded_record(text), exchange.after);
        // An autosave may have come first, with nothing that the editor did not have.
        let replaced_text = exchange.replaced_text.filter(|replaced| *replaced != exchange.before.markdown);
        Ok(Load { replaced_text, dropped_text: dropped_text.unwrap_or_else(|| text.clone()) })
    }

    /// Opens another file. Returns the text that the editor dropped, if it was that of the planned document.
    pub async fn open(&mut self, path: &WorkspacePath) -> Result<Option<Arc<str>>> {
        self.editor.check_path(path, Access::Read)?;
        let closed = self.get_record();
        // A page also refuses to leave a file that it has merely normalized.
        let (exchange, dropped_text) = self.send_load(Action::open(path, self.document.view.dirty)).await?;
        let text = exchange.source.unwrap_or_else(|| exchange.after.markdown.clone());
        self.update(self.create_loaded_record(&text), exchange.after);
        self.autosave_repair = exchange
            .closed_file_text
            .and_then(|stored| normalization::create_autosave_repair(&closed, &stored, &exchange.before));
        Ok(dropped_text)
    }

    /// Sends a move or a delete that gives the open document another path, or none.
    pub async fn relocate(&mut self, action: Action) -> Result<()> {
        let after = send(self.client(), action, &self.document.view, Precondition::SameFile).await?.after;
        let record = self.get_record();
        let record = if after.file_path.is_some() {
            record
        } else {
            EditorRecord { sources: record.sources, ..EditorRecord::default() }
        };
        self.update(record, after);
        Ok(())
    }

    /// Sends only the changes. The page keeps typing that lies beside them.
    async fn edit_in_place(&mut self, text: &Arc<str>) -> Result<()> {
        let planned = self.document.view.clone();
        let record = self.get_record();
        let hunks = small_changes::between(&planned.markdown, text, self.edit_ranges.as_ref());
        let changes = TextChanges::new(&planned, text, hunks, !self.document.is_cached, self.change_id.clone());
        let exchange = send(self.client(), Action::ChangeText(changes), &planned, Precondition::SameText).await?;
        self.text_without_typing = text.clone();
        self.update(self.observe_base(record, &exchange.before).with_source(text), exchange.after);
        Ok(())
    }

    /// An edit may be planned on a cached text, so its own exchange can be the only sight of the clean document.
    fn observe_base(&self, record: EditorRecord, before: &EditorView) -> EditorRecord {
        if self.client().capabilities().normalizes_text {
            return record;
        } else if !before.dirty {
            return EditorRecord { base_text: Some(before.markdown.clone()), ..EditorRecord::default() };
        }
        let snapshot = self.client().snapshot();
        Some(record)
            .filter(|record| {
                (record.load_count, record.save_count) == (snapshot.history.load_count, snapshot.history.save_count)
            })
            .unwrap_or_default()
    }

    async fn send_load(&mut self, action: Action) -> Result<(Exchange, Option<Arc<str>>)> {
        self.require_typing_pause()?;
        let precondition = if self.has_taken_focus { Precondition::SameFile } else { Precondition::SameText };
        let exchange = send(self.client(), action, &self.document.view, precondition).await?;
        self.notices.extend(self.client().protocol.describe_load(&exchange.before, &exchange.after));
        self.record_focus_taken();
        let dropped_text = (exchange.before.file_path == self.document.view.file_path)
            .then(|| self.map_to_true_text(&exchange.before));
        Ok((exchange, dropped_text))
    }

    /// The true text of the document, now that the editor displays `view`.
    fn map_to_true_text(&self, view: &EditorView) -> Arc<str> {
        match &self.document.source_text {
            _ if view.markdown == self.document.view.markdown => self.document.text.clone(),
            Some(source) => Comparison::new(source, &view.markdown).map_edits_to_source().into(),
            None => view.markdown.clone(),
        }
    }

    fn record_focus_taken(&mut self) {
        let is_first = !std::mem::replace(&mut self.has_taken_focus, true);
        if is_first && self.client().capabilities().loses_focus && typing::has_typed_recently(self.client()) {
            self.notices.push(
                "The user typed in the last minute, and this moved their caret. Tell them to click back in.".to_owned(),
            );
        }
    }

    fn create_loaded_record(&self, text: &Arc<str>) -> EditorRecord {
        EditorRecord::from_file(text, Some(self.client().snapshot().unix_ms))
    }

    fn update(&mut self, record: EditorRecord, view: Arc<EditorView>) {
        let cache = self.editor.cache();
        cache.set_record(self.client(), EditorRecord { path: view.file_path.clone(), ..record });
        self.document = cache.resolve(self.client(), view, None);
    }
}

fn create_replacement(displayed: &str, text: &Arc<str>, is_unconditional: bool) -> Action {
    if is_unconditional || displayed.is_empty() {
        Action::ReplaceCurrentDocument { markdown: text.clone() }
    } else {
        Action::ApplyMarkdownEdits { edits: vec![Edit::replace(displayed, text)] }
    }
}

/// The error includes the text that could not be restored, since it may be the last copy.
fn concurrent_change_error(text: &str) -> Error {
    outcome_unknown("The document kept changing in the middle of the call")
        .advise("The editor should have this text, with the user's latest typing:")
        .showing(shorten(text, 20_000))
}
