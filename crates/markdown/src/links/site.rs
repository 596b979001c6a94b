//! A site is a directory that one generator builds. Its configuration is read as text, and never run.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;

use super::{
    Dialect,
    paths::{get_extension, get_name, get_parent, join, strip_directory},
    slug::SlugRule,
};
use crate::{
    data::{Scalar, find_value, find_values},
    scan::{Scan, regex},
};

/// A property of a JavaScript object whose value is a string literal.
static PROPERTY: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"["']?([A-Za-z0-9_./:*()-]+?)["']?\s*:\s*["']([^"'\n]*)["']"#));
static REWRITES: LazyLock<Regex> = LazyLock::new(|| regex(r"rewrites\s*:\s*\{([^{}]*)\}"));
const VITEPRESS_CONFIGS: [&str; 6] =
    ["config.ts", "config.mts", "config.js", "config.mjs", "config/index.ts", "config/index.mts"];

#[derive(Debug, Clone)]
pub struct Site {
    pub dialect: Dialect,
    pub root: String,
    pub content_roots: Vec<ContentRoot>,
    /// The path of the URL that it is served at, without slashes at its ends.
    pub base_path: String,
    pub slug_rule: SlugRule,
    /// The scalars of its configuration file.
    pub config: Vec<Scalar>,
    /// VitePress's, each from a path or a prefix to another.
    pub rewrites: Vec<(String, String)>,
}

#[derive(Debug, Clone)]
pub struct ContentRoot {
    /// From the workspace root.
    pub directory: String,
    /// What the URLs of its pages start with, such as a language.
    pub url_prefix: String,
}

/// The sites of a workspace. The first is that of all files outside the others.
#[derive(Debug, Clone)]
pub struct Sites(Vec<Site>);

/// The files that [`Sites::detect`] needs to have read, among all `paths` of a workspace.
pub fn list_config_paths(paths: &[&str]) -> Vec<String> {
    let list_for_marker = |(dialect, root, marker): (Dialect, &str, &str)| match dialect {
        Dialect::VitePress => VITEPRESS_CONFIGS.iter().map(|name| join(root, &format!(".vitepress/{name}"))).collect(),
        Dialect::Obsidian => Vec::new(),
        _ => vec![marker.to_owned()],
    };
    find_markers(paths).into_iter().flat_map(list_for_marker).collect()
}

/// The dialect, the root and the path of each marker.
fn find_markers<'a>(paths: &[&'a str]) -> Vec<(Dialect, &'a str, &'a str)> {
    let to_marker = |path: &&'a str| {
        Dialect::from_marker(path, |other| paths.contains(&other)).map(|(dialect, root)| (dialect, root, *path))
    };
    paths.iter().filter_map(to_marker).collect()
}

impl Sites {
    /// `paths` are files and directories, hidden ones included. With a `forced` dialect, only its markers count, and
    /// without any the workspace root is the directory of its pages.
    pub fn detect(paths: &[&str], configs: &HashMap<String, std::sync::Arc<str>>, forced: Option<Dialect>) -> Self {
        let mut markers = find_markers(paths);
        markers.retain(|(dialect, ..)| forced.is_none_or(|forced| forced == *dialect));
        markers.sort_by_key(|(dialect, root, marker)| (*root, std::cmp::Reverse(*dialect), *marker));
        markers.dedup_by_key(|(dialect, root, _)| (*dialect, *root));
        let mut fallback = Site::new(forced.filter(|_| markers.is_empty()).unwrap_or_default(), "");
        fallback.content_roots = vec![ContentRoot { directory: String::new(), url_prefix: String::new() }];
        let mut sites = vec![fallback];
        for (dialect, root, marker) in markers {
            let mut site = Site::new(dialect, root);
            for path in list_config_paths(&[marker, &join(root, "content")]) {
                configs.get(&path).inspect(|text| site.configure(&path, text));
            }
            sites.push(site);
        }
        Self(sites)
    }

    /// The index of the innermost site that has `path` as content or as its configuration.
    pub fn find_index(&self, path: &str) -> usize {
        let get_depth = |site: &Site| {
            let is_config =
                get_parent(path) == site.root && site.dialect.description().markers.contains(&get_name(path));
            if is_config { Some(path.len()) } else { site.find_content_root(path).map(|root| root.directory.len()) }
        };
        let candidates =
            self.0.iter().enumerate().skip(1).rev().filter_map(|(index, site)| Some((get_depth(site)?, index)));
        candidates.max_by_key(|(depth, _)| *depth).map_or(0, |(_, index)| index)
    }

    pub fn find(&self, path: &str) -> &Site {
        &self.0[self.find_index(path)]
    }

    pub fn list(&self) -> &[Site] {
        &self.0
    }

    /// The sites once `relocate` has moved their roots. A content directory that moves by itself leaves its site.
    pub fn relocate(&self, relocate: impl Fn(&str) -> String) -> Self {
        let mut sites = self.clone();
        for site in &mut sites.0[1..] {
            let root = relocate(&site.root);
            for content in &mut site.content_roots {
                content.directory = strip_directory(&content.directory, &site.root)
                    .map_or(content.directory.clone(), |rest| join(&root, rest));
            }
            site.root = root;
        }
        sites
    }
}

impl Site {
    fn new(dialect: Dialect, root: &str) -> Self {
        let description = dialect.description();
        let mut site = Self {
            dialect,
            root: root.to_owned(),
            content_roots: Vec::new(),
            base_path: String::new(),
            slug_rule: description.slug_rule,
            config: Vec::new(),
            rewrites: Vec::new(),
        };
        site.set_content_roots(description.content_directories.iter().map(|directory| (*directory, "")));
        site
    }

    pub fn find_content_root(&self, path: &str) -> Option<&ContentRoot> {
        let roots = self.content_roots.iter().filter(|root| strip_directory(path, &root.directory).is_some());
        roots.max_by_key(|root| root.directory.len())
    }

    /// The content directory that has `path`, or else the first.
    pub fn get_content_directory(&self, path: &str) -> &str {
        &self.find_content_root(path).unwrap_or(&self.content_roots[0]).directory
    }

    pub fn get_setting(&self, keys: &[&str]) -> Option<&str> {
        find_value(&self.config, keys)
    }

    /// Keeps the present ones if `roots` is empty.
    fn set_content_roots<'a>(&mut self, roots: impl IntoIterator<Item = (&'a str, &'a str)>) {
        let to_root = |(directory, prefix): (&str, &str)| ContentRoot {
            directory: join(&self.root, directory),
            url_prefix: prefix.to_owned(),
        };
        let roots: Vec<ContentRoot> = roots.into_iter().map(to_root).collect();
        if !roots.is_empty() {
            self.content_roots = roots;
        }
    }

    fn configure(&mut self, path: &str, text: &str) {
        if matches!(get_extension(path), "js" | "mjs" | "cjs" | "ts" | "mts") {
            return self.configure_from_script(text);
        }
        let config = Scan::from_data(text, path).scalars;
        let get = |keys: &[&str]| find_value(&config, keys);
        let base_url = get(&["site_url"]).or(get(&["baseurl"])).or(get(&["output", "html", "site-url"]));
        self.base_path = to_base_path(base_url.unwrap_or_default());
        match self.dialect {
            Dialect::MkDocs => {
                self.set_content_roots(get(&["docs_dir"]).map(|directory| (directory, "")));
                self.slug_rule = find_toc_slug_rule(text).unwrap_or(self.slug_rule);
            }
            Dialect::MdBook => self.set_content_roots(get(&["book", "src"]).map(|directory| (directory, ""))),
            Dialect::Hugo => self.set_content_roots(list_hugo_content_roots(&config)),
            _ => {}
        }
        self.config = config;
    }

    fn configure_from_script(&mut self, text: &str) {
        let list_properties = |text| PROPERTY.captures_iter(text).map(|found| found.extract::<2>().1);
        let get = |name: &str| list_properties(text).find(|[key, _]| *key == name).map(|[_, value]| value);
        if self.dialect == Dialect::Docusaurus {
            self.base_path = to_base_path(get("baseUrl").unwrap_or_default());
            return;
        }
        self.set_content_roots(get("srcDir").map(|directory| (directory, "")));
        let strip_parameter = |pattern: &str| pattern.split(':').next().unwrap_or_default().to_owned();
        let rewrites = REWRITES.captures(text).and_then(|found| found.get(1)).map_or("", |found| found.as_str());
        self.rewrites =
            list_properties(rewrites).map(|[from, to]| (strip_parameter(from), strip_parameter(to))).collect();
    }
}

fn to_base_path(url: &str) -> String {
    let path = url.split_once("//").map_or(url, |(_, rest)| rest.split_once('/').unwrap_or_default().1);
    path.trim_matches('/').to_owned()
}

/// The function is named by a YAML tag, which has no scalar.
fn find_toc_slug_rule(config: &str) -> Option<SlugRule> {
    let options = config.split_once("toc:")?.1.split("\n  - ").next()?.split("\n- ").next()?;
    if options.contains("pymdownx.slugs") {
        Some(SlugRule::PyMdown {
            keeps_case: !options.contains("lower") && !options.contains("fold") && !options.contains("uslugify"),
        })
    } else {
        options.contains("slugify_unicode").then_some(SlugRule::PythonMarkdown { keeps_unicode: true })
    }
}

/// Each directory with its language, or with `""` for the default language.
fn list_hugo_content_roots(config: &[Scalar]) -> Vec<(&str, &str)> {
    let default_language = find_value(config, &["defaultContentLanguage"]).unwrap_or("en");
    let is_in_subdirectory = find_value(config, &["defaultContentLanguageInSubdir"]) == Some("true");
    let directories = config.iter().filter(|scalar| scalar.key().eq_ignore_ascii_case("contentDir"));
    let get_prefix = |language| if language == default_language && !is_in_subdirectory { "" } else { language };
    let mut roots: Vec<(&str, &str)> = directories
        .map(|scalar| {
            (&*scalar.value, if let [_, language, _] = &scalar.keys[..] { get_prefix(&**language) } else { "" })
        })
        .collect();
    let mounts =
        find_values(config, &["module", "mounts", "source"]).zip(find_values(config, &["module", "mounts", "target"]));
    roots.extend(mounts.filter_map(|(source, target)| Some((source, strip_directory(target, "content")?))));
    roots.sort_by_key(|(_, prefix)| prefix.len());
    roots
}
