//! What a listing says about the content of its files.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use serde::Serialize;

use super::ListFiles;
use crate::{
    error::Result,
    json::Object,
    markdown::{
        front_matter::{Properties, to_comparison_key},
        lines::shorten,
    },
    workspace::{EntryStat, IndexedFile, Workspace, WorkspacePath},
};

const MAX_TITLE_BYTES: usize = 80;
/// RFC 3339 has years of four digits.
const MAX_UNIX_TIME: Duration = Duration::from_secs(253_402_300_799);

/// Of what is no text, only the path may be known.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct FileDetails {
    path: String,
    /// From its front matter, or its first heading.
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) words: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<usize>,
    /// In RFC 3339, if the store knows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    modified: Option<String>,
    /// Those of `keys` that it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "Record<string, string | string[]>", optional))]
    properties: Option<Object>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ValueCount {
    value: String,
    /// How many files have it.
    count: usize,
}

/// One item for each of `paths`, of which `files` have been read.
pub async fn describe_files(
    call: &ListFiles,
    workspace: &Workspace,
    paths: &[WorkspacePath],
    files: &HashMap<WorkspacePath, Arc<IndexedFile>>,
) -> Result<Vec<FileDetails>> {
    let has_details = call.details == Some(true);
    let has_times = has_details && workspace.files.capabilities().has_modified_times;
    let mut stats = if has_times { workspace.files.stat(paths).await? } else { Vec::new() }.into_iter();
    let describe = |path: &WorkspacePath| {
        let mut details = FileDetails {
            path: path.to_string(),
            modified: stats.next().and_then(|stat| format_modified(stat.ok()?)),
            ..FileDetails::default()
        };
        let Some(file) = files.get(path) else { return details };
        let get_property = |key: &String| Some((key.clone(), file.get_properties().to_json(key.trim())?));
        details.properties = Some(call.keys.iter().flatten().filter_map(get_property).collect::<Object>())
            .filter(|found| !found.is_empty());
        if has_details {
            let (saved, summary) = (&file.saved, file.get_summary());
            let has_byte_order_mark = saved.metadata.as_ref().is_some_and(|metadata| metadata.has_byte_order_mark);
            let bytes = saved.content.byte_count() + if has_byte_order_mark { '\u{FEFF}'.len_utf8() } else { 0 };
            details.title = summary.title.as_ref().map(|title| shorten(title, MAX_TITLE_BYTES));
            details.words = saved.text().map(|_| summary.word_count);
            details.bytes = (saved.text().is_some() || saved.content.is_raw()).then_some(bytes);
        }
        details
    };
    Ok(paths.iter().map(describe).collect())
}

/// Values that `where` takes for equal are counted together, under the spelling that sorts last.
pub fn count_values<'a>(files: impl Iterator<Item = &'a Properties>, key: &'a str) -> Vec<ValueCount> {
    let mut counts = HashMap::<String, (&str, usize)>::new();
    for properties in files {
        let mut seen = HashSet::new();
        for value in properties.list_values(key) {
            let comparison_key = to_comparison_key(value);
            let is_first = seen.insert(comparison_key.clone());
            let (spelling, count) = counts.entry(comparison_key).or_default();
            *spelling = value.max(spelling);
            *count += usize::from(is_first);
        }
    }
    let mut counts: Vec<_> = counts.into_values().collect();
    counts.sort_unstable_by_key(|&(value, count)| (std::cmp::Reverse(count), value));
    counts.into_iter().map(|(value, count)| ValueCount { value: value.to_owned(), count }).collect()
}

fn format_modified(stat: EntryStat) -> Option<String> {
    let time = stat.modified.filter(|time| time.duration_since(UNIX_EPOCH).is_ok_and(|age| age < MAX_UNIX_TIME))?;
    Some(humantime::format_rfc3339_seconds(time).to_string())
}
