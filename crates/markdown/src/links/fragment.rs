//! Which anchor of a page a fragment names, and how to name another in the same way.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::{Dialect, site::Site, slug::SlugRule};
use crate::{
    lines::composed,
    scan::{Anchor, Scan, Syntax},
};

pub struct AnchorTable {
    scan: Arc<Scan>,
    dialect: Dialect,
    slug_rule: SlugRule,
    pub names: Vec<String>,
    /// The first anchor of each name.
    by_name: HashMap<String, usize>,
    /// The headings by the words of their titles, in order.
    by_words: OnceLock<HashMap<String, Vec<usize>>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AnchorMatch {
    /// Among the anchors of the page.
    pub index: usize,
    /// How many titles the fragment gives, as in `#Parent#Child`. It is 0 for a name.
    pub(super) title_count: usize,
}

impl AnchorTable {
    pub fn new(scan: &Arc<Scan>, site: &Site) -> Self {
        let names = site.slug_rule.name_anchors(&scan.anchors);
        let mut table = Self {
            scan: scan.clone(),
            dialect: site.dialect,
            slug_rule: site.slug_rule,
            names,
            by_name: HashMap::default(),
            by_words: OnceLock::new(),
        };
        for index in 0..table.names.len() {
            let key = table.to_key(&table.names[index]);
            table.by_name.entry(key).or_insert(index);
        }
        table
    }

    pub fn find(&self, fragment: &str, syntax: Syntax) -> Option<AnchorMatch> {
        let find_name =
            |name: &str| self.by_name.get(&self.to_key(name)).map(|&index| AnchorMatch { index, title_count: 0 });
        let fragment = fragment.split(":~:").next().unwrap_or_default();
        if fragment.starts_with('^') {
            return find_name(fragment);
        } else if syntax == Syntax::Wiki {
            let by_name = || find_name(fragment).filter(|_| !fragment.contains(' '));
            let has_title = |found: &AnchorMatch| {
                self.scan.anchors[found.index]
                    .title
                    .as_ref()
                    .is_some_and(|title| !title.contains(' ') || !fragment.contains('-') || title.contains('-'))
            };
            return self
                .find_titles(fragment)
                .filter(has_title)
                .or_else(by_name)
                .or_else(|| self.find_titles(fragment));
        }
        find_name(fragment).or_else(|| match self.dialect {
            // GitHub keeps the space before a tag at the end of a heading, and shows `{#id}` as text.
            Dialect::GitHub if !fragment.contains(' ') => {
                let name = fragment.strip_prefix("user-content-").unwrap_or(fragment).trim_end_matches('-');
                find_name(name).or_else(|| {
                    self.find_titles(name)
                        .filter(|found| self.scan.anchors[found.index].id.is_some())
                        .map(|found| AnchorMatch { title_count: 0, ..found })
                })
            }
            Dialect::GitHub | Dialect::Obsidian => self.find_titles(fragment),
            Dialect::VitePress if syntax != Syntax::Html => find_name(&self.slug_rule.slugify(fragment)),
            _ => None,
        })
    }

    /// An anchor that the writer has named.
    pub fn find_id(&self, id: &str) -> Option<AnchorMatch> {
        self.find(id, Syntax::Html).filter(|found| self.scan.anchors[found.index].id.is_some())
    }

    /// The unencoded fragments that may name the anchor `index`, first the one that is most like `model`.
    pub fn list_fragments(&self, index: usize, model: AnchorMatch, syntax: Syntax) -> Vec<String> {
        let anchors = &self.scan.anchors;
        // In Obsidian, a markdown link names a heading by its title too.
        let is_by_title = model.title_count > 0
            || (self.dialect == Dialect::Obsidian && syntax.is_url() && anchors[index].id.is_none());
        if !is_by_title || anchors[index].title.is_none() {
            return vec![self.names[index].clone()];
        }
        let mut trail: Vec<&Anchor> = Vec::new();
        for anchor in anchors[..=index].iter().rev().filter(|anchor| anchor.title.is_some()) {
            if trail.last().is_none_or(|inner| anchor.depth < inner.depth) {
                trail.push(anchor);
            }
        }
        let format_title = |anchor: &&Anchor| {
            let title =
                anchor.title.as_deref().unwrap_or_default().replace(['[', ']'], "").replace(['|', '#', '^'], " ");
            title.split_whitespace().collect::<Vec<_>>().join(" ")
        };
        let counts = model.title_count.clamp(1, trail.len())..=trail.len();
        counts.map(|count| trail[..count].iter().rev().map(format_title).collect::<Vec<_>>().join("#")).collect()
    }

    /// Each title after the first is that of a later and deeper heading.
    fn find_titles(&self, fragment: &str) -> Option<AnchorMatch> {
        let anchors = &self.scan.anchors;
        let titles: Vec<&str> = fragment.split('#').map(str::trim).filter(|title| !title.is_empty()).collect();
        let by_words = self.by_words.get_or_init(|| index_by_words(anchors));
        let mut last: Option<usize> = None;
        for title in &titles {
            let is_below =
                |index: &&usize| last.is_none_or(|last| **index > last && anchors[**index].depth > anchors[last].depth);
            let candidates = || by_words.get(&to_words(title)).into_iter().flatten().filter(is_below);
            // `C++` and `C` have the same words.
            let is_exact = |index: &&usize| {
                anchors[**index].title.as_ref().is_some_and(|own| own.to_lowercase() == title.to_lowercase())
            };
            last = Some(*candidates().find(is_exact).or_else(|| candidates().next())?);
        }
        last.map(|index| AnchorMatch { index, title_count: titles.len() })
    }

    fn to_key(&self, name: &str) -> String {
        if self.dialect.description().is_wiki { composed(name).to_lowercase() } else { composed(name).into_owned() }
    }
}

fn index_by_words(anchors: &[Anchor]) -> HashMap<String, Vec<usize>> {
    let mut by_words = HashMap::<_, Vec<_>>::default();
    for (index, anchor) in anchors.iter().enumerate() {
        if let Some(title) = &anchor.title {
            by_words.entry(to_words(title)).or_default().push(index);
        }
    }
    by_words
}

/// Obsidian compares titles without their case and punctuation.
fn to_words(title: &str) -> String {
    let title = composed(title).to_lowercase();
    title
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}
