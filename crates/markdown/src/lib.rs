//! Pure text: edits, outlines, sections, links, diffs, merges and search. Offsets are UTF-8 bytes.
//!
//! It is a crate of its own so that it is compiled for speed, and the protocol code around it for size.

mod align;
mod containers;
pub mod data;
pub mod diff;
pub mod edit;
pub mod front_matter;
mod headings;
pub mod line_endings;
pub mod lines;
pub mod links;
pub mod map_range;
mod masks;
pub mod merge;
pub mod near_miss;
mod nearest;
pub mod outline;
pub mod ranking;
pub mod restructure;
mod rewrites;
pub mod scan;
pub mod search;
pub mod section;
pub mod short_diff;
pub mod small_changes;
pub mod word_diff;
pub mod words;
mod wrapped;

#[cfg(test)]
mod tests;
