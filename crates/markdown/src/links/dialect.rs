//! A dialect is the set of link rules of one generator. Each is taken from that generator's docs or source.

use serde::{Deserialize, Serialize};

use super::{
    is_markdown,
    paths::{get_extension, get_name, get_parent},
    slug::SlugRule,
};
use crate::scan::Syntax;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "UnderwrittenDialect"))]
pub enum Dialect {
    #[default]
    GitHub,
    // Of two at one root, the later one wins.
    Obsidian,
    Jekyll,
    Hugo,
    Quarto,
    Docusaurus,
    VitePress,
    MdBook,
    MkDocs,
}

pub struct Description {
    /// Any of these in a directory makes that the root of a site. All but directories are its configuration.
    pub markers: &'static [&'static str],
    /// Where its pages are, from the root, unless the configuration says otherwise.
    pub content_directories: &'static [&'static str],
    /// Its files are served at the root of the URLs.
    pub static_directory: Option<&'static str>,
    /// The file that a link to a directory means.
    pub index_names: &'static [&'static str],
    pub slug_rule: SlugRule,
    /// The syntaxes that only some dialects have.
    pub directives: &'static [Syntax],
    /// `[[name]]` is a link even if no file has that name, and a fragment may be a heading's title, in any case.
    pub is_wiki: bool,
    /// A relative link cannot reach a file outside the content.
    pub is_closed: bool,
    /// It has pages that no file stands for, such as lists of tags.
    pub generates_pages: bool,
}

const GITHUB: Description = Description {
    markers: &[],
    content_directories: &[""],
    static_directory: None,
    index_names: &["README.md", "readme.md", "index.md"],
    slug_rule: SlugRule::GitHub,
    directives: &[],
    is_wiki: true,
    is_closed: false,
    generates_pages: false,
};
const GENERATOR: Description = Description { index_names: &["index.md", "README.md"], is_wiki: false, ..GITHUB };

impl Dialect {
    pub const GENERATORS: [Self; 8] = [
        Self::Obsidian,
        Self::Jekyll,
        Self::Hugo,
        Self::Quarto,
        Self::Docusaurus,
        Self::VitePress,
        Self::MdBook,
        Self::MkDocs,
    ];

    pub const fn description(self) -> &'static Description {
        match self {
            Self::GitHub => &GITHUB,
            Self::Obsidian => &Description { markers: &[".obsidian"], ..GITHUB },
            Self::MkDocs => &Description {
                markers: &["mkdocs.yml", "mkdocs.yaml"],
                content_directories: &["docs"],
                slug_rule: SlugRule::PythonMarkdown { keeps_unicode: false },
                directives: &[Syntax::Snippet],
                is_closed: true,
                ..GENERATOR
            },
            Self::MdBook => &Description {
                markers: &["book.toml"],
                content_directories: &["src"],
                slug_rule: SlugRule::Alphanumeric { empty: "section" },
                directives: &[Syntax::MdBookInclude],
                is_closed: true,
                ..GENERATOR
            },
            Self::VitePress => &Description {
                markers: &[".vitepress"],
                static_directory: Some("public"),
                index_names: &["index.md"],
                slug_rule: SlugRule::VitePress,
                directives: &[Syntax::VitePressInclude],
                ..GENERATOR
            },
            Self::Docusaurus => &Description {
                markers: &[
                    "docusaurus.config.js",
                    "docusaurus.config.ts",
                    "docusaurus.config.mjs",
                    "docusaurus.config.cjs",
                ],
                static_directory: Some("static"),
                index_names: &["index.md", "index.mdx", "README.md", "README.mdx"],
                generates_pages: true,
                ..GENERATOR
            },
            Self::Hugo => &Description {
                markers: &["hugo.toml", "hugo.yaml", "hugo.yml", "hugo.json"],
                content_directories: &["content"],
                static_directory: Some("static"),
                index_names: &["_index.md", "index.md"],
                slug_rule: SlugRule::Alphanumeric { empty: "heading" },
                directives: &[Syntax::HugoRef],
                generates_pages: true,
                ..GENERATOR
            },
            Self::Jekyll => &Description {
                markers: &["_config.yml", "_config.yaml"],
                directives: &[
                    Syntax::JekyllLink,
                    Syntax::JekyllPost,
                    Syntax::JekyllInclude,
                    Syntax::JekyllRelativeInclude,
                    Syntax::JekyllUrl,
                ],
                generates_pages: true,
                ..GENERATOR
            },
            Self::Quarto => &Description {
                markers: &["_quarto.yml", "_quarto.yaml"],
                index_names: &["index.qmd", "index.md"],
                slug_rule: SlugRule::Pandoc,
                directives: &[Syntax::QuartoInclude, Syntax::SectionReference],
                ..GENERATOR
            },
        }
    }

    /// The dialect whose marker `path` is, and the root of that site. `exists` tells whether another path does.
    pub fn from_marker(path: &str, exists: impl Fn(&str) -> bool) -> Option<(Self, &str)> {
        let name = get_name(path);
        let parent = get_parent(path);
        // Hugo's configuration may be in a directory, or have a name that other programs use too.
        if matches!(name, "config.toml" | "config.yaml" | "config.yml")
            || Self::Hugo.description().markers.contains(&name)
        {
            let root = parent.strip_suffix("config/_default").map_or(parent, |root| root.trim_end_matches('/'));
            return (name.starts_with("hugo") || exists(&super::paths::join(root, "content")))
                .then_some((Self::Hugo, root));
        }
        Self::GENERATORS
            .into_iter()
            .find(|dialect| dialect.description().markers.contains(&name))
            .map(|dialect| (dialect, parent))
    }

    /// Whether `syntax` makes a link here. Without a generator, a directive counts if its file exists.
    pub fn has_syntax(self, syntax: Syntax) -> bool {
        let is_directive = Self::GENERATORS.iter().any(|dialect| dialect.description().directives.contains(&syntax));
        !is_directive || self.description().directives.contains(&syntax)
    }
}

/// Whether a file is markdown, or data that holds links: a generator's configuration, or an Obsidian canvas.
pub fn is_link_source(path: &str) -> bool {
    match get_extension(path) {
        "yml" | "yaml" | "toml" | "json" => Dialect::from_marker(path, |_| false).is_some(),
        extension => extension == "canvas" || is_markdown(path),
    }
}
