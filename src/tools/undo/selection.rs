//! Narrows a change to the hunks that a call selects, and that are not yet in the state that it asks for.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use super::Undo;
use crate::{
    error::{Code, Result, refuse},
    history::{Change, HunkSet, Summary, UndoScope},
    list::format_quoted,
    markdown::word_diff,
    parallel,
    tools::history::{Part, Parts, find_indivisibility, get_edit},
    workspace::{FileChange, MoveMap, Operation, WorkspacePath, name_document},
};

pub struct Selection {
    /// The selected part of the change, in the direction in which it was made.
    pub operations: Vec<Operation>,
    pub scope: UndoScope,
}

/// The texts between which a selected part moves: without its selected hunks, and with them.
type Edit = Option<[Arc<str>; 2]>;

/// `moves` has the later moves, so that `paths` can name a file as it is called now.
pub fn select(call: &Undo, change: &Change, moves: &MoveMap) -> Result<Selection> {
    let Summary { id, .. } = &change.summary;
    let is_redo = call.redo == Some(true);
    let whole = || Selection {
        operations: change.attempted().cloned().collect(),
        scope: UndoScope { is_redo, ..UndoScope::default() },
    };
    if call.paths.is_none() && call.hunks.is_none() && !change.summary.is_partly_undone() {
        return Ok(whole());
    }
    let parts = Parts::new(change);
    let counts = parallel::map(&parts.all, Part::count_hunks);
    let mut all_hunks = HunkSet::new();
    for (part, count) in parts.all.iter().zip(&counts) {
        all_hunks.entry(part.path.clone()).or_default().extend(part.first_number..part.first_number + count);
    }
    let named_paths = change.attempted().flat_map(Operation::paths).chain(all_hunks.keys()).collect();
    let paths = select_paths(call, &named_paths, moves)?;
    let mut hunks: HunkSet = all_hunks
        .iter()
        .filter(|(path, _)| paths.contains(path))
        .map(|(path, numbers)| (path.clone(), numbers.clone()))
        .collect();
    if let Some(numbers) = &call.hunks {
        select_numbers(&mut hunks, numbers)?;
    }
    if paths.len() == named_paths.len() && hunks == all_hunks && !change.summary.is_partly_undone() {
        return Ok(whole());
    } else if let Some(reason) = find_indivisibility(change) {
        return Err(Code::InvalidArguments
            .because(format!("Change {id} cannot be undone in part, since {reason}."))
            .advise("Nothing was changed. Without paths and hunks, the call reverts all of it."));
    }
    for (path, numbers) in &mut hunks {
        numbers.retain(|number| change.summary.is_hunk_undone(path, *number) == is_redo);
    }
    hunks.retain(|_, numbers| !numbers.is_empty());
    if hunks.is_empty() {
        refuse!(
            NothingToUndo,
            "That part of change {id} is {}.",
            if is_redo { "not undone" } else { "undone already" }
        );
    }

    let edits = parallel::map(&parts.all, |part| select_texts(part, hunks.get(&part.path)?, &change.summary));
    let is_left = |(path, numbers): (&WorkspacePath, &BTreeSet<usize>)| {
        let is_selected = |number| hunks.get(path).is_some_and(|selected| selected.contains(number));
        numbers.iter().any(|number| !is_selected(number) && !change.summary.is_hunk_undone(path, *number))
    };
    // Directories are removed or restored along with the last hunk. A file's own write creates those that it needs.
    let has_directories = !is_redo && !all_hunks.iter().any(is_left);
    let find_edit = |path: &str, edit: Option<[&Arc<str>; 2]>| edits[parts.find(path, edit)?].clone();
    let operations = change.attempted().filter_map(|operation| narrow(operation, &find_edit, has_directories));
    let operations = operations.flatten().collect();
    Ok(Selection { operations, scope: UndoScope { hunks, hunk_count: counts.iter().sum(), is_redo } })
}

/// Those of `known` that the `paths` argument selects. Each item is a file, a directory, or one of those after `!`.
fn select_paths<'a>(
    call: &Undo,
    known: &BTreeSet<&'a WorkspacePath>,
    moves: &MoveMap,
) -> Result<HashSet<&'a WorkspacePath>> {
    let mut by_name = HashMap::<WorkspacePath, Vec<&WorkspacePath>>::new();
    for &path in known {
        let names = [
            path.clone(),
            moves.to_new_path(path),
            WorkspacePath::normalize(name_document(Some(&**path).filter(|path| !path.is_empty()))),
        ];
        for name in names.iter().flat_map(|name| name.ancestors().chain([name.clone()])) {
            by_name.entry(name).or_default().push(path);
        }
    }
    let mut by_folded_name = HashMap::<WorkspacePath, Vec<&WorkspacePath>>::new();
    for (name, paths) in &by_name {
        by_folded_name.entry(name.fold()).or_default().extend(paths);
    }
    let find = |text: &str| {
        let cleaned = || WorkspacePath::normalize(&text.trim().replace('\\', "/")).fold();
        by_name.get(text).or_else(|| by_folded_name.get(&cleaned()))
    };
    let [mut included, mut excluded] = <[HashSet<&WorkspacePath>; 2]>::default();
    for text in call.paths.iter().flatten() {
        match (find(text), text.strip_prefix('!').and_then(find)) {
            (Some(paths), _) => included.extend(paths),
            (None, Some(paths)) => excluded.extend(paths),
            (None, None) => refuse!(
                InvalidArguments,
                "That change has no path {text:?}. It has {}.",
                format_quoted(known.iter().copied())
            ),
        }
    }
    if call.paths.as_ref().is_some_and(Vec::is_empty) {
        refuse!(InvalidArguments, "paths must not be empty. Leave it out to select every file.");
    }
    let is_selected =
        |path: &&WorkspacePath| (included.is_empty() || included.contains(path)) && !excluded.contains(path);
    Ok(known.iter().copied().filter(is_selected).collect())
}

fn select_numbers(hunks: &mut HunkSet, numbers: &[usize]) -> Result<()> {
    let path_count = hunks.len();
    let Some((path, known)) = hunks.iter_mut().next().filter(|_| path_count == 1) else {
        refuse!(InvalidArguments, "Each file has its own hunk numbers, so hunks needs exactly one file in paths.");
    };
    if numbers.is_empty() || !numbers.iter().all(|number| known.contains(number)) {
        refuse!(
            InvalidArguments,
            "hunks must have numbers from 1 to {}, as history shows them for {path:?}.",
            known.len()
        );
    }
    *known = numbers.iter().copied().collect();
    Ok(())
}

/// `None` if `part` has none of the `selected` hunks. Hunks that are undone already are in neither text.
fn select_texts(part: &Part, selected: &BTreeSet<usize>, summary: &Summary) -> Option<Edit> {
    let Some([before, after]) = &part.edit else { return selected.contains(&part.first_number).then_some(None) };
    let hunks: Vec<_> = word_diff::list_hunks(before, after).zip(part.first_number..).collect();
    let build_text = |has_selected: bool| {
        let is_applied = |number: &usize| {
            if selected.contains(number) { has_selected } else { !summary.is_hunk_undone(&part.path, *number) }
        };
        let mut text = String::new();
        let mut copied = 0;
        for word in hunks.iter().filter(|(_, number)| is_applied(number)).flat_map(|(words, _)| words) {
            text.extend([&before[copied..word.old.start], &after[word.new.clone()]]);
            copied = word.old.end;
        }
        Arc::from(text + &before[copied..])
    };
    hunks.iter().any(|(_, number)| selected.contains(number)).then(|| Some([false, true].map(build_text)))
}

/// What is selected of `operation`. `find_edit` gives `None` for a part that is not selected.
fn narrow(
    operation: &Operation,
    find_edit: &impl Fn(&str, Option<[&Arc<str>; 2]>) -> Option<Edit>,
    has_directories: bool,
) -> Option<Vec<Operation>> {
    let narrow_file = |file: &FileChange| {
        let to_edit = |[before, after]: [Arc<str>; 2]| FileChange {
            before: (&before).into(),
            after: (&after).into(),
            ..file.clone()
        };
        Some(find_edit(&file.path, get_edit(file))?.map_or_else(|| file.clone(), to_edit))
    };
    Some(match operation {
        Operation::EditBuffer { from, to } => {
            let [before, after] = find_edit(to.path.as_deref().unwrap_or_default(), Some([&from.text, &to.text]))??;
            vec![Operation::EditBuffer { from: from.with_text(&before), to: to.with_text(&after) }]
        }
        Operation::SaveBuffer { file, mode } => vec![Operation::SaveBuffer { file: narrow_file(file)?, mode: *mode }],
        Operation::WriteFile(file) => vec![Operation::WriteFile(narrow_file(file)?)],
        Operation::DeleteDirectory { path, backup } => {
            let files = backup.files.iter().filter_map(narrow_file);
            if has_directories {
                let backup = crate::workspace::DirectoryBackup { files: files.collect(), ..backup.clone() };
                vec![Operation::DeleteDirectory { path: path.clone(), backup }]
            } else {
                files.map(Operation::WriteFile).collect()
            }
        }
        _ => vec![has_directories.then(|| operation.clone())?],
    })
}
