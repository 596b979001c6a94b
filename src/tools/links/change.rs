//! What a write does, as far as links are concerned, and how much of the workspace that can affect.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Range,
    sync::Arc,
};

use crate::{
    markdown::{
        lines,
        links::{Address, AnchorMap, Merge, is_link_source},
        outline::{Flavor, body_start, outline},
        scan::{Anchor, Scan},
        words,
    },
    workspace::{MoveMap, Operation, WorkspacePath},
};

#[derive(Default)]
pub struct LinkChange {
    pub moves: MoveMap,
    /// Gives the old path of a file as it is listed, since an interrupted attempt may have moved it already.
    pub applied_moves: MoveMap,
    /// Files and directories, by their paths after the moves.
    pub removed: HashSet<WorkspacePath>,
    /// By their paths after the moves. An untitled document's is the root.
    pub texts: BTreeMap<WorkspacePath, TextChange>,
    pub section: Option<SectionMove>,
}

pub struct TextChange {
    /// `None` for a new file.
    pub before: Option<Arc<str>>,
    pub after: Arc<str>,
}

pub struct SectionMove {
    pub source: String,
    pub destination: String,
    /// Where it is in the destination.
    pub range: Range<usize>,
    pub anchors: AnchorMap,
}

/// Which links a change can break.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    None,
    /// Those that it writes.
    OwnLinks,
    Workspace,
}

/// Keys of the front matter that decide a page's URL.
const ROUTE_KEYS: [&str; 6] = ["aliases", "id", "permalink", "redirect_from", "slug", "url"];

impl LinkChange {
    pub fn from_operations(operations: &[Operation]) -> Self {
        let mut change = Self::default();
        for operation in operations {
            match operation {
                Operation::EditBuffer { from, to } => {
                    change.add_text(&to.path.clone().unwrap_or_default(), Some(&from.text), &to.text);
                }
                Operation::WriteFile(file) if !file.is_delete() => {
                    let before = file.before.exists().then(|| file.before.text().cloned().unwrap_or_default());
                    change.removed.remove(&file.path);
                    change.add_text(&file.path, before.as_ref(), &file.after.text().cloned().unwrap_or_default());
                }
                Operation::Move { from, to } => {
                    let rebase = |(path, text): (WorkspacePath, _)| (path.rebase(from, to).unwrap_or(path), text);
                    let later = change.texts.range::<WorkspacePath, _>(from..).map(|(path, _)| path);
                    let paths: Vec<_> = later.take_while(|path| path.starts_with(&**from)).cloned().collect();
                    let moved: Vec<_> =
                        paths.iter().filter_map(|path| change.texts.remove_entry(path)).map(rebase).collect();
                    change.texts.extend(moved);
                    change.moves.push(from, to);
                }
                Operation::WriteFile(_) | Operation::DeleteDirectory { .. } => {
                    change
                        .removed
                        .extend(operation.removed_path().inspect(|path| drop(change.texts.remove(*path))).cloned());
                }
                _ => {}
            }
        }
        change
    }

    /// Of two changes to one text, the first gives `before`.
    pub fn add_text(&mut self, path: &WorkspacePath, before: Option<&Arc<str>>, after: &Arc<str>) {
        self.texts
            .entry(path.clone())
            .or_insert_with(|| TextChange { before: before.cloned(), after: after.clone() })
            .after = after.clone();
    }

    /// `None` if it is removed.
    pub fn to_new_path(&self, path: &WorkspacePath) -> Option<WorkspacePath> {
        let moved = self.moves.to_new_path(path);
        let is_removed = !self.removed.is_empty()
            && (self.removed.contains(&moved) || moved.ancestors().any(|ancestor| self.removed.contains(&ancestor)));
        (!is_removed).then_some(moved)
    }

    /// The source of a section's move is merged into its destination if it is removed.
    pub fn get_merge(&self) -> Option<Merge<'_>> {
        let SectionMove { source, destination, range, .. } = self.section.as_ref()?;
        let text = &self.texts.get(&**destination).filter(|_| self.removed.contains(&**source))?.after[range.clone()];
        let flavor = Flavor::from_path(Some(destination));
        let heading =
            outline(text, flavor).into_iter().next().filter(|first| words::count(&text[..first.offset], flavor) == 0);
        Some(Merge { source, destination, heading_offset: heading.map(|heading| range.start + heading.offset) })
    }

    pub fn changes_paths(&self) -> bool {
        !self.moves.is_empty() || !self.removed.is_empty()
    }

    /// The texts that are link sources.
    pub fn list_source_texts(&self) -> impl Iterator<Item = (&WorkspacePath, &TextChange)> {
        self.texts.iter().filter(|(path, _)| path.is_root() || is_link_source(path))
    }
}

impl TextChange {
    /// Whether it changes only words of one line that has no markup. That is decided without parsing the text.
    pub fn is_plain_prose(&self) -> bool {
        let Some(before) = &self.before else { return false };
        let start = lines::common_prefix(before, &self.after);
        let suffix_length = lines::common_suffix(&before[start..], &self.after[start..]);
        [before, &self.after].into_iter().all(|text| {
            let line = lines::around(text, start);
            let (words, rest) = (&text[line.clone()], &text[line.end..]);
            let may_be_underlined = rest.trim_start_matches([' ', '>']).starts_with(['=', '-']);
            text.len() - suffix_length <= line.start + words.trim_end_matches(['\r', '\n']).len()
                && line.start >= body_start(text)
                && words.starts_with(char::is_alphabetic)
                && !may_be_underlined
                && !words.contains(['[', ']', '<', '>', '^', '{', '}', '@', '$', '`', '/'])
        })
    }
}

/// How far the change of one text from `old` to `new` reaches.
pub fn get_reach(path: &str, old: Option<&Scan>, new: &Scan) -> Reach {
    let empty = Scan::default();
    let old = old.unwrap_or(&empty);
    let old_anchors: Vec<_> = old.anchors.iter().map(to_identity).collect();
    let old_titles: HashSet<_> = old.anchors.iter().map(to_title_key).collect();
    // A new heading affects no link, unless it repeats a title and so renumbers the anchors after it.
    let kept_anchors = new.anchors.iter().filter(|anchor| old_titles.contains(&to_title_key(anchor))).map(to_identity);
    let is_route_key = |key: &str| {
        ROUTE_KEYS.contains(&key) || (path.contains("_posts/") && matches!(key, "date" | "category" | "categories"))
    };
    let list_route_values = |scan: &Scan| -> Vec<String> {
        scan.scalars
            .iter()
            .filter(|scalar| scalar.keys.len() == 1 && is_route_key(scalar.key()))
            .map(|scalar| scalar.value.clone())
            .collect()
    };
    if !kept_anchors.eq(old_anchors)
        || (!std::ptr::eq(old, &raw const empty) && list_route_values(old) != list_route_values(new))
    {
        return if path.is_empty() { Reach::OwnLinks } else { Reach::Workspace };
    }
    let old_links: HashSet<&str> = old.links.iter().map(|link| &*link.written).collect();
    let old_labels: HashSet<&str> = old.undefined_references.iter().map(|(label, _)| &**label).collect();
    let adds_link = new
        .links
        .iter()
        .any(|link| !old_links.contains(&*link.written) && Address::parse(&link.written, link.syntax).is_some());
    let adds_label = new
        .undefined_references
        .iter()
        .any(|(label, _)| !old_labels.contains(&**label) && !matches!(&**label, "" | "x"));
    if adds_link || adds_label { Reach::OwnLinks } else { Reach::None }
}

fn to_identity(anchor: &Anchor) -> (&Option<String>, &Option<String>, usize) {
    (&anchor.title, &anchor.id, anchor.depth)
}

/// Equal for two anchors that any dialect might give one name.
fn to_title_key(anchor: &Anchor) -> String {
    let name = anchor.id.as_ref().or(anchor.title.as_ref()).map_or("", |name| name);
    name.to_lowercase().replace(|character: char| !character.is_alphabetic(), "")
}
