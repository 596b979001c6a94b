//! Finds what the website's editor parses as a table or a code block. Its parser is line-based, and accepts only a
//! subset of markdown.

use std::ops::Range;

use super::Mode;

/// Each group of languages gets its first name. The first group has none.
const LANGUAGES: &str = ",plain,plaintext,text,txt bash,sh,shell,zsh clojure,clj,cljc,cljs cpp,c++,cc,cxx csharp,c#,cs \
    go,golang haskell,hs html,xml jsx,cjs,javascript,js,mjs julia,jl kotlin,kt,kts latex,tex md,markdown mermaid,mmd \
    objc,objective-c perl,pl,pm plantuml,plant-uml,puml,uml python,py ruby,rb rust,rs tsx,ts,typescript yaml,yml";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Block {
    Line,
    Table,
    Code,
}

/// Each block, with the indexes of its lines.
pub fn find_blocks(lines: &[&str], mode: Mode) -> Vec<(Block, Range<usize>)> {
    let is_closing_fence = |line: &&str| parse_fence_language(line) == Some("");
    let last_closing_fence = lines.iter().rposition(is_closing_fence).filter(|_| mode.parses_fences);
    let mut found = Vec::new();
    let mut start = 0;
    while let [line, below @ ..] = &lines[start..] {
        let (block, length) =
            if mode.parses_tables && split_cells(line).is_some() && below.first().is_some_and(|next| is_rule(next)) {
                (Block::Table, 1 + below.iter().take_while(|line| split_cells(line).is_some()).count())
            } else if parse_fence_language(line).is_some() && Some(start) < last_closing_fence {
                (Block::Code, 2 + below.iter().take_while(|line| !is_closing_fence(line)).count())
            } else {
                (Block::Line, 1)
            };
        found.push((block, start..start + length));
        start += length;
    }
    found
}

/// The cells of a row, with their padding. An escaped pipe ends a cell like any other.
pub fn split_cells(row: &str) -> Option<std::str::Split<'_, char>> {
    let inner = trim(row).strip_prefix('|')?;
    Some(if inner.is_empty() { inner } else { inner.strip_suffix('|')? }.split('|'))
}

fn is_rule(row: &str) -> bool {
    let is_dashes = |cell: &str| {
        let cell = cell.strip_prefix(':').unwrap_or(cell);
        let cell = cell.strip_suffix(':').unwrap_or(cell);
        cell.len() >= 3 && cell.bytes().all(|byte| byte == b'-')
    };
    split_cells(row).is_some_and(|cells| cells.map(trim).all(is_dashes))
}

/// The language of a fence that starts its line and has at most one plain word after it.
pub fn parse_fence_language(line: &str) -> Option<&str> {
    let language = line.strip_prefix("```")?.trim_end_matches(is_space);
    language.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_+.#-".contains(&byte)).then_some(language)
}

/// The fence that the editor writes for a language.
pub fn format_fence(language: &str) -> String {
    let language = language.to_ascii_lowercase();
    let group = LANGUAGES.split(' ').find(|group| group.split(',').any(|name| name == language));
    format!("```{}", group.and_then(|group| group.split(',').next()).unwrap_or(&language))
}

/// For a line that matches the editor's own placeholders for blocks: the kind and the number of the block.
pub fn parse_placeholder(line: &str) -> Option<(Block, Option<usize>)> {
    let (label, id) = trim(line).strip_prefix('[')?.strip_suffix(']')?.split_once(':')?;
    let (block, prefix) = match label.to_ascii_lowercase().as_str() {
        "table" => (Block::Table, "table-"),
        "codeblock" => (Block::Code, "code-block-"),
        _ => return None,
    };
    let name = id.get(prefix.len()..).filter(|_| id[..prefix.len()].eq_ignore_ascii_case(prefix))?;
    let number = id.strip_prefix(prefix).and_then(|name| name.strip_prefix("import-")).filter(|n| !n.starts_with('0'));
    (!name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'))
        .then(|| (block, number.and_then(|number| number.parse().ok())))
}

/// Equivalent to JavaScript's `String.prototype.trim`.
pub fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

pub fn is_space(character: char) -> bool {
    (character.is_whitespace() && character != '\u{85}') || character == '\u{FEFF}'
}
