//! Where each dialect looks for the target of each kind of address.

use std::borrow::Cow;

use super::{
    Address, Dialect,
    paths::{get_extension, get_parent, join, strip_markdown_extension},
    site::Site,
};
use crate::scan::Syntax;

/// What a path starts from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Base {
    /// The directory of the file that has the link.
    Source,
    /// The site's content directory.
    Content,
    /// A directory, from the site's root.
    Site(&'static str),
    /// VitePress's `public`, from the content directory.
    Public,
    /// The directory of the Docusaurus plugin that has the file, such as `docs` or `versioned_docs/version-1`.
    Plugin,
    /// The URL of the page that has the link.
    PageUrl,
    /// The URL of the site.
    SiteUrl,
    /// Any directory: the file is found by its name.
    Name,
}

impl Base {
    /// `None` for the bases that are no directory.
    pub fn to_directory<'a>(self, site: &'a Site, source: &'a str) -> Option<Cow<'a, str>> {
        match self {
            Self::Source => Some(get_parent(source).into()),
            Self::Content => Some(site.get_content_directory(source).into()),
            Self::Site(directory) => Some(join(&site.root, directory).into()),
            Self::Public => Some(join(site.get_content_directory(source), "public").into()),
            Self::Plugin => {
                let relative = super::paths::strip_directory(get_parent(source), &site.root).unwrap_or_default();
                let depth = if relative.starts_with("versioned_docs/") || relative.starts_with("src/") { 2 } else { 1 };
                Some(join(&site.root, &relative.split('/').take(depth).collect::<Vec<_>>().join("/")).into())
            }
            Self::PageUrl | Self::SiteUrl | Self::Name => None,
        }
    }
}

/// In the order in which they are tried. `source` is the file that has the link.
#[expect(clippy::match_same_arms, reason = "it is a table, with the rows of each dialect together")]
pub fn list_bases(dialect: Dialect, source: &str, address: &Address<'_>) -> &'static [Base] {
    use Base::{Content, Name, PageUrl, Public, SiteUrl, Source};
    const ROOT: Base = Base::Site("");

    let is_rooted = !address.root.is_empty();
    let is_bare = !is_rooted && !address.is_explicitly_relative();
    // MkDocs takes `a.md/` for `a.md`.
    let path =
        address.path.strip_suffix('/').filter(|path| strip_markdown_extension(path).is_some()).unwrap_or(address.path);
    let names_markdown = strip_markdown_extension(path).is_some();
    let is_in_data = strip_markdown_extension(source).is_none();
    match (address.syntax, dialect) {
        _ if address.root == "@site/" => &[ROOT],
        (Syntax::Wiki, _) if is_bare => &[Name],
        (Syntax::Wiki | Syntax::VitePressInclude | Syntax::QuartoInclude, _) if is_rooted => &[Content],
        (Syntax::Snippet, _) => &[ROOT, Content],
        (Syntax::JekyllLink, _) => &[ROOT],
        (Syntax::JekyllPost, _) => &[Base::Site("_posts"), Name],
        (Syntax::JekyllInclude, _) => &[Base::Site("_includes")],
        (Syntax::JekyllUrl, _) => &[SiteUrl],
        (Syntax::HugoRef, _) if is_rooted => &[Content],
        (Syntax::HugoRef, _) => &[Source, Content, Name],
        (Syntax::Value, _) if get_extension(source) == "canvas" => &[Content],
        (Syntax::Value, Dialect::MkDocs) if is_in_data => &[Content, Source],
        (Syntax::Value, Dialect::MdBook) if is_in_data => &[Source, SiteUrl],
        (Syntax::Value, _) if is_rooted => &[SiteUrl, Content],
        (Syntax::Value, Dialect::Obsidian) if is_bare => &[Source, Content, Name],
        (Syntax::Value, _) if is_bare => &[Source, Content],
        (syntax, _) if !syntax.is_url() => &[Source],

        (_, Dialect::GitHub | Dialect::Obsidian) if is_rooted => &[Content],
        (_, Dialect::Obsidian) if is_bare => &[Source, Content, Name],
        (_, Dialect::GitHub | Dialect::Obsidian) => &[Source],
        // These pages are served at the path of their file.
        (_, Dialect::MdBook | Dialect::Quarto) if is_rooted => &[Content, SiteUrl],
        (_, Dialect::MdBook | Dialect::Quarto) => &[Source, PageUrl],
        (_, Dialect::MkDocs | Dialect::Jekyll) if is_rooted && names_markdown => &[Content],
        (_, Dialect::MkDocs | Dialect::Jekyll) if is_rooted => &[SiteUrl],
        // MkDocs rewrites a markdown link that names a file, and leaves all others to the browser.
        (Syntax::Html, Dialect::MkDocs) => &[PageUrl],
        (_, Dialect::MkDocs) if get_extension(path).is_empty() => &[PageUrl],
        (_, Dialect::MkDocs) => &[Source, PageUrl],
        (_, Dialect::VitePress) if is_rooted => &[SiteUrl, Public, Content],
        (_, Dialect::VitePress) if names_markdown || matches!(get_extension(address.path), "" | "html") => &[PageUrl],
        (_, Dialect::VitePress) => &[Source, PageUrl],
        (_, Dialect::Docusaurus) if names_markdown && is_rooted => &[Base::Plugin, ROOT],
        (_, Dialect::Docusaurus) if names_markdown && is_bare => &[Source, Base::Plugin, ROOT],
        (_, Dialect::Docusaurus) if is_rooted => &[SiteUrl],
        (_, Dialect::Docusaurus) if get_extension(address.path).is_empty() => &[PageUrl],
        (_, Dialect::Docusaurus) => &[Source, PageUrl],
        // Hugo's link hooks also take the path of a page or a resource.
        (_, Dialect::Hugo) if is_rooted => &[SiteUrl, Content, Base::Site("assets")],
        (_, Dialect::Hugo) => &[PageUrl, Source, Base::Site("assets")],
        (_, Dialect::Jekyll) if names_markdown => &[Source],
        (_, Dialect::Jekyll) => &[PageUrl],
    }
}
