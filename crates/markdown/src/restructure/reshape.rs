//! A section with another level or title.

use super::{Request, ids};
use crate::{
    lines,
    masks::is_atx_heading,
    outline::{Flavor, Heading, outline},
};

const DEEPEST: usize = 6;

/// `level` is that of the shallowest heading in `text`, and `title` that of the first.
pub fn reshape(text: String, flavor: Flavor, request: &Request<'_>) -> Result<String, String> {
    if request.level.is_none() && request.title.is_none() {
        return Ok(text);
    }
    // The line break keeps a first `---` from opening front matter.
    let text = &["\n", &text].concat();
    let headings = outline(text, flavor);
    let top = headings
        .iter()
        .map(|heading| heading.depth)
        .min()
        .ok_or("level and title need a heading, and that text has none.")?;
    let level = request.level.unwrap_or(top);
    let deepest = headings.iter().map(|heading| heading.depth - top).max().unwrap_or(0);
    if !(1..=DEEPEST - deepest).contains(&level) {
        return Err(format!(
            "level must be from 1 to {}, since no heading can be deeper than {DEEPEST}.",
            DEEPEST - deepest
        ));
    }
    let title = request
        .title
        .map(str::trim)
        .map(|title| if is_atx_heading(title) { title.trim_start_matches('#').trim() } else { title });
    if title.is_some_and(|title| title.is_empty() || title.contains(['\r', '\n'])) {
        return Err("title must be one line of text.".to_owned());
    }
    let (mut block, mut copied) = (String::new(), 1);
    for (index, heading) in headings.iter().enumerate() {
        let (depth, title) = (heading.depth - top + level, title.filter(|_| index == 0));
        let title = title.map(|title| ids::keep(&heading.text, title));
        if depth != heading.depth || title.is_some() {
            let (length, written) = rewrite(&text[heading.offset..], heading, depth, title.as_deref());
            block.extend([&text[copied..heading.offset], &written]);
            copied = heading.offset + length;
        }
    }
    Ok(block + &text[copied..])
}

/// How much of the start of `text` to replace, and with what.
fn rewrite(text: &str, heading: &Heading, depth: usize, title: Option<&str>) -> (usize, String) {
    let first = text[..lines::around(text, 0).end].trim_end_matches(['\r', '\n']);
    let (margin, marks) = (&first[..first.len() - first.trim_start().len()], "#".repeat(depth));
    if is_atx_heading(&format!("{} ", first.trim_start())) {
        let rest = &first[margin.len() + heading.depth..];
        let rest = match title {
            Some(title) if heading.text.is_empty() => format!(" {title}"),
            Some(title) => rest.replacen(&heading.text, title, 1),
            None => rest.to_owned(),
        };
        return (first.len(), [margin, &marks, &rest].concat());
    }
    // The other kind is underlined, and has only two levels.
    let sign = if heading.depth == 1 { '=' } else { '-' };
    let is_rule = |line: &str| !line.trim().is_empty() && line.trim().chars().all(|character| character == sign);
    let above: usize = text
        .split_inclusive('\n')
        .enumerate()
        .take_while(|(at, line)| *at == 0 || !is_rule(line))
        .map(|(_, line)| line.len())
        .sum();
    let rule = text[above..].lines().next().unwrap_or_default();
    let words = text[..above].trim_end_matches(['\r', '\n']);
    let written = if depth <= 2 && title.is_none_or(|title| title.starts_with(char::is_alphabetic)) {
        let new_rule = rule.replace(sign, if depth == 1 { "=" } else { "-" });
        [title.unwrap_or(words), &text[words.len()..above], &new_rule].concat()
    } else {
        format!("{margin}{marks} {}", title.unwrap_or(&heading.text))
    };
    (above + rule.len(), written)
}
