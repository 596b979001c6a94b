//! JSON as browsers write it.
//!
//! A JavaScript string may hold half a surrogate pair, which a Rust string cannot. Each half is
//! read as a stand-in of two characters and turned back on the way out, so no write changes it.

use std::borrow::Cow;

use serde::{Serialize, de::DeserializeOwned};

pub type Object = serde_json::Map<String, serde_json::Value>;

pub use crate::markdown::lines::STAND_IN;

/// Moves a surrogate into the private-use area, as the second character of its stand-in.
const SHIFT: u32 = 0xE000 - 0xD800;

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes).or_else(|error| match with_stand_ins(bytes) {
        Cow::Owned(mended) => serde_json::from_slice(&mended),
        Cow::Borrowed(_) => Err(error),
    })
}

/// JSON for a JavaScript reader, with lone surrogates restored.
pub fn for_javascript(value: &impl Serialize) -> String {
    let text = to_string(value);
    if memchr::memmem::find(text.as_bytes(), "\u{FDD0}".as_bytes()).is_none() {
        return text;
    }
    let mut parts = text.split(STAND_IN);
    let mut restored = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let mut rest = part.chars();
        match rest.next() {
            Some(shifted) if is_shifted(shifted) => {
                restored.extend([&format!("\\u{:04x}", u32::from(shifted) - SHIFT), rest.as_str()]);
            }
            _ => restored.extend(["\u{FDD0}", part]),
        }
    }
    restored
}

/// Where in `text` JavaScript's index `units` falls, unless that is past the end or inside a pair.
pub fn byte_offset(text: &str, units: usize) -> Option<usize> {
    let (mut at, mut left) = (0, units);
    while left > 0 {
        let rest = &text[at..];
        // Most text is ASCII, which can be skipped a block at a time.
        let block = left.min(16);
        let (bytes, counted) = if rest.as_bytes().get(..block).is_some_and(<[u8]>::is_ascii) {
            (block, block)
        } else if rest.strip_prefix(STAND_IN).is_some_and(|after| after.starts_with(is_shifted)) {
            (2 * STAND_IN.len_utf8(), 1)
        } else {
            rest.chars().next().map(|character| (character.len_utf8(), character.len_utf16()))?
        };
        (at, left) = (at + bytes, left.checked_sub(counted)?);
    }
    Some(at)
}

/// The length that JavaScript gives `text`.
pub fn utf16_length(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    text.encode_utf16().count() - text.split(STAND_IN).skip(1).filter(|rest| rest.starts_with(is_shifted)).count()
}

fn is_shifted(character: char) -> bool {
    ('\u{E000}'..='\u{E7FF}').contains(&character)
}

pub fn to_string(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our types have only string keys")
}

pub fn to_object(value: &impl Serialize) -> Object {
    into_object(serde_json::to_value(value).expect("our types have only string keys"))
}

/// Anything but an object has no fields.
pub fn into_object(value: serde_json::Value) -> Object {
    match value {
        serde_json::Value::Object(object) => object,
        _ => Object::new(),
    }
}

/// Builds an [`Object`] with the syntax of [`serde_json::json!`].
macro_rules! object {
    ($($fields:tt)*) => {
        $crate::json::into_object(serde_json::json!({ $($fields)* }))
    };
}
pub(crate) use object;

fn with_stand_ins(bytes: &[u8]) -> Cow<'_, [u8]> {
    let unit_at = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut copied, mut at) = (Vec::new(), 0, 0);
    while let Some(distance) = bytes.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += distance;
        match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += 12,
            (Some(half @ 0xD800..=0xDFFF), _) => {
                mended.extend_from_slice(&bytes[copied..at]);
                mended.extend(format!("{STAND_IN}\\u{:04x}", half + SHIFT).bytes());
                at += 6;
                copied = at;
            }
            _ => at += 2,
        }
    }
    if copied == 0 {
        return Cow::Borrowed(bytes);
    }
    mended.extend_from_slice(&bytes[copied..]);
    Cow::Owned(mended)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lone_surrogates_come_back_as_they_came() {
        for source in [r#""a\ud83db""#, r#""\udc00\ud800""#, r#""\\ud800 \ud800""#, "\"\u{FDD0}x\""] {
            let text: String = parse(source.as_bytes()).unwrap();
            assert_eq!(for_javascript(&text), source);
        }
    }

    #[test]
    fn a_whole_pair_beside_a_half_is_one_character() {
        let text: String = parse(br#""\ud83d\ud83d\ude00""#).unwrap();
        assert_eq!(for_javascript(&text), "\"\\ud83d😀\"");
    }
}
