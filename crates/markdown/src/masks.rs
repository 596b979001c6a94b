//! pulldown-cmark knows neither math blocks nor MDX. These turn the lines of each into CommonMark
//! with the same block structure.

use std::borrow::Cow;

use pulldown_cmark::{Event, Parser, Tag};

use super::lines::LineCounter;

/// A tag that has not closed after this many lines is taken for prose.
pub const MAX_TAG_BYTES: usize = 200;

/// Makes each `$$` block a processing instruction, whose content CommonMark leaves alone. In doubt
/// it masks nothing: a heading too many makes a section too short, and one too few destroys the next.
/// If it had to look, it returns for each line whether it took that for code or HTML.
pub fn hide_math(lines: &mut [Cow<'_, str>]) -> Vec<bool> {
    if !lines.iter().any(|line| line.trim_ascii_start().starts_with("$$")) {
        return Vec::new();
    }
    let verbatim = find_verbatim_lines(&lines.concat(), lines.len());
    let mut opener: Option<usize> = None;
    for index in 0..lines.len() {
        let line = lines[index].trim_ascii();
        let is_fence = verbatim[index] && (line.starts_with("```") || line.starts_with("~~~"));
        match opener {
            Some(_) if is_fence || is_atx_heading(line) => opener = None,
            Some(first) if line.contains("$$") => {
                let (margin, is_block) =
                    (lines[first][..indent(&lines[first])].to_owned(), lines[first].trim_ascii().starts_with("$$"));
                for at in (first..=index).filter(|_| is_block) {
                    lines[at] = format!("{margin}{}\n", if at == index { "?>" } else { "<?" }).into();
                }
                opener = None;
            }
            // Words beside `$$` may be about money, so only a bare one reaches past a blank line.
            Some(first) if line.is_empty() && lines[first].trim_ascii() != "$$" => opener = None,
            None if !verbatim[index] && line.matches("$$").count() % 2 == 1 => opener = Some(index),
            _ => {}
        }
    }
    verbatim
}

/// Makes each line of tags and expressions a rule, and any other line that starts with a tag prose.
/// Returns for each line whether it took that for code.
pub fn hide_jsx(lines: &mut [Cow<'_, str>]) -> Vec<bool> {
    let in_code = find_verbatim_lines(&lines.concat().replace('<', "x"), lines.len());
    let mut next = 0;
    for index in 0..lines.len() {
        let is_module = ["import ", "export "].iter().any(|word| lines[index].starts_with(word))
            && (index == 0 || lines[index - 1].trim_ascii().is_empty());
        if index < next || in_code[index] || !(is_module || lines[index].trim_ascii_start().starts_with(['<', '{'])) {
            continue;
        }
        let rest = &lines[index..];
        let until_blank = || rest.iter().take_while(|line| !line.trim_ascii().is_empty()).count();
        if let Some(count) = if is_module { Some(until_blank()) } else { count_tag_lines(rest) } {
            next = index + count;
            let rule = format!("{}***\n", &lines[index][..indent(&lines[index])]);
            lines[index..next].fill(rule.into());
        } else {
            lines[index] = lines[index].replace('<', "x").into();
        }
    }
    in_code
}

pub fn is_atx_heading(line: &str) -> bool {
    let text = line.trim_start_matches('#');
    (1..=6).contains(&(line.len() - text.len())) && text.starts_with([' ', '\t'])
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// How many lines hold nothing but whole tags and expressions.
fn count_tag_lines(lines: &[Cow<'_, str>]) -> Option<usize> {
    let (mut braces, mut in_tag, mut quote) = (0_usize, false, None);
    for (line, count) in lines.iter().zip(1..=MAX_TAG_BYTES) {
        for character in line.chars() {
            match (quote, character) {
                (Some(open), _) => quote = quote.filter(|_| character != open),
                (_, '{') => braces += 1,
                (_, '}') if braces > 0 => braces -= 1,
                _ if braces > 0 => {}
                (_, '<' | '>') if in_tag == (character == '>') => in_tag = !in_tag,
                (_, '"' | '\'') if in_tag => quote = Some(character),
                _ if in_tag || character.is_whitespace() => {}
                _ => return None,
            }
        }
        if braces == 0 && !in_tag {
            return Some(count);
        }
    }
    None
}

/// For each line, whether it is code or HTML.
pub fn find_verbatim_lines(text: &str, count: usize) -> Vec<bool> {
    let (mut verbatim, mut counter) = (vec![false; count], LineCounter::new(text));
    for (event, range) in Parser::new(text).into_offset_iter() {
        if matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock)) {
            let first = counter.line_at(range.start) - 1;
            verbatim[first..=first + text[range].trim_end().matches('\n').count()].fill(true);
        }
    }
    verbatim
}
