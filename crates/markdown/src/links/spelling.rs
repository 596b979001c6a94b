//! Writes an address for a target, in the manner of another address.

use super::{
    Address, LinkIndex,
    fragment::AnchorMatch,
    index::Target,
    lookup::{Base, list_bases},
    paths::{
        get_extension, get_name, get_parent, list_relative_names, strip_directory, strip_extension,
        strip_markdown_extension,
    },
};
use crate::scan::Syntax;

/// What an address must lead to.
pub struct Goal<'a> {
    pub path: &'a str,
    pub exists: bool,
    pub anchor: Option<AnchorMatch>,
    /// How the model found its own target.
    pub base: Option<Base>,
}

impl Goal<'_> {
    pub fn is_met_by(&self, target: &Target) -> bool {
        self.has_path_of(target)
            && self.anchor.is_none_or(|anchor| target.anchor.is_some_and(|found| found.index == anchor.index))
    }

    fn has_path_of(&self, target: &Target) -> bool {
        target.path == self.path && (target.exists || (!self.exists && target.base.is_some()))
    }
}

impl LinkIndex {
    /// An address that leads from `source` to `goal`, and differs from `model` as little as possible. Each candidate is
    /// resolved, so none is returned that leads elsewhere.
    pub(super) fn spell_address(&self, model: &Address<'_>, source: &str, goal: &Goal<'_>) -> Option<String> {
        let own_path = [model.root, model.path].concat();
        let own_fragment = model.fragment.map(str::to_owned);
        let mut fragments = vec![own_fragment];
        if let Some((anchor, table)) = goal.anchor.zip(self.get_anchors(goal.path)) {
            let encode = |fragment: String| {
                let parts: Vec<String> =
                    fragment.split('#').map(|part| model.encode(part, model.fragment.unwrap_or_default())).collect();
                Some(parts.join("#"))
            };
            fragments.extend(table.list_fragments(anchor.index, anchor, model.syntax).into_iter().map(encode));
        }
        let mut paths = vec![own_path];
        let others = list_bases(self.sites.find(source).dialect, source, model).iter().copied();
        // An address without a path gains the one that every generator understands.
        let first_base = goal.base.unwrap_or(if model.syntax == Syntax::Wiki { Base::Name } else { Base::Source });
        for base in [first_base].into_iter().chain(others).chain([Base::PageUrl]) {
            paths.extend(self.list_paths(model, source, goal, base).into_iter().filter(|path| model.can_hold(path)));
        }
        let candidates =
            paths.iter().flat_map(|path| fragments.iter().map(move |fragment| model.format(path, fragment.as_deref())));
        let resolve =
            |written: &str| self.resolve_address(&Address::parse(written, model.syntax)?, source).target().cloned();
        let is_valid = |written: &String| resolve(written).is_some_and(|target| goal.is_met_by(&target));
        let keeps_base =
            |written: &String| goal.base.is_none() || resolve(written).is_some_and(|target| target.base == goal.base);
        // The other bases of a value are only guesses at what reads it.
        let must_keep_base = model.syntax == Syntax::Value && goal.base == Some(Base::Content);
        let mut valid = candidates.filter(|written| is_valid(written) && (!must_keep_base || keeps_base(written)));
        let first = valid.next()?;
        Some(if keeps_base(&first) { first } else { valid.find(keeps_base).unwrap_or(first) })
    }

    /// The ways to write the path of `goal` from `base`, first the one that is most like `model`.
    fn list_paths(&self, model: &Address<'_>, source: &str, goal: &Goal<'_>, base: Base) -> Vec<String> {
        let site = self.sites.find(source);
        let written = model.decode(model.path);
        if let Some(directory) = base.to_directory(site, source) {
            let forms = list_file_forms(&written, goal.path, model.syntax, site.dialect.description().index_names);
            return forms.iter().map(|form| format_path(model, &directory, form, base == Base::Source)).collect();
        } else if base == Base::Name {
            let path = strip_directory(goal.path, &site.root).unwrap_or(goal.path);
            let forms = list_file_forms(&written, path, model.syntax, &[]);
            let with_names = forms
                .iter()
                .flat_map(|form| [get_name(form), form].into_iter().skip(usize::from(written.contains('/'))));
            return with_names
                .map(|form| form.split('/').map(|name| model.encode_name(name)).collect::<Vec<_>>().join("/"))
                .collect();
        }

        let Some(route) = self.get_route(goal.path, source) else { return Vec::new() };
        let is_page = strip_markdown_extension(goal.path).is_some() || get_extension(goal.path) == "html";
        let ending = [".html", ".md"].into_iter().find(|ending| written.ends_with(ending)).unwrap_or_default();
        let is_index_file = site.dialect.description().index_names.contains(&get_name(goal.path));
        let url = match (is_page, route.is_directory) {
            (true, true) if !ending.is_empty() => format!("{}/index{ending}", route.url),
            (true, true)
                if written.is_empty()
                    || written.ends_with('/')
                    || (is_index_file && site.dialect != super::Dialect::Hugo) =>
            {
                format!("{}/", route.url)
            }
            (true, false) if written.is_empty() && site.dialect != super::Dialect::VitePress => {
                format!("{}.html", route.url)
            }
            (true, false) => format!("{}{ending}", route.url),
            _ => route.url.clone(),
        };
        if base == Base::SiteUrl {
            let prefix = if strip_directory(&written, &site.base_path).is_some() { &site.base_path } else { "" };
            return vec![format_path(model, "", &format!("{prefix}/{url}"), false)];
        }
        Vec::from_iter(self.get_route(source, source).map(|own| format_path(model, own.get_directory(), &url, true)))
    }
}

/// `target` with the ending that `written` has: its extension, none, or only its directory.
fn list_file_forms(written: &str, target: &str, syntax: Syntax, index_names: &[&str]) -> Vec<String> {
    let is_page = strip_markdown_extension(target).is_some();
    let has_extension = strip_markdown_extension(written).is_some() || get_extension(written) == get_extension(target);
    let omits_extension =
        (is_page || syntax == Syntax::Import) && !has_extension && (!written.is_empty() || syntax == Syntax::Wiki);
    let slash = if written.ends_with('/') { "/" } else { "" };
    let mut forms = Vec::new();
    if omits_extension
        && index_names.contains(&get_name(target))
        && get_name(written) != get_name(strip_extension(target))
    {
        forms.push(format!("{}{slash}", get_parent(target)));
    }
    if omits_extension && syntax.is_url() && !slash.is_empty() && index_names.contains(&"_index.md") {
        forms.push(format!("{}/", strip_extension(target)));
    } else if omits_extension && slash.is_empty() {
        forms.push(strip_extension(target).to_owned());
    }
    forms.push(if is_page { target.to_owned() } else { format!("{target}{slash}") });
    forms
}

/// `target` from `directory`, with the root or the `./` of `model`. It keeps a final slash.
fn format_path(model: &Address<'_>, directory: &str, target: &str, is_relative: bool) -> String {
    let mut names = list_relative_names(directory, target);
    // `a/b` from inside `a/b/` is not `.`, which would be its index.
    if is_relative
        && !target.ends_with('/')
        && !model.path.ends_with('.')
        && names.last().is_none_or(|last| *last == "..")
        && !target.is_empty()
    {
        names.extend(["..", get_name(target)]);
    }
    let needs_dot = model.path.starts_with("./") || matches!(model.syntax, Syntax::Wiki | Syntax::Import);
    let prefix = match names.first() {
        _ if !model.root.is_empty() => model.root,
        None => ".",
        Some(first) if is_relative && *first != ".." && (needs_dot || first.contains(':')) => "./",
        Some(_) => "",
    };
    let path = prefix.to_owned() + &names.iter().map(|name| model.encode_name(name)).collect::<Vec<_>>().join("/");
    if target.ends_with('/') && !path.ends_with('/') { path + "/" } else { path }
}
