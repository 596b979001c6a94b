//! The links and ids that generators add to markdown. Each regex is compiled when a text first has its marker.

use std::{ops::Range, sync::LazyLock};

use memchr::memmem;
use regex::Regex;

use super::{ATTRIBUTE_LIST, Anchor, Link, Scan, Syntax, Verbatim, anchor::find_id, regex};
use crate::{lines, masks::is_atx_heading, outline::Flavor};

pub static WIKI_LINK: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\[\[([^\[\]|\s][^\[\]|\n]*?) *(?:\\?\|[^\[\]\n]*)?\]\]"));
static CARET: LazyLock<Regex> = LazyLock::new(|| regex(r"\^"));
static BLOCK_ID: LazyLock<Regex> = LazyLock::new(|| regex(r"(?mR)(?:^|[ \]])(\^[A-Za-z0-9-]+)[ \t]*$"));
static ATTRIBUTES: LazyLock<Regex> = LazyLock::new(|| regex(ATTRIBUTE_LIST));
static LIQUID_RAW: LazyLock<Regex> = LazyLock::new(|| regex(r"(?s)\{%-? *raw *-?%\}.*?\{%-? *endraw"));
/// A shortcode, a Liquid tag, a directive of mkdocstrings, or a tab.
static GENERATOR: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?m)\{\{[<%]|\{%|^ *::: +[a-zA-Z_]+[.-][a-zA-Z_]|^ *=== ""#));

struct Directive {
    syntax: Syntax,
    marker: &'static str,
    /// The first group that matches is the address.
    pattern: LazyLock<Regex>,
    /// A preprocessor expands it before the markdown is parsed.
    works_in_code: bool,
}

macro_rules! directive {
    ($syntax:ident, $marker:literal, $works_in_code:literal, $pattern:literal) => {
        Directive {
            syntax: Syntax::$syntax,
            marker: $marker,
            pattern: LazyLock::new(|| regex($pattern)),
            works_in_code: $works_in_code,
        }
    };
}

static DIRECTIVES: [Directive; 15] = [
    directive!(
        MdBookInclude,
        "{{",
        true,
        r"\\?\{\{ *#(?:include|rustdoc_include|playground) +([^ \t\r\n:{}]+)[ \t\r\n:}]"
    ),
    directive!(Snippet, "8<-", true, r#"(?m)^[ \t]*-+8<-+[ \t]+["']([^"'\n:]+)"#),
    directive!(VitePressInclude, "<<<", false, r"(?m)^[ \t]*<<< *([^ \t\r\n{#]+)"),
    directive!(VitePressInclude, "@include:", false, r"<!-- *@include: *([^ \t\n{#]+?)(?:[ {#]|-->)"),
    directive!(QuartoInclude, "{{<", true, r#"(?:^|[^{])\{\{< *(?:include|embed) +(?:"([^"\n]+)"|([^ \n#>"]+))"#),
    directive!(QuartoInclude, "include_graphics(", true, r#"include_graphics\( *"([^"\n]+)""#),
    directive!(SectionReference, "@sec-", false, r"(?:^|[^A-Za-z0-9\\])@(sec-[A-Za-z0-9_-]*[A-Za-z0-9])"),
    directive!(HugoRef, "ref ", true, r#"\{\{[<%] *(?:rel)?ref +(?:path=)?"([^"\n]+" *[>%]\}\}#[^ )\n">]+|[^"\n]+)"#),
    directive!(HugoRef, "ref ", true, r#"\{\{[<%] *(?:rel)?ref +([^ \n"`>%=]+) *[>%]\}\}"#),
    directive!(JekyllLink, "{%", true, r#"\{%-? *link +([^ \n{}]+ *-?%\}#[^ )\n">]+|[^ \n{}%]+)"#),
    directive!(JekyllPost, "{%", true, r#"\{%-? *post_url +([^ \n{}]+ *-?%\}#[^ )\n">]+|[^ \n{}%]+)"#),
    directive!(JekyllInclude, "{%", true, r"\{%-? *include +([^ \n{}%]+)"),
    directive!(JekyllRelativeInclude, "{%", true, r"\{%-? *include_relative +([^ \n{}%]+)"),
    directive!(JekyllUrl, "site.baseurl", false, r#"site\.baseurl *\}\}(/[^ )\r\n"'>{]*)"#),
    directive!(JekyllUrl, "_url", false, r#"\{\{ *["'](/[^"'\n]*)["'] *\| *(?:relative|absolute)_url"#),
];
static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?m)^import (?:[^;'"\n]*|\{[^}]*\} from )["']((?:\.\.?|@site)/[^"'\n?]+)"#));
static REQUIRE: LazyLock<Regex> = LazyLock::new(|| regex(r#"require\( *["']((?:\.\.?|@site)/[^"'\n?]+)"#));

impl Scan {
    /// All but an import lie within one of the `marked_lines`.
    pub(super) fn add_directives(
        &mut self,
        body: &str,
        marked_lines: &[Range<usize>],
        code: &Verbatim,
        flavor: Flavor,
    ) {
        let contains = |marker: &str| memmem::find(body.as_bytes(), marker.as_bytes()).is_some();
        let marked_text: String = marked_lines.iter().map(|line| &body[line.clone()]).collect();
        let directives: Vec<_> = DIRECTIVES.iter().filter(|directive| marked_text.contains(directive.marker)).collect();
        let raw_ranges = if marked_text.contains("endraw") {
            LIQUID_RAW.find_iter(body).map(|raw| raw.range()).collect()
        } else {
            Vec::new()
        };
        let raw = Verbatim::from_ranges(raw_ranges);
        let mut add_matches = |pattern: &Regex, part: &Range<usize>, syntax, works_in_code: bool| {
            for found in pattern
                .captures_iter(&body[part.clone()])
                .filter(|found| !found[0].starts_with('\\') || syntax != Syntax::MdBookInclude)
            {
                let Some(address) = found.iter().skip(1).flatten().next() else { continue };
                let range = part.start + address.start()..part.start + address.end();
                // The parser takes `[a]({{site.baseurl}}/b)` for a link, and so its address for code.
                let is_in_address = syntax == Syntax::JekyllUrl && body[..range.start].ends_with("({{site.baseurl}}");
                if !raw.touches(&range) && (works_in_code || is_in_address || !code.touches(&range)) {
                    self.verbatim.push(range.clone());
                    self.links.push(Link::new(body, range, syntax));
                }
            }
        };
        let mut has_generator = false;
        for line in marked_lines {
            let content = &body[line.clone()];
            for directive in directives.iter().filter(|directive| content.contains(directive.marker)) {
                add_matches(&directive.pattern, line, directive.syntax, directive.works_in_code);
            }
            has_generator |= GENERATOR
                .find_iter(content)
                .any(|found| !code.touches(&(line.start + found.start()..line.start + found.end())));
        }
        let has_import = body.starts_with("import ") || contains("\nimport ");
        if has_import {
            add_matches(&IMPORT, &(0..body.len()), Syntax::Import, false);
        }
        if flavor == Flavor::Mdx && contains("require(") {
            add_matches(&REQUIRE, &(0..body.len()), Syntax::Import, false);
        }
        // An imported component may render anything.
        self.has_generated_content = has_generator || (flavor == Flavor::Mdx && has_import);
    }

    pub(super) fn add_wiki_links(&mut self, body: &str, verbatim: &Verbatim) {
        if memmem::find(body.as_bytes(), b"[[").is_none() {
            return;
        }
        for (whole, address) in WIKI_LINK.captures_iter(body).filter_map(|link| link.get(0).zip(link.get(1))) {
            // In `[[1]](b.md)` the last bracket is that of a markdown link.
            let is_link_text = verbatim.touches(&(whole.end() - 1..whole.end()));
            if !is_link_text
                && !verbatim.touches(&(whole.start()..address.end()))
                && !body[..whole.start()].ends_with('\\')
            {
                self.links.push(Link::new(body, address.range(), Syntax::Wiki));
                self.verbatim.push(address.range());
            }
        }
    }

    /// `^name` at the end of a line, and `{#name}` on anything but a heading.
    pub(super) fn add_ids(&mut self, body: &str, code: &Verbatim) {
        for line in lines::find_marked(body, &CARET) {
            let Some(id) = BLOCK_ID.captures(&body[line.clone()]).and_then(|found| found.get(1)) else { continue };
            let range = line.start + id.start()..line.start + id.end();
            self.anchors.extend((!code.touches(&range)).then(|| Anchor::from_id(range.start, id.as_str())));
        }
        let mut line = 0..0;
        for brace in memchr::memchr_iter(b'{', body.as_bytes()) {
            if !line.contains(&brace) && !code.touches(&(brace..brace + 1)) {
                line = lines::around(body, brace);
                self.add_attribute_ids(body, &line, code);
            }
        }
    }

    fn add_attribute_ids(&mut self, body: &str, line: &Range<usize>, code: &Verbatim) {
        let content = &body[line.clone()];
        for attributes in ATTRIBUTES.find_iter(content) {
            let range = line.start + attributes.start()..line.start + attributes.end();
            if code.touches(&range) {
                continue;
            }
            let is_of_heading = is_atx_heading(content.trim_ascii_start())
                && content[attributes.end()..].trim_start_matches(['#', ' ', '\t', '\r', '\n']).is_empty();
            let id = find_id(attributes.as_str()).filter(|_| !is_of_heading);
            self.anchors.extend(id.map(|id| Anchor::from_id(range.start, id)));
            self.verbatim.push(range);
        }
    }
}
