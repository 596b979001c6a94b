//! A page's editor and storage. Like React, it shows a change only after a render, and actions see the last render.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde_json::{Value, json};

use crate::{
    backend::browser::{
        contract::{Action, ActionFailure, ActionResult, PairRequest, PendingAction, SessionState, SyncRequest},
        hub::Hub,
        normalization::{Mode, normalize},
        sessions::Transport,
    },
    markdown::{edit, outline::Flavor},
    workspace::{EditorView, WorkspacePath},
};

/// Chromium's messages.
const NOT_FOUND: &str = "A requested file or directory could not be found at the time an operation was processed.";
const TYPE_MISMATCH: &str = "The path supplied exists, but was not an entry of requested type.";

pub struct SimulatedPage {
    normalizes_text: bool,
    pub files: BTreeMap<String, String>,
    directories: BTreeSet<String>,
    rendered: State,
    pending: Option<State>,
    /// A file holds the normalized form of its text.
    pub has_saved_normalized_form: bool,
}

#[derive(Clone, Default)]
struct State {
    path: Option<String>,
    text: String,
    saved: String,
    /// After a reload, the editor does not know what it loaded.
    has_known_base: bool,
    has_loose_fences: bool,
}

impl SimulatedPage {
    pub fn new(files: &[(&str, &str)], normalizes_text: bool) -> Self {
        let mut page = Self {
            normalizes_text,
            files: BTreeMap::new(),
            directories: BTreeSet::from([String::new()]),
            rendered: State::default(),
            pending: None,
            has_saved_normalized_form: false,
        };
        for (path, text) in files {
            page.write(path, text);
        }
        page
    }

    #[expect(clippy::cast_precision_loss, reason = "far below 2^53")]
    pub fn get_state(&self, session_id: &str, hub: &Hub) -> SessionState {
        let EditorView { file_path, markdown, dirty, .. } = self.document();
        SessionState {
            session_id: session_id.to_owned(),
            active_file_path: file_path,
            markdown,
            dirty,
            last_heartbeat_at: hub.query(|_, now| now.unix_ms as f64),
            ..SessionState::default()
        }
    }

    /// Renders after every action.
    pub fn run_batch(&mut self, actions: &[PendingAction]) -> Vec<ActionResult> {
        let run = |action| {
            let result = self.run_pending_action(action);
            self.render_fully();
            result
        };
        actions.iter().map(run).collect()
    }

    pub fn run_pending_action(&mut self, PendingAction { id, action }: &PendingAction) -> ActionResult {
        let answer = self.run_action(action);
        let error = answer.clone().err().map(|message| ActionFailure { message, ..ActionFailure::default() });
        ActionResult { action_id: id.clone(), ok: answer.is_ok(), result: answer.unwrap_or_default(), error }
    }

    pub fn document(&self) -> EditorView {
        let State { path, text, saved, .. } = &self.rendered;
        EditorView {
            selection: None,
            file_path: path.clone(),
            markdown: text.as_str().into(),
            dirty: text != saved,
            ..EditorView::default()
        }
    }

    pub fn render(&mut self) {
        match self.pending.take() {
            Some(state) => self.rendered = state,
            None if std::mem::take(&mut self.rendered.has_loose_fences) => {
                self.rendered.text = normalize(&self.rendered.text, Mode::WRITE_VIEW);
            }
            None => {}
        }
    }

    pub fn render_fully(&mut self) {
        self.render();
        self.render();
    }

    /// The draft survives a reload, but not a change that was never rendered.
    pub fn reload(&mut self) {
        self.pending.take_if(|pending| pending.saved == self.rendered.saved && pending.path == self.rendered.path);
        self.render_fully();
        self.rendered.has_known_base = false;
    }

    fn run_action(&mut self, action: &Action) -> Result<Value, String> {
        let view = self.document();
        let source = match action {
            Action::GetCurrentDocument { .. } | Action::GetWorkspaceStatus => return Ok(json!(view)),
            Action::ReadFile { path } if self.directories.contains(path) => return Err(TYPE_MISMATCH.to_owned()),
            Action::ReadFile { path } => return Ok(json!({ "content": self.files.get(path).ok_or(NOT_FOUND)? })),
            Action::ListFiles { path, recursive, include_directories } => {
                let path = path.as_deref().unwrap_or_default();
                let directory = self.directories.get(path).ok_or(if self.files.contains_key(path) {
                    TYPE_MISMATCH
                } else {
                    NOT_FOUND
                })?;
                let entries =
                    self.files.keys().chain(self.directories.iter().filter(|_| include_directories.is_some()));
                let is_listed = |path: &&String| {
                    *path != directory
                        && (parent(path) == directory || (recursive.is_some() && is_within(path, directory)))
                };
                return Ok(json!({ "paths": entries.filter(is_listed).collect::<Vec<_>>() }));
            }
            Action::OpenFile { path, .. } if view.file_path.as_ref() == Some(path) => return Ok(json!(view)),
            Action::OpenFile { discard_unsaved_changes: None, .. } if view.dirty => return Err("unsaved".to_owned()),
            Action::OpenFile { path, .. } => self.files.contains_key(path).then(|| self.load(path)).ok_or(NOT_FOUND)?,
            Action::CreateFile { path, open_after_create: Some(_), .. }
                if view.dirty && view.file_path.as_ref() != Some(path) =>
            {
                return Err("unsaved".to_owned());
            }
            Action::CreateFile { path, content, open_after_create } => {
                self.write(path, content.as_deref().unwrap());
                self.has_saved_normalized_form &= open_after_create.is_none();
                return Ok(json!({ "markdown": open_after_create.map(|_| self.load(path)) }));
            }
            Action::ChangeText(_) => unreachable!("only our own client is sent this"),
            Action::ReplaceCurrentDocument { markdown } => self.set_text(markdown),
            Action::ApplyMarkdownEdits { edits } => self.set_text(
                &edit::apply(&view.markdown, Flavor::Markdown, edits, usize::MAX)
                    .map_err(|error| error.to_string())?
                    .text,
            ),
            _ => return self.change_files(action).map(|()| json!({})).map_err(str::to_owned),
        };
        Ok(json!({ "markdown": source }))
    }

    fn change_files(&mut self, action: &Action) -> Result<(), &'static str> {
        let State { path: open, text, saved, has_known_base, .. } = self.rendered.clone();
        let (from, to) = match action {
            Action::CreateFolder { path } => {
                self.create_directory(path);
                return Ok(());
            }
            Action::SaveDocument { path } => {
                let path = path.as_ref().or(open.as_ref()).ok_or("no path")?;
                let expected = if has_known_base { &saved } else { &text };
                if open.as_ref() == Some(path) && self.files.get(path).is_some_and(|stored| stored != expected) {
                    return Err("conflict");
                }
                self.has_saved_normalized_form |= text.contains("jsx");
                self.write(path, &text);
                let next = self.pending.get_or_insert(self.rendered.clone());
                (next.path, next.saved, next.has_known_base) = (Some(path.clone()), text, true);
                return Ok(());
            }
            Action::MovePath { source_path, destination_path } => (source_path, Some(destination_path)),
            Action::DeletePath { path, .. } => (path, None),
            other => unreachable!("{other:?} changes no file"),
        };
        let exists = |path: &String| self.files.contains_key(path) || self.directories.contains(path);
        if !exists(from) || to.is_some_and(exists) {
            return Err("missing, or taken");
        }
        let moved = |path: &str| to.map(|to| path.replacen(from, to, 1));
        for directory in self.directories.extract_if(.., |path| is_within(path, from)).collect::<Vec<_>>() {
            moved(&directory).inspect(|directory| self.create_directory(directory));
        }
        for (path, content) in self.files.extract_if(.., |path, _| is_within(path, from)).collect::<Vec<_>>() {
            moved(&path).inspect(|path| self.write(path, &content));
        }
        if let Some(open) = open.filter(|open| is_within(open, from)) {
            let next = self.pending.get_or_insert(self.rendered.clone());
            (next.path, next.saved) = (moved(&open), if to.is_some() { saved } else { String::new() });
        }
        Ok(())
    }

    /// Types a line at the start of some line, or at the very end.
    pub fn type_line(&mut self, token: &str, random: &mut fastrand::Rng) {
        self.render_fully();
        let text = &mut self.rendered.text;
        let starts: Vec<usize> = text.match_indices('\n').map(|(at, _)| at + 1).chain([0]).collect();
        text.insert_str(random.choice(starts).unwrap(), &format!("{token}\n"));
    }

    /// The website's own Save, which writes the normalized form. An untitled document gets `name`, and so does one
    /// whose file has changed meanwhile. Returns that document, which then exists twice.
    pub fn save_as_user(&mut self, name: &str) -> Option<String> {
        self.render_fully();
        let State { path, text, saved, .. } = self.rendered.clone();
        let is_conflict = path.as_ref().is_some_and(|path| self.files.get(path) != Some(&saved));
        self.write(path.as_deref().filter(|_| !is_conflict).unwrap_or(name), &text);
        super::simulation::get_document_name(&text).filter(|_| is_conflict).map(str::to_owned)
    }

    /// Opens one of the first files, or else starts a new document.
    pub fn switch_as_user(&mut self, name: &str, random: &mut fastrand::Rng) {
        match random.choice(["a.md", "b.md", ""]).filter(|path| self.files.contains_key(*path)) {
            Some(path) => drop(self.load(path)),
            None => {
                self.pending =
                    Some(State { text: super::simulation::create_document(name, false), ..State::default() });
            }
        }
        self.render_fully();
    }

    pub fn load(&mut self, path: &str) -> String {
        let saved = self.files[path].clone();
        self.pending =
            Some(State { path: Some(path.to_owned()), saved: saved.clone(), has_known_base: true, ..State::default() });
        self.set_text(&saved)
    }

    fn set_text(&mut self, text: &str) -> String {
        let next = self.pending.get_or_insert(self.rendered.clone());
        next.text = if self.normalizes_text { normalize(text, Mode::RAW_VIEW) } else { text.to_owned() };
        next.has_loose_fences = self.normalizes_text;
        text.to_owned()
    }

    fn write(&mut self, path: &str, content: &str) {
        self.create_directory(parent(path));
        self.files.insert(path.to_owned(), content.to_owned());
    }

    fn create_directory(&mut self, path: &str) {
        if self.directories.insert(path.to_owned()) {
            self.create_directory(parent(path));
        }
    }
}

/// Pairs, and sends one sync.
pub fn send_sync(hub: &Arc<Hub>, transport: Transport, state: SessionState, results: Vec<ActionResult>) {
    let port = if let Transport::Poll { port, .. } = transport { port } else { 0 };
    hub.update(|tabs, now| {
        let origin = tabs.check_origin("https://underwritten.app").unwrap();
        let request = PairRequest { session_id: state.session_id.clone(), page_url: None };
        let token = tabs.pair(&origin, &request, port, now).unwrap().browser_token;
        let session = tabs.authenticate(&origin, &token, port, now).unwrap();
        tabs.sync(&session, SyncRequest { session: state, completed_actions: Some(results) }, transport, now).unwrap();
    });
}

fn is_within(path: &str, ancestor: &str) -> bool {
    WorkspacePath::normalize(path).is_within(&WorkspacePath::normalize(ancestor))
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(directory, _)| directory)
}
