//! Selects the links of one page that a call asks for.

use super::FoundLink;
use crate::{
    markdown::{
        lines::{PositionCounter, shorten},
        links::{LinkIndex, Missing, Resolution, strip_directory},
    },
    workspace::{IndexedFile, WorkspacePath},
};

const MAX_LINK_BYTES: usize = 200;

pub struct Selector<'a> {
    pub index: &'a LinkIndex,
    pub to: Option<&'a WorkspacePath>,
    /// The index of an anchor of `to`.
    pub anchor: Option<usize>,
    pub only_broken: bool,
}

#[derive(Default)]
pub struct Selection {
    pub links: Vec<FoundLink>,
    pub checked_count: usize,
    pub undecided_count: usize,
}

impl Selector<'_> {
    pub fn select(&self, page: &IndexedFile) -> Selection {
        let (path, scan, text) = (page.path(), page.get_scan(), page.get_scanned_text().unwrap_or_default());
        let mut selection = Selection::default();
        let mut found = Vec::new();
        let create_link = |written: &str, missing| FoundLink {
            path: path.clone(),
            line: 0,
            column: None,
            link: shorten(written, MAX_LINK_BYTES),
            target: None,
            missing,
            suggestion: None,
            link_index: None,
        };
        for (link_index, link) in scan.links.iter().enumerate() {
            let resolution = self.index.resolve(scan, link, path);
            let missing = if let Resolution::Broken(missing, _) = resolution { Some(missing) } else { None };
            let target = resolution.target();
            let is_url = link.syntax.is_url() && (link.written.contains(':') || link.written.starts_with("//"));
            let is_selected = match (self.to, target) {
                (None, _) => target.is_some() || is_url,
                (Some(to), Some(target)) => {
                    strip_directory(&target.path, to).is_some()
                        && (self.anchor.is_none() || target.anchor.map(|anchor| anchor.index) == self.anchor)
                }
                (Some(_), None) => false,
            };
            selection.checked_count += usize::from(is_selected && target.is_some());
            selection.undecided_count += usize::from(is_selected && matches!(resolution, Resolution::Undecided(_)));
            if is_selected && (missing.is_some() || !self.only_broken) {
                let target = target.map(|target| target.path.clone());
                found.push((
                    link.range.start,
                    FoundLink { target, link_index: Some(link_index), ..create_link(&link.written, missing) },
                ));
            }
        }
        for (_, range) in scan.undefined_references.iter().filter(|_| self.to.is_none()) {
            if self.index.is_broken_reference(path, &text, range) {
                selection.checked_count += 1;
                found.push((range.start, create_link(&text[range.clone()], Some(Missing::Definition))));
            }
        }
        found.sort_by_key(|(offset, _)| *offset);
        let mut counter = PositionCounter::new(&text);
        selection.links.extend(found.into_iter().map(|(offset, link)| {
            let (line, column) = counter.get_position(offset);
            FoundLink { line, column: link.missing.map(|_| column), ..link }
        }));
        selection
    }
}
