//! Which part of a text a read returns: a section, some lines, the outline, or the diff from an earlier revision.

use std::{ops::Range, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::links::detect_sites_above;
use super::paging::{Continuation, DiffPiece, Paging};
use crate::{
    blocking,
    engine::{
        Context,
        agent::{Excerpt, ReadRecord},
    },
    error::{Code, Error, Result, refuse},
    json, limits,
    markdown::links::Site,
    markdown::{
        lines,
        outline::{Flavor, Heading, outline},
        scan::{Anchor, Scan},
        section::{self, SectionError},
        words,
    },
    workspace::Revision,
};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TextRange {
    /// A revision from an earlier result. Returns only a diff of what has changed since.
    since: Option<String>,
    /// Only this section: a heading, or "Parent > Child".
    section: Option<String>,
    /// From 1.
    start_line: Option<usize>,
    /// Inclusive.
    end_line: Option<usize>,
    /// Headings with their lines, anchors and word counts, and no text.
    outline_only: Option<bool>,
    /// Headings as well as the text.
    include_outline: Option<bool>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct RangeDetails {
    /// With `since`. It is empty if nothing has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outline: Option<Vec<OutlineEntry>>,
    /// Unless the text is whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    start_line: Option<usize>,
    #[serde(flatten)]
    pub continuation: Continuation,
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct OutlineEntry {
    #[serde(flatten)]
    heading: Heading,
    /// What a link to it has after `#`, on GitHub.
    anchor: String,
    /// In its section, with all below it.
    words: usize,
}

impl TextRange {
    pub fn with_paging(&self, paging: Paging) -> Self {
        Self { paging, ..self.clone() }
    }

    pub fn has_since(&self) -> bool {
        self.since.as_ref().is_some_and(|since| !since.trim().is_empty())
    }

    /// A page of the text, unless the result is only an outline or a diff. Narrows `excerpt` to what it returns.
    pub async fn select(
        &self,
        context: &Context,
        excerpt: &mut Excerpt,
        notices: &mut Vec<String>,
    ) -> Result<(Option<String>, RangeDetails)> {
        let diff_base = self.find_diff_base(context, excerpt, notices)?;
        self.select_version(context, excerpt, notices);
        let budget = self.paging.get_budget(&context.agent);
        let Some(base) = diff_base else {
            let path = excerpt.id.path().cloned().unwrap_or_default();
            let sites = if self.has_outline() { Some(detect_sites_above(context, &path).await?) } else { None };
            return self.select_text(excerpt, sites.as_ref().map(|sites| sites.find(&path)), budget, notices);
        };
        blocking::offload_if_large(base.len()).await;
        let (diff, continuation) =
            self.paging.page_diffs(&[DiffPiece::from_texts(&base, &excerpt.text)], &excerpt.revision, budget)?;
        excerpt.range = 0..0;
        excerpt.diff_base = continuation.more.is_none().then_some(base);
        Ok((None, RangeDetails { diff: Some(diff), continuation, ..RangeDetails::default() }))
    }

    /// Records what `result` shows the agent. A page that may be truncated counts as showing nothing.
    pub fn record_reads(
        &self,
        context: &Context,
        records: Vec<ReadRecord>,
        result: &impl Serialize,
        notices: &mut Vec<String>,
    ) {
        let may_be_truncated = self.paging.may_be_truncated(&context.agent, result);
        if may_be_truncated {
            notices.push(format!(
                "Hosts cut pages this long, so it does not count as read. To replace this text, read it with a pageSize \
                 up to {}.",
                limits::UNCUT_BYTES
            ));
        }
        for mut record in records {
            if may_be_truncated {
                record.excerpt.range = 0..0;
                record.excerpt.diff_base = None;
            }
            context.record_read(record);
        }
    }

    /// `site` is that of the text, if an outline is asked for.
    fn select_text(
        &self,
        excerpt: &mut Excerpt,
        site: Option<&Site>,
        mut budget: usize,
        notices: &mut Vec<String>,
    ) -> Result<(Option<String>, RangeDetails)> {
        let text = &*excerpt.text;
        let flavor = Flavor::from_path(excerpt.id.path().map(|path| &**path));
        let headings = if self.section.is_some() || self.has_outline() { outline(text, flavor) } else { Vec::new() };
        let scope = self.get_scope(text, &headings)?;
        let mut entries = site.map(|site| describe_headings(text, flavor, site, &headings)).unwrap_or_default();
        entries.retain(|entry| scope.contains(&entry.heading.offset));
        let mut details = RangeDetails::default();
        if self.outline_only == Some(true) {
            let page = self.paging.page_items(&entries, Some(&excerpt.revision), budget)?;
            excerpt.range = 0..0;
            return Ok((
                None,
                RangeDetails {
                    outline: Some(entries[page.range].to_vec()),
                    continuation: page.continuation,
                    ..details
                },
            ));
        }
        if self.include_outline == Some(true) && self.paging.is_first_page() {
            let count = self.paging.page_items(&entries, Some(&excerpt.revision), budget / 2)?.range.end;
            if count < entries.len() {
                notices.push("The outline is cut short. Page through it with outlineOnly.".to_owned());
            }
            entries.truncate(count);
            budget -= json::to_string(&entries).len().min(budget / 2);
            details.outline = Some(entries);
        }
        let page = self.paging.page_text(text, &excerpt.revision, scope, budget)?;
        details.start_line = (page.range.len() < text.len()).then(|| lines::line_at(text, page.range.start));
        excerpt.range = page.range.clone();
        Ok((Some(text[page.range].to_owned()), RangeDetails { continuation: page.continuation, ..details }))
    }

    /// The text of the revision `since`, if that is given and known.
    fn find_diff_base(
        &self,
        Context { engine, .. }: &Context,
        current: &Excerpt,
        notices: &mut Vec<String>,
    ) -> Result<Option<Arc<str>>> {
        let Some(since) = self.since.as_deref().filter(|_| self.has_since()) else { return Ok(None) };
        let since = Revision::try_from(since.trim().to_owned()).map_err(|reason| {
            Code::InvalidArguments.because(format!("since must be the revision of an earlier result: {reason}."))
        })?;
        if self.section.is_some() || self.start_line.is_some() || self.end_line.is_some() || self.has_outline() {
            refuse!(InvalidArguments, "since compares whole texts. Leave out the section, the lines and the outline.");
        }
        let unchanged = (since == current.revision).then(|| current.text.clone());
        if let Some(text) = unchanged.or_else(|| engine.versions.get(&current.id, &since)) {
            return Ok(Some(text));
        }
        let text = engine.history.find_text(&since);
        notices.push(match text {
            Some(_) => format!("The diff is from the history's text of revision {since}, whichever file had it."),
            None => format!(
                "The bridge does not have revision {since} of this text, so this is the text and not a diff. It keeps \
                 what it has returned only while its process runs."
            ),
        });
        Ok(text)
    }

    fn has_outline(&self) -> bool {
        [self.outline_only, self.include_outline].contains(&Some(true))
    }

    /// Later pages come from the version that the first did, so that they concatenate.
    fn select_version(&self, Context { engine, .. }: &Context, excerpt: &mut Excerpt, notices: &mut Vec<String>) {
        if let Some(revision) = self.paging.get_revision().filter(|revision| *revision != excerpt.revision)
            && let Some(text) = engine.versions.get(&excerpt.id, &revision)
        {
            let notice = "The text has changed since the first page. This page, and its revision, are of the text as it was then.";
            notices.push(notice.to_owned());
            excerpt.text = text;
            excerpt.revision = revision;
        }
        engine.versions.insert(&excerpt.id, &excerpt.revision, &excerpt.text);
    }

    fn get_scope(&self, text: &str, headings: &[Heading]) -> Result<Range<usize>> {
        match (&self.section, self.start_line, self.end_line) {
            (Some(name), None, None) => {
                section::find(text, headings, name, None).map_err(|error| convert_section_error(&error))
            }
            (Some(_), ..) => refuse!(InvalidArguments, "Give either section or a line range, not both."),
            (None, first, last) => {
                let first = first.unwrap_or(1);
                if first == 0 || last.is_some_and(|last| last < first) {
                    refuse!(InvalidArguments, "Lines count from 1, and the last may not come before the first.");
                }
                let Some(start) = lines::start_of(text, first) else {
                    refuse!(
                        TargetNotFound,
                        "There is no line {first}. Choose one up to {}.",
                        lines::line_at(text, text.len())
                    );
                };
                Ok(start..last.and_then(|last| lines::start_of(text, last.saturating_add(1))).unwrap_or(text.len()))
            }
        }
    }
}

fn describe_headings(text: &str, flavor: Flavor, site: &Site, headings: &[Heading]) -> Vec<OutlineEntry> {
    let anchors = Scan::from_markdown(text, flavor).anchors;
    let names = site.slug_rule.name_anchors(&anchors);
    let anchors: Vec<(&Anchor, String)> =
        anchors.iter().zip(names).filter(|(anchor, _)| anchor.title.is_some()).collect();
    let ends = headings.iter().skip(1).map(|next| next.offset).chain([text.len()]);
    let word_counts: Vec<usize> =
        headings.iter().zip(ends).map(|(heading, end)| words::count(&text[heading.offset..end], flavor)).collect();
    let to_entry = |(index, heading): (usize, &Heading)| {
        let end = section::at(text, headings, index).end;
        let subheading_count = headings[index + 1..].partition_point(|next| next.offset < end);
        let anchor = anchors.get(anchors.partition_point(|(anchor, _)| anchor.offset < heading.offset));
        OutlineEntry {
            heading: heading.clone(),
            anchor: anchor.map(|(_, name)| name.clone()).unwrap_or_default(),
            words: word_counts[index..=index + subheading_count].iter().sum(),
        }
    };
    headings.iter().enumerate().map(to_entry).collect()
}

pub fn convert_section_error(error: &SectionError) -> Error {
    if error.ambiguous { Code::AmbiguousTarget } else { Code::TargetNotFound }.because(error.to_string())
}
