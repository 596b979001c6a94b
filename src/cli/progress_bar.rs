//! A call's progress on stderr.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{log, progress::Update};

/// The bar is drawn only on a terminal, and is gone once this is dropped.
#[derive(Default)]
pub struct Display(Option<ProgressBar>);

impl Display {
    /// A script's stderr gets only the line that explains a long silence.
    pub fn show(&mut self, update: Update) {
        match update {
            Update::Working { message, done, total } => {
                let bar = self.0.get_or_insert_with(|| new_bar(total, &message));
                bar.set_length(total as u64);
                bar.set_position(done as u64);
                bar.set_message(message);
            }
            Update::Waiting(message) => {
                self.0 = None;
                log::write_line(format_args!("{message}…"));
            }
        }
    }
}

fn new_bar(total: usize, message: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} [{bar:30}] {pos}/{len}").expect("the template is valid");
    let bar = ProgressBar::new(total as u64).with_style(style.progress_chars("=> "));
    bar.with_message(message.to_owned()).with_finish(ProgressFinish::AndClear)
}
