//! Blocks that an opening and a closing line enclose: `::: note` … `:::`, `/// note` … `///`, and Hugo's paired
//! shortcodes. An opening line that is never closed is ordinary text.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use regex::Regex;

use super::{masks::find_verbatim_lines, scan::regex};

static FENCE: LazyLock<Regex> = LazyLock::new(|| regex(r"^(:{3,}|/{3,})\s*(\S?)"));
static SHORTCODE: LazyLock<Regex> = LazyLock::new(|| regex(r"^\{\{[<%]\s*(/?)\s*([\w./-]+)[^{}]*\}\}$"));
/// A closing line looks no further down the stack of opening lines.
const MAX_OPEN_COUNT: usize = 64;

pub fn may_have_containers(text: &str) -> bool {
    [":::", "\n///", "{{<", "{{%"]
        .iter()
        .any(|marker| memchr::memmem::find(text.as_bytes(), marker.as_bytes()).is_some())
}

/// For each container, the indexes of its opening and its closing line. Those lines become rules, so that they end any
/// paragraph. The ranges are in the order of their ends.
pub fn hide_fences(lines: &mut [Cow<'_, str>]) -> Vec<Range<usize>> {
    let is_candidate = |line: &str| line.trim_ascii_start().starts_with([':', '/', '{']) && parse_fence(line).is_some();
    if !lines.iter().any(|line| is_candidate(line)) {
        return Vec::new();
    }
    let is_verbatim = find_verbatim_lines(&lines.concat().replace('<', "x"), lines.len());
    let mut open: Vec<(String, usize)> = Vec::new();
    let mut containers = Vec::new();
    for (index, line) in lines.iter().enumerate().filter(|(index, line)| !is_verbatim[*index] && is_candidate(line)) {
        let Some((name, is_closing)) = parse_fence(line) else { continue };
        if !is_closing {
            open.push((name.to_owned(), index));
        } else if let Some(depth) = open.iter().rev().take(MAX_OPEN_COUNT).position(|(other, _)| other == name) {
            open.truncate(open.len() - depth);
            containers.extend(open.pop().map(|(_, first)| first..index));
        }
    }
    for index in containers.iter().flat_map(|container| [container.start, container.end]) {
        lines[index] = format!("{}***\n", &lines[index][..super::masks::indent(&lines[index])]).into();
    }
    containers
}

/// Finds the innermost container at rising offsets.
pub struct Enclosing {
    /// Those that start later, the first one last.
    ahead: Vec<Range<usize>>,
    /// Outermost first.
    open: Vec<Range<usize>>,
}

impl Enclosing {
    /// `containers` are ranges of `lines`, which start at the offset `start`.
    pub fn new(containers: &[Range<usize>], lines: &[&str], start: usize) -> Self {
        let lines = if containers.is_empty() { &[] } else { lines };
        let offsets: Vec<usize> =
            lines.iter().scan(start, |end, line| Some(std::mem::replace(end, *end + line.len()))).collect();
        let mut ahead: Vec<_> =
            containers.iter().map(|container| offsets[container.start]..offsets[container.end]).collect();
        ahead.sort_by_key(|container| std::cmp::Reverse(container.start));
        Self { ahead, open: Vec::new() }
    }

    pub fn find(&mut self, offset: usize) -> Option<Range<usize>> {
        self.open.extend(std::iter::from_fn(|| self.ahead.pop_if(|container| container.start < offset)));
        while self.open.pop_if(|container| container.end <= offset).is_some() {}
        self.open.last().cloned()
    }
}

/// The kind of container that `line` opens or closes, and whether it closes it.
fn parse_fence(line: &str) -> Option<(&str, bool)> {
    let line = line.trim_ascii();
    if let Some(fence) = FENCE.captures(line) {
        return Some((&line[..1], fence[2].is_empty()));
    }
    let shortcode = SHORTCODE.captures(line)?;
    Some((shortcode.get(2)?.as_str(), !shortcode[1].is_empty()))
}
