//! The parts of a text that are no prose: code, math, URLs, HTML, front matter, templates and markup.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{BRACES, Scan, regex};
use crate::outline::Flavor;

/// A bare URL, a mail address, an entity or an alert's label. A URL does not end in punctuation.
static WITHIN_PROSE: LazyLock<Regex> = LazyLock::new(|| {
    let stops = r#"\s<>"|“”—\u3000-\u303F\uFF01-\uFF1F"#;
    let url = format!(r"(?:https?://|www\.)[^{stops}]*[^{stops}.,:;!?'’…]");
    regex(&[&url, r"(?-u:[\w.+-]+@[\w-]+(?:\.[\w-]+)+|&#?\w+;|\[![\w-]+\])"].join("|"))
});
/// Each first group is markup: a citation, a tag, a block's id, a template's tag, and what opens a container.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"(?:^|[\s\[;(-])(@[\w:.#/-]*\w)",
        r"(?:^|[\s(])(#[\w/-]*[\p{L}_][\w/-]*)",
        r"(?:^|\s)(\^[A-Za-z0-9-]+)",
        r"(\{\{[<%](?s:.*?)[>%]\}\}|\{\{[^{}]*\}\}|\{%[^{}]*%\}|\\\([^\n]*?\\\))",
        r"^[ \t>]*((?::{3,}|/{3,}|!!!|\?\?\?\+?)[ \t]*[\w.-]*)",
        r"^[ \t]*((?:-+8<-+|<<<).*)",
    ];
    regex(&format!("(?m){}", patterns.join("|")))
});
/// A rule, a heading's underline, or the row below a table's head.
static RULE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?mR)^[ \t>|:]*[=*_-][ \t|:=*_-]*$"));
static MDX_CODE: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r"(?mR)^(?:import|export) .*(?:\r?\n.*\S.*)*|{BRACES}")));

/// The ranges are in order, and apart.
pub struct Verbatim(Vec<Range<usize>>);

impl Verbatim {
    pub fn of(text: &str, flavor: Flavor) -> Self {
        if flavor == Flavor::Code {
            return Self(Vec::from_iter(Some(0..text.len() + 1)));
        }
        let text = &*super::replace_lone_returns(text);
        let parsed = Self::from_ranges(Scan::from_markdown(text, flavor).verbatim);
        let mut ranges: Vec<_> = RULE.find_iter(text).map(|rule| rule.range()).collect();
        for gap in parsed.list_gaps(text.len()) {
            let found = WITHIN_PROSE.find_iter(&text[gap.clone()]);
            ranges.extend(found.map(|part| gap.start + part.start()..gap.start + part.end()));
        }
        let markup = MARKUP
            .captures_iter(text)
            .filter_map(|found| found.iter().skip(1).flatten().next())
            .map(|part| part.range());
        ranges.extend(markup.filter(|part| !parsed.touches(&(part.start..part.start))));
        if flavor == Flavor::Mdx {
            let code = MDX_CODE.find_iter(text).map(|code| code.range());
            ranges.extend(code.filter(|code| !parsed.touches(&(code.start..code.start))));
        }
        ranges.extend(parsed.0);
        Self::from_ranges(ranges)
    }

    pub fn touches(&self, range: &Range<usize>) -> bool {
        let next = self.0.get(self.0.partition_point(|other| other.end <= range.start));
        next.is_some_and(|other| other.start < range.end.max(range.start + 1))
    }

    pub(super) fn from_ranges(mut ranges: Vec<Range<usize>>) -> Self {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, last| (next.start <= last.end).then(|| last.end = last.end.max(next.end)).is_some());
        Self(ranges)
    }

    pub(super) fn list_gaps(&self, length: usize) -> Vec<Range<usize>> {
        let starts = [0].into_iter().chain(self.0.iter().map(|range| range.end.min(length)));
        starts.zip(self.0.iter().map(|range| range.start).chain([length])).map(|(start, end)| start..end).collect()
    }
}

#[test]
fn only_the_words_are_prose() {
    let check = |text: &str, flavor, expected: &str| {
        let gaps = Verbatim::of(text, flavor).list_gaps(text.len());
        assert_eq!(gaps.into_iter().map(|gap| &text[gap]).collect::<String>(), expected);
    };
    let plain = Flavor::from_path(None);
    check("a&amp;b c@d.org, www.x.y/z.\r\n\r\n---\r\n", plain, "ab , .\r\n\r\n\r\n");
    check("> [!NOTE]\n\n|a--b|\n|:--|\n|[c](https://x.y)，小明|", plain, "> \n\n|a--b|\n\n|[c，小明|");
    let markup = "$a$ [@a] #a {#a} {{< ref \"a\" >}} {% include a.html %} b ^a\n\n::: a b\n\n> [!a-a] b\n\n# b $5-$10";
    check(markup, plain, " []     b \n\n b\n\n>  b\n\n# b $5-$10");
    check("a: b", Flavor::from_path(Some("a.yml")), "");
    check("import a from\n './a'\n\n<A f={() => a}>b {a}</A>", Flavor::Mdx, "\n\nb ");
}
