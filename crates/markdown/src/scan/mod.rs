//! One pass over a document for its links, the anchors that links can point at, and the parts that are no prose. It
//! knows the syntax of every dialect, and leaves their meaning to `links`.

mod anchor;
mod commonmark;
mod converted;
mod directives;
mod html;
mod parser;
mod plain_paragraphs;
mod values;
mod verbatim;

use std::ops::Range;

use regex::Regex;

use self::converted::Converted;
pub use self::{
    anchor::{ATTRIBUTE_LIST, Anchor, strip_attributes},
    commonmark::convert as convert_to_commonmark,
    verbatim::Verbatim,
};
use super::{
    data::{self, Scalar, Style},
    front_matter,
    line_endings::replace_lone_returns,
    outline::{Flavor, body_start},
};

/// An expression of MDX, up to three braces deep.
pub const BRACES: &str = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}";

#[derive(Debug, Default)]
pub struct Scan {
    /// In the order of the text, as are the anchors.
    pub links: Vec<Link>,
    pub anchors: Vec<Anchor>,
    /// Of reference links and footnotes, each with its label. A footnote's starts with `^`.
    pub definitions: Vec<(String, Range<usize>)>,
    pub references: Vec<(String, Range<usize>)>,
    /// Whatever would be a reference if its label had a definition.
    pub undefined_references: Vec<(String, Range<usize>)>,
    /// Those of the front matter, or of a whole data file.
    pub scalars: Vec<Scalar>,
    /// A template or a plugin may add anchors and definitions.
    pub has_generated_content: bool,
    verbatim: Vec<Range<usize>>,
}

#[derive(Debug, Clone)]
pub struct Link {
    /// Of its address, without any brackets, quotes or title.
    pub range: Range<usize>,
    /// The address, without the escapes of its scalar.
    pub written: Box<str>,
    pub syntax: Syntax,
    /// The index of the scalar that holds it.
    pub scalar_index: Option<usize>,
    /// It is a definition that nothing in the text refers to, so no reader meets it.
    pub is_unused: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Syntax {
    Markdown,
    /// Markdown's `<a b.md>`.
    Angled,
    Html,
    Wiki,
    /// A scalar that looks like a path.
    Value,
    /// A JavaScript `import` or `require`.
    Import,
    /// mdBook's `{{#include}}`, and its variants.
    MdBookInclude,
    /// The `--8<--` of MkDocs.
    Snippet,
    /// VitePress's `<<<` and `<!--@include:-->`.
    VitePressInclude,
    /// Quarto's `{{< include >}}`, and knitr's `include_graphics`.
    QuartoInclude,
    /// Quarto's `@sec-name`.
    SectionReference,
    /// Hugo's `ref` and `relref`.
    HugoRef,
    /// Jekyll's `{% link %}`.
    JekyllLink,
    JekyllPost,
    JekyllInclude,
    JekyllRelativeInclude,
    /// A URL in Liquid: after `{{ site.baseurl }}`, or before `| relative_url`.
    JekyllUrl,
    Symlink,
}

impl Scan {
    /// `path` is that of a link source, or empty for an untitled document. This scan is for links and anchors, and does
    /// not know all that is no prose.
    pub fn from_file(path: &str, text: &str) -> Self {
        let is_data = super::links::is_link_source(path) && !super::links::is_markdown(path);
        match Flavor::from_path(Some(path)) {
            _ if is_data => Self::from_data(text, path),
            // An expression of MDX may span any paragraphs.
            Flavor::Mdx => Self::from_markdown(text, Flavor::Mdx),
            flavor => Self::from_shortened(text, flavor, plain_paragraphs::shorten),
        }
    }

    pub fn from_markdown(text: &str, flavor: Flavor) -> Self {
        Self::from_shortened(text, flavor, |body| Converted::from_suffix(body, 0))
    }

    fn from_shortened(text: &str, flavor: Flavor, shorten: fn(&str) -> Converted<'_>) -> Self {
        let text = &*replace_lone_returns(text);
        let start = body_start(text);
        let body = commonmark::convert(text, start, flavor);
        let shortened = shorten(&body.text);
        let mut scan = parser::scan_body(&shortened.text, flavor);
        let labelled = scan.definitions.iter_mut().chain(&mut scan.references).chain(&mut scan.undefined_references);
        let ranges = scan.links.iter_mut().map(|link| &mut link.range).chain(&mut scan.verbatim);
        for range in ranges.chain(labelled.map(|(_, range)| range)) {
            *range = body.map_range(&shortened.map_range(range));
        }
        for anchor in &mut scan.anchors {
            anchor.offset = body.map_offset(shortened.map_offset(anchor.offset));
        }
        scan.verbatim.push(0..start);
        scan.scalars = front_matter::list_scalars(text);
        scan.add_values(text);
        scan.anchors.sort_by_key(|anchor| anchor.offset);
        scan.definitions.sort_by_key(|(_, range)| range.start);
        scan
    }

    /// For a YAML, JSON or TOML file.
    pub fn from_data(text: &str, path: &str) -> Self {
        let extension = super::links::get_extension(path);
        // JSON may be indented with tabs, and YAML may not.
        let text = if matches!(extension, "yml" | "yaml" | "toml") {
            replace_lone_returns(text)
        } else {
            text.replace('\t', " ").into()
        };
        let start = text.len() - text.trim_start_matches('\u{FEFF}').len();
        let mut scan = Self { scalars: data::parse(&text, start..text.len(), extension == "toml"), ..Self::default() };
        scan.add_values(&text);
        scan
    }

    pub fn from_symlink(target: &str) -> Self {
        Self {
            links: vec![Link::new(target, 0..target.len(), Syntax::Symlink)],
            has_generated_content: true,
            ..Self::default()
        }
    }

    /// Whether an end of `lines` lies inside code, math or HTML.
    pub fn splits_block(&self, text: &str, lines: &Range<usize>) -> bool {
        let is_inside = |block: &Range<usize>, offset: usize| {
            block.start < offset && text.get(offset..block.end).is_some_and(|rest| !rest.trim_ascii().is_empty())
        };
        self.verbatim.iter().any(|block| is_inside(block, lines.start) || is_inside(block, lines.end))
    }

    pub fn get_scalar(&self, link: &Link) -> Option<&Scalar> {
        link.scalar_index.map(|index| &self.scalars[index])
    }

    pub fn get_style(&self, link: &Link) -> Style {
        self.get_scalar(link).map_or(Style::Literal, |scalar| scalar.style)
    }
}

impl Link {
    fn new(text: &str, range: Range<usize>, syntax: Syntax) -> Self {
        Self { written: text[range.clone()].into(), range, syntax, scalar_index: None, is_unused: false }
    }
}

impl Syntax {
    /// Whether the target's content becomes part of the page.
    pub fn is_include(self) -> bool {
        use Syntax::{JekyllInclude, JekyllRelativeInclude, MdBookInclude, QuartoInclude, Snippet, VitePressInclude};
        matches!(
            self,
            MdBookInclude | Snippet | VitePressInclude | QuartoInclude | JekyllInclude | JekyllRelativeInclude
        )
    }

    /// Whether its address is percent-encoded.
    pub fn is_url(self) -> bool {
        matches!(self, Self::Markdown | Self::Angled | Self::Html | Self::JekyllUrl)
    }
}

pub fn regex(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}
