//! A terminal command for every tool, derived from the tool's own definition.

use std::sync::OnceLock;

use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::Value;
use tokio::io::AsyncReadExt;

use super::{Invocation, background, options::BridgeChoice, progress_bar::Display, try_print};
use crate::{
    error::{Code, Result, Wording, refuse},
    json::{self, Object},
    limits,
    progress::Progress,
    server::{
        Bridge, Caller, Identity,
        sharing::{client::RemoteBridge, control::ToolCall, server::Server, settings::Owner},
    },
    tools::{self, CATALOG, ToolEntry},
};

const GROUPS: [(&str, &str); 3] = [
    ("workspace", "Look at the workspace and its tabs"),
    ("files", "Read and change saved files"),
    ("document", "Read and change the open document"),
];

pub fn commands() -> impl Iterator<Item = Command> {
    let members = |group: &'static [&str]| {
        CATALOG.iter().filter(move |entry| words(entry).split_last().is_some_and(|(_, path)| path == group))
    };
    let groups = GROUPS.iter().map(move |(name, about)| {
        let group = Command::new(*name).about(*about).subcommand_required(true).arg_required_else_help(true);
        group.subcommands(members(std::slice::from_ref(name)).map(command))
    });
    groups.chain(members(&[]).map(command))
}

fn words(entry: &ToolEntry) -> Vec<&'static str> {
    entry.command.split(' ').filter(|word| !word.starts_with('<')).collect()
}

fn command(entry: &ToolEntry) -> Command {
    let positionals: Vec<&str> =
        entry.command.split(' ').filter_map(|word| word.strip_prefix('<')?.strip_suffix('>')).collect();
    let arguments = entry.definition.properties().map(|(name, schema)| {
        let kebab = kebab_case(name);
        let help = schema["description"].as_str().map_or_else(|| describe_schema(schema), str::to_owned);
        let argument = Arg::new(name.clone())
            .value_name(kebab.to_uppercase())
            .help(help)
            .required(entry.definition.requires(name));
        match positionals.iter().position(|positional| positional == name) {
            Some(index) if ["markdown", "content"].contains(&name.as_str()) => {
                argument.index(index + 1).allow_hyphen_values(true).value_parser(prose)
            }
            Some(index) => argument.index(index + 1),
            None if schema["type"] == "boolean" => argument
                .value_name("false")
                .long(kebab)
                .num_args(..=1)
                .require_equals(true)
                .default_missing_value("true"),
            None if is_list_of_text(schema) => argument.long(kebab).action(ArgAction::Append),
            None => argument.long(kebab),
        }
    });
    let name = words(entry).pop().unwrap_or_default();
    Command::new(name)
        .about(entry.definition.description.clone())
        .args(arguments)
        .after_help("A value of - is read from stdin.")
}

/// Markdown often starts with a dash, but a mistyped option must not become the document.
fn prose(text: &str) -> Result<String, &'static str> {
    let is_option = text.starts_with('-') && text.trim_start_matches('-').starts_with(char::is_alphabetic);
    if is_option { Err("there is no such option; to write this text, pass it on stdin") } else { Ok(text.to_owned()) }
}

fn kebab_case(name: &str) -> String {
    name.chars().flat_map(|c| c.is_uppercase().then_some('-').into_iter().chain(c.to_lowercase())).collect()
}

/// Words an error's next steps as commands and options.
pub const WORDING: Wording = Wording {
    call: |tool| format!("run `{}`", tools::find_tool(tool).map(words).unwrap_or_default().join(" ")),
    argument: |name, value| {
        let is_positional = |entry: &ToolEntry| entry.command.contains(&format!("<{name}>"));
        match value {
            Some(value) if CATALOG.iter().any(is_positional) => format!("{value:?}"),
            Some(value) => format!("--{} {value:?}", kebab_case(name)),
            None => format!("--{}", kebab_case(name)),
        }
    },
};

fn is_list_of_text(schema: &Value) -> bool {
    schema["items"]["type"] == "string"
}

/// Help for a value that has no description: nothing if it is plain, and its outline if it is JSON.
fn describe_schema(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        return choices.iter().map(Value::to_string).collect::<Vec<_>>().join("|");
    }
    let field = |(name, schema): (&String, &Value)| match describe_schema(schema) {
        inner if inner.is_empty() => format!("{name:?}"),
        inner => format!("{name:?}: {inner}"),
    };
    match (schema.get("items"), schema["properties"].as_object()) {
        (Some(items), _) => format!("JSON: [{}]", describe_schema(items)),
        (_, Some(fields)) => format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", ")),
        _ => String::new(),
    }
}

pub async fn run(invocation: &Invocation, target: &BridgeChoice, mut matches: &ArgMatches) -> Result<u8> {
    let mut typed = Vec::new();
    while let Some((word, deeper)) = matches.subcommand() {
        typed.push(word);
        matches = deeper;
    }
    let Some(entry) = CATALOG.iter().find(|entry| words(entry) == typed) else {
        refuse!(UnknownTool, "Name a command; --help lists them.")
    };
    let own_server = OnceLock::new();
    let work = async {
        let call = ToolCall::new(
            entry.definition.name,
            arguments(entry, matches).await?.into(),
            Caller::TERMINAL,
            target.settings.dialect,
        );
        let mut display = Display::default();
        let show = |update| {
            display.show(update);
            async {}
        };
        Progress::watch(|progress| call_tool(invocation, target, &own_server, call, progress), show).await
    };
    let outcome = invocation.interrupted.run_until_cancelled(work).await;
    if let Some(server) = own_server.get().filter(|_| outcome.is_none()) {
        server.shared.bridge.wait_until_idle().await;
    }
    let Some(result) = outcome else { return Ok(130) };
    try_print(json::for_javascript(&result?)).map_err(|error| {
        Code::ActionFailed.because(format!("The call succeeded, but its result could not be written: {error}."))
    })?;
    Ok(0)
}

/// Uses the bridge that is running. Otherwise a call that needs no tab runs in `own_server`, in this process.
async fn call_tool(
    invocation: &Invocation,
    target: &BridgeChoice,
    own_server: &OnceLock<Server>,
    mut call: ToolCall,
    progress: Progress,
) -> Result<Object> {
    let BridgeChoice { settings, registry, .. } = target;
    let caller = Caller::for_terminal(settings.folders.clone());
    let needs_tab = settings.folders.is_empty() && call.tool != "history";
    loop {
        let remote = if needs_tab {
            background::connect(invocation, target, &caller).await.map_err(|error| call.convert_link_error(error))?
        } else if let Some(remote) = RemoteBridge::join(registry, settings, &caller).await {
            remote
        } else {
            let create_server = || {
                Server::without_ports(
                    settings,
                    registry,
                    Bridge::new(Identity::random(), settings.timeouts),
                    Owner::Command,
                )
            };
            return own_server.get_or_init(create_server).shared.call(&caller, call, progress).await;
        };
        if let Some(result) = remote.call(&caller, &mut call, progress.clone()).await {
            return result;
        }
    }
}

/// Values stay text. The bridge reads them by the schema, as it does a model's.
async fn arguments(entry: &ToolEntry, matches: &ArgMatches) -> Result<Object> {
    let mut arguments = Object::new();
    let mut stdin_is_used = false;
    for (name, schema) in entry.definition.properties() {
        let value = match matches.get_many::<String>(name).map(Vec::from_iter).as_deref() {
            None => None,
            Some([dash]) if *dash == "-" => {
                if std::mem::replace(&mut stdin_is_used, true) {
                    refuse!(InvalidArguments, "Only one value can come from stdin. Spell out the others.");
                }
                let text = read_stdin().await?;
                Some(if is_list_of_text(schema) {
                    text.lines().filter(|line| !line.is_empty()).collect()
                } else {
                    text.into()
                })
            }
            Some([only]) if !is_list_of_text(schema) => Some(only.as_str().into()),
            Some(several) => Some(several.iter().map(|text| text.as_str()).collect()),
        };
        arguments.extend(value.map(|value| (name.clone(), value)));
    }
    Ok(arguments)
}

async fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    let unreadable = |error: &dyn std::error::Error| {
        Code::InvalidArguments.because(format!("Stdin is not UTF-8 text: {error}. Convert it first."))
    };
    tokio::io::stdin()
        .take(limits::TEXT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .await
        .map_err(|error| unreadable(&error))?;
    if bytes.len() > limits::TEXT_BYTES {
        refuse!(LimitExceeded, "Stdin is past the limit of {} bytes. Split the text.", limits::TEXT_BYTES);
    }
    String::from_utf8(bytes).map_err(|error| unreadable(&error))
}
