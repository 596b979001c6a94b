//! The URL at which a generator serves a file.

use super::{
    Dialect,
    paths::{get_extension, get_name, get_parent, join, strip_directory, strip_extension, strip_markdown_extension},
    site::Site,
};
use crate::data::{Scalar, find_value, find_values};

#[derive(Debug, Clone)]
pub struct Route {
    /// From the site's base, without `.html`, `index` or slashes at its ends.
    pub url: String,
    /// Its URL ends in a slash, so relative URLs start inside it.
    pub is_directory: bool,
}

impl Route {
    /// `url` is as a generator would serve it.
    fn new(url: &str) -> Self {
        let is_index = get_name(url.strip_suffix(".html").unwrap_or(url)) == "index";
        Self {
            url: normalize_url(&join("", url)).to_owned(),
            is_directory: url.is_empty() || url.ends_with('/') || is_index,
        }
    }

    pub fn get_directory(&self) -> &str {
        if self.is_directory { &self.url } else { get_parent(&self.url) }
    }
}

/// The form in which routes are compared.
pub fn normalize_url(url: &str) -> &str {
    let url = url.strip_suffix(".html").unwrap_or(url);
    if get_name(url) == "index" { get_parent(url) } else { url }
}

impl Site {
    /// `None` if it does not serve the file at `path`, whose front matter is `front_matter`.
    pub fn get_route(&self, path: &str, front_matter: &[Scalar]) -> Option<Route> {
        let static_root =
            if self.dialect == Dialect::VitePress { &self.content_roots[0].directory } else { &self.root };
        let static_directory = self.dialect.description().static_directory.map(|name| join(static_root, name));
        if let Some(rest) = static_directory.and_then(|directory| strip_directory(path, &directory)) {
            return Some(Route::new(rest));
        }
        let root = self.find_content_root(path)?;
        let relative = strip_directory(path, &root.directory)?;
        let Some(stem) = strip_markdown_extension(relative) else {
            let is_served =
                !matches!(self.dialect, Dialect::GitHub | Dialect::Obsidian | Dialect::VitePress | Dialect::Docusaurus);
            return is_served.then(|| Route::new(&join(&root.url_prefix, &self.to_url_case(relative))));
        };
        let is_readme = get_name(stem).eq_ignore_ascii_case("readme");
        let index_stem = if is_readme { join(get_parent(stem), "index") } else { stem.to_owned() };
        let url = match self.dialect {
            Dialect::GitHub | Dialect::Obsidian => return None,
            Dialect::MkDocs
                if self.get_setting(&["use_directory_urls"]) != Some("false") && get_name(&index_stem) != "index" =>
            {
                format!("{stem}/")
            }
            Dialect::MkDocs | Dialect::MdBook => index_stem,
            Dialect::Quarto => stem.to_owned(),
            Dialect::VitePress => {
                let rewrite =
                    |(from, to): &(String, String)| relative.strip_prefix(from).map(|rest| [to, rest].concat());
                self.rewrites.iter().find_map(rewrite).map_or(stem.to_owned(), |path| strip_extension(&path).to_owned())
            }
            Dialect::Docusaurus => get_docusaurus_url(stem, front_matter)?,
            Dialect::Hugo => self.get_hugo_url(&root.url_prefix, stem, front_matter)?,
            Dialect::Jekyll => self.get_jekyll_url(stem, front_matter)?,
        };
        Some(Route::new(&url))
    }

    /// The URLs that redirect to a page with this `front_matter`.
    pub fn list_aliases(&self, front_matter: &[Scalar]) -> Vec<String> {
        let key = match self.dialect {
            Dialect::Hugo => "aliases",
            Dialect::Jekyll => "redirect_from",
            _ => return Vec::new(),
        };
        find_values(front_matter, &[key]).map(|url| Route::new(url).url).collect()
    }

    /// The URLs that exist without a file.
    pub fn list_generated_urls(&self) -> Vec<String> {
        let is_redirect =
            |scalar: &&Scalar| scalar.keys.iter().rev().nth(1).is_some_and(|key| key.starts_with("redirect"));
        let redirects = self
            .config
            .iter()
            .filter(is_redirect)
            .map(|scalar| strip_markdown_extension(scalar.key()).unwrap_or(scalar.key()));
        let built_in: &[&str] = if self.dialect == Dialect::MdBook { &["", "print"] } else { &[""] };
        redirects.chain(built_in.iter().copied()).map(|url| Route::new(url).url).collect()
    }

    fn to_url_case(&self, path: &str) -> String {
        let is_lowered = self.dialect == Dialect::Hugo && self.get_setting(&["disablePathToLower"]) != Some("true");
        match (is_lowered, strip_markdown_extension(path).is_some() || !get_name(path).contains('.')) {
            (true, true) => path.to_lowercase().replace(' ', "-"),
            (true, false) => join(&get_parent(path).to_lowercase().replace(' ', "-"), get_name(path)),
            (false, _) => path.to_owned(),
        }
    }

    fn get_hugo_url(&self, prefix: &str, stem: &str, front_matter: &[Scalar]) -> Option<String> {
        let get = |key: &str| find_value(front_matter, &[key]).filter(|value| !value.is_empty());
        if let Some(url) = get("url") {
            return Some(if get_extension(url) == "html" { url.to_owned() } else { format!("{url}/") });
        }
        let is_language = |name: &str| {
            self.config
                .iter()
                .any(|scalar| matches!(&scalar.keys[..], [key, own, ..] if key == "languages" && own == name))
        };
        let (stem, prefix) = match stem.rsplit_once('.').filter(|(_, language)| is_language(language)) {
            Some((stem, language)) if language != self.get_setting(&["defaultContentLanguage"]).unwrap_or("en") => {
                (stem, language)
            }
            Some((stem, _)) => (stem, prefix),
            None => (stem, prefix),
        };
        let is_section = get_name(stem) == "_index";
        let page = if is_section || get_name(stem) == "index" { get_parent(stem) } else { stem };
        let section = page.split('/').next().unwrap_or_default();
        let pattern = self.get_setting(&["permalinks", section]).or(self.get_setting(&["permalinks", "page", section]));
        let url = match pattern.filter(|_| !is_section) {
            Some(pattern) => expand_pattern(pattern, get("date"), |token| match token {
                "slug" => get("slug").or(get("title")).map(to_url_words),
                "title" => get("title").map(to_url_words),
                "filename" | "contentbasename" => Some(get_name(page).to_owned()),
                "slugorfilename" | "slugorcontentbasename" => Some(get("slug").unwrap_or(get_name(page)).to_owned()),
                "section" => Some(section.to_owned()),
                "sections" => Some(get_parent(page).to_owned()),
                _ => None,
            })?,
            None => get("slug").filter(|_| !is_section).map_or(page.to_owned(), |slug| join(get_parent(page), slug)),
        };
        Some(self.to_url_case(&format!("{prefix}/{url}/")))
    }

    fn get_jekyll_url(&self, stem: &str, front_matter: &[Scalar]) -> Option<String> {
        let get = |key: &str| find_value(front_matter, &[key]).filter(|value| !value.is_empty());
        let collection = stem.split('/').find_map(|name| name.strip_prefix('_'));
        let is_post = collection == Some("posts");
        let name = get_name(stem);
        let (date, title) = if is_post { (name.get(..10), name.get(11..)?) } else { (None, name) };
        let site_pattern = match self.get_setting(&["permalink"]).unwrap_or("date") {
            "date" => "/:categories/:year/:month/:day/:title.html",
            "pretty" => "/:categories/:year/:month/:day/:title/",
            "none" => "/:categories/:title.html",
            pattern => pattern,
        };
        let ending = if site_pattern.ends_with('/') { "/" } else { "" };
        let configured = collection
            .and_then(|name| self.find_jekyll_default(name).or(self.get_setting(&["collections", name, "permalink"])));
        let Some(pattern) = get("permalink").or(configured).or(is_post.then_some(site_pattern)) else {
            return Some(format!("{}{}", stem.trim_start_matches('_'), if name == "index" { "" } else { ending }));
        };
        expand_pattern(pattern, get("date").or(date), |token| match token {
            "title" => Some(get("slug").unwrap_or(title).to_owned()),
            "slug" | "name" => Some(to_url_words(get("slug").filter(|_| token == "slug").unwrap_or(title))),
            "categories" => {
                let names = ["category", "categories"]
                    .into_iter()
                    .flat_map(|key| find_values(front_matter, &[key]).collect::<Vec<_>>());
                Some(names.flat_map(str::split_whitespace).collect::<Vec<_>>().join("/").to_lowercase())
            }
            "collection" => collection.map(str::to_owned),
            "path" => Some(stem.split_once('/').map_or(stem, |(_, rest)| rest).to_owned()),
            "output_ext" => Some(".html".to_owned()),
            _ => None,
        })
    }

    /// The permalink that `defaults` gives to a collection. It follows the scope that it belongs to.
    fn find_jekyll_default(&self, collection: &str) -> Option<&str> {
        let defaults = self.config.iter().filter(|scalar| scalar.keys.first().is_some_and(|key| key == "defaults"));
        let mut rest = defaults.skip_while(|scalar| scalar.key() != "type" || scalar.value != collection).skip(1);
        rest.find(|scalar| matches!(scalar.key(), "permalink" | "type"))
            .filter(|scalar| scalar.key() == "permalink")
            .map(|scalar| &*scalar.value)
    }
}

/// The default routes of the docs and pages plugins.
fn get_docusaurus_url(stem: &str, front_matter: &[Scalar]) -> Option<String> {
    if let Some(page) = strip_directory(stem, "src/pages") {
        return Some(page.to_owned());
    }
    let (prefix, page) =
        match strip_directory(stem, "versioned_docs").and_then(|rest| rest.strip_prefix("version-")?.split_once('/')) {
            Some((version, page)) => (format!("docs/{version}"), page),
            None => ("docs".to_owned(), strip_directory(stem, "docs")?),
        };
    let directory = get_parent(page).split('/').map(strip_number_prefix).collect::<Vec<_>>().join("/");
    let name = get_name(page);
    let is_index = ["index", "readme", get_name(get_parent(page))].iter().any(|index| index.eq_ignore_ascii_case(name));
    Some(match find_value(front_matter, &["slug"]) {
        Some(slug) if slug.starts_with('/') => format!("{prefix}{slug}"),
        None if is_index => format!("{prefix}/{directory}/"),
        slug => format!(
            "{prefix}/{directory}/{}",
            slug.or(find_value(front_matter, &["id"])).unwrap_or(strip_number_prefix(name))
        ),
    })
}

/// `01-intro` is `intro`. A date or a version keeps its digits.
fn strip_number_prefix(name: &str) -> &str {
    let unnumbered = name.trim_start_matches(|character: char| character.is_ascii_digit());
    let rest = unnumbered.trim_start_matches(['-', '_', '.', ' ']);
    let has_prefix = unnumbered.len() < name.len() && unnumbered.trim_start().starts_with(['-', '_', '.']);
    if has_prefix && rest.starts_with(|first: char| !first.is_ascii_digit()) { rest } else { name }
}

/// Replaces each `:token` in a permalink. `None` if one has no value.
fn expand_pattern(pattern: &str, date: Option<&str>, get_value: impl Fn(&str) -> Option<String>) -> Option<String> {
    let mut parts = pattern.split(':');
    let mut url = parts.next()?.to_owned();
    for part in parts {
        let (token, rest) = part.split_at(
            part.find(|character: char| !character.is_ascii_lowercase() && character != '_').unwrap_or(part.len()),
        );
        let value = match token {
            "year" => date?.get(..4)?.to_owned(),
            "month" => date?.get(5..7)?.to_owned(),
            "day" => date?.get(8..10)?.to_owned(),
            _ => get_value(token)?,
        };
        url.extend([&value, rest]);
    }
    Some(url)
}

fn to_url_words(text: &str) -> String {
    let words = text.split(|character: char| character.is_whitespace() || character == '-');
    let words =
        words.map(|word| word.replace(|character: char| !character.is_alphanumeric() && !"._".contains(character), ""));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase()
}
