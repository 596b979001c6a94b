//! Selects files by a pattern such as `*.md`, `guides/**` or `!*.txt`.

use globset::{GlobBuilder, GlobMatcher};

use crate::{
    error::{Code, Result, refuse},
    markdown::lines::composed,
    workspace::WorkspacePath,
};

const MAX_GLOB_BYTES: usize = 512;
/// A store would load each of these whole, only to find that it is not text.
const BINARY_EXTENSIONS: [&str; 16] = [
    "png", "jpg", "jpeg", "gif", "webp", "heic", "pdf", "zip", "gz", "mp3", "wav", "mp4", "mov", "docx", "epub",
    "woff2",
];

pub struct Glob {
    matcher: GlobMatcher,
    is_negated: bool,
    /// It starts with `/` or `./`, so a file's name alone does not match.
    is_anchored: bool,
}

impl Glob {
    /// `None` if `argument` is absent or blank.
    pub fn parse(argument: Option<&str>) -> Result<Option<Self>> {
        let Some(argument) = argument.map(str::trim).filter(|argument| !argument.is_empty()) else { return Ok(None) };
        if argument.len() > MAX_GLOB_BYTES {
            refuse!(LimitExceeded, "glob may have {MAX_GLOB_BYTES} bytes. Shorten it.");
        }
        if is_comma_separated(argument) {
            let alternatives = argument.split(',').map(str::trim).collect::<Vec<_>>().join(",");
            refuse!(InvalidArguments, "glob is one pattern. For several, put them in braces: {{{alternatives}}}");
        }
        let pattern = convert_backslashes(&composed(argument.strip_prefix('!').unwrap_or(argument)));
        let pattern = if pattern.ends_with('/') { pattern + "**" } else { pattern };
        let glob = GlobBuilder::new(pattern.trim_start_matches("./").trim_start_matches('/'))
            .literal_separator(true)
            .backslash_escape(true)
            .case_insensitive(true)
            .build()
            .map_err(|error| Code::InvalidArguments.because(format!("glob is malformed: {}.", error.kind())))?;
        Ok(Some(Self {
            matcher: glob.compile_matcher(),
            is_negated: argument.starts_with('!'),
            is_anchored: pattern.starts_with('/') || pattern.starts_with("./"),
        }))
    }

    /// The pattern may match the file's name, its path, or its path relative to `directory`.
    pub fn matches(&self, path: &WorkspacePath, directory: &WorkspacePath) -> bool {
        let relative_path = path.strip_prefix(&**directory).unwrap_or(path).trim_start_matches('/');
        [path.name(), relative_path, path]
            .iter()
            .skip(usize::from(self.is_anchored))
            .any(|candidate| self.matcher.is_match(&*composed(candidate)))
            != self.is_negated
    }
}

/// Whether it looks like `*.md,*.txt`, and not like one name that has a comma.
fn is_comma_separated(pattern: &str) -> bool {
    let is_pattern = |part: &str| {
        part.contains('*')
            || part.rsplit_once('.').is_some_and(|(_, extension)| !extension.is_empty() && !extension.contains(' '))
    };
    pattern.contains(',')
        && !pattern.contains(['{', '['])
        && pattern.split(',').all(|part| is_pattern(part.trim()) && part.contains(['.', '/']))
}

/// A backslash escapes a bracket or a brace. Any other one is a Windows path separator.
fn convert_backslashes(pattern: &str) -> String {
    let is_separator = |index: usize| !pattern[index + 1..].starts_with(['[', ']', '{', '}']);
    pattern
        .char_indices()
        .map(|(index, character)| if character == '\\' && is_separator(index) { '/' } else { character })
        .collect()
}

pub fn has_binary_extension(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, extension)| BINARY_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}
