//! Whether the user is typing.

use tokio::time::Instant;

use crate::{
    backend::browser::{client::TabClient, sessions::Activity},
    local::timer::millis,
};

/// A tab that has only just connected gets this long to show whether its text is still changing.
const FIRST_OBSERVATION_MS: u64 = 1100;
/// A user who typed this recently may still be at the keyboard.
const RECENT_TYPING_MS: u64 = 60_000;

/// When the user will count as having paused, or `None` if they already do.
pub fn get_retry_time(client: &TabClient, has_user_edits: bool) -> Option<Instant> {
    let snapshot = client.snapshot();
    let pause_ms = millis(client.capabilities().typing_pause.min(client.hub.timeouts.typing_pause));
    let first_observation = (has_user_edits && snapshot.is_visible)
        .then_some(snapshot.history.activity.observed_since + FIRST_OBSERVATION_MS);
    let uptime = snapshot.history.activity.changed_at.map(|time| time + pause_ms).or(first_observation)?;
    (uptime > client.hub.timer.uptime()).then(|| client.hub.timer.instant_at(uptime))
}

pub fn has_typed_recently(client: &TabClient) -> bool {
    client
        .snapshot()
        .history
        .activity
        .changed_at
        .is_some_and(|time| client.hub.timer.uptime() < time + RECENT_TYPING_MS)
}

pub fn record_typing(client: &TabClient) {
    set_activity(client, Activity::typed_at(client.hub.timer.uptime()));
}

/// A file whose first snapshot already has changes was typed in just before that.
pub fn record_changes_since_opening(client: &TabClient) {
    let activity = client.snapshot().history.activity;
    if activity.has_switched_file && activity.changed_at.is_none() {
        set_activity(client, Activity { changed_at: Some(activity.observed_since), ..activity });
    }
}

pub fn set_activity(client: &TabClient, activity: Activity) {
    client.hub.query(|tabs, _| tabs.set_activity(&client.session_id, activity));
}
