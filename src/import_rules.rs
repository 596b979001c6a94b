//! Enforces the direction of imports between the crate's top-level modules.

use std::{collections::BTreeSet, fs, path::Path};

use regex::Regex;

/// A module may import only those after it in a chain. Modules in no chain are utilities, which import none of these.
const CHAINS: [&[&str]; 3] = [
    &["node", "cli", "server", "tools", "engine", "history", "workspace"],
    &["server", "backend", "workspace"],
    &["node", "cli", "project"],
];

fn is_import_allowed(from: &str, to: &str) -> bool {
    let get_index = |chain: &[&str], name| chain.iter().position(|module| *module == name);
    let precedes =
        |chain: &&[&str]| get_index(chain, from).zip(get_index(chain, to)).is_some_and(|(from, to)| from < to);
    from == to || CHAINS.iter().any(precedes) || !CHAINS.iter().any(|chain| chain.contains(&to))
}

/// The first segment of every path that starts with `crate::`, including those in a `use` group.
fn find_imported_modules(source: &str) -> BTreeSet<&str> {
    let token = Regex::new(r"\w+|[{},]").unwrap();
    let mut modules = BTreeSet::new();
    for rest in source.split("crate::").skip(1) {
        let mut depth = 0;
        let mut previous = ",";
        for token in token.find_iter(rest).map(|token| token.as_str()) {
            match token {
                "{" => depth += 1,
                "}" => depth -= 1,
                name if name != "," && depth <= 1 && matches!(previous, "," | "{") => drop(modules.insert(name)),
                _ => {}
            }
            if depth == 0 {
                break;
            }
            previous = token;
        }
    }
    modules
}

#[test]
fn imports_run_one_way() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path());
    let mut violations = Vec::new();
    for file in
        files.filter(|file| file.extension().is_some_and(|extension| extension == "rs") && !file.ends_with(file!()))
    {
        let module = file.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        let source = fs::read_to_string(&file).unwrap();
        let forbidden = find_imported_modules(&source).into_iter().filter(|import| !is_import_allowed(module, import));
        violations.extend(forbidden.map(|import| format!("{} imports {import}", file.display())));
    }
    assert_eq!(violations, Vec::<String>::new());
}

#[test]
fn the_rule_finds_nested_imports_and_rejects_upward_ones() {
    let source = "use crate::{a::{b, c}, d, e::f};\nlet value = crate::g::h();";
    assert_eq!(find_imported_modules(source), BTreeSet::from(["a", "d", "e", "g"]));
    for (from, to) in [
        ("engine", "backend"),
        ("cli", "backend"),
        ("backend", "history"),
        ("workspace", "tools"),
        ("markdown", "workspace"),
    ] {
        assert!(!is_import_allowed(from, to), "{from} imports {to}");
    }
}
