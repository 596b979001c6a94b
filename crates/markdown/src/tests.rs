use serde_json::{Value, json};

use super::{
    edit::{self, Edit},
    merge::merge,
    outline::{Flavor, outline},
    search::{Pattern, Rules},
    section,
};

/// The contract's JavaScript helpers run the same table.
fn cases(kind: &str) -> Vec<Value> {
    let table: Value = serde_json::from_str(include_str!("../../../__test__/cases/markdown.json")).unwrap();
    table[kind].as_array().unwrap().clone()
}

#[test]
fn shared_edit_cases() {
    for case in cases("edits") {
        let edits: Vec<Edit> = serde_json::from_value(case["edits"].clone()).unwrap();
        match edit::apply(case["text"].as_str().unwrap(), Flavor::Markdown, &edits, 1000) {
            Ok(edited) => assert_eq!(edited.text, case["result"], "{}", case["name"]),
            Err(error) => assert!(error.to_string().contains(case["error"].as_str().unwrap()), "{error}"),
        }
    }
}

#[test]
fn shared_outline_cases() {
    for case in cases("outlines") {
        let found = outline(case["text"].as_str().unwrap(), Flavor::Markdown);
        let rows: Vec<_> = found.iter().map(|heading| (heading.depth, heading.line, &heading.text)).collect();
        assert_eq!(json!(rows), case["outline"], "{}", case["name"]);
    }
}

#[test]
fn a_failed_edit_says_where_to_look() {
    let check = |text: &str, anchor: &str, parts: &[&str]| {
        let message =
            edit::apply(text, Flavor::Markdown, &[Edit::replace(anchor, "much longer")], 40).unwrap_err().to_string();
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    };
    check("one\nSo it’s late now\n", "it's late", &["line 2", "So it’s late now", "U+2019", "U+0027"]);
    check("x\ny\n10\u{a0}km away", "10 km", &["line 3", "U+00A0", "U+0020"]);
    check("a\nb\na\n", "a", &["ambiguous", "[1, 3]"]);
    check(&format!("{}b", "a".repeat(35)), "b", &["limit of 40 bytes"]);
}

#[test]
fn merges() {
    let check = |base, ours, theirs, expected: Option<&str>| {
        assert_eq!(merge(base, ours, theirs).as_deref(), expected);
    };
    check("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", Some("A\nb\nC\n"));
    check("one two three", "1 two three", "one two 3", Some("1 two 3"));
    check("one two", "uno two", "ein two", None);
    check("a\n", "a\nb\n", "a\nc\n", None);
    check("| a | b |\n", "| x | b |\n", "| a   | b   |\r\n", Some("| x   | b   |\r\n"));
    check("x\n| a |\ny\n", "x\ny\n", "x\n| a   |\ny\n", None);
}

#[test]
fn changes_to_different_words_always_merge() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let [mut base, mut ours, mut theirs, mut both] = [const { String::new() }; 4];
        for index in 0..random.usize(1..30) {
            let gap = random.choice([" ", "\n", "\r\n", "\n\n"]).unwrap();
            let (plain, changed) = (format!("é{index}{gap}"), format!("new{index}{gap}"));
            let editor = random.u8(..6);
            base += &plain;
            ours += if editor == 0 { &changed } else { &plain };
            theirs += if editor == 1 { &changed } else { &plain };
            both += if editor < 2 { &changed } else { &plain };
        }
        assert_eq!(merge(&base, &ours, &theirs), Some(both), "{base:?} {ours:?} {theirs:?}");
    }
}

fn search(query: &str, rules: Rules, text: &str, limit: usize) -> super::search::Found {
    Pattern::new(&super::lines::composed(query), rules)
        .unwrap()
        .search(text, Flavor::Markdown, limit, || false)
        .unwrap()
}

#[test]
fn edits_by_pattern_key_and_end() {
    let check = |text: &str, edit: Value, expected: &str| {
        let outcome = edit::apply(text, Flavor::Markdown, &[serde_json::from_value(edit).unwrap()], 1000);
        match outcome {
            Ok(edited) => assert_eq!(edited.text, expected),
            Err(error) => assert!(error.to_string().contains(expected), "{error}"),
        }
    };
    let all = |text: &str, more: Value, new_text: &str| {
        let mut target = json!({ "text": text, "all": true });
        target.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({ "type": "replace", "target": target, "newText": new_text })
    };
    let (regex, word, prose) = (json!({ "regex": true }), json!({ "wholeWord": true }), json!({ "proseOnly": true }));
    check("1/2 3/4", all(r"(\d)/(?<b>\d)", regex.clone(), "${b}$1st $$ $& $"), "21st $ 1/2 $ 43st $ 3/4 $");
    check("a\r\nb\r\n", all(r"(a\n)b$", regex.clone(), "$1c\n$1"), "a\r\nc\r\na\r\n\r\n");
    check("a\nb\n", all("^", regex.clone(), "> "), "> a\n> b\n");
    check("a", all("a", regex, "$5"), "group 5");
    check("Ann's _Ann_ Anna a_Ann Ann\u{301}", all("Ann", word, "Eve"), "Eve's _Eve_ Anna a_Ann Ann\u{301}");
    check("cats", all("cat|cats", json!({ "regex": true, "wholeWord": true }), "dogs"), "dogs");
    let marked = |word: &str| {
        format!(
            "---\nk: q\n---\n# {word}\n`q` [{word}](q \"q\") <b id=q>{word}</b> http://q.io [[q|{word}]] [q]\n```\nq\n```\n\n[q]: q\n"
        )
    };
    check(&marked("q"), all("q", prose, "Z"), &marked("Z"));
    check(
        "---\r\nd: 1/2 # 3/4\r\n---\r\n5/6",
        all("/", json!({ "frontMatter": "d" }), "-"),
        "---\r\nd: 1-2 # 3/4\r\n---\r\n5/6",
    );
    check(
        "x\r\n",
        json!({ "type": "replace", "target": { "frontMatter": "a" }, "newText": "1" }),
        "---\r\na: 1\r\n---\r\n\r\nx\r\n",
    );
    check("---\na: 1\nb: 2\n---\n", json!({ "type": "delete", "target": { "frontMatter": "a" } }), "---\nb: 2\n---\n");
    for (text, kind, expected) in [
        ("", "append", "- n\n"),
        ("", "prepend", "- n\n"),
        ("- a\n", "append", "- a\n- n\n"),
        ("Text", "append", "Text\n\n- n"),
        ("---\na: 1\n---", "append", "---\na: 1\n---\n\n- n\n"),
        ("---\r\na: 1\r\n---\r\n\r\n# T\r\n", "prepend", "---\r\na: 1\r\n---\r\n\r\n- n\r\n\r\n# T\r\n"),
    ] {
        check(text, json!({ "type": kind, "newText": "- n\n" }), expected);
    }
}

#[test]
fn every_failed_edit_is_reported_with_a_hint() {
    let edits = ["so--it's late...", "1: a x\n2: b x", "x"].map(|anchor| Edit::replace(anchor, ""));
    let message = edit::apply("a x\nb x\nso—it’s late…", Flavor::Markdown, &edits, 99).unwrap_err().to_string();
    let parts = ["Line 3 has \"so—it’s late…\"", "Edit 2", "line numbers", "Edit 3", "(2) \"b x\""];
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn anchors_are_githubs() {
    let text = "# A *b*, `c_d`!\n> ## [É](x) ![i](y)& 2\n# A\n# A\n# A-1\n<a name=\"Own\"></a>";
    let anchors = super::scan::Scan::from_markdown(text, Flavor::Markdown).anchors;
    assert_eq!(
        super::links::Dialect::GitHub.description().slug_rule.name_anchors(&anchors),
        ["a-b-c_d", "é--2", "a", "a-1", "a-1-1", "Own"]
    );
}

#[test]
fn search_counts_lines_beyond_its_limit() {
    let found = search("ÉT.", Rules { ignores_case: true, ..Rules::default() }, "été\r\nx ét. ét.\r\nét.", 1);
    assert_eq!((found.lines, found.total), (vec![(2, "x ét. ét.".to_owned())], 2));
    assert_eq!(search("a*$", Rules { is_regex: true, ..Rules::default() }, "a\r\nb\n", 9).total, 2);
    assert_eq!(
        search(r"a\nb", Rules { is_regex: true, ..Rules::default() }, "x\r\na\r\nb", 9).lines,
        [(2, "a".to_owned())]
    );
}

#[test]
fn search_finds_either_normal_form() {
    for (query, text) in [("café", "x\ncafe\u{301}"), ("cafe\u{301}", "x\ncafé")] {
        let found = search(query, Rules::default(), text, 9);
        assert_eq!(found.lines, [(2, text[2..].to_owned())]);
    }
}

#[test]
fn mdx_headings() {
    let check = |text: &str, expected: &[(usize, &str)]| {
        let found = outline(text, Flavor::Mdx);
        assert_eq!(found.iter().map(|heading| (heading.line, heading.text.as_str())).collect::<Vec<_>>(), expected);
    };
    check("# A\n<Badge />\n## B\n<div>\n## C\n</div>\n---", &[(1, "A"), (3, "B"), (5, "C")]);
    check("<Note title=\"a > b\"\n  code={`\n# no\n`}\n/>\n# A", &[(6, "A")]);
    check("{/*\n# no\n*/}\n\nexport const a = `\n# no\n`\n\n<b>text</b> more\n# A", &[(10, "A")]);
    check(
        "<Tabs>\n  <Tab>\n    ## A\n    ```sh\n    # no\n    ```\n  </Tab>\n</Tabs>\n```\n<a\n```\n# B",
        &[(3, "A"), (12, "B")],
    );
}

#[test]
fn every_name_that_an_error_offers_finds_its_section() {
    let text = "# Notes\n# Guide\n## Notes\n## API\n### Notes\n## Notes\n## a > b\n### Notes\n#\n## Notes\n";
    let message = section::find(text, &outline(text, Flavor::Markdown), "Notes", None).unwrap_err().to_string();
    let offers: Vec<&str> = message.split('"').skip(3).collect();
    assert_eq!(offers.len(), 12, "{message}");
    for offer in offers.chunks(2) {
        let start = section::find(text, &outline(text, Flavor::Markdown), offer[0], None).unwrap().start;
        assert!(offer[1].starts_with(&format!(" (line {})", super::lines::line_at(text, start))), "{offer:?}");
    }
}

#[test]
fn a_replaced_section_is_traced_back_through_earlier_edits() {
    let edits = json!([
        { "type": "replace", "target": { "text": "x", "all": true }, "newText": "longer" },
        { "type": "delete", "target": { "section": "B" } },
    ]);
    let text = "# A\nx\n# B\nx x\n# C\nx\n";
    let edited = edit::apply(text, Flavor::Markdown, &serde_json::from_value::<Vec<Edit>>(edits).unwrap(), 99).unwrap();
    assert_eq!(edited.unquoted.iter().map(|range| &text[range.clone()]).collect::<Vec<_>>(), ["# B\nx x\n"]);
}
