//! The timeouts of a call. `--timeout` and the `timeouts` option override the defaults.

use std::{collections::BTreeMap, time::Duration};

use serde::Serialize;

use crate::error::{Result, refuse};

const MAX_TIMEOUT_MS: u64 = 600_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Timeouts {
    /// A whole call, queueing included. Hosts time out at 60 s, and our error must arrive first.
    pub call: Duration,
    /// A tab that has pending actions and answers none.
    pub action: Duration,
    /// A tab that sends no heartbeat.
    pub session: Duration,
    /// How long after start-up a call waits for a tab. A page probes the ports every five seconds.
    pub discovery: Duration,
    /// How long an interrupted write waits for its tab to finish reloading.
    pub reload: Duration,
    /// How long a write waits for the user to stop typing.
    pub typing: Duration,
    /// The longest pause without typing that a page may require before a write.
    pub typing_pause: Duration,
    /// The target duration of one batch of a large job.
    pub batch: Duration,
    /// Searching or editing one text.
    pub text: Duration,
    /// A shared bridge's process that does not answer.
    pub owner: Duration,
    /// A tab's proof that it shows a directory. A frozen tab delays calls to that directory by no more than this.
    pub attach: Duration,
    /// A batch that a frozen tab may still run. A very large document freezes the website for a minute.
    pub freeze: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Timeouts {
    pub const DEFAULT: Self = Self {
        call: Duration::from_secs(48),
        action: Duration::from_secs(20),
        session: Duration::from_secs(15),
        discovery: Duration::from_secs(7),
        reload: Duration::from_secs(5),
        typing: Duration::from_secs(30),
        typing_pause: Duration::from_secs(5),
        batch: Duration::from_secs(5),
        text: Duration::from_secs(4),
        owner: Duration::from_secs(4),
        attach: Duration::from_secs(8),
        freeze: Duration::from_secs(120),
    };

    /// `overrides` maps names to milliseconds.
    pub fn with_overrides(overrides: &BTreeMap<String, u64>) -> Result<Self> {
        let mut timeouts = Self::DEFAULT;
        let mut fields = BTreeMap::from([
            ("call", &mut timeouts.call),
            ("action", &mut timeouts.action),
            ("session", &mut timeouts.session),
            ("discovery", &mut timeouts.discovery),
            ("reload", &mut timeouts.reload),
            ("typing", &mut timeouts.typing),
            ("typingPause", &mut timeouts.typing_pause),
            ("batch", &mut timeouts.batch),
            ("text", &mut timeouts.text),
            ("owner", &mut timeouts.owner),
            ("attach", &mut timeouts.attach),
            ("freeze", &mut timeouts.freeze),
        ]);
        for (name, &milliseconds) in overrides {
            let Some(field) = fields.get_mut(name.as_str()) else {
                let names = crate::list::format_list(fields.keys());
                refuse!(InvalidArguments, "There is no timeout {name:?}. The names are {names}.");
            };
            if !(1..=MAX_TIMEOUT_MS).contains(&milliseconds) {
                refuse!(InvalidArguments, "The timeout {name} must be 1 to {MAX_TIMEOUT_MS} ms, not {milliseconds}.");
            }
            **field = Duration::from_millis(milliseconds);
        }
        Ok(timeouts)
    }
}
