//! Content hashes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Result, refuse};

const HEX_DIGITS: usize = 12;

/// A prefix of a text's hash, so it means the same in every workspace and after a restart.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Revision(String);

impl Revision {
    pub fn from_text(text: &str) -> Self {
        Self::from_bytes(text.as_bytes())
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).to_hex()[..HEX_DIGITS].to_owned())
    }

    /// Fails if `expected` is given and is not the revision of `text`. `name` names the text in the error.
    pub fn require(expected: Option<&str>, text: &str, name: &str) -> Result<()> {
        let Some(expected) = expected else { return Ok(()) };
        let actual = Self::from_text(text);
        if expected.trim() != actual.0 {
            refuse!(
                StaleRevision,
                "The text of {name} has changed: its revision is {actual}, not the expected one. Nothing was written. \
                 Read it again, then repeat the change."
            );
        }
        Ok(())
    }
}

/// The journal uses revisions as file names, so deserialization validates them.
impl TryFrom<String> for Revision {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_valid = text.len() == HEX_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_valid { Ok(Self(text)) } else { Err("a revision is twelve hex digits") }
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
