//! Reads arguments as models and shells really send them: a list as JSON text, `"2"` for a number,
//! `"false"` for a flag, null for an unused option. The schema decides, so text stays text.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    error::{Code, Result},
    json::{self, Object},
    markdown::lines::shorten,
};

/// How many problems one error names.
const NAMED: usize = 8;

/// The options for which empty text is a value like any other.
const MAY_BE_EMPTY: [&str; 3] = ["newText", "content", "markdown"];
/// Gemini CLI offers this to its model on every tool, and passes it on.
const HOST_OPTION: &str = "wait_for_previous";

struct Coercion {
    /// Some models fill every option that they do not use with `""`, `0` or `[]`. From a program or a
    /// script those are more likely a mistake, and `paths: []` must not become an edit of the open document.
    is_from_model: bool,
    problems: Vec<String>,
}

/// Brings `arguments` into the types of `schema`. One error names all that is unknown, missing or of the wrong type.
pub fn conform(arguments: Value, schema: &Object, is_from_model: bool) -> Result<Object> {
    let arguments = if arguments.is_null() { Object::new().into() } else { arguments };
    let mut reading = Coercion { is_from_model, problems: Vec::new() };
    let conformed = conform_at("arguments", arguments, schema, &mut reading);
    let mut problems = reading.problems;
    problems.truncate(NAMED);
    if problems.is_empty() {
        Ok(json::into_object(conformed))
    } else {
        Err(Code::InvalidArguments.because(problems.join(" ")))
    }
}

pub fn decode<T: DeserializeOwned>(arguments: Object) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
        let place = if error.path().iter().len() == 0 { "The arguments".to_owned() } else { error.path().to_string() };
        Code::InvalidArguments.because(format!(
            "{place}: {}. Correct it and try again.",
            shorten(error.inner().to_string().trim_end_matches('.'), 300)
        ))
    })
}

fn conform_at(place: &str, value: Value, schema: &Object, reading: &mut Coercion) -> Value {
    let kind = schema.get("type").and_then(Value::as_str).unwrap_or_default();
    let part = |keyword| schema.get(keyword).and_then(Value::as_object);
    let mut fail = |problem: String| {
        reading.problems.push(format!("{place} {problem}."));
        Value::Null
    };
    let value = match value {
        Value::String(text) if kind != "string" => {
            let spelled =
                if kind == "boolean" { text.to_lowercase() } else { text.trim_start_matches('\u{FEFF}').to_owned() };
            match json::parse(spelled.as_bytes()) {
                Err(error) if matches!(kind, "array" | "object") => {
                    return fail(format!("must be a JSON {kind}, and this text is not JSON: {error}"));
                }
                parsed => parsed.unwrap_or(Value::String(text)),
            }
        }
        value => value,
    };
    let choices = schema.get("enum").filter(|choices| choices.as_array().is_some_and(|all| !all.contains(&value)));
    match (kind, value, part("items"), part("properties")) {
        (_, value, ..) if choices.is_some() => fail(format!(
            "must be one of {}, and {} is not",
            json::to_string(&choices),
            shorten(&value.to_string(), 80)
        )),
        ("string", value @ Value::String(_), ..)
        | ("boolean", value @ Value::Bool(_), ..)
        | ("object", value @ Value::Object(_), _, None) => value,
        ("integer", Value::Number(number), ..) => match number.to_string().trim_end_matches(".0").parse::<u64>() {
            Ok(whole) => whole.into(),
            Err(_) => fail(format!("must be a whole number that is not negative, and {number} is not")),
        },
        (_, Value::Array(items), Some(schema), _) => {
            let conform_item = |(index, item)| conform_at(&format!("{place}[{index}]"), item, schema, reading);
            items.into_iter().enumerate().map(conform_item).collect()
        }
        (_, Value::Object(fields), _, Some(_)) => conform_fields(place, fields, schema, reading).into(),
        (_, value, ..) => fail(format!("must be of type {kind}, and {} is not", shorten(&value.to_string(), 80))),
    }
}

fn conform_fields(place: &str, fields: Object, schema: &Object, reading: &mut Coercion) -> Object {
    let place_of = |name: &str| if place == "arguments" { name.to_owned() } else { format!("{place}.{name}") };
    let required = || schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    let (properties, mut conformed, mut unknown) = (&schema["properties"], Object::new(), Vec::new());
    for (name, value) in fields.into_iter().filter(|(name, value)| !value.is_null() && name != HOST_OPTION) {
        let Some(schema) = properties[&name].as_object() else {
            unknown.push(format!("{:?}", shorten(&name, 80)));
            continue;
        };
        let may_be_filler =
            reading.is_from_model && !MAY_BE_EMPTY.contains(&name.as_str()) && required().all(|other| other != name);
        let is_used = |value: &Value| !(may_be_filler && is_empty(value));
        // Text such as "0" or "[]" shows what it is only once it has been read.
        let value = Some(value).filter(is_used).map(|value| conform_at(&place_of(&name), value, schema, reading));
        conformed.extend(value.filter(is_used).map(|value| (name, value)));
    }
    if !unknown.is_empty() {
        let known: Vec<&str> = properties.as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
        let (names, verb) =
            (unknown[..unknown.len().min(NAMED)].join(", "), if unknown.len() > 1 { "are" } else { "is" });
        reading.problems.push(format!("{names} {verb} unknown in {place}. The names are: {}.", known.join(", ")));
    }
    let missing = required().filter(|name| !conformed.contains_key(*name));
    reading.problems.extend(missing.map(|name| format!("{} is missing.", place_of(name))));
    conformed
}

fn is_empty(value: &Value) -> bool {
    *value == ""
        || *value == 0
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Object::is_empty)
}
