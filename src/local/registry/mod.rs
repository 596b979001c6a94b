//! The private folder in which live bridges leave their descriptors.
//!
//! A bridge holds a shared lock on its descriptor, which the kernel drops however the process
//! ends. So a descriptor is dead exactly if it can be locked exclusively, and only the holder of
//! that lock removes it. No pid or port is ever taken as a sign of life.

mod privacy;

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use same_file::Handle;
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

pub use self::privacy::{
    create_directory as create_private_directory, create_subdirectory as create_private_subdirectory, is_private,
    write_atomically,
};
use super::control::Address;
use crate::{
    error::{Code, Error, Result},
    json, limits,
};

pub const DIRECTORY_VARIABLE: &str = "UNDERWRITTEN_RUNTIME_DIR";
/// Where programs keep their data, from the home folder.
const DATA_FOLDER: &str = if cfg!(windows) {
    r"AppData\Local"
} else if cfg!(target_os = "macos") {
    "Library/Application Support"
} else {
    ".local/share"
};
/// Covers the descriptor and the messages of the control channel.
const FORMAT_VERSION: u32 = 5;
const DIAL_TIME: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Descriptor<T> {
    version: u32,
    pub pid: u32,
    pub control: Address,
    pub about: T,
}

#[derive(Debug, Clone)]
pub struct Registry {
    pub directory: PathBuf,
    history: PathBuf,
    /// For what must outlast the cache.
    data_directory: PathBuf,
    is_default: bool,
}

/// Keeps a descriptor alive, and removes it when dropped.
pub struct Registration {
    path: PathBuf,
    locked: Handle,
}

impl Registry {
    /// By default it lies under the account's home folder, since hosts strip the environment.
    pub fn new(directory: Option<PathBuf>) -> Self {
        let from_variable =
            || std::env::var_os(DIRECTORY_VARIABLE).filter(|value| !value.is_empty()).map(PathBuf::from);
        let chosen = directory.or_else(from_variable);
        let is_default = chosen.is_none();
        let (directory, data) = if let Some(chosen) = chosen {
            let directory = std::path::absolute(&chosen).unwrap_or(chosen);
            (directory.clone(), directory)
        } else {
            let home = privacy::home();
            (get_default_directory(&home), home.join(DATA_FOLDER).join("underwritten-mcp"))
        };
        Self { directory, history: data.join("history"), data_directory: data, is_default }
    }

    /// The options that lead another process to this registry.
    pub fn flags(&self) -> Vec<String> {
        if self.is_default {
            Vec::new()
        } else {
            vec!["--runtime-dir".to_owned(), self.directory.display().to_string()]
        }
    }

    /// Makes sure that the folder exists and is private.
    pub fn prepare(&self) -> Result<()> {
        privacy::create_directory(&self.directory).map_err(|error| self.convert_error(&error))
    }

    /// Not under the default registry, since that is in a cache, which anyone may empty.
    pub fn history_directory(&self) -> &Path {
        &self.history
    }

    pub fn extension_directory(&self) -> PathBuf {
        self.data_directory.join("extension")
    }

    pub fn extension_secret_file(&self) -> PathBuf {
        self.data_directory.join("secrets").join("extension")
    }

    pub fn is_history_private(&self) -> bool {
        privacy::is_private(&self.history, fs::Metadata::is_dir)
    }

    /// Makes sure that the history's folder is private, and has this folder in it.
    pub fn prepare_history(&self, inside: &Path) -> io::Result<()> {
        if !self.is_default {
            privacy::create_directory(&self.directory)?;
        }
        privacy::create_directory(&self.history)?;
        privacy::create_subdirectory(&self.history.join(inside))
    }

    /// `None` if another bridge has this name. Of several that try at once, one succeeds.
    pub fn publish(&self, name: &str, control: &Address, about: impl Serialize) -> Result<Option<Registration>> {
        let descriptor =
            Descriptor { version: FORMAT_VERSION, pid: std::process::id(), control: control.clone(), about };
        let path = self.get_entry_path(name);
        self.prepare()?;
        // Listing clears away the descriptors of bridges that have died.
        self.list::<IgnoredAny>("");
        let write = || -> io::Result<Registration> {
            let mut draft = tempfile::NamedTempFile::new_in(&self.directory)?;
            draft.write_all(json::to_string(&descriptor).as_bytes())?;
            draft.as_file().lock_shared()?;
            Ok(Registration { locked: Handle::from_file(draft.persist_noclobber(&path)?)?, path })
        };
        match write() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(None),
            outcome => outcome.map(Some).map_err(|error| self.convert_error(&error)),
        }
    }

    /// The live descriptor of this name. A dead one is removed.
    pub fn find<T: DeserializeOwned>(&self, name: &str) -> Option<Descriptor<T>> {
        let path = self.get_entry_path(name);
        if !privacy::is_private(&self.directory, fs::Metadata::is_dir)
            || !privacy::is_private(&path, fs::Metadata::is_file)
        {
            return None;
        }
        // NFS gives an exclusive lock only to a writer, and a sandbox may let us only read.
        let file = File::options().read(true).write(true).open(&path).or_else(|_| File::open(&path));
        let file = Handle::from_file(file.ok()?).ok()?;
        if !matches!(file.as_file().try_lock(), Err(TryLockError::WouldBlock)) {
            drop(Registration { path, locked: file });
            return None;
        }
        let mut bytes = Vec::new();
        file.as_file().take(limits::ANONYMOUS_BYTES as u64).read_to_end(&mut bytes).ok()?;
        json::parse(&bytes).ok().filter(|descriptor: &Descriptor<T>| descriptor.version == FORMAT_VERSION)
    }

    /// The live descriptors whose names start with `prefix`, by name.
    pub fn list<T: DeserializeOwned>(&self, prefix: &str) -> Vec<(String, Descriptor<T>)> {
        let files = fs::read_dir(&self.directory).into_iter().flatten().flatten();
        let mut names: Vec<String> = files
            .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".bridge.json")?.to_owned()))
            .collect();
        names.sort();
        names
            .into_iter()
            .filter(|name| name.starts_with(prefix))
            .filter_map(|name| Some((name.clone(), self.find(&name)?)))
            .collect()
    }

    fn get_entry_path(&self, name: &str) -> PathBuf {
        self.directory.join(format!("{name}.bridge.json"))
    }

    fn convert_error(&self, error: &io::Error) -> Error {
        Code::BridgeUnavailable.because(format!(
            "The runtime folder {} cannot be used: {error}. Choose another with --runtime-dir or {DIRECTORY_VARIABLE}.",
            self.directory.display()
        ))
    }
}

/// It depends on no option or variable, so all of an account's processes agree on it.
pub fn get_lock_directory() -> PathBuf {
    get_default_directory(&privacy::home()).join("locks")
}

fn get_default_directory(home: &Path) -> PathBuf {
    home.join(".cache").join("underwritten-mcp")
}

impl<T> Descriptor<T> {
    /// The system takes connections even for a suspended process, so one that fails was blocked on our side.
    pub async fn explain_unreachable(&self) -> Error {
        let pid = self.pid;
        Code::BridgeUnavailable.because(match tokio::time::timeout(DIAL_TIME, self.control.connect()).await {
            Ok(Err(error)) => format!(
                "The bridge is running, in process {pid}, but the connection to it is blocked: {error}. This is \
                 probably a sandbox without network access. Use the MCP tools, or run the command outside the sandbox."
            ),
            _ => format!("The bridge's process, {pid}, does not answer. Resume it or end it."),
        })
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // A successor may have the name by now.
        if Handle::from_path(&self.path).is_ok_and(|current| current == self.locked) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
