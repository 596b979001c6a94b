use serde_json::json;

use super::set;
use crate::{
    edit::{Edit, Script},
    outline::Flavor,
};

#[test]
fn setting_a_key_changes_only_its_value() {
    let check = |text: &str, value: &str, expected: &str| {
        let (range, inserted) = set(text, "a", value).unwrap();
        assert_eq!([&text[..range.start], &inserted, &text[range.end..]].concat(), expected);
    };
    check("---\nab: 1\na: \"x # y\"  # why\n# more\nb: 2\n---\n", "2", "---\nab: 1\na: 2  # why\n# more\nb: 2\n---\n");
    check("---\na:\n- x\n\n- y\n\n# b\nb: 2\n---", "[z]", "---\na: [z]\n\n# b\nb: 2\n---");
    check("---\n'a': 1 # why\n---\n", "- x\n- y\n", "---\n'a': # why\n  - x\n  - y\n---\n");
    check("---\nb:\n  a: 1\n---\n", "|\none\n---", "---\nb:\n  a: 1\na: |\n  one\n  ---\n---\n");
    check("\u{FEFF}# T\n", "it's", "\u{FEFF}---\na: it's\n---\n\n# T\n");
    check("---\na: # why\n-\n  n: 1\n-\n  n: 2\n---\n", "[]", "---\na: [] # why\n---\n");
    check("---\n  a: [it's] # why\n  b: 2\n---\n", "- x", "---\n  a: # why\n    - x\n  b: 2\n---\n");
    check("---\né: 灯\na: |\n  é\n  b: 1\n\nb: 2\n---\n", "1", "---\né: 灯\na: 1\n\nb: 2\n---\n");
    check("---\na:\nb: 2\n---\n", "1", "---\na: 1\nb: 2\n---\n");
    check("---\na: [x,\n  y\n  ]\nb:\n  c:\n---\n", "1", "---\na: 1\nb:\n  c:\n---\n");
    check("---\na:\n  c:\nb: 2\n---\n", "1", "---\na: 1\nb: 2\n---\n");
    for text in ["Letter #4", "[[Books]]", "One: two", "*Moby* Dick", "#tag", "@me"] {
        check("---\na: 1\n---\n", text, &format!("---\na: \"{text}\"\n---\n"));
    }
}

#[test]
fn a_malformed_block_or_value_is_refused() {
    for text in ["---\n\na: 1\n---\n", "---\na: 1\n\n# T\n", "---\nb: [\n---\n", "---\n- a\n---\n"] {
        assert!(set(text, "a", "2").is_err(), "{text}");
    }
    assert!(set("---\na:\n  b: 1\n---\n", "a.b", "2").is_err());
    assert!(["\"open", "[x", "[a] b"].iter().all(|value| set("", "a", value).is_err()));
}

#[test]
fn an_edit_to_a_value_keeps_its_meaning() {
    let apply = |yaml: &str, old: &str, new: &str| {
        let edits: Vec<Edit> = serde_json::from_value(
            json!([{ "type": "replace", "target": { "text": old, "all": true }, "newText": new }]),
        )
        .unwrap();
        let edited =
            Script::new(&edits, usize::MAX).unwrap().apply(&format!("---\n{yaml}\n---\n"), Flavor::Markdown, || false);
        edited.ok().map(|edited| edited.text[4..edited.text.len() - 5].to_owned())
    };
    for (yaml, old, new, expected) in [
        ("title: Old plan", "Old", "New: the", "title: \"New: the plan\""),
        ("title: Letter # draft", "Letter", "Letter #4", "title: \"Letter #4\" # draft"),
        ("title: 'Old'", "Old", "It's", "title: 'It''s'"),
        ("title: \"Old\"", "Old", "A \"b\"", "title: \"A \\\"b\\\"\""),
        ("by: Ann", "Ann", "[[Ann]]", "by: \"[[Ann]]\""),
        ("tags: [sea, night]", "sea", "", "tags: [night]"),
        ("tags: [a, \"sea\"]", "sea", "", "tags: [a]"),
        ("tags: [sea, sea, a]", "sea", "", "tags: [a]"),
        ("tags:\n  - sea\n  - a", "sea", "", "tags:\n  - a"),
        ("tags: [sea]", "sea", "sea, a", "tags: [sea, a]"),
        ("tags: [sea]", "sea", "a: b", "tags: [\"a: b\"]"),
        ("tags: sea", "sea", "[sea, a]", "tags: [sea, a]"),
        ("a: old", "old", "new\nb: 2", "a: new\nb: 2"),
    ] {
        assert_eq!(apply(yaml, old, new).as_deref(), Some(expected));
    }
    assert_eq!(apply("tags: [sea]", "]", ""), None);
}
