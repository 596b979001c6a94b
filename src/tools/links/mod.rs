//! Gives `markdown::links` a workspace to work on: for `find_links`, and for every write, which repairs the links that
//! it would break or else names them.

mod change;
mod mentions;
mod pages;
mod report;
mod review;
mod sites;
mod sources;

#[cfg(test)]
pub use self::report::Mention;
pub use self::{
    change::{LinkChange, SectionMove},
    report::{BrokenLinks, Relinked},
    review::{LinkReview, ReviewOptions, report_broken_links},
    sites::{detect_sites_above, detect_top_sites},
    sources::{LinkSources, list_ignored_files},
};
