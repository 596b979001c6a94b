//! What to give an editor that normalizes its text and takes edits in place.

use super::{Comparison, Mode, has_loose_fence, normalize};
use crate::{backend::browser::contract::Normalization, markdown::merge::merge};

/// What an editor that shows `displayed` for the true text `old` must show for `new`. It has no carriage return at the
/// end of a line, and neither has `displayed`.
///
/// The user's typing may not be normalized yet, as with a space at the end of a cell. That is kept where it can be.
pub fn update_displayed_text(displayed: &str, old: &str, new: &str, mode: Mode) -> String {
    let to_form = |text: &str| {
        normalize(&text.split('\n').map(|line| line.trim_end_matches('\r')).collect::<Vec<_>>().join("\n"), mode)
    };
    let new_form = to_form(new);
    let is_valid = |merged: &String| {
        *merged == new_form
            || (!(mode == Mode::WRITE_VIEW && has_loose_fence(merged))
                && Comparison::new(new, merged).map_edits_to_source() == new)
    };
    merge(&to_form(old), &new_form, displayed).filter(is_valid).unwrap_or(new_form)
}

impl From<Normalization> for Mode {
    fn from(normalization: Normalization) -> Self {
        match normalization {
            Normalization::Plain => Self::PLAIN,
            Normalization::RawView => Self::RAW_VIEW,
            Normalization::WriteView => Self::WRITE_VIEW,
        }
    }
}

#[test]
fn an_edit_keeps_typing_that_is_not_normalized_yet() {
    let old = "teh\r\n\r\n|a|\r\n|:-:|\r\n\r\n```js\r\nx\r\n```\r\n\r\n|b |\r\n|---|\r\n";
    let displayed = "teh\n\n|a|\n|:-:|\n\n```jsx\nx\n```\n\n| b  |\n| --- |\n";
    let updated = update_displayed_text(displayed, old, &old.replace("teh", "the"), Mode::WRITE_VIEW);
    assert_eq!(updated, displayed.replace("teh", "the"));
}
