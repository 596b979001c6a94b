//! Generates the tool reference and the TypeScript types from the catalog.

use std::fmt::Write;

use ts_rs::TS;

use super::{
    CATALOG,
    edit::EditedFile,
    find_links::FoundLink,
    history::{ListedChange, ListedHunk},
    links::Mention,
    list::{FileDetails, ValueCount},
    move_path::Moved,
    results::{Partial, WrittenDocument},
    search::{Match, Skipped},
    status::{ListedFolder, ListedSite, OtherDocument},
    text_range::OutlineEntry,
    user_selection::UserSelection,
};
use crate::{
    engine::Changed,
    generated::{self, format_typescript},
    history::LinkProblem,
    workspace::{Revision, TabSummary},
};

impl<T: TS> TS for Partial<T> {
    type WithoutGenerics = Self;
    type OptionInnerType = Self;

    fn name(config: &ts_rs::Config) -> String {
        format!("Partial<{}>", T::name(config))
    }

    fn inline(config: &ts_rs::Config) -> String {
        Self::name(config)
    }

    fn inline_flattened(config: &ts_rs::Config) -> String {
        Self::name(config)
    }
}

/// The name and the declaration of a tool's result.
pub fn get_result_type<T: TS>() -> (String, String) {
    (T::ident(&ts_rs::Config::new()), generated::declaration::<T>())
}

#[test]
fn the_generated_types_are_current() {
    let mut source = "// Generated from src/tools by `npm run generate`. Do not edit.\n\
        import type { UnderwrittenStorageMode } from \"./contract/index.js\";\n\n\
        export interface ToolResult {\n  /** Things to know, though the call succeeded. */\n  notices?: string[];\n  [field: string]: unknown;\n}\n"
        .to_owned();
    let mut declarations = generated::declarations![
        Revision,
        Changed,
        WrittenDocument,
        EditedFile,
        Moved,
        Match,
        Skipped,
        TabSummary,
        ListedFolder,
        OtherDocument,
        ListedChange,
        ListedHunk,
        FoundLink,
        FileDetails,
        ValueCount,
        OutlineEntry,
        UserSelection,
        LinkProblem,
        Mention,
        ListedSite,
        crate::markdown::links::Dialect,
    ]
    .to_vec();
    let (mut arguments, mut results) = (String::new(), String::new());
    for entry in CATALOG.iter() {
        let (definition, (name, declaration)) = (&entry.definition, (entry.get_result_type)());
        let shape = format_typescript(&(*definition.schema).clone().into(), 1);
        writeln!(arguments, "  /** {} */\n  {}: {shape};", definition.description, definition.name).unwrap();
        let changed = if definition.hints.read_only { "" } else { " & Changed" };
        writeln!(results, "  {}: {name}{changed} & ToolResult;", definition.name).unwrap();
        if !declarations.contains(&declaration) {
            declarations.push(declaration);
        }
    }
    source.extend(declarations);
    writeln!(
        source,
        "\nexport interface ToolResults {{\n{results}}}\n\nexport interface ToolArguments {{\n{arguments}}}"
    )
    .unwrap();
    generated::check("src/js/tools.generated.ts", &source);
}

#[test]
fn the_generated_reference_is_current() {
    let mut page = "# Tool reference\n\n<!-- Generated from src/tools by `npm run generate`. Do not edit. -->\n\n\
        Every tool also takes `sessionId`, to name a tab or a folder. [Working with the tools](guide.md) explains the results and guards.\n"
        .to_owned();
    for entry in CATALOG.iter() {
        page +=
            &generated::tool_section(&entry.definition, &format!(" Terminal: `{}`.", entry.command), &["sessionId"]);
    }
    generated::check("docs/tools.md", &page);
}
