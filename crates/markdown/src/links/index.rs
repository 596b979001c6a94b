//! One state of a workspace, in which any link can be resolved.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::{
    Address, Dialect, Names, Sites,
    fragment::{AnchorMatch, AnchorTable},
    lookup::{Base, list_bases},
    paths::{MARKDOWN_EXTENSIONS, get_extension, get_parent, join, strip_directory, strip_markdown_extension},
    routes::{Route, normalize_url},
    site::Site,
};
use crate::{
    lines::composed,
    scan::{Link, Scan, Syntax},
};

const SCRIPT_EXTENSIONS: [&str; 5] = [".js", ".jsx", ".ts", ".tsx", ".vue"];

pub struct LinkIndex {
    pub sites: Sites,
    pub names: Names,
    pages: HashMap<String, Page>,
    /// One for each site.
    route_tables: Vec<RouteTable>,
    /// The files that another includes. Their relative links start from that one.
    included_paths: OnceLock<HashSet<String>>,
}

struct Page {
    scan: Arc<Scan>,
    anchors: OnceLock<AnchorTable>,
}

#[derive(Default)]
struct RouteTable {
    routes_by_path: HashMap<String, Route>,
    /// A URL that exists without a file has `None`.
    paths_by_url: HashMap<String, Option<String>>,
    /// The URLs below the root that have pages of files directly below them.
    sections: HashSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resolution {
    /// A URL, or text that only looks like a link.
    External,
    Found(Target),
    Broken(Missing, Target),
    /// Only the generator could tell. The target is what the address spells out.
    Undecided(Target),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Missing {
    File,
    Heading,
    /// Of a reference link or a footnote.
    Definition,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    pub path: String,
    /// How `path` was found. `None` if it was not, and for an address without a path.
    pub(super) base: Option<Base>,
    /// `path` is known to exist.
    pub exists: bool,
    pub anchor: Option<AnchorMatch>,
}

impl Resolution {
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::External => None,
            Self::Found(target) | Self::Broken(_, target) | Self::Undecided(target) => Some(target),
        }
    }
}

impl Target {
    fn new(path: &str, base: Option<Base>, exists: bool) -> Self {
        Self { path: path.to_owned(), base, exists, anchor: None }
    }
}

impl LinkIndex {
    /// `scans` may lack files. Links to their anchors are then undecided.
    pub fn new(sites: Sites, names: Names, scans: impl IntoIterator<Item = (String, Arc<Scan>)>) -> Self {
        let pages: HashMap<_, _> =
            scans.into_iter().map(|(path, scan)| (path, Page { scan, anchors: OnceLock::new() })).collect();
        let route_tables = sites.list().iter().map(|site| RouteTable::new(site, &names, &pages)).collect();
        Self { sites, names, pages, route_tables, included_paths: OnceLock::new() }
    }

    pub fn get_scan(&self, path: &str) -> Option<&Arc<Scan>> {
        self.pages.get(path).map(|page| &page.scan)
    }

    pub(super) fn get_anchors(&self, path: &str) -> Option<&AnchorTable> {
        let page = self.pages.get(path)?;
        Some(page.anchors.get_or_init(|| AnchorTable::new(&page.scan, self.sites.find(path))))
    }

    /// The route of `path` in the site of `source`.
    pub(super) fn get_route(&self, path: &str, source: &str) -> Option<&Route> {
        self.route_tables[self.sites.find_index(source)].routes_by_path.get(path)
    }

    /// The index of the anchor that `name` finds in `path`.
    pub fn find_anchor(&self, path: &str, name: &str) -> Option<usize> {
        self.get_anchors(path)?.find(name, Syntax::Markdown).map(|found| found.index)
    }

    /// Resolves `link` of `scan` as if it stood in the file `source`.
    pub fn resolve(&self, scan: &Scan, link: &Link, source: &str) -> Resolution {
        let Some(address) = Address::parse(&link.written, link.syntax) else { return Resolution::External };
        self.resolve_link(scan, link, &address, source)
    }

    /// The same, for the parsed `address` of `link`.
    pub(super) fn resolve_link(&self, scan: &Scan, link: &Link, address: &Address<'_>, source: &str) -> Resolution {
        let dialect = self.sites.find(source).dialect;
        match self.resolve_address(address, source) {
            found @ Resolution::Found(_) if dialect == Dialect::GitHub => found,
            _ if !dialect.has_syntax(link.syntax) => Resolution::External,
            Resolution::Broken(Missing::File, _) | Resolution::Undecided(Target { exists: false, .. })
                if !is_certainly_link(scan, link, address, dialect) =>
            {
                Resolution::External
            }
            Resolution::Broken(_, target)
                if link.is_unused || (address.root.is_empty() && self.is_included(source)) =>
            {
                Resolution::Undecided(target)
            }
            resolution => resolution,
        }
    }

    pub(super) fn resolve_address(&self, address: &Address<'_>, source: &str) -> Resolution {
        let site = self.sites.find(source);
        let target = if address.is_local() {
            Target::new(source, None, true)
        } else {
            let bases = list_bases(site.dialect, source, address);
            let mut lookups = bases.iter().filter_map(|base| self.look_up(site, *base, address, source));
            let first = lookups.next();
            match first
                .map(|first| if first.exists { first } else { lookups.find(|target| target.exists).unwrap_or(first) })
            {
                Some(target) if target.exists => target,
                Some(target) => return Resolution::Undecided(target),
                None => return self.explain_missing(site, bases[0], address, source),
            }
        };
        match address.fragment.map(|fragment| address.decode(fragment)).filter(|fragment| !fragment.is_empty()) {
            Some(fragment) => self.resolve_fragment(site, target, &fragment, address),
            None => Resolution::Found(target),
        }
    }

    /// Whether a template, an include or a plugin may add anchors or definitions to `path`.
    pub fn has_unknown_content(&self, path: &str) -> bool {
        let site = self.sites.find(path);
        if site.dialect.description().is_wiki
            && let Some(scan) = self.get_scan(path)
        {
            return scan.links.first().is_some_and(|link| link.syntax == Syntax::Symlink);
        }
        let includes_markdown =
            |link: &Link| link.syntax.is_include() && strip_markdown_extension(&link.written).is_some();
        let has_term_ids =
            site.config.iter().any(|scalar| scalar.key() == "autoDefinitionTermID" && scalar.value == "true");
        self.get_scan(path).is_none_or(|scan| {
            let is_generated = scan.has_generated_content || has_term_ids || scan.links.iter().any(includes_markdown);
            is_generated || scan.links.first().is_some_and(|link| link.syntax == Syntax::Symlink)
        })
    }

    fn is_included(&self, path: &str) -> bool {
        let list_included = || {
            let includes =
                self.pages.iter().flat_map(|(source, page)| page.scan.links.iter().map(move |link| (source, link)));
            let find_target = |(source, link): (&String, &Link)| {
                // Only a page that holds links matters here.
                let is_include =
                    link.syntax == Syntax::Import || (link.syntax.is_include() && super::is_markdown(&link.written));
                let address = Address::parse(is_include.then_some(&link.written)?, link.syntax)?;
                self.resolve_address(&address, source).target().map(|target| target.path.clone())
            };
            includes.filter_map(find_target).collect()
        };
        self.included_paths.get_or_init(list_included).contains(path)
    }

    /// `None` if the target is certainly not at `base`.
    fn look_up(&self, site: &Site, base: Base, address: &Address<'_>, source: &str) -> Option<Target> {
        let written = address.decode(address.path);
        let create_target = |path: &str, exists| Target::new(path, Some(base), exists);
        let Some(directory) = base.to_directory(site, source) else {
            if base == Base::Name {
                let root = if site.dialect == Dialect::Hugo { site.get_content_directory(source) } else { &site.root };
                return self.names.find_by_name(&written, root, source).map(|path| create_target(path, true));
            }
            let url = self.to_url(site, base, &written, source)?;
            let paths_by_url = &self.route_tables[self.sites.find_index(source)].paths_by_url;
            // Hugo finds a page by its path in any case.
            let find_lowered = || (site.dialect == Dialect::Hugo).then(|| paths_by_url.get(&url.to_lowercase()))?;
            return match paths_by_url.get(&*composed(&url)).or_else(find_lowered)? {
                Some(path) => Some(create_target(path, true)),
                None => Some(create_target(&url, false)),
            };
        };
        let path = join(&directory, &written);
        let must_be_inside = site.dialect.description().is_closed && (address.syntax.is_url() || base == Base::Content);
        if must_be_inside && strip_directory(&path, site.get_content_directory(source)).is_none() {
            return (address.syntax.is_url() && site.dialect == Dialect::MdBook).then(|| create_target(&path, false));
        }
        match self.find_entry(site, &path, address) {
            Some(found) => Some(create_target(found, true)),
            None => self.names.is_unlisted(&path).then(|| create_target(&path, false)),
        }
    }

    /// The normalized URL that `written` spells out from `base`. `None` if the source has no URL.
    fn to_url(&self, site: &Site, base: Base, written: &str, source: &str) -> Option<String> {
        let url = if base == Base::PageUrl {
            join(self.get_route(source, source)?.get_directory(), written)
        } else {
            join("", strip_directory(written, &site.base_path).unwrap_or(written))
        };
        let url = url.strip_suffix(".md").filter(|_| site.dialect == Dialect::VitePress).unwrap_or(&url);
        Some(normalize_url(url).to_owned())
    }

    /// `path`, or the file that it names without its extension or by its directory.
    fn find_entry(&self, site: &Site, path: &str, address: &Address<'_>) -> Option<&str> {
        let description = site.dialect.description();
        let entry = self.names.get(path);
        if let Some((file, true)) = entry {
            return Some(file);
        }
        let extensions: &[&str] = match address.syntax {
            Syntax::Import => &SCRIPT_EXTENSIONS,
            syntax if syntax.is_include() => &[],
            _ => &MARKDOWN_EXTENSIONS,
        };
        let find_with_extension = || self.names.find_with_extension(path, extensions);
        let Some((directory, _)) = entry else { return find_with_extension() };
        let means_page = address.fragment.is_some() || (!description.is_wiki && address.syntax != Syntax::Value);
        let index = description
            .index_names
            .iter()
            .filter(|_| means_page)
            .find_map(|name| self.names.get_file(&join(path, name)));
        index
            .or_else(|| find_with_extension().filter(|_| means_page && !address.path.ends_with('/')))
            .or(Some(directory))
    }

    fn explain_missing(&self, site: &Site, base: Base, address: &Address<'_>, source: &str) -> Resolution {
        let written = address.decode(address.path);
        let is_url = matches!(base, Base::PageUrl | Base::SiteUrl);
        let path = match base.to_directory(site, source) {
            Some(directory) => join(&directory, &written),
            None if base == Base::SiteUrl => join(site.get_content_directory(source), &written),
            None => address.to_literal_path(source),
        };
        let is_undecided = match is_url.then(|| self.to_url(site, base, &written, source)).flatten() {
            _ if base == Base::Plugin && self.get_route(source, source).is_none() => true,
            _ if strip_markdown_extension(&written).is_some() && site.dialect != Dialect::VitePress => false,
            Some(url) if strip_directory(&url, "..").is_some() => true,
            Some(url) if site.dialect.description().generates_pages => {
                let sections = &self.route_tables[self.sites.find_index(source)].sections;
                !sections.contains(get_parent(&url))
                    || sections.contains(&url)
                    || matches!(get_extension(&url), "xml" | "json")
            }
            // It may lead to another site of the same host.
            Some(_) => base == Base::SiteUrl && strip_directory(&written, &site.base_path).is_none(),
            None => is_url || matches!(address.syntax, Syntax::Import | Syntax::JekyllInclude),
        };
        let target = Target { path, base: None, exists: false, anchor: None };
        if is_undecided { Resolution::Undecided(target) } else { Resolution::Broken(Missing::File, target) }
    }

    fn resolve_fragment(&self, site: &Site, mut target: Target, fragment: &str, address: &Address<'_>) -> Resolution {
        if strip_markdown_extension(&target.path).is_none() && !target.path.is_empty() {
            return Resolution::Found(target);
        }
        target.anchor = self.get_anchors(&target.path).and_then(|anchors| anchors.find(fragment, address.syntax));
        // In a Quarto book, an id is found in any chapter.
        if target.anchor.is_none() && site.dialect == Dialect::Quarto && address.is_local() {
            let find_id = |path: &String| Some((path.clone(), self.get_anchors(path)?.find_id(fragment)?));
            let paths = self.pages.keys().filter(|path| site.find_content_root(path).is_some());
            if let Some((path, anchor)) = paths.filter_map(find_id).min_by(|left, right| left.0.cmp(&right.0)) {
                target = Target { path, anchor: Some(anchor), ..target };
            }
        }
        if target.anchor.is_some() || is_built_in_fragment(fragment) {
            Resolution::Found(target)
        } else if self.has_unknown_content(&target.path) {
            Resolution::Undecided(target)
        } else {
            Resolution::Broken(Missing::Heading, target)
        }
    }
}

impl RouteTable {
    fn new(site: &Site, names: &Names, pages: &HashMap<String, Page>) -> Self {
        let mut table = Self::default();
        if site.dialect.description().is_wiki {
            return table;
        }
        table.paths_by_url.extend(site.list_generated_urls().into_iter().map(|url| (url, None)));
        let mut paths: Vec<&str> =
            names.list_files().filter(|path| strip_directory(path, &site.root).is_some()).collect();
        // Of two files with one URL, `index.md` wins over `README.md`.
        paths.sort_unstable();
        for path in paths {
            let front_matter = pages.get(path).map_or(&[][..], |page| &page.scan.scalars);
            for alias in site.list_aliases(front_matter) {
                table.paths_by_url.entry(alias).or_insert_with(|| Some(path.to_owned()));
            }
            let Some(route) = site.get_route(path, front_matter) else { continue };
            table.paths_by_url.insert(composed(&route.url).into_owned(), Some(path.to_owned()));
            table.sections.insert(get_parent(&route.url).to_owned());
            table.routes_by_path.insert(path.to_owned(), route);
        }
        table.sections.remove("");
        table
    }
}

/// False for text that is a link only if its file exists.
fn is_certainly_link(scan: &Scan, link: &Link, address: &Address<'_>, dialect: Dialect) -> bool {
    let is_table_of_contents = link.written.trim_matches('_').eq_ignore_ascii_case("toc");
    match (link.syntax, scan.get_scalar(link)) {
        (Syntax::Wiki, _) => dialect.description().is_wiki && !is_table_of_contents,
        (Syntax::Value, Some(scalar)) => {
            let is_navigation = scalar
                .keys
                .iter()
                .any(|key| matches!(&**key, "nav" | "nodes" | "chapters" | "contents" | "appendices"));
            let names_file = !get_extension(address.path).is_empty();
            (address.is_explicitly_relative() && names_file)
                || (is_navigation && (strip_markdown_extension(address.path).is_some() || scalar.key() == "file"))
        }
        _ => true,
    }
}

/// The top of a page, a line on GitHub, a footnote, or a text fragment.
fn is_built_in_fragment(fragment: &str) -> bool {
    let is_line = fragment.strip_prefix('L').is_some_and(|rest| {
        rest.starts_with(|first: char| first.is_ascii_digit())
            && rest.chars().all(|character| character.is_ascii_digit() || "-LC".contains(character))
    });
    is_line
        || fragment.eq_ignore_ascii_case("top")
        || ["fn:", "fnref:", ":~:"].iter().any(|prefix| fragment.starts_with(prefix))
}
