//! MCP wants one number that only rises, however many stages a call has.

use rmcp::model::{ProgressNotificationParam, ProgressToken};

use crate::progress::Update;

#[derive(Default)]
pub struct ProgressReporter {
    last: u32,
    /// The stage, and where the number stood when it began.
    stage: (String, u32),
}

impl ProgressReporter {
    pub fn show(&mut self, token: ProgressToken, update: Update) -> ProgressNotificationParam {
        let (message, done, total) = match update {
            Update::Working { message, done, total } => (message, done, total),
            Update::Waiting(message) => {
                self.last += 1;
                return ProgressNotificationParam::new(token, self.last.into()).with_message(message);
            }
        };
        let text = format!("{message}: {done} of {total}");
        if message != self.stage.0 || done == 0 {
            self.stage = (message, self.last + 1);
        }
        let [done, total] = [done, total].map(|count| self.stage.1 + u32::try_from(count).unwrap_or_default());
        self.last = done.max(self.last + 1);
        ProgressNotificationParam::new(token, self.last.into())
            .with_total(total.max(self.last).into())
            .with_message(text)
    }
}
