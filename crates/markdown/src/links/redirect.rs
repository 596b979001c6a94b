//! The redirects of mdBook. In `"/a/old.html" = "new.html"`, the value starts from the directory of its key, and all
//! other code knows it by its address from the site's root, `a/new.html`.

use super::paths::{get_parent, join, list_relative_names};
use crate::data::Scalar;

/// `None` unless `scalar` is a relative redirect.
pub fn to_site_address(scalar: &Scalar) -> Option<String> {
    let directory = get_directory(scalar)?;
    let (path, fragment) = split_fragment(&scalar.value);
    Some(join(directory, path) + fragment)
}

/// The value that gives `scalar` the `site_address`.
pub fn to_value(scalar: &Scalar, site_address: &str) -> Option<String> {
    let (path, fragment) = split_fragment(site_address);
    Some(list_relative_names(get_directory(scalar)?, path).join("/") + fragment)
}

fn get_directory(scalar: &Scalar) -> Option<&str> {
    let [output, _, table, old_url] = &scalar.keys[..] else { return None };
    let is_relative_redirect = output == "output" && table == "redirect" && !scalar.value.starts_with('/');
    Some(get_parent(split_fragment(old_url).0)).filter(|directory| is_relative_redirect && !directory.is_empty())
}

fn split_fragment(address: &str) -> (&str, &str) {
    address.split_at(address.find('#').unwrap_or(address.len()))
}
