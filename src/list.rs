//! Formats a list for an error message or a notice.

use std::fmt::Display;

const MAX_LIST_BYTES: usize = 1500;

/// Joins `items` with commas. Items past `MAX_LIST_BYTES` are only counted.
pub fn format_list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let mut list = items.next().map(|first| first.to_string()).unwrap_or_default();
    while list.len() < MAX_LIST_BYTES
        && let Some(item) = items.next()
    {
        list.extend([", ", &item.to_string()]);
    }
    match items.count() {
        0 => list,
        omitted_count => format!("{list} and {omitted_count} more"),
    }
}

/// The same with each item in double quotes.
pub fn format_quoted<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    format_list(items.into_iter().map(|item| format!("{:?}", item.as_ref())))
}

#[test]
fn a_long_list_ends_with_the_count_of_omitted_items() {
    assert_eq!(format_quoted(["a", "b\""]), r#""a", "b\"""#);
    let item = "x".repeat(MAX_LIST_BYTES / 2);
    assert_eq!(format_list([&item; 5]), format!("{item}, {item} and 3 more"));
}
