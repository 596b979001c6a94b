//! The strings and booleans of a TOML text.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use super::{Parent, Scalar, Style};

pub fn parse(text: &str, range: Range<usize>) -> Option<Vec<Scalar>> {
    let table = DeTable::parse(&text[range.clone()]).ok()?;
    let mut pending: Vec<_> =
        table.get_ref().iter().map(|(key, value)| (vec![key.get_ref().to_string()], value)).collect();
    let mut scalars = Vec::new();
    while let Some((keys, node)) = pending.pop() {
        let span = range.start + node.span().start..range.start + node.span().end;
        let value = match node.get_ref() {
            DeValue::Table(table) => {
                let append_key = |key: &str| keys.iter().cloned().chain([key.to_owned()]).collect();
                pending.extend(table.iter().map(|(key, value)| (append_key(key.get_ref()), value)));
                continue;
            }
            DeValue::Array(items) => {
                pending.extend(items.iter().map(|item| (keys.clone(), item)));
                continue;
            }
            DeValue::String(value) => value.to_string(),
            _ => text[span.clone()].to_owned(),
        };
        let style = if text[span.clone()].starts_with('"') { Style::DoubleQuoted } else { Style::Literal };
        scalars.push(Scalar { keys, value, range: span, style, parent: Parent::BlockMapping });
    }
    scalars.sort_by_key(|scalar| scalar.range.start);
    Some(scalars)
}
