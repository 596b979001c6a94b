//! The `where` argument, which selects files by their front matter.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::markdown::front_matter::Properties;

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "BTreeMap<String, Value>")]
#[schemars(description = "")]
pub struct PropertyFilter(#[schemars(skip)] Vec<Condition>);

/// A key and a value that it must have. `None` means that it must have none.
type Condition = (String, Option<String>);

impl PropertyFilter {
    pub fn matches(&self, properties: &Properties) -> bool {
        self.0.iter().all(|(key, value)| match value {
            Some(value) => properties.has_value(key, value),
            None => properties.list_values(key).next().is_none(),
        })
    }
}

impl TryFrom<BTreeMap<String, Value>> for PropertyFilter {
    type Error = String;

    fn try_from(fields: BTreeMap<String, Value>) -> Result<Self, String> {
        let mut conditions = Vec::new();
        for (key, value) in &fields {
            for item in
                value.as_array().filter(|items| !items.is_empty()).map_or(std::slice::from_ref(value), Vec::as_slice)
            {
                let expected = match item {
                    Value::Null => None,
                    Value::String(text) => Some(text.clone()),
                    Value::Bool(_) | Value::Number(_) => Some(item.to_string()),
                    _ => {
                        return Err(format!(
                            "{key:?} takes a value, a list of values, or null. Write a nested key as outer.inner"
                        ));
                    }
                };
                conditions.push((key.trim().to_owned(), expected));
            }
        }
        // It would select every file, which in an edit is more likely a mistake.
        if conditions.is_empty() { Err("it needs at least one key".to_owned()) } else { Ok(Self(conditions)) }
    }
}
