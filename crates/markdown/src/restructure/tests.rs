use super::*;
use crate::outline::outline;

const BOOK: &str =
    "# Book\n\n## One\n\nSee [x] and[^n].\n\n### Notes\n\n## Two ##\n\nNotes\n-----\n\n[x]: x.md\n\n[^n]: A note.\n";

fn run(text: &str, request: &Request<'_>) -> Restructured {
    restructure(File { path: "a.md", text }, request).unwrap()
}

/// What has become of the anchor at `marker` in `text`: its file, and the line that it is now on.
fn follow_anchor(result: &Restructured, text: &str, marker: &str) -> String {
    let (path, offset) = &result.anchors[&("a.md".to_owned(), text.find(marker).unwrap())];
    let home = result.rest.as_ref().filter(|_| path == "a.md").unwrap_or(&result.text);
    format!("{path}: {}", home[*offset..].lines().next().unwrap())
}

#[test]
fn levels_and_titles_change_only_the_headings() {
    let result = run(
        BOOK,
        &Request { selection: Selection::Section("Book"), level: Some(2), title: Some("Part"), ..Request::default() },
    );
    let expected = BOOK.replace("# Book", "# Part").replace("# ", "## ").replace("Notes\n-----", "### Notes");
    assert_eq!(result.text, expected);
    assert_eq!(follow_anchor(&result, BOOK, "# Book"), "a.md: ## Part");
    let too_deep = Request { selection: Selection::Section("Book"), level: Some(5), ..Request::default() };
    assert!(restructure(File { path: "a.md", text: BOOK }, &too_deep).is_err());
}

#[test]
fn a_section_takes_its_definitions_along_and_namesakes_are_renumbered() {
    let destination = Some(File { path: "b.md", text: "" });
    let text = BOOK.replace('\n', "\r\n");
    let result = run(&text, &Request { selection: Selection::Section("One"), destination, ..Request::default() });
    let expected = "## One\n\nSee [x] and[^n].\n\n### Notes\n\n[x]: x.md\n\n[^n]: A note.\n";
    assert_eq!(result.text, expected.replace('\n', "\r\n"));
    let anchors = ["### Notes", "Notes\r\n-", "## Two"].map(|marker| follow_anchor(&result, &text, marker));
    assert_eq!(anchors, ["b.md: ### Notes", "a.md: Notes", "a.md: ## Two ##"]);
}

#[test]
fn any_move_keeps_every_line_and_every_other_heading_in_order() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let count = random.usize(2..8);
        let bodies = ["", "\n", "\ntext\n\n", "- a\n- b\n", "\n```\n# no\n```\n", "<p>\n\n", "| a |\n|---|\n\n"];
        let section =
            |number| format!("{} H{number}\n{}", "#".repeat(random.usize(1..4)), bodies[random.usize(..bodies.len())]);
        let text: String = (0..count).map(section).collect();
        let text = if random.bool() { text.replace('\n', "\r\n") } else { text };
        let [name, other] = [(); 2].map(|()| format!("H{}", random.usize(..count)));
        let side = if random.bool() { EditKind::InsertBefore } else { EditKind::InsertAfter };
        let request =
            Request { selection: Selection::Section(&name), neighbour: Some((&other, side)), ..Request::default() };
        let result = match restructure(File { path: "a.md", text: &text }, &request) {
            Err(Refusal::Impossible(reason)) if reason.contains("itself") => continue,
            result => result.unwrap(),
        };
        let lines = |text: &str| {
            let mut lines: Vec<String> = text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect();
            lines.sort();
            (lines, text.contains('\r') && text.matches('\n').count() == text.matches("\r\n").count())
        };
        assert_eq!(lines(&result.text), lines(&text), "{text:?}");
        let headings = outline(&result.text, Flavor::Markdown);
        let (moved, stayed): (Vec<_>, Vec<_>) =
            headings.iter().partition(|heading| result.range.contains(&heading.offset));
        assert!(
            moved[0].text == name && headings.len() == count && stayed.is_sorted_by_key(|heading| &heading.text),
            "{text:?}"
        );
        let is_before = moved[0].offset < stayed.iter().find(|heading| heading.text == other).unwrap().offset;
        assert_eq!(is_before, side == EditKind::InsertBefore);
    }
}

#[test]
fn ids_stay_with_their_heading() {
    let text = "<a id=\"a\"></a>\n# A {#x}\n\none ^b\n\n<a id=\"c\"></a>\n# C <a name='d'/>\n";
    let neighbour = Some(("A {#x}", EditKind::InsertBefore));
    let result = run(
        text,
        &Request {
            selection: Selection::Section("C <a name='d'/>"),
            title: Some("D"),
            neighbour,
            ..Request::default()
        },
    );
    assert_eq!(result.text, "<a id=\"c\"></a>\n# D <a name='d'/>\n\n<a id=\"a\"></a>\n# A {#x}\n\none ^b\n");
    let renamed = run(
        "## Knots {: #rope }\n",
        &Request { selection: Selection::Section("Knots"), title: Some("B"), ..Request::default() },
    );
    assert_eq!(renamed.text, "## B {: #rope }\n");
    let to = |text| Request {
        selection: Selection::Section("A {#x}"),
        destination: Some(File { path: "b.md", text }),
        ..Request::default()
    };
    let result = run(text, &to(""));
    assert!(["a\">", "# A", "^b"].iter().all(|marker| follow_anchor(&result, text, marker).starts_with("b.md")));
    assert_eq!(result.rest.unwrap(), "<a id=\"c\"></a>\n# C <a name='d'/>\n");
    assert!(restructure(File { path: "a.md", text }, &to("<p id=x>")).is_err());
}
