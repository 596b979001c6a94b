//! The website's editor rewrites fences and tables when it loads a text. This module predicts that *normalized form*,
//! and maps the user's edits of it back to the *source text*, so that agents only receive the true text. It applies to
//! pages with the `normalizes_text` capability. `forms.json` tests it against recordings of the real editor.

mod backup;
mod blocks;
mod comparison;
mod display;
mod normalize;
mod resolve;
#[cfg(test)]
mod tests;

pub use self::{
    backup::SourceBackups,
    blocks::trim,
    comparison::{Comparison, is_normalized_form},
    display::update_displayed_text,
    normalize::{Mode, has_loose_fence, may_change, normalize},
    resolve::{Observation, create_autosave_repair, resolve_document},
};
