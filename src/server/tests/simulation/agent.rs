//! An agent that uses every kind of write, and sometimes cancels a call.

use std::{sync::Arc, time::Duration};

use fastrand::Rng;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use super::{ANCHOR, Expectation, Oracle, Owner, STEPS_PER_AGENT, Shared, create_document, get_document_name};
use crate::{
    engine::CallMetadata,
    error::Code,
    json::{self, Object},
    progress::Progress,
    server::{Caller, TabWait},
    tools,
};

pub struct SimulatedAgent<'a> {
    owner: &'a Shared<Owner>,
    oracle: &'a Shared<Oracle>,
    caller: Arc<Caller>,
    /// How many take-overs the agent has been through.
    generation: usize,
    random: Rng,
    /// The name of the document that it last read.
    target_name: Option<String>,
    /// Its tokens, each with the change that added it.
    undoable: Vec<(String, Value)>,
}

type Outcome = Result<Object, Expectation>;

impl<'a> SimulatedAgent<'a> {
    pub fn new(owner: &'a Shared<Owner>, oracle: &'a Shared<Oracle>, random: Rng) -> Self {
        Self {
            owner,
            oracle,
            caller: Caller::new(Arc::default(), true),
            generation: owner.borrow().generation,
            random,
            target_name: None,
            undoable: Vec::new(),
        }
    }

    pub async fn run(mut self, number: usize) {
        for step in 0..STEPS_PER_AGENT {
            let (choice, name) = (self.random.u8(..24), format!("agent{number}x{step}"));
            let text = if self.target_name.is_none() || choice < 8 { self.read().await } else { None };
            let Some(document) = self.target_name.clone() else { continue };
            let token = format!("<{name}>");
            let edits =
                json!([{ "type": "insert_after", "target": { "text": ANCHOR }, "newText": format!("{token}\n") }]);
            match (choice, text) {
                (0..4, Some(text)) => {
                    let markdown = text.replace(ANCHOR, &format!("{ANCHOR}{token}\n"));
                    self.add(token, document, "replace_current_document", json!({ "markdown": markdown })).await;
                }
                (8..11, _) => self.save(&name).await,
                (11 | 12, _) => self.undo().await,
                (13 | 14, _) => {
                    let file = self.random.choice(["a", "log"]).unwrap();
                    let arguments = json!({ "edits": edits, "path": format!("{file}.md") });
                    self.add(token, format!("{}/{file}", &document[..4]), "apply_markdown_edits", arguments).await;
                }
                (15, _) => self.open().await,
                (16, _) => self.use_directory(&name, token).await,
                (17, _) => self.remove_and_restore(&name).await,
                _ => self.add(token, document, "apply_markdown_edits", json!({ "edits": edits })).await,
            }
        }
    }

    pub async fn read(&mut self) -> Option<String> {
        let document = self.call("get_current_document", json!({ "pageSize": 1_000_000 })).await.ok()?;
        let text = document["markdown"].as_str()?;
        self.target_name = get_document_name(text).map(str::to_owned);
        Some(text.to_owned())
    }

    async fn add(&mut self, token: String, document: String, tool: &str, arguments: Value) {
        let written = self.call(tool, arguments).await;
        self.undoable.extend(written.iter().map(|result| (token.clone(), result["changeId"].clone())));
        self.oracle.borrow_mut().tokens.insert(token, (document, written.err().unwrap_or(Expectation::Present)));
    }

    async fn undo(&mut self) {
        let Some((token, id)) = self.undoable.pop() else { return };
        let expectation = get_expectation_after_removal(&self.call("undo", json!({ "changeId": id })).await);
        self.oracle.borrow_mut().tokens.get_mut(&token).unwrap().1 = expectation;
    }

    async fn save(&mut self, name: &str) {
        let is_untitled = self.target_name.as_ref().is_some_and(|document| document.contains("untitled"));
        if self.call("save_document", json!({})).await.is_err() && is_untitled {
            let _ = self.call("save_document", json!({ "path": format!("{name}.md") })).await;
            self.oracle.borrow_mut().copied.extend(self.target_name.clone());
        }
    }

    async fn open(&mut self) {
        let path = self.random.choice(["a.md", "b.md"]).unwrap();
        self.target_name = match self.call("open_file", json!({ "path": path })).await {
            Ok(result) => get_document_name(result["markdown"].as_str().unwrap()).map(str::to_owned),
            Err(Expectation::Absent) => self.target_name.take(),
            Err(_) => None,
        };
    }

    /// Creates a file in a new folder, moves the folder, deletes it, and may restore it.
    async fn use_directory(&mut self, name: &str, token: String) {
        let content = create_document(&format!("tab-/{name}"), true) + &token;
        let created = self.call("create_file", json!({ "path": format!("{name}/in/f.md"), "content": content })).await;
        let mut expectation = created.err().unwrap_or(Expectation::Present);
        let directory = format!("moved/{name}");
        if expectation == Expectation::Present
            && self.call("move_path", json!({ "sourcePath": name, "destinationPath": directory })).await.is_ok()
        {
            let deleted = self.call("delete_path", json!({ "path": directory, "force": true })).await;
            expectation = get_expectation_after_removal(&deleted);
            if let Some(result) = deleted.ok().filter(|_| self.random.bool()) {
                expectation = self
                    .call("undo", json!({ "changeId": result["changeId"] }))
                    .await
                    .err()
                    .unwrap_or(Expectation::Present);
            }
        }
        self.oracle.borrow_mut().tokens.insert(token, (format!("tab-/{name}"), expectation));
    }

    /// Moves or deletes a file that may be open, and undoes that.
    async fn remove_and_restore(&mut self, name: &str) {
        let Ok(status) = self.call("get_workspace_status", json!({})).await else { return };
        let (session_id, deletes) = (&status["sessionId"], self.random.u8(..4) == 0);
        let document = format!("{}/b", &session_id.as_str().unwrap()[..4]);
        let removed = if deletes {
            self.oracle.borrow_mut().copied.insert(document.clone());
            self.call("delete_path", json!({ "path": "b.md", "sessionId": session_id })).await
        } else {
            let destination = format!("{name}/b.md");
            self.call(
                "move_path",
                json!({ "sourcePath": "b.md", "destinationPath": destination, "sessionId": session_id }),
            )
            .await
        };
        let is_restored = match removed {
            Ok(result) => {
                self.call("undo", json!({ "changeId": result["changeId"], "sessionId": session_id })).await.is_ok()
            }
            Err(expectation) => expectation == Expectation::Absent,
        };
        self.oracle.borrow_mut().deleted.extend((deletes && !is_restored).then_some(document));
    }

    /// On failure, what that says about the call's effect.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Outcome {
        let max_ms = if self.random.bool() { 5 } else { 2500 };
        sleep(Duration::from_millis(self.random.u64(..max_ms))).await;
        let timeout_duration =
            Duration::from_millis(if self.random.u8(..12) == 0 { self.random.u64(..1500) } else { 3_600_000 });
        let (Owner { bridge, lifetime, generation }, started) = (self.owner.borrow().clone(), Instant::now());
        if std::mem::replace(&mut self.generation, generation) != generation {
            self.caller = Caller::from_state(json::parse(json::to_string(&self.caller.to_state()).as_bytes()).unwrap());
        }
        let call = bridge.call(
            &self.caller,
            &self.caller.default_agent,
            tools::prepare_call(tool, arguments, CallMetadata::new("simulated", None), true).unwrap(),
            TabWait::WhileExpected,
            Progress::default(),
        );
        let (outcome, result) = match timeout(timeout_duration, lifetime.run_until_cancelled(call)).await {
            Ok(Some(Ok(result))) => (format!("ok: {tool}"), Ok(result)),
            Ok(Some(Err(error))) => {
                let is_unknown = matches!(error.code, Code::OutcomeUnknown | Code::PartlyDone);
                (format!("{:?}", error.code), Err(if is_unknown { Expectation::Unknown } else { Expectation::Absent }))
            }
            Ok(None) => ("taken over".to_owned(), Err(Expectation::Unknown)),
            Err(_) => ("cancelled".to_owned(), Err(Expectation::Unknown)),
        };
        assert!(started.elapsed() <= Duration::from_secs(50), "{tool} took {:?}", started.elapsed());
        *self.oracle.borrow_mut().outcomes.entry(outcome).or_default() += 1;
        result
    }
}

/// The expected state of a token after a call that should remove it.
fn get_expectation_after_removal(outcome: &Outcome) -> Expectation {
    match outcome {
        Ok(_) => Expectation::Absent,
        Err(Expectation::Absent) => Expectation::Present,
        Err(unknown) => *unknown,
    }
}
