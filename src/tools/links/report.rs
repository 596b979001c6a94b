//! What a write's result says about links.

use serde::Serialize;

use crate::history::LinkProblem;
use crate::markdown::{
    lines::{LineCounter, shorten},
    links::Problem,
};

const MAX_ITEMS_FOR_MODEL: usize = 12;
const MAX_LINK_BYTES: usize = 120;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct BrokenLinks {
    /// The links that this call breaks, or writes although they lead nowhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) broken_links: Option<Vec<LinkProblem>>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Relinked {
    pub links_updated: usize,
    /// How many texts were rewritten.
    pub(super) file_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) diff: Option<String>,
    #[serde(flatten)]
    pub broken: BrokenLinks,
    /// The relative links that were broken already, and now start from another folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) unrepaired: Option<Vec<LinkProblem>>,
    /// The lines that still have a moved path, in a form that is not repaired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) mentions: Option<Vec<Mention>>,
    /// How many hidden and ignored entries were not searched for links.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) ignored: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Mention {
    pub(super) path: String,
    pub(super) line: usize,
    pub(super) text: String,
}

/// `problems` are those of `text`, in order.
pub fn locate_problems(path: &str, text: &str, problems: Vec<Problem>) -> impl Iterator<Item = LinkProblem> {
    let mut counter = LineCounter::new(text);
    problems.into_iter().map(move |Problem { offset, link, reason }| LinkProblem {
        path: path.to_owned(),
        line: counter.line_at(offset),
        link: shorten(&link, MAX_LINK_BYTES),
        reason: reason.to_owned(),
    })
}

/// `None` for no `items`. A model gets only the first, and a notice that ends in `advice`.
pub fn limit_items<T>(mut items: Vec<T>, is_model: bool, advice: &str, notices: &mut Vec<String>) -> Option<Vec<T>> {
    if is_model && items.len() > MAX_ITEMS_FOR_MODEL {
        notices.push(format!("In all, {} {advice}", items.len()));
        items.truncate(MAX_ITEMS_FOR_MODEL);
    }
    Some(items).filter(|items| !items.is_empty())
}
