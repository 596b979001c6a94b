//! The options that say which bridge a command is about.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::{
    error::{Code, Result},
    local::{origin::Origin, registry::Registry},
    log,
    markdown::links::Dialect,
    server::{Ports, sharing::settings::Settings},
    timeouts::Timeouts,
};

#[derive(Debug, Args)]
#[command(next_help_heading = "Bridge options")]
pub struct Options {
    /// Listen on this one port, not on the first free one from 45261 to 45271 [env: UNDERWRITTEN_BRIDGE_PORT]
    #[arg(long, global = true, value_parser = port)]
    port: Option<u16>,
    /// Work on the markdown files in this directory, with or without a tab (repeatable)
    #[arg(long, global = true, value_name = "PATH")]
    folder: Vec<PathBuf>,
    /// Follow this generator's link rules, whatever the marker files say
    #[arg(long, global = true, value_name = "NAME", ignore_case = true)]
    dialect: Option<Dialect>,
    /// Trust pages at this origin as well (repeatable)
    #[arg(long, global = true, value_name = "ORIGIN", value_delimiter = ',')]
    allow_origin: Vec<Origin>,
    /// Keep the history in memory, and write no text to disk
    #[arg(long, global = true)]
    no_history: bool,
    /// Keep the registry of bridges, and the history, here [env: UNDERWRITTEN_RUNTIME_DIR]
    #[arg(long, global = true, value_name = "FOLDER")]
    runtime_dir: Option<PathBuf>,
    /// Change a timeout, as in call=30000 (repeatable)
    #[arg(long, global = true, value_name = "NAME=MS", value_delimiter = ',', value_parser = parse_timeout)]
    timeout: Vec<(String, u64)>,
    /// Log to stderr
    #[arg(long, global = true)]
    verbose: bool,
}

pub struct BridgeChoice {
    pub settings: Settings,
    pub registry: Registry,
    /// The options that lead another process to the same bridge.
    pub flags: Vec<String>,
}

impl Options {
    pub fn choice(self) -> Result<BridgeChoice> {
        if self.verbose {
            log::enable_verbose();
        }
        let from_variable = std::env::var("UNDERWRITTEN_BRIDGE_PORT")
            .ok()
            .filter(|text| self.port.is_none() && !text.trim().is_empty());
        let from_variable = from_variable
            .map(|text| port(&text))
            .transpose()
            .map_err(|error| error.within("UNDERWRITTEN_BRIDGE_PORT"))?;
        let port = self.port.or(from_variable);
        let registry = Registry::new(self.runtime_dir.clone());
        let mut flags: Vec<String> = port.iter().flat_map(|port| ["--port".to_owned(), port.to_string()]).collect();
        flags.extend(self.allow_origin.iter().flat_map(|origin| ["--allow-origin".to_owned(), origin.to_string()]));
        flags.extend(registry.flags());
        if self.no_history {
            flags.push("--no-history".to_owned());
        }
        let ports = port.map_or(Ports::DEFAULT, Ports::exactly);
        flags.extend(
            self.timeout
                .iter()
                .flat_map(|(name, milliseconds)| ["--timeout".to_owned(), format!("{name}={milliseconds}")]),
        );
        let timeouts = Timeouts::with_overrides(&self.timeout.into_iter().collect())?;
        let settings = Settings::new(ports, self.allow_origin, !self.no_history, &self.folder, timeouts)?;
        let settings = Settings { dialect: self.dialect, ..settings };
        let dialect = self.dialect.and_then(|dialect| dialect.to_possible_value());
        flags.extend(dialect.iter().flat_map(|dialect| ["--dialect".to_owned(), dialect.get_name().to_owned()]));
        flags.extend(settings.folders.iter().flat_map(|folder| ["--folder".to_owned(), folder.display().to_string()]));
        Ok(BridgeChoice { settings, registry, flags })
    }
}

fn parse_timeout(text: &str) -> Result<(String, u64), &'static str> {
    let parse = |(name, milliseconds): (&str, &str)| Some((name.trim().to_owned(), milliseconds.trim().parse().ok()?));
    text.split_once('=').and_then(parse).ok_or("give a name and whole milliseconds, as in call=30000")
}

pub fn port(text: &str) -> Result<u16> {
    text.trim()
        .parse()
        .map_err(|_| Code::InvalidArguments.because(format!("{text:?} is not a port. Give a number up to 65535.")))
}
