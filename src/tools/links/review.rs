//! Reviews the links of a workspace against a planned change, and plans their repairs.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use super::{
    LinkChange, LinkSources,
    change::Reach,
    mentions::find_mentions,
    pages::{Page, build_indexes, get_change_reach, map_anchors, read_pages, retain_link_targets, scan_written_pages},
    report::{BrokenLinks, Mention, Relinked, limit_items, locate_problems},
};
use crate::{
    blocking,
    engine::{Plan, Replaces},
    error::{Code, Result},
    history::LinkProblem,
    list::format_quoted,
    markdown::{
        links::{Problem, Review, Transition, is_markdown},
        short_diff::ShortDiff,
    },
    parallel,
    tools::{
        results::{SEE_HISTORY, describe_unreadable},
        text_source::{EditBudget, TextSource},
    },
    workspace::{EntryKind, ResolvedPath, StoreError, WorkspacePath},
};

#[derive(Clone, Copy, Default)]
pub struct ReviewOptions<'a> {
    pub repairs_links: bool,
    pub include_ignored: Option<bool>,
    /// The entries that the call names, which are reviewed even if they are ignored.
    pub named: &'a [&'a ResolvedPath],
    pub finds_mentions: bool,
}

/// The outcome of a review. Nothing is planned until [`finish`](Self::finish).
#[derive(Default)]
pub struct LinkReview {
    pub diff: ShortDiff,
    /// By new path.
    repairs: BTreeMap<WorkspacePath, Repair>,
    budget: EditBudget,
    link_count: usize,
    broken: Vec<LinkProblem>,
    displaced: Vec<LinkProblem>,
    mentions: Vec<Mention>,
    unreadable: Vec<(WorkspacePath, StoreError)>,
    ignored_count: Option<usize>,
    notices: Vec<String>,
}

struct Repair {
    /// `None` if the change itself writes this text.
    file: Option<ResolvedPath>,
    text: Arc<str>,
    /// Each link that it repairs.
    links: Vec<LinkProblem>,
}

/// For a write that repairs no link: the links that the operations planned so far break.
pub async fn report_broken_links(plan: &mut Plan<'_>) -> Result<BrokenLinks> {
    let change = LinkChange::from_operations(plan.operations());
    match LinkReview::new(plan, &change, ReviewOptions::default()).await {
        Ok(review) => Ok(review.finish(plan)?.broken),
        // A directory that cannot be listed must not prevent an undo.
        Err(error) if error.code == Code::ActionFailed => {
            plan.notices.push(format!("Links were not checked: {}", error.cause));
            Ok(BrokenLinks::default())
        }
        Err(error) => Err(error),
    }
}

impl LinkReview {
    pub async fn new(plan: &Plan<'_>, change: &LinkChange, options: ReviewOptions<'_>) -> Result<Self> {
        let mut review = Self::default();
        if !change.changes_paths() && change.list_source_texts().all(|(_, text)| text.is_plain_prose()) {
            return Ok(review);
        }
        blocking::offload_if_large(
            change
                .texts
                .values()
                .map(|text| text.after.len() + text.before.as_ref().map_or(0, |before| before.len()))
                .sum(),
        )
        .await;
        let mut pages = scan_written_pages(change);
        let reach = get_change_reach(change, &pages);
        if reach == Reach::None {
            return Ok(review);
        }

        let anchors = map_anchors(change, &pages);
        let merge = change.get_merge();
        let mut edited_paths: HashSet<String> = pages.iter().map(|page| page.old_path.to_string()).collect();
        edited_paths.extend(merge.map(|merge| merge.source.to_owned()));
        let sources = LinkSources::walk(plan.context, options.include_ignored, options.named).await?;
        let mut paths = sources.list_sources();
        if reach == Reach::OwnLinks {
            retain_link_targets(&mut paths, &build_indexes(change, &sources, &pages)[1], &pages);
        }
        if options.finds_mentions {
            paths.extend(sources.list_other_texts(plan.workspace).await);
        }
        let others = read_pages(plan, change, paths, &mut pages).await?;
        review.unreadable = others.unreadable_sources;
        let indexes = build_indexes(change, &sources, &pages);
        let [before, after] = &indexes;
        let relocate = |path: &str| match WorkspacePath::try_from(path.to_owned()) {
            Ok(path) => change.to_new_path(&path).map(|path| path.to_string()),
            Err(_) => Some(path.to_owned()),
        };
        let transition =
            Transition { before, after, relocate: &relocate, anchors: &anchors, edited_paths: &edited_paths, merge };
        pages.retain(|page| reach == Reach::Workspace || page.file.is_none());
        let outcomes = parallel::map(&pages, |page| review_page(&transition, change, page, options.repairs_links));
        let mut reviewed: Vec<_> =
            pages.iter().zip(outcomes).filter_map(|(page, outcome)| Some((page, outcome?))).collect();
        reviewed.sort_by_cached_key(|(page, _)| page.new.as_ref().map(|(path, ..)| path.fold()));
        for (page, outcome) in reviewed {
            review.add_outcome(page, outcome);
        }
        if options.finds_mentions {
            let texts = pages
                .iter()
                .filter_map(|page| page.new.as_ref())
                .map(|(path, text, _)| (path, review.repairs.get(path).map_or(text, |repair| &repair.text)));
            let texts: Vec<_> = texts
                .chain(others.texts.iter().map(|(path, text)| (path, text)))
                .map(|(path, text)| (path, &**text))
                .collect();
            let named = review.broken.iter().chain(&review.displaced).map(|link| (&*link.path, link.line)).collect();
            review.mentions = find_mentions(change, &texts, &named);
        }
        if options.repairs_links {
            review.describe_skipped(change, &sources);
        }
        parallel::drop_in_background(sources.tree.files.len(), (indexes, pages, sources));
        Ok(review)
    }

    /// The text that the change gives to `source`, with its links repaired.
    pub fn take_text(&mut self, source: &TextSource, text: Arc<str>) -> Arc<str> {
        let Some(repair) = self.repairs.remove(&source.path.clone().unwrap_or_default()) else { return text };
        self.link_count += repair.links.len();
        repair.text
    }

    /// Plans to give `source` the `text`, with its links repaired.
    pub fn write(&mut self, plan: &mut Plan<'_>, source: &TextSource, text: &Arc<str>) -> Result<()> {
        let repaired = self.take_text(source, text.clone());
        self.write_repaired(plan, source, text, &repaired)
    }

    /// The paths of the other files that need repairs.
    pub fn list_repaired_paths(&self) -> impl Iterator<Item = &WorkspacePath> {
        self.repairs.iter().filter(|(_, repair)| repair.file.is_some()).map(|(path, _)| path)
    }

    /// Plans the repairs of all other files.
    pub fn finish(mut self, plan: &mut Plan<'_>) -> Result<Relinked> {
        for Repair { file, text, links } in std::mem::take(&mut self.repairs).into_values() {
            let Some(file) = file else { continue };
            let source = TextSource::for_file(plan, file)?;
            match self.write_repaired(plan, &source, &source.text, &text) {
                Ok(()) => self.link_count += links.len(),
                Err(error) if error.code == Code::InvalidPath => self.broken.extend(links),
                Err(error) => return Err(error),
            }
        }
        plan.record_broken_links(&self.broken);
        let is_model = plan.context.agent.is_model;
        let notices = &mut plan.notices;
        notices.append(&mut self.notices);
        notices.extend(describe_unreadable("Links were not checked in these", &self.unreadable));
        Ok(Relinked {
            links_updated: self.link_count,
            file_count: self.budget.file_count,
            diff: Some(self.diff.finish(SEE_HISTORY)).filter(|diff| !diff.is_empty()),
            broken: BrokenLinks {
                broken_links: limit_items(
                    self.broken,
                    is_model,
                    "links break. Afterwards, find_links with broken lists them.",
                    notices,
                ),
            },
            unrepaired: limit_items(self.displaced, is_model, "links were broken already.", notices),
            mentions: limit_items(
                self.mentions,
                is_model,
                "lines mention the old path. search_files finds them.",
                notices,
            ),
            ignored: self.ignored_count,
        })
    }

    fn write_repaired(
        &mut self,
        plan: &mut Plan<'_>,
        source: &TextSource,
        text: &str,
        repaired: &Arc<str>,
    ) -> Result<()> {
        if *repaired != source.text {
            source.write(plan, repaired, Replaces::NOTHING)?;
            self.budget.spend(repaired)?;
            self.diff.add(Some(source.path_or_empty()), text, repaired, source.flavor());
        }
        Ok(())
    }

    fn add_outcome(&mut self, page: &Page, outcome: Review) {
        let Some((path, text, _)) = &page.new else { return };
        self.broken.extend(locate_problems(path, text, outcome.broken));
        self.displaced.extend(locate_problems(path, text, outcome.displaced));
        if outcome.repairs.is_empty() {
            return;
        }
        let mut repaired = String::new();
        let mut copied = 0;
        let mut problems = Vec::new();
        for (range, written) in outcome.repairs {
            repaired.extend([&text[copied..range.start], &written]);
            copied = range.end;
            problems.push(Problem {
                offset: range.start,
                link: text[range].to_owned(),
                reason: "its file cannot be written",
            });
        }
        let repaired: Arc<str> = (repaired + &text[copied..]).into();
        let links = locate_problems(path, text, problems).collect();
        let file = page.file.as_ref().map(|file| {
            let mut file = file.saved.clone();
            file.path = path.clone();
            file
        });
        self.repairs.insert(path.clone(), Repair { file, text: repaired, links });
    }

    fn describe_skipped(&mut self, change: &LinkChange, LinkSources { tree, .. }: &LinkSources) {
        self.unreadable.extend_from_slice(&tree.unreadable);
        self.ignored_count = tree.count_ignored();
        let ignored =
            tree.ignored.iter().filter(|entry| entry.kind == EntryKind::Directory || is_markdown(&entry.path));
        let is_inside_moved = |path: &&WorkspacePath| {
            let parent = path.parent();
            change.moves.to_new_path(&parent) != parent
        };
        let moved: Vec<WorkspacePath> = ignored
            .map(|entry| &entry.path)
            .filter(is_inside_moved)
            .filter_map(|path| change.to_new_path(path))
            .collect();
        if !moved.is_empty() {
            self.notices.push(format!(
                "Links in these hidden or ignored entries were not repaired: {}.",
                format_quoted(&moved)
            ));
        }
    }
}

/// `None` if the change leaves its links as they are.
fn review_page(transition: &Transition<'_>, change: &LinkChange, page: &Page, can_repair: bool) -> Option<Review> {
    let (path, text, _) = page.new.as_ref()?;
    let section = change.section.as_ref().filter(|section| section.destination == **path);
    let get_origin = |offset| {
        section.filter(|section| section.range.contains(&offset)).map_or(&*page.old_path, |section| &*section.source)
    };
    let outcome = transition.review(path, text, get_origin, can_repair);
    (!(outcome.repairs.is_empty() && outcome.broken.is_empty() && outcome.displaced.is_empty())).then_some(outcome)
}
