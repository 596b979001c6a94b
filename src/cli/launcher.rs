//! The command that starts the running bin again: from a host's configuration, or typed in a shell.

use std::path::Path;

use super::Invocation;

/// The names under which a project may have installed this package.
const PACKAGE_NAMES: [&str; 2] = ["underwritten-mcp", "@nudge-ui/mcp"];

/// Through npx if the package came from the registry. For any other copy, npx would fetch different code.
pub fn get_portable_command(invocation: &Invocation) -> Vec<String> {
    if has_own_addon(&invocation.package_root) {
        return invocation.build_command(&invocation.script);
    }
    let package = if invocation.program == "underwritten-mcp" { &[][..] } else { &["-p", "underwritten-mcp"] };
    through_package_manager(&[&["npx", "-y"], package, &[&invocation.program]].concat())
}

/// The copy that `project` has installed, so that it stays at the version of the project's bridge.
pub fn in_project(invocation: &Invocation, project: &Path) -> Vec<String> {
    let here = std::env::current_dir().unwrap_or_default();
    if invocation.is_plug_and_play {
        return through_package_manager(&["yarn", "--cwd", &here.display().to_string(), "run", &invocation.program]);
    }
    // pnpm's own path to it names the version, and so is gone after an upgrade. The link stays.
    let inside = invocation.script.strip_prefix(&invocation.package_root).unwrap_or(&invocation.script);
    let directories = project.ancestors().chain(here.ancestors());
    let mut links = directories
        .flat_map(|directory| PACKAGE_NAMES.map(|name| directory.join("node_modules").join(name).join(inside)));
    let link = links.find(|link| same_file::is_same_file(link, &invocation.script).unwrap_or(false));
    link.map_or_else(|| get_portable_command(invocation), |link| invocation.build_command(&link))
}

/// A checkout, a tarball and a Git install have it. In the registry, it is a separate package.
fn has_own_addon(package_root: &Path) -> bool {
    let mut entries = std::fs::read_dir(package_root).into_iter().flatten().flatten();
    entries.any(|entry| entry.path().extension().is_some_and(|extension| extension == "node"))
}

/// On Windows these are batch files, which hosts cannot all start by themselves.
fn through_package_manager(words: &[&str]) -> Vec<String> {
    let shell = if cfg!(windows) { &["cmd", "/c"][..] } else { &[] };
    shell.iter().chain(words).map(|word| (*word).to_owned()).collect()
}

/// The words as the user's shell needs them typed.
pub fn format_for_shell(words: &[String]) -> String {
    let mut quoted: Vec<String> = words.iter().map(|word| quote(word)).collect();
    // PowerShell takes a first word in quotes for text, and cmd does not know PowerShell's remedy. Both search the path.
    if cfg!(windows) && quoted[0] != words[0] {
        quoted[0] = Path::new(&words[0]).file_stem().unwrap_or_default().display().to_string();
    }
    quoted.join(" ")
}

fn quote(word: &str) -> String {
    if word.chars().all(|character| character.is_alphanumeric() || "-_./:=".contains(character)) {
        return word.to_owned();
    }
    #[cfg(windows)]
    return crate::local::windows::quote(word);
    #[cfg(not(windows))]
    format!("'{}'", word.replace('\'', r"'\''"))
}
