//! The links and ids in HTML tags.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{Anchor, BRACES, Link, Scan, Syntax, regex};

static TAG: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r#"<!--(?s:.*?)-->|<[A-Za-z](?:"[^"]*"|'[^']*'|={BRACES}|[^<>"'])*>"#)));
static ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"([A-Za-z_:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'=<>`{]+))"#));

static RELEVANT_ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i-u)(?:href|src|srcset|poster|id|[\s\x22']name)\s*="));

/// Whether `html` may have a link or an id.
pub fn has_relevant_attribute(html: &str) -> bool {
    memchr::memchr(b'=', html.as_bytes()).is_some() && RELEVANT_ATTRIBUTE.is_match(html)
}

impl Scan {
    pub(super) fn add_tags(&mut self, body: &str, part: Range<usize>) {
        for tag in TAG.find_iter(&body[part.clone()]) {
            let start = part.start + tag.start();
            self.verbatim.push(start..start + tag.len());
            let tag = tag.as_str();
            let is_anchor_tag = tag[1..].starts_with(['a', 'A']) && tag[2..].starts_with(char::is_whitespace);
            let create_link = |offset: usize, address: &str| {
                Link::new(body, start + offset..start + offset + address.len(), Syntax::Html)
            };
            if tag.starts_with("<!") || !has_relevant_attribute(tag) {
                continue;
            }
            for attribute in ATTRIBUTE.captures_iter(tag) {
                let Some(value) = attribute.iter().skip(2).flatten().next() else { continue };
                match attribute[1].to_ascii_lowercase().as_str() {
                    "href" | "src" | "poster" => self.links.push(create_link(value.start(), value.as_str())),
                    "srcset" if !value.as_str().contains("data:") => {
                        let mut end = value.start();
                        for choice in value.as_str().split(',') {
                            let offset = end + choice.len() - choice.trim_start().len();
                            self.links
                                .extend(choice.split_whitespace().next().map(|address| create_link(offset, address)));
                            end += choice.len() + 1;
                        }
                    }
                    name if name == "id" || (name == "name" && is_anchor_tag) => {
                        self.anchors.push(Anchor::from_id(start + value.start(), value.as_str()));
                    }
                    _ => {}
                }
            }
        }
    }
}
