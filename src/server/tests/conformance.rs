//! What every backend must do alike: first as a [`FileStore`](crate::workspace::FileStore), then under the tools.

use std::sync::Arc;

use serde_json::{Value, json};

use super::fixture::{Backend, Fixture};
use crate::{
    error::Code,
    progress::Counter,
    workspace::{Applied, EntryKind, FileChange, FileContent, Operation, StoreError, WorkspacePath},
};

const FILES: [(&str, &str); 10] = [
    ("a.md", "# A\r\n\r\nkey, [b](docs/b.md#one), [[Idea]], [built](dist/out.md)\r\n"),
    ("docs/b.md", "# B\n\n## One\n\nkey\n\n## Two\n\n[a](../a.md)\n"),
    ("docs/deep/Idea.md", "é\n"),
    ("docs/.gitignore", "*.draft.md\n!kept.draft.md\n"),
    ("docs/x.draft.md", "key\n"),
    ("docs/kept.draft.md", "key\n"),
    (".ignore", "dist/\n"),
    ("dist/out.md", "key [b](../docs/b.md)\n"),
    (".env", "key=secret\n"),
    (".trash/Idea.md", "key\n"),
];

/// Defines a module with one test for each backend.
macro_rules! conformance_test {
    ($name:ident, |$fixture:ident| $body:block) => {
        mod $name {
            use super::*;

            async fn run($fixture: Fixture) $body

            conformance_test!(@each memory Memory, disk Disk, websocket WebSocket, polling Polling);
        }
    };
    (@each $($test:ident $backend:ident),*) => {$(
        #[tokio::test(start_paused = true)]
        async fn $test() {
            run(Fixture::new(Backend::$backend, &FILES).await).await;
        }
    )*};
}

fn parse_paths<const N: usize>(paths: [&str; N]) -> [WorkspacePath; N] {
    paths.map(WorkspacePath::normalize)
}

fn collect_paths(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item.as_str().or(item["path"].as_str()).unwrap()).collect()
}

conformance_test!(store_errors_are_typed, |fixture| {
    let store = fixture.open_store();
    let reads =
        store.read_files(&parse_paths(["docs/deep/Idea.md", "missing.md", "missing/a.md", "docs"])).await.unwrap();
    let reads: Vec<_> =
        reads.into_iter().map(|read| read.map(|file| file.content.text_or_empty().to_owned())).collect();
    assert_eq!(
        reads,
        [Ok("é\n".to_owned()), Err(StoreError::NotFound), Err(StoreError::NotFound), Err(StoreError::NotAFile)]
    );

    let listings = store.read_directories(&parse_paths(["docs/deep", "missing", "a.md"])).await.unwrap();
    let counts: Vec<_> = listings.into_iter().map(|listing| listing.map(|entries| entries.len())).collect();
    assert_eq!(counts, [Ok(1), Err(StoreError::NotFound), Err(StoreError::NotADirectory)]);

    let stats = store.stat(&parse_paths(["a.md", "docs", "missing"])).await.unwrap();
    let kinds: Vec<_> = stats.into_iter().map(|stat| stat.map(|stat| stat.kind)).collect();
    assert_eq!(kinds, [Ok(EntryKind::File), Ok(EntryKind::Directory), Err(StoreError::NotFound)]);
});

// A store either refuses the write, or reports what it replaced so that a rollback restores that.
conformance_test!(a_write_detects_a_changed_file, |fixture| {
    let [path] = parse_paths(["docs/deep/Idea.md"]);
    for before in [FileContent::Text("other".into()), FileContent::Missing] {
        let write = Operation::WriteFile(FileChange::new(&path, before, &Arc::<str>::from("new")));
        let mut applied = Applied::default();
        let error = fixture.open_store().apply(&[write], &mut applied, &Counter::default()).await.unwrap_err();
        assert_eq!(error.code, Code::FileChanged);
        let rollback = crate::workspace::invert(&applied.done);
        fixture.open_store().apply(&rollback, &mut Applied::default(), &Counter::default()).await.unwrap();
        assert_eq!(fixture.read_tree().await[&*path].as_deref(), Some("é\n"));
    }
});

conformance_test!(hidden_and_ignored_entries_are_skipped_and_counted, |fixture| {
    let listing = fixture.call("list_files", json!({ "recursive": true })).await.unwrap();
    assert_eq!(collect_paths(&listing["paths"]), ["a.md", "docs/b.md", "docs/deep/Idea.md", "docs/kept.draft.md"]);
    assert_eq!(listing["ignored"], 6);

    let found = fixture.call("search_files", json!({ "query": "key" })).await.unwrap();
    assert_eq!(collect_paths(&found["matches"]), ["a.md", "docs/b.md", "docs/kept.draft.md"]);
    assert_eq!(found["ignored"], 6);

    let edits = json!([{ "type": "replace", "target": { "text": "key" }, "newText": "lock" }]);
    fixture.call("apply_markdown_edits", json!({ "glob": "**", "edits": edits })).await.unwrap();
    let tree = fixture.read_tree().await;
    let edited = tree.iter().filter(|(_, text)| text.as_ref().is_some_and(|text| text.contains("lock")));
    assert_eq!(edited.map(|(path, _)| path).collect::<Vec<_>>(), ["a.md", "docs/b.md", "docs/kept.draft.md"]);
});

conformance_test!(a_named_path_or_include_ignored_reaches_them, |fixture| {
    assert_eq!(fixture.call("read_file", json!({ "path": ".env" })).await.unwrap()["content"], "key=secret\n");
    let named = fixture.call("search_files", json!({ "query": "key", "path": "dist" })).await.unwrap();
    assert_eq!(collect_paths(&named["matches"]), ["dist/out.md"]);
    let all = fixture.call("search_files", json!({ "query": "key", "includeIgnored": true })).await.unwrap();
    assert_eq!(all["matches"].as_array().unwrap().len(), 7);
});

conformance_test!(links_reach_ignored_files_but_prefer_live_ones, |fixture| {
    assert_eq!(fixture.call("find_links", json!({ "broken": true })).await.unwrap()["links"], json!([]));
    let backlinks = fixture.call("find_links", json!({ "to": "docs/deep/Idea.md" })).await.unwrap();
    assert_eq!(collect_paths(&backlinks["links"]), ["a.md"]);
});

conformance_test!(moving_a_hidden_namesake_leaves_a_wiki_link_alone, |fixture| {
    let arguments = json!({ "sourcePath": ".trash/Idea.md", "destinationPath": ".trash/Old.md" });
    fixture.call("move_path", arguments).await.unwrap();
    assert_eq!(fixture.read_tree().await["a.md"].as_deref(), Some(FILES[0].1));
});

conformance_test!(a_move_repairs_links_and_keeps_all_other_bytes, |fixture| {
    let before = fixture.read_tree().await;
    fixture.call("move_path", json!({ "sourcePath": "docs/b.md", "destinationPath": "new/in/c.md" })).await.unwrap();
    let tree = fixture.read_tree().await;
    assert_eq!(tree["a.md"], Some(FILES[0].1.replace("docs/b.md", "new/in/c.md")));
    assert_eq!(tree["new/in/c.md"], Some(FILES[1].1.replace("../a.md", "../../a.md")));
    assert_eq!(tree["dist/out.md"], before["dist/out.md"]);
    fixture.call("undo", json!({})).await.unwrap();
    assert_eq!(fixture.read_tree().await, before);
});

conformance_test!(nothing_is_destroyed_without_a_flag_and_undo_restores_it, |fixture| {
    let before = fixture.read_tree().await;
    for (tool, arguments, code) in [
        ("create_file", json!({ "path": "a.md", "content": "x" }), Code::AlreadyExists),
        ("move_path", json!({ "sourcePath": "a.md", "destinationPath": "docs/b.md" }), Code::AlreadyExists),
        ("delete_path", json!({ "path": "docs" }), Code::ForceRequired),
        ("delete_path", json!({ "path": "missing.md" }), Code::FileNotFound),
        ("create_file", json!({ "path": "../out.md" }), Code::InvalidPath),
    ] {
        assert_eq!(fixture.call(tool, arguments).await.unwrap_err().code, code, "{tool}");
    }
    assert_eq!(fixture.read_tree().await, before);
    fixture.call("delete_path", json!({ "path": "docs", "force": true })).await.unwrap();
    assert!(!fixture.read_tree().await.contains_key("docs"));
    fixture.call("undo", json!({})).await.unwrap();
    assert_eq!(fixture.read_tree().await, before);
});

conformance_test!(read_file_returns_the_changes_since_a_revision, |fixture| {
    let revision = fixture.call("read_file", json!({ "path": "docs/b.md" })).await.unwrap()["revision"].clone();
    let edits = json!([{ "type": "replace", "target": { "text": "key" }, "newText": "lock" }]);
    fixture.call("apply_markdown_edits", json!({ "path": "docs/b.md", "edits": edits })).await.unwrap();
    let changes = fixture.call("read_file", json!({ "path": "docs/b.md", "since": revision })).await.unwrap();
    assert!(changes["diff"].as_str().is_some_and(|diff| diff.contains("lock") && diff.contains("key")), "{changes}");
});
