//! Fails the nth store operation of every write tool, for every n. The result must be true, and nothing may be lost.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use async_trait::async_trait;
use serde_json::{Value, json};

use super::fixture::{Backend, Fixture};
use crate::{
    error::{Code, Result, Wording},
    progress::Counter,
    workspace::{
        Access, Applied, CallState, DirectoryEntry, EntryStat, FileStore, Operation, StoreCapabilities, StoreError,
        StoreResult, StoredFile, WorkspacePath,
    },
};

const MESSAGE: &str = "injected fault";
const FILES: [(&str, &str); 4] = [
    ("a.md", "# A\n\nword [b](docs/b.md#two)\n"),
    ("docs/b.md", "# B\n\n## One\n\nword\n\n## Two\n\n[a](../a.md)\n"),
    ("docs/deep/c.md", "word [b](../b.md)\n"),
    (".gitignore", "dist\n"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fault {
    /// Only the nth path or operation fails.
    Once,
    /// All later ones fail too, and so does any rollback.
    Persistent,
}

struct FaultyStore {
    inner: Arc<dyn FileStore>,
    state: Arc<CallState>,
    fault: Fault,
    failing_index: usize,
    operation_count: Arc<AtomicUsize>,
}

impl FaultyStore {
    fn should_fail(&self) -> bool {
        let index = self.operation_count.fetch_add(1, Relaxed);
        index == self.failing_index || (self.fault == Fault::Persistent && index > self.failing_index)
    }

    fn inject<T>(&self, results: Vec<StoreResult<T>>) -> Vec<StoreResult<T>> {
        results
            .into_iter()
            .map(|result| if self.should_fail() { Err(StoreError::Other(MESSAGE.to_owned())) } else { result })
            .collect()
    }
}

#[async_trait]
impl FileStore for FaultyStore {
    fn capabilities(&self) -> StoreCapabilities {
        self.inner.capabilities()
    }

    async fn stat(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<EntryStat>>> {
        Ok(self.inject(self.inner.stat(paths).await?))
    }

    async fn read_directories(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<Vec<DirectoryEntry>>>> {
        Ok(self.inject(self.inner.read_directories(paths).await?))
    }

    async fn read_files(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<StoredFile>>> {
        Ok(self.inject(self.inner.read_files(paths).await?))
    }

    fn get_batch_length(&self, operations: &[Operation]) -> usize {
        self.inner.get_batch_length(operations)
    }

    async fn apply(&self, operations: &[Operation], applied: &mut Applied, counter: &Counter) -> Result<()> {
        self.state.begin_write()?;
        for operation in operations.chunks(1) {
            if self.should_fail() {
                return Err(Code::ActionFailed.because(MESSAGE));
            }
            self.inner.apply(operation, applied, counter).await?;
        }
        Ok(())
    }

    fn check_path(&self, path: &WorkspacePath, access: Access) -> Result<()> {
        self.inner.check_path(path, access)
    }
}

type ToolCall = (&'static str, Value);

/// Runs `call` after `setup`, once without a fault and then once for each operation that it made.
async fn check_every_fault(backend: Backend, setup: &[ToolCall], (tool, arguments): ToolCall) {
    let run = async |fault, failing_index| {
        let fixture = Fixture::new(backend, &FILES).await;
        for (tool, arguments) in setup {
            fixture.call(tool, arguments.clone()).await.unwrap();
        }
        let before = read_state(&fixture, backend).await;
        let operation_count = Arc::<AtomicUsize>::default();
        let decorate = |inner, state| {
            Arc::new(FaultyStore { inner, state, fault, failing_index, operation_count: operation_count.clone() }) as _
        };
        let result = fixture.call_with_store(tool, arguments.clone(), decorate).await;
        (fixture, before, result, operation_count.load(Relaxed))
    };
    let (fixture, before, result, operation_count) = run(Fault::Once, usize::MAX).await;
    result.unwrap_or_else(|error| panic!("{tool} on {backend:?}: {error}"));
    let expected = read_state(&fixture, backend).await;
    assert_ne!(expected, before, "{tool} on {backend:?}");

    for (fault, index) in [Fault::Once, Fault::Persistent]
        .into_iter()
        .flat_map(|fault| (0..operation_count).map(move |index| (fault, index)))
    {
        let (fixture, before, result, _) = run(fault, index).await;
        let after = read_state(&fixture, backend).await;
        let label = format!("{tool} {arguments} on {backend:?}, {fault:?} at {index}: {result:?}");
        let change_id = match result {
            Ok(result) => {
                // A call may skip a file that it cannot read, if it says so.
                assert!(after == expected || result.to_string().contains(MESSAGE), "{label}\n{after:#?}");
                result["changeId"].clone()
            }
            Err(error) if matches!(error.code, Code::PartlyDone | Code::OutcomeUnknown) => {
                assert_eq!(fault, Fault::Persistent, "{label}");
                let (retried, ..) = run(fault, index).await;
                retried.call(tool, arguments.clone()).await.unwrap_or_else(|error| panic!("{label}\n{error}"));
                assert_eq!(read_state(&retried, backend).await.0, expected.0, "the retry of {label}");
                error.body(&Wording::JSON)["error"]["changeId"].clone()
            }
            Err(_) => Value::Null,
        };
        if after != before {
            assert!(change_id.is_string(), "{label}\n{after:#?}");
            fixture
                .call("undo", json!({ "changeId": change_id }))
                .await
                .unwrap_or_else(|error| panic!("{label}\n{error}"));
            assert_eq!(read_state(&fixture, backend).await.0, before.0, "{label}");
        }
    }
}

/// The files, and the editor's path and text.
async fn read_state(fixture: &Fixture, backend: Backend) -> (super::fixture::Tree, Option<[Value; 2]>) {
    let document =
        if backend.has_editor() { Some(fixture.call("get_current_document", json!({})).await.unwrap()) } else { None };
    (fixture.read_tree().await, document.map(|document| [document["filePath"].clone(), document["markdown"].clone()]))
}

#[tokio::test(start_paused = true)]
async fn file_tools_survive_every_fault() {
    let edits = json!([{ "type": "replace", "target": { "text": "word" }, "newText": "term" }]);
    let moves = [["a.md", "docs/b.md"], ["docs/b.md", "docs/deep/c.md"], ["docs/deep/c.md", "a.md"]]
        .map(|[from, to]| json!({ "sourcePath": from, "destinationPath": to }));
    let calls = [
        ("move_path", json!({ "moves": moves })),
        ("move_section", json!({ "path": "docs/b.md", "toPath": "a.md" })),
        ("create_file", json!({ "path": "new/in/d.md", "content": "d" })),
        ("create_file", json!({ "path": "a.md", "content": "d", "overwrite": true })),
        ("create_folder", json!({ "path": "new/in" })),
        ("apply_markdown_edits", json!({ "path": "docs/b.md", "edits": edits })),
        ("apply_markdown_edits", json!({ "glob": "**/*.md", "edits": edits })),
        ("move_path", json!({ "sourcePath": "docs/b.md", "destinationPath": "new/b.md" })),
        ("move_path", json!({ "sourcePath": "docs", "destinationPath": "book" })),
        ("move_section", json!({ "path": "docs/b.md", "section": "Two", "toPath": "two.md" })),
        ("delete_path", json!({ "path": "a.md" })),
        ("delete_path", json!({ "path": "docs", "force": true })),
    ];
    for backend in Backend::ALL {
        for call in &calls {
            check_every_fault(backend, &[], call.clone()).await;
            check_every_fault(backend, std::slice::from_ref(call), ("undo", json!({}))).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn editor_tools_survive_every_fault() {
    let open = ("open_file", json!({ "path": "docs/b.md" }));
    let replace = ("replace_current_document", json!({ "markdown": "new\n" }));
    let edited = [open.clone(), replace.clone()];
    for backend in Backend::ALL.into_iter().filter(|backend| backend.has_editor()) {
        check_every_fault(backend, &edited[..1], replace.clone()).await;
        for call in [
            ("save_document", json!({})),
            ("save_document", json!({ "path": "new/copy.md" })),
            ("open_file", json!({ "path": "a.md", "discardUnsavedChanges": true })),
            ("move_path", json!({ "sourcePath": "docs/b.md", "destinationPath": "b.md" })),
            ("delete_path", json!({ "path": "docs", "force": true })),
        ] {
            check_every_fault(backend, &edited, call).await;
        }
    }
}
