//! The list of tools, and the validation of a call's arguments.

use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use super::{
    ReadTool, Tool, WriteTool, create, delete, edit, find_links, history, list, move_path, move_section, open, read,
    replace, save, search, status, undo,
};
use crate::{
    engine::{Call, CallMetadata, Requirement, Task},
    error::{Error, Result, refuse},
    json::{self, Object},
    limits,
    list::format_list,
    markdown::lines::shorten,
    mcp::{Definition, arguments},
    workspace::Revision,
};

pub static CATALOG: LazyLock<[ToolEntry; 17]> = LazyLock::new(|| {
    [
        ToolEntry::for_read::<status::GetWorkspaceStatus>(),
        ToolEntry::for_read::<list::ListFiles>(),
        ToolEntry::for_read::<read::ReadFile>(),
        ToolEntry::for_read::<search::SearchFiles>(),
        ToolEntry::for_read::<find_links::FindLinks>(),
        ToolEntry::for_write::<open::OpenFile>(),
        ToolEntry::for_write::<create::CreateFile>(),
        ToolEntry::for_write::<create::CreateFolder>(),
        ToolEntry::for_write::<move_path::MovePath>(),
        ToolEntry::for_write::<delete::DeletePath>(),
        ToolEntry::for_read::<read::GetCurrentDocument>(),
        ToolEntry::for_write::<replace::ReplaceCurrentDocument>(),
        ToolEntry::for_write::<edit::ApplyMarkdownEdits>(),
        ToolEntry::for_write::<move_section::MoveSection>(),
        ToolEntry::for_write::<save::SaveDocument>(),
        ToolEntry::for_write::<undo::Undo>(),
        ToolEntry::for_read::<history::History>(),
    ]
});

pub struct ToolEntry {
    pub definition: Definition,
    pub command: &'static str,
    example: &'static str,
    decode: Decode,
    #[cfg(test)]
    pub(super) get_result_type: fn() -> (String, String),
}

type Decode = fn(Object) -> Result<(Requirement, Task)>;

impl ToolEntry {
    fn for_read<T: ReadTool>() -> Self {
        Self::new::<T>(|arguments| {
            arguments::decode::<T>(arguments).map(|tool| (tool.get_requirement(), Task::Read(Arc::new(tool))))
        })
    }

    fn for_write<T: WriteTool>() -> Self {
        Self::new::<T>(|arguments| {
            arguments::decode::<T>(arguments).map(|tool| (tool.get_requirement(), Task::Write(Arc::new(tool))))
        })
    }

    fn new<T: Tool>(decode: Decode) -> Self {
        let session_id = json!({ "type": "string", "description": "Another tab or folder." });
        Self {
            definition: Definition::of::<T>(T::NAME, T::HINTS).with_option("sessionId", session_id),
            command: T::COMMAND,
            example: T::EXAMPLE,
            decode,
            #[cfg(test)]
            get_result_type: super::reference::get_result_type::<T::Output>,
        }
    }

    fn add_example(&self, error: Error) -> Error {
        error.showing(if self.definition.hints.read_only {
            format!("These arguments are valid: {}", self.example)
        } else {
            format!("Nothing was changed. Without an argument, the call may change more. The form is: {}", self.example)
        })
    }
}

/// The server's instructions to a model. Codex shows only their first 250 characters.
pub fn get_instructions(has_directory: bool) -> &'static str {
    if has_directory {
        "Works on a folder of markdown files. The user may be editing them, so read first, and prefer \
         apply_markdown_edits with path, which saves at once. Document tools need an editor tab. Errors say what to do next."
    } else {
        "Works on the markdown that the user has open in Underwritten, and its files. \
         They may be typing, so read first, and prefer apply_markdown_edits to replacing. \
         Edits to the open document need save_document. Errors say what to do next."
    }
}

pub fn find_tool(name: &str) -> Result<&'static ToolEntry> {
    let Some(entry) = CATALOG.iter().find(|entry| entry.definition.name == name) else {
        let names = format_list(CATALOG.iter().map(|entry| entry.definition.name));
        refuse!(UnknownTool, "There is no tool {:?}. The tools are {names}.", shorten(name, 80));
    };
    Ok(entry)
}

pub fn prepare_call(name: &str, arguments: Value, metadata: CallMetadata, is_from_model: bool) -> Result<Call> {
    let entry = find_tool(name)?;
    let definition = &entry.definition;
    if !definition.hints.read_only
        && arguments["dryRun"] == true
        && !definition.properties().any(|(name, _)| name == "dryRun")
    {
        refuse!(InvalidArguments, "{name} has no dry run, so nothing was changed. Without dryRun it takes effect.");
    }
    let mut arguments =
        arguments::conform(arguments, &definition.schema, is_from_model).map_err(|error| entry.add_example(error))?;
    let session_id =
        arguments.remove("sessionId").and_then(|id| id.as_str().filter(|id| !id.is_empty()).map(str::to_owned));
    if session_id.as_ref().is_some_and(|id| id.len() > limits::SESSION_ID_BYTES) {
        refuse!(
            InvalidArguments,
            "sessionId has at most {} bytes. get_workspace_status lists the ids.",
            limits::SESSION_ID_BYTES
        );
    }
    let encoded = (!definition.hints.read_only).then(|| {
        arguments.sort_keys();
        json::to_string(&(name, &arguments))
    });
    let (requirement, task) = (entry.decode)(arguments).map_err(|error| entry.add_example(error))?;
    Ok(Call {
        tool: definition.name,
        session_id,
        requirement,
        arguments_hash: encoded.as_deref().map(Revision::from_text),
        argument_bytes: encoded.map_or(0, |encoded| encoded.len()),
        metadata,
        task,
    })
}

#[test]
fn every_example_is_valid_and_none_for_a_write_names_a_real_target() {
    for ToolEntry { definition, example, .. } in CATALOG.iter() {
        let outcome = prepare_call(
            definition.name,
            serde_json::from_str(example).unwrap(),
            CallMetadata::new("test", None),
            false,
        );
        assert_eq!(outcome.err(), None, "{}", definition.name);
        assert!(definition.hints.read_only || example.contains("\"<"), "{}", definition.name);
    }
}

#[test]
fn the_instructions_fit_every_host() {
    assert!([true, false].into_iter().all(|has_directory| get_instructions(has_directory).len() <= 250));
}
