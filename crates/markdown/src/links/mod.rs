//! What links point at in each dialect, and keeping that so when files and headings change.
//!
//! A [`LinkIndex`] is one state of a workspace. A [`Transition`] compares two, and repairs or reports each link whose
//! target would change.

mod address;
mod dialect;
mod fragment;
mod index;
mod lookup;
mod mentions;
mod names;
mod pairing;
mod paths;
pub(crate) mod redirect;
mod routes;
mod site;
mod slug;
mod spelling;
mod suggestions;
mod transition;

pub use self::{
    address::Address,
    dialect::{Dialect, is_link_source},
    index::{LinkIndex, Missing, Resolution},
    mentions::Mentions,
    names::Names,
    pairing::{AnchorMap, pair_anchors},
    paths::{get_extension, get_name, get_parent, strip_directory, strip_extension},
    site::{Site, Sites, list_config_paths},
    suggestions::suggest_address,
    transition::{Merge, Problem, Review, Transition},
};

/// Whether a file is looked into for links and headings.
pub fn is_markdown(path: &str) -> bool {
    paths::strip_markdown_extension(path).is_some()
}
