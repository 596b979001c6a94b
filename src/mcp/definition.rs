//! Tool definitions, with schemas that every host and model accepts.

use std::sync::Arc;

use rmcp::model::{Tool, ToolAnnotations};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

use crate::json::{Object, object};

#[derive(Debug, Clone)]
pub struct Definition {
    pub name: &'static str,
    pub description: String,
    pub hints: Hints,
    pub schema: Arc<Object>,
}

#[derive(Debug, Clone, Copy)]
pub struct Hints {
    pub read_only: bool,
    pub destructive: bool,
    pub idempotent: bool,
}

impl Hints {
    pub const READ: Self = Self { read_only: true, destructive: false, idempotent: true };
    pub const ADD: Self = Self { read_only: false, destructive: false, idempotent: true };
    pub const ACT: Self = Self { read_only: false, destructive: false, idempotent: false };
    pub const OVERWRITE: Self = Self { read_only: false, destructive: true, idempotent: true };
    pub const DESTROY: Self = Self { read_only: false, destructive: true, idempotent: false };
}

impl Definition {
    /// Describes a tool by its argument type and that type's doc comment.
    pub fn of<Arguments: JsonSchema>(name: &'static str, hints: Hints) -> Self {
        let generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
        let mut schema = portable(generator.into_root_schema_for::<Arguments>().as_value());
        let description =
            schema.remove("description").and_then(|text| text.as_str().map(str::to_owned)).unwrap_or_default();
        Self { name, description, hints, schema: Arc::new(schema) }
    }

    #[must_use]
    pub fn with_option(mut self, name: &str, schema: Value) -> Self {
        Arc::make_mut(&mut self.schema)["properties"][name] = schema;
        self
    }

    pub fn properties(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.schema["properties"].as_object().into_iter().flatten()
    }

    pub fn requires(&self, property: &str) -> bool {
        self.schema
            .get("required")
            .and_then(Value::as_array)
            .is_some_and(|names| names.iter().any(|name| name == property))
    }

    pub(super) fn to_tool(&self) -> Tool {
        let Hints { read_only, destructive, idempotent } = self.hints;
        let annotations = ToolAnnotations::new().read_only(read_only).destructive(destructive).idempotent(idempotent);
        Tool::new(self.name, self.description.clone(), self.schema.clone())
            .with_annotations(annotations.open_world(false))
    }
}

/// Keeps only keywords that no host is known to reject: no references, formats or unions.
fn portable(schema: &Value) -> Object {
    let kinds = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let kind = kinds.iter().filter_map(Value::as_str).find(|kind| *kind != "null").unwrap_or("object");
    let mut kept = object! { "type": kind };
    if let Some(description) = schema["description"].as_str().filter(|text| !text.is_empty()) {
        kept.extend(object! { "description": description.replace('\n', " ") });
    }
    match kind {
        "array" => kept.extend(object! { "items": portable(&schema["items"]) }),
        // A map, whose keys the caller chooses.
        "object" if schema["additionalProperties"] == true => {}
        "object" => {
            let properties = schema["properties"].as_object().into_iter().flatten();
            let properties: Object = properties.map(|(name, schema)| (name.clone(), portable(schema).into())).collect();
            kept.extend(object! { "properties": properties });
        }
        _ => {}
    }
    kept.extend(
        ["enum", "required"].into_iter().filter_map(|keyword| Some((keyword.to_owned(), schema.get(keyword)?.clone()))),
    );
    kept
}
