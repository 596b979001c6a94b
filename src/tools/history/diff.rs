//! Describes a change as a diff.

use std::sync::Arc;

use super::parts::{Parts, find_indivisibility, get_edit};
use crate::{
    history::{Change, ChangeState, Summary},
    markdown::word_diff,
    tools::paging::DiffPiece,
    workspace::{FileChange, FileContent, Operation},
};

/// What an operation did to one path.
pub struct PathChange<'a> {
    pub path: &'a str,
    pub description: String,
    pub before: &'a str,
    pub after: &'a str,
    /// The other end of a move.
    pub other_path: Option<&'a str>,
    /// The path and the number of its first hunk, if it can be undone by itself.
    pub numbering: Option<(&'a str, usize)>,
    /// It changed a text that exists before and after.
    pub is_edit: bool,
}

pub fn list_path_changes(change: &Change, matches_filter: impl Fn(&str) -> bool) -> Vec<PathChange<'_>> {
    let parts = if find_indivisibility(change).is_some() { Parts::default() } else { Parts::new(change) };
    let pending_suffix =
        if change.summary.state == ChangeState::Kept { ", if the website has saved it" } else { ", perhaps" };
    let mut changes = Vec::new();
    for (operations, suffix) in [(&change.done, ""), (&change.pending, pending_suffix)] {
        let significant =
            operations.iter().filter(|operation| !operation.is_no_op() && !is_also_saved(operation, operations));
        let described = significant.flat_map(|operation| describe_operation(operation, &parts));
        changes.extend(described.map(|change| PathChange { description: change.description + suffix, ..change }));
    }
    changes.extend(change.summary.remaining_files.iter().map(|path| PathChange::new(path, "not done")));
    changes.retain(|change| matches_filter(change.path));
    changes
}

/// A line that starts with `---` for each path, and under it the diff of any text.
pub fn to_diff_pieces<'a>(changes: Vec<PathChange<'a>>, summary: &'a Summary) -> Vec<DiffPiece<'a>> {
    let format_state = |is_undone: bool, text| if is_undone && summary.is_partly_undone() { text } else { "" };
    let mut pieces = Vec::new();
    for PathChange { path, description, before, after, numbering, is_edit, .. } in changes {
        let is_undone = numbering.is_some_and(|(path, number)| !is_edit && summary.is_hunk_undone(path, number));
        pieces
            .push(DiffPiece::from_line(format!("--- {path} ({description}{})\n", format_state(is_undone, ", undone"))));
        pieces.push(match numbering.filter(|_| is_edit) {
            Some((path, first_number)) => DiffPiece::new(move |skipped_count| {
                word_diff::format_hunks(before, after).zip(first_number..).skip(skipped_count).map(
                    move |(row, number)| {
                        format!("#{number}{} {row}", format_state(summary.is_hunk_undone(path, number), " (undone)"))
                    },
                )
            }),
            None => DiffPiece::from_texts(before, after),
        });
    }
    pieces
}

impl<'a> PathChange<'a> {
    fn new(path: &'a str, description: &str) -> Self {
        Self {
            path,
            description: description.to_owned(),
            before: "",
            after: "",
            other_path: None,
            numbering: None,
            is_edit: false,
        }
    }

    fn with_texts(self, before: &'a str, after: &'a str) -> Self {
        Self { before, after, is_edit: true, ..self }
    }
}

fn describe_operation<'a>(operation: &'a Operation, parts: &Parts) -> Vec<PathChange<'a>> {
    let number = |path: &'a str, edit: Option<[&Arc<str>; 2]>| {
        parts.find(path, edit).map(|index| (path, parts.all[index].first_number))
    };
    let mut changes = match operation {
        Operation::EditBuffer { from, to } => vec![PathChange {
            numbering: number(to.path.as_deref().unwrap_or_default(), Some([&from.text, &to.text])),
            ..PathChange::new(to.name(), "edited in the editor").with_texts(&from.text, &to.text)
        }],
        Operation::SwitchBuffer { from, to } if from.text == to.text => {
            vec![PathChange::new(from.name(), &format!("open as {}", to.name()))]
        }
        Operation::SwitchBuffer { from, to } => {
            let dropped = from
                .unsaved_base
                .as_ref()
                .map(|base| PathChange::new(from.name(), "unsaved changes dropped").with_texts(&from.text, base));
            let restored = to
                .unsaved_base
                .as_ref()
                .map(|base| PathChange::new(to.name(), "unsaved changes restored").with_texts(base, &to.text));
            dropped.into_iter().chain(restored).collect()
        }
        Operation::Move { from, to } => [(from, "to", to), (to, "from", from)]
            .map(|(path, direction, other)| PathChange {
                other_path: Some(other),
                ..PathChange::new(path, &format!("moved {direction} {other}"))
            })
            .into(),
        Operation::CreateDirectory(path) => vec![PathChange::new(path, "folder created")],
        Operation::RemoveEmptyDirectory(path) => vec![PathChange::new(path, "folder deleted")],
        Operation::DeleteDirectory { path, backup } => {
            let omissions =
                backup.omissions.iter().map(|omission| PathChange::new(path, &format!("not kept: {omission}")));
            [PathChange::new(path, "folder deleted")].into_iter().chain(omissions).collect()
        }
        Operation::PartialCopy { from, to } => vec![PathChange::new(to, &format!("partial copy of {from}"))],
        Operation::RemovePartialCopy { from, to } => {
            vec![PathChange::new(to, &format!("partial copy of {from} deleted"))]
        }
        Operation::Unrecoverable(description) => vec![PathChange::new(description, "not kept")],
        Operation::SaveBuffer { .. } | Operation::WriteFile(_) | Operation::SetDirectoryMetadata { .. } => Vec::new(),
    };
    changes.extend(operation.files().iter().map(|file| {
        PathChange {
            numbering: number(&file.path, get_edit(file)),
            is_edit: get_edit(file).is_some(),
            ..PathChange::new(&file.path, describe_file_change(file))
                .with_texts(file.before.text_or_empty(), file.after.text_or_empty())
        }
    }));
    changes
}

fn describe_file_change(file: &FileChange) -> &'static str {
    match (&file.before, file.is_delete()) {
        _ if file.after.is_raw() => "restored",
        (FileContent::Missing, _) => "created",
        (FileContent::Unavailable, false) => "overwritten, and not kept",
        (FileContent::Unavailable, true) => "deleted, and not kept",
        (_, false) => "changed",
        (_, true) => "deleted",
    }
}

/// An edit of the open file by its path takes two operations, but is one change.
fn is_also_saved(operation: &Operation, operations: &[Operation]) -> bool {
    let (Operation::EditBuffer { from, to } | Operation::SwitchBuffer { from, to }) = operation else { return false };
    let mut files = operations.iter().flat_map(Operation::files);
    files.any(|file| file.before.text() == Some(&from.text) && file.after.text() == Some(&to.text))
}
