//! The links in front matter and in data files.

use std::sync::LazyLock;

use regex::Regex;

use super::{Link, Scan, Syntax, directives::WIKI_LINK, regex};
use crate::{data::Scalar, links::redirect};

/// It starts as a path does, or ends in an extension.
static PATH: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:\.{0,2}/[^\n*:]+|[^\n*:]*[^\n*:. ]\.[A-Za-z][A-Za-z0-9]{0,7}(?:#[^\n]*)?)$"));
/// Their values name the page itself.
const IDENTITY_KEYS: [&str; 9] =
    ["alias", "aliases", "id", "permalink", "redirect_from", "slug", "title", "url", "baseurl"];

impl Scan {
    pub(super) fn add_values(&mut self, text: &str) {
        let mut html_ranges = Vec::new();
        for (index, scalar) in self.scalars.iter().enumerate() {
            let content = scalar.get_content_range(text);
            let create_link = |range: std::ops::Range<usize>, syntax| Link {
                written: scalar.style.unescape(&text[range.clone()]).into(),
                range,
                syntax,
                scalar_index: Some(index),
                is_unused: false,
            };
            if scalar.value.contains("[[") {
                let addresses = WIKI_LINK.captures_iter(&text[content.clone()]).filter_map(|link| link.get(1));
                let ranges = addresses.map(|address| content.start + address.start()..content.start + address.end());
                self.links.extend(ranges.map(|range| create_link(range, Syntax::Wiki)));
            } else if scalar.value.contains(" href=") {
                html_ranges.push(content);
            } else if is_path(scalar) {
                let mut link = create_link(content, Syntax::Value);
                link.written = redirect::to_site_address(scalar).map_or(link.written, Into::into);
                self.links.push(link);
            }
        }
        for range in html_ranges {
            self.add_tags(text, range);
        }
        self.links.sort_by_key(|link| link.range.start);
    }
}

fn is_path(scalar: &Scalar) -> bool {
    let is_identity = matches!(&scalar.keys[..], [key] if IDENTITY_KEYS.contains(&&*key.to_ascii_lowercase()));
    !is_identity && scalar.value.contains(['.', '/']) && PATH.is_match(&scalar.value)
}
