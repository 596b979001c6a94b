use std::{
    fs,
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use super::{journal::Journal, segments::DAY_MICROSECONDS, *};
use crate::workspace::{
    Buffer, DirectoryBackup, FileAttributes, FileChange, FileContent, FileMetadata, Operation, SaveMode,
};

fn create_registry() -> (tempfile::TempDir, Registry) {
    let directory = tempfile::tempdir().unwrap();
    let registry = Registry::new(Some(directory.path().to_owned()));
    (directory, registry)
}

fn to_content(text: &str) -> FileContent {
    FileContent::Text(text.into())
}

fn create_edit(before: &str, after: &str) -> Change {
    let mut change = Change::new(Summary { id: generate_id(), ..Summary::default() }, ChangeWorkspace::default());
    let file = FileChange::new(&WorkspacePath::normalize("a.md"), to_content(before), to_content(after));
    change.set_operations(vec![Operation::WriteFile(file)], Vec::new(), Vec::new());
    change
}

fn list_files_recursively(directory: PathBuf) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { list_files_recursively(path) } else { vec![path] }).collect()
}

#[test]
fn every_kind_of_operation_round_trips() {
    let (_directory, registry) = create_registry();
    let [from, to] = ["x", "é"].map(WorkspacePath::normalize);
    let overwrite = |before| FileChange::new(&to, before, to_content("\u{FEFF}b\r\n"));
    let attributes =
        FileAttributes { owner: Some((1, 2)), modified: Some(SystemTime::now()), ..FileAttributes::default() };
    let directory_metadata =
        FileMetadata { mode: Some(0o700), has_byte_order_mark: false, attributes: Some(attributes.into()) };
    let backup = DirectoryBackup {
        directories: vec![to.clone()],
        metadata: vec![(to.clone(), directory_metadata.clone())],
        files: vec![overwrite(FileContent::Unavailable)],
        omissions: vec![from.to_string()],
    };
    let metadata = Some(FileMetadata { has_byte_order_mark: true, ..directory_metadata.clone() });
    let untitled = Buffer { path: None, text: "a".into(), unsaved_base: Some(Arc::default()) };
    let mut operations = vec![
        Operation::EditBuffer { from: untitled.clone(), to: untitled.with_text(&"c".into()) },
        Operation::SwitchBuffer { from: untitled, to: Buffer::saved(&to, &"b".into()) },
        Operation::SaveBuffer { file: overwrite(to_content("a")), mode: SaveMode::OverwroteExternal },
        Operation::WriteFile(FileChange::new(&to, to_content("a"), FileContent::Missing)),
        Operation::WriteFile(FileChange {
            metadata,
            ..FileChange::new(&to, FileContent::Missing, FileContent::Binary([0, 255].into()))
        }),
        Operation::WriteFile(overwrite(FileContent::Symlink(from.to_string()))),
        Operation::Move { from: from.clone(), to: to.clone() },
        Operation::CreateDirectory(to.clone()),
        Operation::SetDirectoryMetadata { path: to.clone(), metadata: directory_metadata },
        Operation::RemoveEmptyDirectory(to.clone()),
        Operation::DeleteDirectory { path: to.clone(), backup },
        Operation::PartialCopy { from: from.clone(), to: to.clone() },
        Operation::RemovePartialCopy { from: from.clone(), to },
        Operation::Unrecoverable(from.to_string()),
    ];
    // These make a pack.
    operations.extend((0..40).flat_map(|number| create_edit("", &number.to_string()).done));
    let mut change = create_edit("", "a");
    change.set_operations(operations.clone(), operations[..2].to_vec(), operations[2..].to_vec());
    Journal::new(registry.clone()).save(&mut change).unwrap();
    let loaded = Journal::new(registry).list(None).next().unwrap().load().unwrap();
    let describe =
        |change: &Change| format!("{:?}", (&change.summary, &change.done, &change.pending, &change.remaining));
    assert_eq!(describe(&loaded), describe(&change));
}

/// Makes every segment and asset two days older.
fn age_journal(journal: &Journal) {
    for entry in fs::read_dir(journal.registry().history_directory()).unwrap().map(Result::unwrap) {
        if let Ok(start_time) = entry.file_name().to_str().unwrap().parse::<u64>() {
            fs::rename(entry.path(), entry.path().with_file_name((start_time - 2 * DAY_MICROSECONDS).to_string()))
                .unwrap();
        } else {
            let time = SystemTime::now() - Duration::from_micros(2 * DAY_MICROSECONDS);
            for asset in list_files_recursively(entry.path()) {
                fs::File::options().write(true).open(asset).unwrap().set_modified(time).unwrap();
            }
        }
    }
}

#[test]
fn only_changes_that_are_over_a_day_old_are_evicted() {
    let (_directory, registry) = create_registry();
    let mut journal = Journal::new(registry);
    journal.segments.max_bytes = 20 * limits::MIB;
    journal.segments.max_recent_bytes = 32 * limits::MIB;
    let save = |number: usize| {
        let mut change = create_edit("", &format!("{number}{}", " ".repeat(limits::MIB)));
        journal.save(&mut change).map(|()| change.summary.id)
    };
    let list_ids = || journal.list(None).map(|record| record.id).collect::<Vec<_>>();
    let mut ids: Vec<String> = (0..40).map_while(|number| save(number).ok()).collect();
    ids.reverse();
    assert!((24..32).contains(&ids.len()), "{}", ids.len());
    assert!(save(40).unwrap_err().to_string().contains("limit of 32 MiB"));
    assert_eq!(list_ids(), ids);

    age_journal(&journal);
    ids.insert(0, save(41).unwrap());
    let retained = list_ids();
    assert!((8..20).contains(&retained.len()) && ids.starts_with(&retained), "{}", retained.len());
    let count_for = |path| journal.list(Some(&WorkspacePath::normalize(path))).count();
    assert_eq!([count_for("A.md"), count_for("b.md")], [retained.len(), 1], "only the current segment has no index");
}

#[test]
fn assets_evict_only_older_assets() {
    let (_directory, registry) = create_registry();
    let mut journal = Journal::new(registry);
    journal.segments.assets.max_bytes = 3 * limits::MIB;
    let save_delete = |byte: u8| {
        let mut change = create_edit("chapter", "");
        let asset = FileContent::Binary(vec![byte; 2 * limits::MIB].into());
        change.done.push(Operation::WriteFile(FileChange::new(
            &WorkspacePath::normalize("a.png"),
            asset,
            FileContent::Missing,
        )));
        journal.save(&mut change).unwrap();
    };
    save_delete(1);
    assert_eq!(journal.segments.assets.get_available_bytes(), limits::MIB);
    age_journal(&journal);
    assert_eq!(journal.segments.assets.get_available_bytes(), 3 * limits::MIB);
    save_delete(2);
    let [newer, older] = [0, 1].map(|index| journal.list(None).nth(index).unwrap().load().unwrap());
    assert!(matches!(newer.done[..], [Operation::WriteFile(_), Operation::WriteFile(_)]));
    assert!(matches!(older.done[..], [Operation::WriteFile(_), Operation::Unrecoverable(_)]));
}

#[test]
fn a_change_expires_after_thirty_days() {
    for (days, is_listed, is_on_disk) in [(29, true, true), (30, false, true), (31, false, false)] {
        let (directory, registry) = create_registry();
        let journal = Journal::new(registry);
        let mut change = create_edit("a", "b");
        change.summary.microseconds -= days * DAY_MICROSECONDS;
        journal.save(&mut change).unwrap();
        let segment = fs::read_dir(journal.registry().history_directory()).unwrap().next().unwrap().unwrap().path();
        fs::rename(&segment, segment.with_file_name(change.summary.microseconds.to_string())).unwrap();
        assert_eq!(journal.list(None).count() > 0, is_listed);
        assert_eq!(!list_files_recursively(directory.path().to_owned()).is_empty(), is_on_disk);
    }
}

#[test]
fn a_history_in_memory_evicts_the_oldest() {
    let history = History::default();
    let mut changes = vec![create_edit("", &"x".repeat(limits::TEXT_BYTES)); 9];
    for change in &mut changes {
        change.summary = create_edit("a", "b").summary;
        history.save(change);
    }
    assert_eq!(history.get(&changes[0].summary.id).unwrap_err().code, Code::NothingToUndo);
    assert!(history.get(&changes[2].summary.id).is_ok());
}
