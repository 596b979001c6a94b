//! Writes the true text to the open file, with as few loads as possible.
//!
//! The page's own save needs no load, and can tell whether another program has changed the file. But it writes what the
//! editor displays, so a text that the editor normalizes needs a load.

use std::sync::Arc;

use super::{buffer::BufferWriter, exchange::displays};
use crate::{
    error::{Code, Error, Result},
    markdown::short_diff,
    workspace::{
        Access, Buffer, FileChange, FileContent, FileMetadata, LiveEditor, Operation, SaveMode, strip_byte_order_mark,
    },
};

impl BufferWriter {
    /// If the editor can display the file's new text, it holds that text for the moment of saving.
    pub async fn save_file(&mut self, file: &FileChange, mode: SaveMode, done: &mut Vec<Operation>) -> Result<()> {
        let Some(text) = file.after.text() else { return Ok(()) };
        let record = self.get_record();
        let normalizes_text = self.client().capabilities().normalizes_text;
        let is_based_on = |before: &Arc<str>| {
            if normalizes_text { self.has_verified_base(before) } else { !record.has_other_base(before) }
        };
        let has_current_base = file.before.text().is_none_or(|before| !record.has_conflict && is_based_on(before));
        // The base of a normalizing editor may be merely unknown, and its own save is then the check.
        if mode == SaveMode::Checked && (record.has_conflict || !(has_current_base || normalizes_text)) {
            return Err(save_conflict(file, text));
        }
        let buffer_text = self.document.text.clone();
        // Typing since the plan is saved too, rather than removed from under the caret and restored.
        let includes_typing = self.editor.capabilities().edits_in_place && *text == self.text_without_typing;
        let text = if includes_typing { &buffer_text } else { text };
        let can_display = self.editor.normalize(&file.path, text).is_none();
        if can_display {
            self.replace_text(text, false).await?;
        }
        let metadata =
            self.editor.attachment.as_ref().and_then(|attachment| attachment.directory.read_metadata(&file.path));
        let mut written = FileChange { after: FileContent::Missing, ..file.clone() };
        let outcome = self
            .write_open_file(text, mode != SaveMode::Checked || (has_current_base && normalizes_text), &mut written)
            .await;
        if written.after.exists() {
            if let Some(attachment) = &self.editor.attachment {
                let has_byte_order_mark = file.metadata.as_ref().is_some_and(|planned| planned.has_byte_order_mark);
                let metadata = FileMetadata { has_byte_order_mark, ..metadata.unwrap_or_default() };
                attachment.directory.finish_page_write(&file.path, &metadata);
            }
            let overwrote_external = (!has_current_base && mode != SaveMode::Checked) || written.before != file.before;
            done.push(Operation::SaveBuffer {
                file: written,
                mode: if overwrote_external { SaveMode::OverwroteExternal } else { SaveMode::Unchecked },
            });
        }
        if can_display && !outcome.as_ref().is_err_and(|error| error.code == Code::OutcomeUnknown) {
            self.merge_change(text, &buffer_text).await?;
        }
        if mode == SaveMode::RestoreExternal {
            self.mark_conflict();
        }
        outcome
    }

    /// Whether the page's own save can do the first two `operations`, a write and a switch to that file, with no load.
    pub fn can_save_as(&self, operations: &[Operation]) -> bool {
        let [Operation::WriteFile(file), Operation::SwitchBuffer { from, to }, ..] = operations else { return false };
        to.path.as_ref() == Some(&file.path)
            && file.metadata.is_none()
            && [Some(&from.text), Some(&to.text), file.after.text()] == [Some(&self.document.view.markdown); 3]
            && self.editor.check_path(&file.path, Access::Overwrite).is_ok()
    }

    pub async fn save_as(
        &mut self,
        file: &FileChange,
        from: &Buffer,
        to: &Buffer,
        done: &mut Vec<Operation>,
    ) -> Result<()> {
        let (exchange, text) = self.save(Some(&file.path)).await?;
        let mut written = FileChange { after: (&exchange.before.markdown).into(), ..file.clone() };
        let outcome = self.require_replaced(&file.before, exchange.replaced_text, &mut written);
        let repair = FileChange { before: written.after.clone(), after: (&text).into(), ..file.clone() };
        done.extend([
            Operation::WriteFile(written),
            Operation::change_buffer(from.with_text(&text), to.with_text(&text)),
        ]);
        if outcome.is_err() || exchange.before.markdown == text {
            return outcome;
        }
        // A key at the last moment made the editor normalize the text.
        self.has_taken_focus = true;
        self.save_file(&repair, SaveMode::Unchecked, done).await
    }

    /// Keeps `written` equal to what has happened to the file.
    async fn write_open_file(&mut self, text: &Arc<str>, may_overwrite: bool, written: &mut FileChange) -> Result<()> {
        let can_load = self.editor.check_path(&written.path, Access::Overwrite).is_ok();
        let is_displayed = self.document.view.markdown == *text;
        if !is_displayed && !can_load {
            return Err(unfaithful_save(&written.path, text, &self.document.view.markdown));
        } else if !is_displayed {
            self.require_typing_pause()?;
        }
        if is_displayed || !may_overwrite {
            match self.save(None).await {
                Ok((exchange, true_text)) => {
                    written.after = (&exchange.before.markdown).into();
                    if (is_displayed && exchange.before.markdown == true_text) || !can_load {
                        return Ok(());
                    }
                    self.has_taken_focus = true;
                }
                // After a reload a page cannot tell what it loaded, and refuses as it does in a conflict.
                Err(error) if error.code == Code::ActionFailed && may_overwrite && can_load => {}
                Err(error) if error.code == Code::ActionFailed && !may_overwrite => {
                    return Err(save_conflict(written, text));
                }
                Err(error) => return Err(error),
            }
        }
        let expected = if written.after.exists() { &written.after } else { &written.before }.clone();
        let load = self.write_and_load(&written.path, text).await?;
        written.after = text.into();
        self.merge_change(text, &load.dropped_text).await?;
        self.require_replaced(&expected, load.replaced_text, written)
    }

    /// Fails if the write has replaced an unexpected text, which `written` then holds for the rollback.
    fn require_replaced(
        &self,
        expected: &FileContent,
        replaced: Option<Arc<str>>,
        written: &mut FileChange,
    ) -> Result<()> {
        let is_expected = |replaced: &Arc<str>| {
            expected.text().is_some_and(|text| displays(self.client(), strip_byte_order_mark(text), replaced))
        };
        let Some(replaced) =
            replaced.filter(|replaced| !is_expected(replaced) && *expected != FileContent::Unavailable)
        else {
            return Ok(());
        };
        written.before = FileContent::Text(replaced);
        Err(save_conflict(written, written.after.text_or_empty()))
    }
}

fn unfaithful_save(path: &str, text: &str, displayed: &str) -> Error {
    Code::UnfaithfulSave
        .because(format!("The tab can write {path:?} only as its editor shows it, so nothing was saved."))
        .pass_value("path", &format!("{path}.md"), "save the true text under another name")
        .pass("acceptReformatting", "save it with these changes")
        .showing(short_diff::short(text, displayed))
}

pub fn save_conflict(file: &FileChange, text: &str) -> Error {
    let path = &file.path;
    Code::FileChanged
        .because(format!(
            "{path:?} has changed on disk since the editor loaded it, or the page was reloaded and cannot tell, so it \
             was not saved."
        ))
        .call("read_file", "see what is there")
        .advise("Saving under another path keeps both.")
        .pass("overwrite", "make these changes to it")
        .showing(short_diff::short(file.before.text_or_empty(), text))
}
