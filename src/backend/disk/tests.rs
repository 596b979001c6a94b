//! Another program acts between the steps of a write.

use std::{
    fs,
    io::Write,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::PathBuf,
};

use super::{displaced::Displaced, failure::WriteError, read::RawContent, staged::StagedWrite, *};
use crate::workspace::{FileContent, invert};

struct Fixture {
    store: DiskStore,
    directory: tempfile::TempDir,
}

impl Fixture {
    /// It has `d/a.md`, which holds "old\n".
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        fs::create_dir_all(directory.path().join("root/d")).unwrap();
        let store = DiskStore::open(&directory.path().join("root").into(), Arc::default(), Duration::MAX).unwrap();
        store.root.write("d/a.md", "old\n").unwrap();
        Self { store, directory }
    }

    fn resolve(&self, path: &str) -> PathBuf {
        self.store.path.join(path)
    }

    fn read(&self, path: &str) -> String {
        self.store.root.read_to_string(path).unwrap()
    }

    fn list_names(&self) -> Vec<String> {
        let entries = self.store.root.read_dir("d").unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn apply(&self, operations: &[Operation]) -> Result<()> {
        BatchWriter::new(&self.store, &mut Applied::default()).apply(operations, &Counter::default())
    }

    /// Stages `change`, runs `interfere`, and commits.
    fn commit_after<'a>(
        &self,
        change: &'a FileChange,
        interfere: impl FnOnce(),
    ) -> Result<Option<Displaced<'a>>, WriteError> {
        let (write, _) = StagedWrite::new(&self.store.root, change).unwrap();
        interfere();
        write.commit(self.store.cursor().open_parent(&change.path)?.0, &mut Applied::default())
    }

    fn open_for_append(&self) -> fs::File {
        fs::File::options().append(true).open(self.resolve("d/a.md")).unwrap()
    }
}

fn create_change(path: &str, before: Option<&str>, after: Option<&str>) -> FileChange {
    let [before, after] =
        [before, after].map(|text| text.map_or(FileContent::Missing, |text| FileContent::Text(text.into())));
    FileChange::new(&WorkspacePath::normalize(path), before, after)
}

fn create_edit() -> FileChange {
    create_change("d/a.md", Some("old\n"), Some("new\n"))
}

/// Gives user 12345 write access, and the group none, in the layout of `linux/posix_acl_xattr.h`.
fn create_acl() -> Vec<u8> {
    let entries =
        [(0x01_u16, 6_u16, u32::MAX), (0x02, 6, 12345), (0x04, 0, u32::MAX), (0x10, 6, u32::MAX), (0x20, 0, u32::MAX)];
    let encode = |(tag, permissions, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &permissions.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    [2_u32.to_le_bytes().to_vec(), entries.map(encode).concat()].concat()
}

#[test]
fn a_save_just_before_the_exchange_is_put_back() {
    let fixture = Fixture::new();
    let save_in_place = || fs::write(fixture.resolve("d/a.md"), "OLD\n").unwrap();
    let save_by_rename = || {
        fs::write(fixture.resolve("b"), "OLD\n").unwrap();
        fs::rename(fixture.resolve("b"), fixture.resolve("d/a.md")).unwrap();
    };
    for save in [&save_in_place as &dyn Fn(), &save_by_rename] {
        fs::write(fixture.resolve("d/a.md"), "old\n").unwrap();
        assert!(matches!(fixture.commit_after(&create_edit(), save), Err(WriteError::Changed)));
        assert_eq!((fixture.read("d/a.md"), fixture.list_names()), ("OLD\n".into(), vec!["a.md".into()]));
    }
}

#[test]
fn a_file_that_is_open_for_writing_is_not_replaced() {
    let fixture = Fixture::new();
    let mut log = fixture.open_for_append();
    assert!(matches!(fixture.commit_after(&create_edit(), || ()), Err(WriteError::OpenElsewhere)));
    log.write_all(b"late\n").unwrap();
    assert_eq!(fixture.read("d/a.md"), "old\nlate\n");
}

#[test]
fn a_late_write_to_the_displaced_file_is_carried_over_or_kept() {
    for (late_text, expected_text, copy_count) in [("old\nlate\n", "new\nlate\n", 0), ("other\n", "new\n", 1)] {
        let fixture = Fixture::new();
        let change = create_edit();
        let displaced = fixture.commit_after(&change, || ()).unwrap().unwrap();
        fs::write(fixture.resolve("d").join(&fixture.list_names()[0]), late_text).unwrap();
        let mut applied = Applied::default();
        applied.conflict_copies.extend(displaced.discard());
        assert_eq!(fixture.read("d/a.md"), expected_text);
        assert_eq!([applied.conflict_copies.len(), fixture.list_names().len() - 1], [copy_count; 2]);
        assert!(
            applied
                .conflict_copies
                .iter()
                .all(|copy| copy.starts_with("d/a (conflict ") && fixture.read(copy) == late_text)
        );
    }
}

#[test]
fn a_delete_puts_back_what_it_did_not_expect() {
    let fixture = Fixture::new();
    let parent = fixture.store.root.open_dir("d").unwrap();
    let path = WorkspacePath::normalize("d/a.md");
    let outcome = Displaced::delete(&parent, &path, RawContent::Regular(b"older\n".into()), &mut Applied::default());
    assert!(matches!(outcome, Err(WriteError::Changed)));
    assert_eq!((fixture.read("d/a.md"), fixture.list_names().len()), ("old\n".into(), 1));
}

#[test]
fn a_create_or_a_move_replaces_nothing() {
    let fixture = Fixture::new();
    let change = create_change("d/b.md", None, Some("ours"));
    let outcome = fixture.commit_after(&change, || fs::write(fixture.resolve("d/b.md"), "theirs").unwrap());
    assert_eq!(outcome.err().unwrap().into_error(&change.path).code, Code::AlreadyExists);
    let operation = Operation::Move { from: WorkspacePath::normalize("d/a.md"), to: change.path.clone() };
    assert_eq!(fixture.apply(&[operation]).unwrap_err().code, Code::AlreadyExists);
    assert_eq!((fixture.read("d/b.md"), fixture.list_names().len()), ("theirs".into(), 2));
}

#[test]
fn a_directory_that_has_left_the_workspace_is_not_written() {
    let fixture = Fixture::new();
    let outside = fixture.directory.path().join("outside");
    let replace_directory = || {
        fs::rename(fixture.resolve("d"), &outside).unwrap();
        fs::create_dir(fixture.resolve("d")).unwrap();
    };
    assert!(matches!(fixture.commit_after(&create_edit(), replace_directory), Err(WriteError::Changed)));
    assert_eq!(fs::read_to_string(outside.join("a.md")).unwrap(), "old\n");
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 1);

    fs::rename(fixture.resolve(""), fixture.directory.path().join("moved")).unwrap();
    let create = Operation::WriteFile(create_change("b.md", None, Some("b")));
    assert_eq!(fixture.apply(&[create]).unwrap_err().code, Code::FileNotFound);
}

#[test]
fn an_edit_and_an_undone_delete_keep_attributes() {
    let fixture = Fixture::new();
    let path = WorkspacePath::normalize("d/a.md");
    let file = fixture.resolve(&path);
    xattr::set(&file, "user.tag", b"red").unwrap();
    xattr::set(&file, "system.posix_acl_access", &create_acl()).unwrap();
    // Only root may give a file away.
    let _ = std::os::unix::fs::chown(&file, Some(1234), Some(5678));
    let expected = fixture.store.read_metadata(&path).unwrap();
    fixture.apply(&[Operation::WriteFile(create_edit())]).unwrap();
    assert_eq!(fixture.store.read_metadata(&path).unwrap(), expected);

    let attributes = fixture.store.read_attributes(&path).unwrap();
    let metadata = Some(FileMetadata { attributes: Some(attributes.clone().into()), ..expected.clone() });
    let delete = [Operation::WriteFile(FileChange { metadata, ..create_change(&path, Some("new\n"), None) })];
    fixture.apply(&delete).unwrap();
    fixture.apply(&invert(&delete)).unwrap();
    assert_eq!(fixture.store.read_attributes(&path).unwrap(), attributes);
    assert_eq!(fixture.store.read_metadata(&path).unwrap(), expected);
}

#[test]
fn a_replacement_does_not_inherit_the_default_acl() {
    let fixture = Fixture::new();
    fs::set_permissions(fixture.resolve("d/a.md"), fs::Permissions::from_mode(0o640)).unwrap();
    xattr::set(fixture.resolve("d"), "system.posix_acl_default", &create_acl()).unwrap();
    fixture.apply(&[Operation::WriteFile(create_edit())]).unwrap();
    assert_eq!(xattr::get(fixture.resolve("d/a.md"), "system.posix_acl_access").unwrap(), None);
    assert_eq!(fs::metadata(fixture.resolve("d/a.md")).unwrap().mode() & 0o777, 0o640);
}

#[test]
fn hard_links_stay_one_file_although_both_are_edited() {
    let fixture = Fixture::new();
    fs::hard_link(fixture.resolve("d/a.md"), fixture.resolve("b.md")).unwrap();
    let edits = ["d/a.md", "b.md"].map(|path| Operation::WriteFile(create_change(path, Some("old\n"), Some("n\n"))));
    fixture.apply(&edits).unwrap();
    assert_eq!(fixture.read("b.md"), "n\n");
    invert(&edits).chunks(1).for_each(|edit| fixture.apply(edit).unwrap());
    assert_eq!((fixture.read("d/a.md"), fs::metadata(fixture.resolve("b.md")).unwrap().nlink()), ("old\n".into(), 2));
}
