//! The website answers a write before it has rendered it, and later actions see only what it has rendered.

use std::time::Duration;

use crate::{
    backend::browser::{
        client::TabClient,
        contract::Action,
        editor::{Exchange, get_path_after, probe_view},
        normalization::{Comparison, has_loose_fence, is_normalized_form},
    },
    error::Result,
    markdown::diff,
    workspace::{EditorView, outcome_unknown},
};

/// Reading a file, even a missing one, is the cheapest action that yields to the event loop.
const BARRIER_FILE: &str = ".underwritten-pause";
/// The delay before each further probe for a write that is not displayed yet.
const PROBE_DELAYS_MS: [u64; 5] = [0, 10, 50, 250, 1000];
/// The write view empties one loose fence per render.
const MAX_FENCE_PROBES: usize = 40;

/// An edit that has not rendered is easy to detect, and a second read would often wait for a paint.
pub fn create_barrier(write: Option<&Action>) -> Vec<Action> {
    vec![Action::read(BARRIER_FILE); if write.is_some_and(Action::is_edit) { 1 } else { 2 }]
}

/// Probes until the editor displays the write and has stopped changing by itself. False if a keystroke came before the
/// render and discarded the write, as it can in the raw view.
pub async fn wait_for_render(client: &TabClient, write: &Action, exchange: &mut Exchange) -> Result<bool> {
    let mut delays = PROBE_DELAYS_MS.iter();
    while !is_rendered(write, exchange) {
        let Some(&delay) = delays.next() else {
            return match &exchange.source {
                None => Ok(true),
                Some(source) if !write.is_edit() && is_normalized_form(source, &exchange.after.markdown) => Ok(true),
                Some(_) if write.is_edit() && !exchange.after.matches(&exchange.before) => Ok(false),
                Some(_) => Err(outcome_unknown("The tab accepted the text, but its editor does not show it")),
            };
        };
        tokio::time::sleep(Duration::from_millis(delay)).await;
        exchange.after = probe_view(client, Vec::new()).await?.0;
    }
    for _ in 0..MAX_FENCE_PROBES {
        let Some(source) = exchange.source.as_ref().filter(|_| has_loose_fence(&exchange.after.markdown)) else {
            break;
        };
        let (view, _) = probe_view(client, Vec::new()).await?;
        if std::mem::replace(&mut exchange.after, view.clone()) == view || !is_normalized_form(source, &view.markdown) {
            break;
        }
    }
    Ok(true)
}

fn is_rendered(write: &Action, Exchange { before, source, after, .. }: &Exchange) -> bool {
    let path = get_path_after(write, before);
    match source {
        _ if after.file_path != path => after.file_path != before.file_path,
        Some(_) if path != before.file_path => true,
        // Loading the same file again may change nothing but the dirty flag.
        Some(source) if matches!(write, Action::CreateFile { .. }) && after == before => {
            after.dirty == (after.markdown != *source) && displays_source(source, before, after)
        }
        Some(source) => displays_source(source, before, after),
        None => !(matches!(write, Action::SaveDocument { .. }) && after.dirty && after == before),
    }
}

/// Whether the editor displays `source`, with any typing since, rather than the text before it.
fn displays_source(source: &str, before: &EditorView, after: &EditorView) -> bool {
    let comparison = Comparison::new(source, &after.markdown);
    comparison.is_exact() || comparison.count_changed_bytes() < diff::distance(&before.markdown, &after.markdown)
}
