//! The parts of a link's address, and how to encode another in the same way.

use std::borrow::Cow;

use memchr::{memchr, memchr3};
use percent_encoding::{percent_decode_str, percent_encode_byte};

use super::paths::{get_parent, join};
use crate::scan::Syntax;

/// One that stays in the workspace. The parts are as they are written.
#[derive(Debug, Clone, Copy)]
pub struct Address<'a> {
    pub(super) syntax: Syntax,
    /// `/`, `@/`, `@` or `@site/` if the path starts at a root, and otherwise empty.
    pub(super) root: &'a str,
    pub(super) path: &'a str,
    /// What stands between the path and the `#`: a query, or the end of a template tag.
    pub(super) suffix: &'a str,
    pub fragment: Option<&'a str>,
}

impl<'a> Address<'a> {
    /// `None` for a URL, and for a template's placeholder.
    pub fn parse(written: &'a str, syntax: Syntax) -> Option<Self> {
        let after_scheme = written.trim_start_matches(|character: char| {
            character.is_ascii_alphanumeric() || matches!(character, '+' | '.' | '-')
        });
        let has_scheme = written.starts_with(|first: char| first.is_ascii_alphabetic())
            && after_scheme.starts_with(if syntax == Syntax::Wiki { "://" } else { ":" });
        let find_byte = |byte: u8, text: &str| memchr(byte, text.as_bytes());
        if written.is_empty()
            || has_scheme
            || written.starts_with("//")
            || (find_byte(b'{', written).is_some() && ["{{", "{%", "${"].iter().any(|open| written.contains(open)))
        {
            return None;
        } else if syntax == Syntax::SectionReference {
            return Some(Self { syntax, root: "", path: "", suffix: "", fragment: Some(written) });
        }
        let (rest, fragment) = match find_byte(b'#', written) {
            Some(index) if syntax != Syntax::Symlink => (&written[..index], Some(&written[index + 1..])),
            _ => (written, None),
        };
        let suffix_start = match syntax {
            Syntax::HugoRef => rest.find('"'),
            Syntax::JekyllLink | Syntax::JekyllPost => rest.find([' ', '%']),
            _ => find_byte(b'?', rest).filter(|_| syntax.is_url()),
        };
        let (path, suffix) = rest.split_at(suffix_start.unwrap_or(rest.len()));
        let roots: &[&str] = if syntax == Syntax::VitePressInclude { &["@/", "@", "/"] } else { &["@site/", "/"] };
        let (root, path) =
            path.split_at(roots.iter().find(|root| path.starts_with(**root)).map_or(0, |root| root.len()));
        Some(Self { syntax, root, path, suffix, fragment })
    }

    /// Whether it has no path, and so means the file that it is in.
    pub fn is_local(&self) -> bool {
        self.root.is_empty() && self.path.is_empty()
    }

    /// Whether it starts with `./` or `../`.
    pub(super) fn is_explicitly_relative(&self) -> bool {
        self.root.is_empty() && matches!(self.path.split('/').next(), Some("." | ".."))
    }

    /// The path that it spells out in the file `from`, without any dialect's rules.
    pub fn to_literal_path(self, from: &str) -> String {
        if self.is_local() {
            return from.to_owned();
        }
        join(if self.root.is_empty() { get_parent(from) } else { "" }, &self.decode(self.path))
    }

    pub(super) fn format(&self, path: &str, fragment: Option<&str>) -> String {
        let separator = if fragment.is_some() && self.syntax != Syntax::SectionReference { "#" } else { "" };
        [path, self.suffix, separator, fragment.unwrap_or_default()].concat()
    }

    pub(super) fn decode(&self, written: &'a str) -> Cow<'a, str> {
        if !self.syntax.is_url() || memchr3(b'%', b'\\', b'&', written.as_bytes()).is_none() {
            return written.into();
        }
        let mut characters = written.chars().peekable();
        let unescaped: String = std::iter::from_fn(|| {
            let next = characters.next()?;
            characters
                .next_if(|after| next == '\\' && self.syntax != Syntax::Html && after.is_ascii_punctuation())
                .or(Some(next))
        })
        .collect();
        percent_decode_str(&unescaped.replace("&amp;", "&")).decode_utf8_lossy().into_owned().into()
    }

    /// A name that it has already stays as it is written.
    pub(super) fn encode_name(&self, name: &str) -> Cow<'a, str> {
        let own = self.path.split('/').find(|own| self.decode(own) == name);
        own.map_or_else(|| self.encode(name, self.path).into(), Cow::Borrowed)
    }

    /// Encodes what the syntax needs, and what `example` encodes.
    pub(super) fn encode(&self, text: &str, example: &str) -> String {
        let allows_spaces = example.contains(' ') || (self.syntax == Syntax::Angled && !example.contains("%20"));
        let encodes_accents =
            example.split('%').skip(1).any(|code| code.starts_with(['C', 'D', 'E', 'F', 'c', 'd', 'e', 'f']));
        let mut encoded = String::new();
        for character in text.chars() {
            let needs_encoding = match character {
                _ if !self.syntax.is_url() => false,
                ' ' => !allows_spaces,
                '(' | ')' => matches!(self.syntax, Syntax::Markdown | Syntax::JekyllUrl),
                '\'' => matches!(self.syntax, Syntax::Html | Syntax::JekyllUrl),
                other if other.is_ascii() => r#"%#?<>"\|`"#.contains(other),
                _ => encodes_accents,
            };
            if needs_encoding {
                encoded.extend(character.encode_utf8(&mut [0; 4]).bytes().map(percent_encode_byte));
            } else {
                encoded.push(character);
            }
        }
        encoded
    }

    /// Whether this syntax, which has no escapes, can hold `path`.
    pub(super) fn can_hold(&self, path: &str) -> bool {
        match self.syntax {
            Syntax::Symlink => false,
            Syntax::Wiki => !path.contains(['[', ']', '|', '#']),
            Syntax::Snippet | Syntax::Import | Syntax::HugoRef => !path.contains(['"', '\'', '#']),
            Syntax::Value => !path.contains(['#', ':']),
            syntax => syntax.is_url() || !path.contains([' ', '"', '#', ':', '{', '}', '%']),
        }
    }
}
