//! Paths and URLs as names that `/` separates. The root is `""`.

pub const MARKDOWN_EXTENSIONS: [&str; 8] = [".md", ".mdx", ".markdown", ".mdown", ".mkd", ".qmd", ".Rmd", ".rmd"];

pub fn get_parent(path: &str) -> &str {
    &path[..find_last(path, b'/').unwrap_or(0)]
}

pub fn get_name(path: &str) -> &str {
    &path[find_last(path, b'/').map_or(0, |index| index + 1)..]
}

/// Without the dot, and empty if there is none.
pub fn get_extension(path: &str) -> &str {
    let name = get_name(path);
    &name[find_last(name, b'.').map_or(name.len(), |index| index + 1)..]
}

pub fn strip_extension(path: &str) -> &str {
    let length = get_extension(path).len();
    if length == 0 || length + 1 == get_name(path).len() { path } else { &path[..path.len() - length - 1] }
}

pub fn strip_markdown_extension(path: &str) -> Option<&str> {
    let (stem, extension) = path.split_at(find_last(path, b'.')?);
    MARKDOWN_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension)).then_some(stem)
}

/// `path` from `directory`, if it is that or lies inside it.
pub fn strip_directory<'a>(path: &'a str, directory: &str) -> Option<&'a str> {
    if directory.is_empty() {
        return Some(path).filter(|path| *path != ".." && !path.starts_with("../"));
    }
    let rest = path.strip_prefix(directory)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Resolves `.` and `..`. The result starts with `..` if it leaves the root.
pub fn join(directory: &str, path: &str) -> String {
    let mut joined = String::with_capacity(directory.len() + path.len() + 1);
    push_path(&mut joined, directory);
    push_path(&mut joined, path);
    joined
}

fn push_path(joined: &mut String, mut path: &str) {
    while let Some(rest) = path.strip_prefix("../") {
        push_name(joined, "..");
        path = rest;
    }
    // Most paths have no other special name, and pushing them whole is several times as fast.
    let is_special = |start: usize| matches!(path.as_bytes().get(start), None | Some(b'.' | b'/'));
    if is_special(0) || memchr::memchr_iter(b'/', path.as_bytes()).any(|index| is_special(index + 1)) {
        path.split('/').for_each(|name| push_name(joined, name));
    } else {
        push_name(joined, path);
    }
}

fn push_name(joined: &mut String, name: &str) {
    match name {
        "" | "." => {}
        ".." if !matches!(get_name(joined), "" | "..") => joined.truncate(get_parent(joined).len()),
        _ => {
            if !joined.is_empty() {
                joined.push('/');
            }
            joined.push_str(name);
        }
    }
}

/// On a text as short as a path, this is several times as fast as `str::rfind`.
fn find_last(path: &str, byte: u8) -> Option<usize> {
    path.as_bytes().iter().rposition(|other| *other == byte)
}

/// The names that lead from `directory` to `target`.
pub fn list_relative_names<'a>(directory: &str, target: &'a str) -> Vec<&'a str> {
    let own: Vec<&str> = directory.split('/').filter(|name| !name.is_empty()).collect();
    let other: Vec<&str> = target.split('/').filter(|name| !name.is_empty()).collect();
    let shared_count = own.iter().zip(&other).take_while(|(left, right)| left == right).count();
    [&vec![".."; own.len() - shared_count], &other[shared_count..]].concat()
}

#[test]
fn join_resolves_every_special_name() {
    for (directory, path, expected) in [
        ("a/b", "../c/./d//e/f", "a/c/d/e/f"),
        ("a/", "/.b/c/", "a/.b/c"),
        ("a", "../../b/..", ".."),
        ("", "a/b//c", "a/b/c"),
        ("a/b", ".", "a/b"),
    ] {
        assert_eq!(join(directory, path), expected);
    }
}
