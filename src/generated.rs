//! Committed files that are made from the source. Tests check them, or rewrite them on request.

use std::{env, fmt::Write, fs, path::Path};

use serde_json::Value;

use crate::mcp::Definition;

pub fn check(path: &str, expected: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(file, expected).unwrap();
    } else {
        let committed = fs::read_to_string(file).unwrap_or_default();
        assert!(committed == expected, "{path} is stale: run `npm run generate`");
    }
}

pub fn declaration<T: ts_rs::TS>() -> String {
    let config = ts_rs::Config::new().with_large_int("number");
    format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&config))
}

/// The TypeScript declaration of each type.
macro_rules! declarations {
    ($($type:ty),+ $(,)?) => { [$($crate::generated::declaration::<$type>()),+] };
}
pub(crate) use declarations;

/// The TypeScript type of a portable schema.
pub fn format_typescript(schema: &Value, depth: usize) -> String {
    match (schema["type"].as_str().unwrap(), schema["enum"].as_array()) {
        (_, Some(choices)) => choices.iter().map(Value::to_string).collect::<Vec<_>>().join(" | "),
        ("integer", _) => "number".to_owned(),
        ("array", _) => format!("readonly {}[]", format_typescript(&schema["items"], depth)),
        ("object", _) if schema["properties"].is_null() => "Readonly<Record<string, unknown>>".to_owned(),
        ("object", _) => {
            let indent = "  ".repeat(depth);
            let mut fields = String::new();
            for (name, field, required) in properties(schema) {
                if let Some(description) = field["description"].as_str() {
                    writeln!(fields, "{indent}  /** {} */", description.replace("*/", "*\\/")).unwrap();
                }
                writeln!(
                    fields,
                    "{indent}  {name}{}: {};",
                    if required { "" } else { "?" },
                    format_typescript(field, depth + 1)
                )
                .unwrap();
            }
            format!("{{\n{fields}{indent}}}")
        }
        (kind, _) => kind.to_owned(),
    }
}

/// A tool's part of a reference page.
pub fn tool_section(definition: &Definition, remark: &str, omitted: &[&str]) -> String {
    let Definition { name, description, hints, schema } = definition;
    let effect = match (hints.read_only, hints.destructive) {
        (true, _) => "Read-only.",
        (false, true) => "May destroy.",
        (false, false) => "Destroys nothing.",
    };
    let rows = rows("", &(**schema).clone().into(), omitted);
    let table = if rows.is_empty() { "" } else { "\n| Argument | Type | Meaning |\n| --- | --- | --- |\n" };
    format!("\n## `{name}`\n\n{description}\n\n{effect}{remark}\n{table}{rows}")
}

fn rows(prefix: &str, schema: &Value, omitted: &[&str]) -> String {
    let mut table = String::new();
    for (name, field, required) in properties(schema).filter(|(name, ..)| !omitted.contains(&name.as_str())) {
        let kind = if field["enum"].is_array() {
            format_typescript(field, 0).replace(" |", ",")
        } else {
            field["type"].as_str().unwrap().to_owned()
        };
        let description = field["description"].as_str().unwrap_or_default().replace('*', "\\*");
        writeln!(table, "| `{prefix}{name}` | {kind}{} | {description} |", if required { ", required" } else { "" })
            .unwrap();
        table += &rows(&format!("{prefix}{name}."), field, &[]);
        table += &rows(&format!("{prefix}{name}[]."), &field["items"], &[]);
    }
    table
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value, bool)> {
    let required = |name: &String| {
        schema["required"].as_array().is_some_and(|names| names.iter().any(|required| required == name))
    };
    schema["properties"].as_object().into_iter().flatten().map(move |(name, field)| (name, field, required(name)))
}
