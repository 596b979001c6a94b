//! Counts the words that a reader sees.

use std::sync::LazyLock;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::{
    line_endings::replace_lone_returns,
    outline::{Flavor, body_start},
    scan::{ATTRIBUTE_LIST, BRACES, convert_to_commonmark, regex},
};

/// What the parser leaves in text or HTML although no reader sees it.
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"(?s:<!--.*?-->|%%.*?%%|<script.*?</script>|<style.*?</style>|<pre.*?</pre>|\{\{[<%].*?[>%]\}\})",
        r"</?[A-Za-z][^<>]*>|&#?[A-Za-z0-9]+;",
        r"\{\{[^{}]*\}\}|\{%[^{}]*%\}",
        ATTRIBUTE_LIST,
        r"(?:https?://|www\.)[!-~]+",
        r"\[[!^][^\[\] \n]+\]:?|\]\[[^\[\]\n]*\]",
        r"(?m: \^[A-Za-z0-9-]+$|^(?::{3,}|/{3,}|!!!|\?\?\?\+?) *[A-Za-z0-9_.-]*)",
    ];
    regex(&patterns.join("|"))
});
static MDX_CODE: LazyLock<Regex> = LazyLock::new(|| regex(&format!(r"(?m)^(?:import|export) .*(?:\n.+)*|{BRACES}")));

/// A word is a run that has a letter or a digit, between spaces, dashes or ellipses. In Chinese and Japanese, each
/// character is one. Front matter, code, math, comments, attributes, image descriptions and URLs have none.
pub fn count(text: &str, flavor: Flavor) -> usize {
    if flavor == Flavor::Code {
        return 0;
    }
    let text = &*replace_lone_returns(text);
    let displayed = extract_text(&convert_to_commonmark(text, body_start(text), flavor).text, flavor);
    let displayed = HIDDEN.replace_all(&displayed, " ");
    let displayed = if flavor == Flavor::Mdx { MDX_CODE.replace_all(&displayed, " ") } else { displayed };
    let mut word_count = 0;
    let mut is_counted = false;
    let mut previous = ' ';
    for character in displayed.chars() {
        let is_word_by_itself = matches!(character, '\u{3041}'..='\u{30FA}' | '\u{3400}'..='\u{9FFF}');
        let is_doubled_mark = character == previous && matches!(character, '-' | '.');
        if is_word_by_itself || is_doubled_mark || character.is_whitespace() || matches!(character, '—' | '…') {
            word_count += usize::from(is_word_by_itself);
            is_counted = false;
        } else if !is_counted && character.is_alphanumeric() {
            word_count += 1;
            is_counted = true;
        }
        previous = character;
    }
    word_count
}

/// The text and the HTML blocks of `body`, with a blank line after each block.
fn extract_text(body: &str, flavor: Flavor) -> String {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_MATH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_WIKILINKS;
    let mut text = String::with_capacity(body.len());
    // How many open elements are hidden, or inside one that is.
    let mut hidden_depth = 0;
    for (event, range) in Parser::new_ext(body, options).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Image { .. } | Tag::Link { link_type: LinkType::Autolink, .. }) => {
                hidden_depth += 1;
            }
            Event::Start(_) if hidden_depth > 0 => hidden_depth += 1,
            Event::End(_) if hidden_depth > 0 => hidden_depth -= 1,
            _ if hidden_depth > 0 => {}
            // The conversion puts this before a tag that starts a line.
            Event::Text(part) if &*part == "x " && body[range.end..].starts_with('<') => {}
            Event::Text(part) | Event::Html(part) => text.push_str(&part),
            Event::InlineHtml(tag) if tag.starts_with("<br") || flavor == Flavor::Mdx => text.push(' '),
            Event::SoftBreak | Event::HardBreak => text.push('\n'),
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            Event::End(_) | Event::Start(Tag::List(_)) => text.push_str("\n\n"),
            _ => {}
        }
    }
    text
}

#[test]
fn only_displayed_words_count() {
    for (text, expected) in [
        ("## It's a *well*-known 2nd\r\n\n- | --- | 灯台守。ok", 8),
        ("Rain—cold rain—fell all night.", 6),
        ("1. one\n2. two\n   - [x] three", 3),
        ("|a|b|\n|-|-|", 2),
        ("---\ntitle: x\n---\n# One {#id}\n\n`code` $x$ <!-- a b -->\n\n```\nx\n```\n", 1),
        ("[one two](a.md \"t\") ![alt](b.png) https://a.b/c <https://a.b> [[Note|three]] four[^1]\n\n[^1]: five", 5),
        ("<div class=\"a b\">\none <b>two</b>\n</div>\n\n%% a %%\n\n> [!note] three ^id", 3),
        ("!!! note\n\n    one--two...three", 3),
    ] {
        assert_eq!(count(text, Flavor::Markdown), expected, "{text:?}");
    }
    assert_eq!(count("import a from 'a'\n\n<Note kind={a}>\none {a}\n</Note>", Flavor::Mdx), 1);
    assert_eq!(count("a { color: red }", Flavor::Code), 0);
}
