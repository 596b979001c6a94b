//! Compares what each link leads to before and after a change, and rewrites the addresses that would break.

use std::{cell::LazyCell, collections::HashSet, ops::Range};

use super::{
    Address, AnchorMap, LinkIndex, Missing, Resolution,
    fragment::AnchorMatch,
    index::Target,
    lookup::{Base, list_bases},
    paths::{get_name, get_parent},
    redirect,
    spelling::Goal,
};
use crate::{
    data::{self, Style},
    lines,
    scan::{Link, Scan, Syntax},
};

pub struct Transition<'a> {
    pub before: &'a LinkIndex,
    pub after: &'a LinkIndex,
    /// The new path of an old one, or `None` if that is deleted.
    pub relocate: &'a (dyn Fn(&str) -> Option<String> + Sync),
    /// For the files whose text changes. In all others, each anchor stays.
    pub anchors: &'a AnchorMap,
    /// The old paths of those files.
    pub edited_paths: &'a HashSet<String>,
    pub merge: Option<Merge<'a>>,
}

/// A file that has become a part of another.
#[derive(Clone, Copy)]
pub struct Merge<'a> {
    pub source: &'a str,
    pub destination: &'a str,
    /// In the destination, if its text starts with a heading.
    pub heading_offset: Option<usize>,
}

/// What a change means for the links of one file.
#[derive(Debug, Default)]
pub struct Review {
    /// In order.
    pub repairs: Vec<(Range<usize>, String)>,
    /// The links that the change breaks, or adds although they are broken.
    pub broken: Vec<Problem>,
    /// The relative links that led nowhere, and now start from another directory.
    pub displaced: Vec<Problem>,
}

#[derive(Debug)]
pub struct Problem {
    pub offset: usize,
    pub link: String,
    pub reason: &'static str,
}

impl Transition<'_> {
    /// Reviews `text`, which `self.after` has as the file `path`. `get_origin` gives the old path of the file that an
    /// offset was written for. Unless `can_repair`, a link that needs repair counts as broken.
    pub fn review<'o>(
        &self,
        path: &str,
        text: &str,
        get_origin: impl Fn(usize) -> &'o str,
        can_repair: bool,
    ) -> Review {
        let mut review = Review::default();
        let Some(scan) = self.after.get_scan(path) else { return review };
        let mut old_scan = (path, self.before.get_scan(path));
        let mut old_links: Option<(&str, HashSet<&str>)> = None;
        for (index, link) in scan.links.iter().enumerate() {
            let Some(address) = Address::parse(&link.written, link.syntax) else { continue };
            let origin = get_origin(link.range.start);
            if old_scan.0 != origin {
                old_scan = (origin, self.before.get_scan(origin));
            }
            let is_new = match old_scan.1 {
                Some(old) if std::sync::Arc::ptr_eq(old, scan) => false,
                old => {
                    old_links.take_if(|(cached, _)| *cached != origin);
                    let list_links =
                        || (origin, old.iter().flat_map(|old| &old.links).map(|link| &*link.written).collect());
                    // The undo of a chain of moves gives a link the address that its neighbour had.
                    let is_rewritten = !can_repair
                        && old.is_some_and(|old| {
                            old.links.len() == scan.links.len() && old.links[index].written != link.written
                        })
                        && matches!(self.after.resolve(scan, link, path), Resolution::Found(_));
                    is_rewritten || !old_links.get_or_insert_with(list_links).1.contains(&*link.written)
                }
            };
            let context = LinkContext { path, text, scan, link, address, origin, is_new };
            let create_problem = |reason| Problem { offset: link.range.start, link: link.written.to_string(), reason };
            let copied = review.repairs.last().map_or(0, |(range, _)| range.end);
            match self.judge(&context) {
                Verdict::Unaffected => {}
                Verdict::Repair(written) if can_repair && copied <= link.range.start => {
                    review.repairs.push(context.format_repair(&written));
                }
                Verdict::Repair(_) => review.broken.push(create_problem("its target has moved or been renamed")),
                Verdict::Broken(reason) => review.broken.push(create_problem(reason)),
                Verdict::Displaced(reason) => review.displaced.push(create_problem(reason)),
            }
        }
        review.broken.extend(self.list_undefined_references(path, text, scan, &get_origin));
        review.broken.sort_by_key(|problem| problem.offset);
        review
    }

    fn judge(&self, context: &LinkContext<'_>) -> Verdict {
        let LinkContext { path, scan, link, address, origin, is_new, .. } = *context;
        let now = LazyCell::new(|| self.after.resolve_link(scan, link, &address, path));
        if is_new && !matches!(*now, Resolution::Broken(..)) {
            return Verdict::Unaffected;
        }
        let before = self.before.resolve_link(scan, link, &address, origin);
        let old = match &before {
            Resolution::Found(old) => old,
            Resolution::Undecided(old) if old.exists || old.base.is_some() => old,
            Resolution::Broken(Missing::Heading, old) if !is_new => old,
            _ if !is_new && origin == path => return Verdict::Unaffected,
            _ => {
                let is_displaced =
                    get_parent(origin) != get_parent(path) && address.root.is_empty() && link.syntax != Syntax::Wiki;
                return match (&*now, &before) {
                    (Resolution::Broken(missing, _), _) if is_new => Verdict::Broken(describe_missing(*missing)),
                    (Resolution::Found(_), _) | (_, Resolution::External) => Verdict::Unaffected,
                    (_, Resolution::Undecided(_)) if is_displaced => {
                        Verdict::Broken("only the generator could tell where it led")
                    }
                    _ if is_displaced => Verdict::Displaced("its file was already missing"),
                    _ => Verdict::Unaffected,
                };
            }
        };
        if matches!(before, Resolution::Undecided(_)) && self.has_changed_prefix(old, &address) {
            return Verdict::Broken("the generator may derive its anchor from a heading that has changed");
        }
        let (new_path, anchor) = match self.follow_merge(context, old).map_or_else(|| self.follow(old), Ok) {
            Ok(followed) => followed,
            // A file or a heading of the same name has replaced it.
            Err(_) if matches!(&*now, Resolution::Found(new) if new.path == old.path && old.anchor.is_none()) => {
                return Verdict::Unaffected;
            }
            Err(_) if matches!(*now, Resolution::Found(_)) => {
                return Verdict::Broken("its target is gone, and it now leads to another of that name");
            }
            Err(missing) => return Verdict::Broken(describe_missing(missing)),
        };
        // A URL that a generator serves without a file does not move.
        let is_generated = !old.exists && matches!(old.base, Some(Base::PageUrl | Base::SiteUrl));
        let goal =
            Goal { path: if is_generated { &old.path } else { &new_path }, exists: old.exists, anchor, base: old.base };
        // A wiki finds a file at any of its bases. For a generator, only the first may be the real one.
        let dialect = self.after.sites.find(path).dialect;
        let accepts_base = |base| {
            dialect.description().is_wiki || base == old.base || base == Some(list_bases(dialect, path, &address)[0])
        };
        if now.target().is_some_and(|new| goal.is_met_by(new) && accepts_base(new.base)) {
            return Verdict::Unaffected;
        }
        match self.after.spell_address(&address, path, &goal) {
            Some(written) if *written == *link.written => Verdict::Unaffected,
            Some(written) => Verdict::Repair(written),
            None if anchor.is_some_and(|anchor| anchor.title_count > 0)
                && now.target().is_some_and(|new| new.path == new_path) =>
            {
                Verdict::Broken("an earlier heading has the same title")
            }
            None => Verdict::Broken("this kind of link cannot name its target's new path"),
        }
    }

    /// Whether the fragment of `address` starts with the name of a heading that the change renames, moves to another file
    /// or removes. MkDocs Material names the tab `Image` below the heading `Logo` as `logo-image`.
    fn has_changed_prefix(&self, old: &Target, address: &Address<'_>) -> bool {
        let table = self.before.get_anchors(&old.path).filter(|_| self.edited_paths.contains(&old.path));
        let Some((table, fragment)) = table.zip(address.fragment).filter(|_| old.anchor.is_none()) else {
            return false;
        };
        let is_prefix =
            |(_, name): &(usize, &String)| fragment.strip_prefix(*name).is_some_and(|rest| rest.starts_with('-'));
        let Some((index, name)) = table.names.iter().enumerate().filter(is_prefix).max_by_key(|(_, name)| name.len())
        else {
            return false;
        };
        let heading = Target { anchor: Some(AnchorMatch { index, title_count: 0 }), ..old.clone() };
        !self.follow(&heading).is_ok_and(|(path, anchor)| {
            path == old.path
                && self
                    .after
                    .get_anchors(&path)
                    .zip(anchor)
                    .is_some_and(|(table, anchor)| table.names[anchor.index] == *name)
        })
    }

    /// A link to the whole of a merged file leads to the heading that it starts with, if any. An include or an entry of the navigation would
    /// repeat the destination, so those do not follow.
    fn follow_merge(&self, context: &LinkContext<'_>, old: &Target) -> Option<(String, Option<AnchorMatch>)> {
        let Merge { destination, heading_offset, .. } =
            self.merge.filter(|merge| merge.source == old.path && old.anchor.is_none())?;
        let LinkContext { path, link: Link { syntax, .. }, .. } = *context;
        if syntax.is_include()
            || matches!(syntax, Syntax::Import | Syntax::Symlink)
            || !super::is_markdown(path)
            || get_name(path) == "SUMMARY.md"
        {
            return None;
        }
        let anchors = &self.after.get_scan(destination)?.anchors;
        let takes_fragment = syntax.is_url() || matches!(syntax, Syntax::Wiki | Syntax::HugoRef);
        let index = anchors.iter().position(|anchor| {
            takes_fragment && anchor.title.is_some() && heading_offset.is_some_and(|offset| offset <= anchor.offset)
        });
        Some((
            destination.to_owned(),
            index.map(|index| AnchorMatch { index, title_count: usize::from(*syntax == Syntax::Wiki) }),
        ))
    }

    /// The path and the anchor that `old` has after the change.
    fn follow(&self, old: &Target) -> Result<(String, Option<AnchorMatch>), Missing> {
        let anchor_scan =
            old.anchor.filter(|_| self.edited_paths.contains(&old.path)).zip(self.before.get_scan(&old.path));
        let Some((anchor, scan)) = anchor_scan else {
            return Ok(((self.relocate)(&old.path).ok_or(Missing::File)?, old.anchor));
        };
        let key = (old.path.clone(), scan.anchors[anchor.index].offset);
        let (path, offset) = self.anchors.get(&key).ok_or(Missing::Heading)?;
        let anchors = &self.after.get_scan(path).ok_or(Missing::File)?.anchors;
        let index = anchors.binary_search_by_key(offset, |anchor| anchor.offset).map_err(|_| Missing::Heading)?;
        Ok((path.clone(), Some(AnchorMatch { index, ..anchor })))
    }

    /// Those that had a definition, and those that the change adds.
    fn list_undefined_references<'o>(
        &self,
        path: &str,
        text: &str,
        scan: &Scan,
        get_origin: &impl Fn(usize) -> &'o str,
    ) -> Vec<Problem> {
        let mut old_labels: Option<(&str, [HashSet<&str>; 2])> = None;
        let mut problems = Vec::new();
        for (label, range) in &scan.undefined_references {
            let origin = get_origin(range.start);
            let old = self.before.get_scan(origin);
            if old.is_some_and(|old| std::ptr::eq(&raw const **old, scan)) {
                break;
            }
            old_labels.take_if(|(cached, _)| *cached != origin);
            let list_labels = || {
                let lists = old.map_or([&[][..]; 2], |old| [&old.references[..], &old.undefined_references[..]]);
                (origin, lists.map(|list| list.iter().map(|(label, _)| &**label).collect()))
            };
            let (_, [defined, undefined]) = old_labels.get_or_insert_with(list_labels);
            if defined.contains(&**label)
                || (!undefined.contains(&**label) && self.after.is_broken_reference(path, text, range))
            {
                problems.push(Problem {
                    offset: range.start,
                    link: text[range.clone()].to_owned(),
                    reason: describe_missing(Missing::Definition),
                });
            }
        }
        problems
    }
}

impl LinkIndex {
    /// Whether the undefined reference at `range` was meant as one. `[sic]` and `a[i][j]` are not.
    pub fn is_broken_reference(&self, path: &str, text: &str, range: &Range<usize>) -> bool {
        let written = &text[range.clone()];
        let follows_word =
            text[..range.start].ends_with(|last: char| last.is_alphanumeric() || matches!(last, ']' | ')'));
        let is_explicit = written.starts_with("[^") || (written.contains("][") && !follows_word);
        // Plugins of MkDocs add definitions to every page.
        is_explicit && self.sites.find(path).dialect != super::Dialect::MkDocs && !self.has_unknown_content(path)
    }
}

enum Verdict {
    Unaffected,
    /// The new address.
    Repair(String),
    Broken(&'static str),
    Displaced(&'static str),
}

#[derive(Clone, Copy)]
struct LinkContext<'a> {
    path: &'a str,
    text: &'a str,
    scan: &'a Scan,
    link: &'a Link,
    address: Address<'a>,
    origin: &'a str,
    /// The change has written it.
    is_new: bool,
}

impl LinkContext<'_> {
    /// The range to replace, and its replacement, that give the link the address `written`.
    fn format_repair(&self, written: &str) -> (Range<usize>, String) {
        let Self { text, scan, link, .. } = *self;
        let redirect_value = scan.get_scalar(link).and_then(|scalar| redirect::to_value(scalar, written));
        let written = redirect_value.as_deref().unwrap_or(written);
        if let Some(scalar) =
            scan.get_scalar(link).filter(|scalar| scalar.style == Style::Plain && scalar.range == link.range)
            && data::read_scalar(written, scalar.parent).as_deref() != Some(written)
        {
            return (link.range.clone(), data::quote(written));
        }
        let changes_words = get_name(written).to_lowercase() != link.written.to_lowercase() || written.contains('/');
        if link.syntax == Syntax::Wiki && changes_words && self.is_in_sentence() {
            let is_in_table = text[lines::around(text, link.range.start)].trim_start().starts_with('|');
            return (link.range.clone(), format!("{written}{}{}", if is_in_table { r"\|" } else { "|" }, link.written));
        }
        (link.range.clone(), scan.get_style(link).escape(written))
    }

    /// Whether a wiki link displays its address as words of a sentence.
    fn is_in_sentence(&self) -> bool {
        let Self { text, link, .. } = *self;
        let (Some(before), Some(after)) =
            (text[..link.range.start].strip_suffix("[["), text[link.range.end..].strip_prefix("]]"))
        else {
            return false;
        };
        let is_plain_name = link.scalar_index.is_none() && !link.written.contains(['/', '#']) && !before.ends_with('!');
        let gap = [' ', '*', '_', ','];
        is_plain_name
            && (before.trim_end_matches(gap).ends_with(char::is_alphabetic)
                || after.trim_start_matches(gap).starts_with(char::is_alphabetic))
    }
}

fn describe_missing(missing: Missing) -> &'static str {
    match missing {
        Missing::File => "its file is missing",
        Missing::Heading => "its heading is missing",
        Missing::Definition => "its label has no definition",
    }
}
