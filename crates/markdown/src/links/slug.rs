//! The name that a generator gives to a heading.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::scan::{Anchor, regex};

static NOT_IN_GITHUB_SLUG: LazyLock<Regex> = LazyLock::new(|| regex(r"[^\w -]"));
static EMOJI_CODE: LazyLock<Regex> = LazyLock::new(|| regex(r":[a-z][a-z0-9_+-]*:"));
const VITEPRESS_SEPARATORS: &str = "~`!@#$%^&*()-_+=[]{}|\\;:\"'“”‘’<>,.?/";

/// The examples are for `## 2. Wind & rain`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SlugRule {
    /// `2-wind--rain`
    GitHub,
    /// The same without combining marks, and with a name for a heading that has no letter.
    Alphanumeric { empty: &'static str },
    /// `2-wind-rain`. Repeats are numbered with `_`.
    PythonMarkdown { keeps_unicode: bool },
    /// `2-wind--rain`. Repeats are numbered with `_`.
    PyMdown { keeps_case: bool },
    /// `_2-wind-rain`
    VitePress,
    /// `wind-rain`
    Pandoc,
}

impl SlugRule {
    /// The name of the first heading with this `title`.
    pub fn slugify(self, title: &str) -> String {
        let is_word = |character: char| character.is_alphanumeric() || matches!(character, '_' | '-');
        let retain = |text: &str, is_kept: &dyn Fn(char) -> bool| -> String {
            text.chars().filter(|character| character.is_whitespace() || is_kept(*character)).collect()
        };
        let join_words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join("-");
        let lower_case = title.trim().to_lowercase();
        match self {
            Self::GitHub => NOT_IN_GITHUB_SLUG.replace_all(&lower_case, "").replace(' ', "-"),
            Self::Alphanumeric { empty } => Some(retain(&lower_case, &is_word).replace(char::is_whitespace, "-"))
                .filter(|slug| !slug.is_empty())
                .unwrap_or_else(|| empty.to_owned()),
            Self::PythonMarkdown { keeps_unicode } => {
                let text = EMOJI_CODE.replace_all(&lower_case, "");
                let text: String =
                    if keeps_unicode { text.into() } else { text.nfkd().filter(char::is_ascii).collect() };
                let mut characters: Vec<char> =
                    retain(&text, &is_word).trim().replace(char::is_whitespace, "-").chars().collect();
                characters.dedup_by(|next, last| *next == '-' && *last == '-');
                characters.into_iter().collect()
            }
            Self::PyMdown { keeps_case } => {
                retain(EMOJI_CODE.replace_all(if keeps_case { title } else { &lower_case }, "").trim(), &is_word)
                    .replace(' ', "-")
            }
            Self::VitePress => {
                let text: String =
                    lower_case.nfkd().filter(|character| !matches!(character, '\u{300}'..='\u{36F}')).collect();
                let slug = join_words(&text.replace(|character| VITEPRESS_SEPARATORS.contains(character), " "));
                if slug.starts_with(|first: char| first.is_ascii_digit()) { format!("_{slug}") } else { slug }
            }
            Self::Pandoc => {
                let slug = join_words(&retain(&lower_case, &|character| is_word(character) || character == '.'));
                slug.find(char::is_alphabetic).map_or("section", |start| &slug[start..]).to_owned()
            }
        }
    }

    /// The name of each of a text's `anchors`.
    pub fn name_anchors(self, anchors: &[Anchor]) -> Vec<String> {
        let separator = if matches!(self, Self::PythonMarkdown { .. } | Self::PyMdown { .. }) { '_' } else { '-' };
        let mut taken = HashSet::new();
        let mut repeat_counts = HashMap::<String, usize>::new();
        let name_anchor = |anchor: &Anchor| {
            let Some(title) = anchor.title.as_deref().filter(|_| anchor.id.is_none()) else {
                // Only Python-Markdown avoids the ids of other elements.
                taken.extend(anchor.id.clone().filter(|_| anchor.title.is_some() || separator == '_'));
                return anchor.id.clone().unwrap_or_default();
            };
            let slug = self.slugify(title);
            let mut name = slug.clone();
            while (name.is_empty() && separator == '_') || !taken.insert(name.clone()) {
                let count = repeat_counts.entry(slug.clone()).or_default();
                *count += 1;
                name = format!("{slug}{separator}{count}");
            }
            name
        };
        anchors.iter().map(name_anchor).collect()
    }
}

#[test]
fn each_generator_has_its_own_names() {
    let titles = ["2. Wind & rain", "Café_au lait!", "Café_au lait!", "?"];
    let anchors = titles.map(|title| Anchor { offset: 0, title: Some(title.to_owned()), depth: 1, id: None });
    for (rule, expected) in [
        (SlugRule::GitHub, "2-wind--rain café_au-lait café_au-lait-1 "),
        (SlugRule::Alphanumeric { empty: "section" }, "2-wind--rain café_au-lait café_au-lait-1 section"),
        (SlugRule::PythonMarkdown { keeps_unicode: false }, "2-wind-rain cafe_au-lait cafe_au-lait_1 _1"),
        (SlugRule::PyMdown { keeps_case: true }, "2-Wind--rain Café_au-lait Café_au-lait_1 _1"),
        (SlugRule::VitePress, "_2-wind-rain cafe-au-lait cafe-au-lait-1 "),
        (SlugRule::Pandoc, "wind-rain café_au-lait café_au-lait-1 section"),
    ] {
        assert_eq!(rule.name_anchors(&anchors).join(" "), expected);
    }
}
