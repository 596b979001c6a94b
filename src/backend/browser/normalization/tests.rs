use serde::Deserialize;

use super::{Comparison, Mode, is_normalized_form, normalize};

#[derive(Deserialize)]
struct Recording {
    text: String,
    raw: String,
    write: String,
    plain: String,
}

/// `npm run test:site` records these, and names other recordings in `RECORDED_FORMS`.
fn read_recordings() -> Vec<Recording> {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/__test__/cases/forms.json");
    let path = std::env::var("RECORDED_FORMS").unwrap_or_else(|_| own.to_owned());
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn the_normalized_form_matches_the_real_editor() {
    let recordings = read_recordings();
    for Recording { text, raw, write, plain } in &recordings {
        for (mode, displayed) in [(Mode::RAW_VIEW, raw), (Mode::WRITE_VIEW, write), (Mode::PLAIN, plain)] {
            assert_eq!(normalize(text, mode), *displayed, "{mode:?} of {text:?}");
            assert!(is_normalized_form(text, displayed), "{mode:?} of {text:?}");
        }
    }
    let rewritten = recordings.iter().filter(|recording| recording.text != recording.write).count();
    println!("{} texts agree, of which the editor rewrites {rewritten}", recordings.len());
    assert!(rewritten > 0);
}

#[test]
fn a_change_keeps_every_byte_around_it() {
    let check = |text: &str, from: &str, to: &str, expected: &str| {
        let displayed = normalize(text, Mode::WRITE_VIEW);
        assert!(displayed.contains(from), "{displayed:?}");
        assert_eq!(Comparison::new(text, &displayed.replacen(from, to, 1)).map_edits_to_source(), expected);
    };
    let table = " |a  | b|\r\n|:--- |---:|\r\n|c \\| d|   |\r\n";
    check(table, "| d |", "| d e |", &table.replace("d|", "d e|"));
    check(table, "|  |\n", "| x |\n| y | z |\n", " |a  | b|\r\n|:--- |---:|\r\n|c \\| d| x |\r\n| y | z |\r\n");
    check("|a|b|\n|:---|---:|\n", "a | b |\n| --- |", "n | a | b |\n| --- | --- |", "| n |a|b|\n| --- |:---|---:|\n");
    check("|a|b|\n|:---|---:|\n", "a | b |\n| --- |", "b |\n|", "|b|\n|---:|\n");
    check("```js\na\n```\n\n```mjs\nb\n```\n", "```jsx\na\n```\n\n", "", "```mjs\nb\n```\n");
    check("```js\nx\n```", "```jsx", "```json", "```json\nx\n```");
    check("```js\nx\n```", "x\n```\n", "x\n```\nend", "```js\nx\n```\nend");
    check("- a\n  ```sh\n  ls\n  ```\n", "```bash", "```rust", "- a\n  ```rust\n  ls\n  ```\n");
    check("- a\n  ```sh\n  ls\n  ```\n", "bash\n", "bash\ntyped", "- a\n  ```sh\ntyped\n  ls\n  ```\n");
    check("```\r\na\r\nb\r\n```\r\n", "a\r\nb\r", "a!\nb\n", "```\r\na!\r\nb\r\n```\r\n");
    check("x\r\n```\r\na\r\n```", "a\r", "a\n\n", "x\r\n```\r\na\r\n\r\n```");
    check("```\r\na\r\n```", "a\r", "a\n", "```\r\na\r\n\r\n```");
    check("```\r\na\r\n\r\n```", "a\r\n\r", "a!\n\n", "```\r\na!\r\n\r\n```");
    check(
        "|h|\n|---|\n|a \\| b|\n|c|\n|d|\n",
        "| a \\ | b |\n| c |\n| d |",
        "| c |\n| d |\n| a \\ | b |",
        "|h|\n|---|\n|c|\n|d|\n|a \\| b|\n",
    );
    check("a\r\nb\r\n", "a\r", "a\r!", "a!\r\nb\r\n");
    check("a\rb\rc", "a\rb\r", "a\nb!\n", "a\rb!\rc");
    check("a\r\n", "a\r\n", "a", "a");
}

#[test]
fn typing_anywhere_in_any_form_changes_only_what_was_typed() {
    let mut random = fastrand::Rng::with_seed(1);
    let partway = Mode { emptied_count: 1, ..Mode::WRITE_VIEW };
    for Recording { text, .. } in read_recordings() {
        assert!(is_normalized_form(&text, &normalize(&text, partway)), "{text:?}");
        let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.ends_with('z')).collect();
        for mode in [Mode::RAW_VIEW, Mode::WRITE_VIEW, Mode::PLAIN, Mode::RELOADED, Mode::RELOADED_AND_TYPED] {
            let (mut displayed, mut expected) = (normalize(&text, mode).replace("\r\n", "\n"), text.clone());
            for word in words.iter().filter(|word| text.matches(*word).count() == 1 && random.bool()) {
                let typed = format!("{word} typed");
                (displayed, expected) = (displayed.replace(word, &typed), expected.replace(word, &typed));
            }
            assert_eq!(Comparison::new(&text, &displayed).map_edits_to_source(), expected, "{mode:?}");
        }
    }
}

#[test]
fn a_blank_line_in_place_of_an_empty_block_is_kept() {
    let displayed = "top\none\n\ntwo\nend\n";
    assert_eq!(Comparison::new("top\n```\n```\nend\n", displayed).map_edits_to_source(), displayed);
}
