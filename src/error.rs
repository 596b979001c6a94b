//! The error that MCP, HTTP, Node and the terminal all report.

use std::{fmt, panic::AssertUnwindSafe};

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};

use crate::json::object;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A stable code, the cause and the next steps. Each interface words these in its own terms.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub cause: String,
    advice: Vec<Advice>,
    /// Lines that follow the sentences, such as a diff.
    details: Vec<String>,
    /// Names what an interrupted write did.
    change_id: Option<Box<str>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
enum Advice {
    Call { tool: String, purpose: String },
    Pass { argument: String, value: Option<String>, purpose: String },
    Sentence(String),
}

/// How an interface names a tool, and an argument with its value. A flag has no value.
pub struct Wording {
    pub call: fn(&str) -> String,
    pub argument: fn(&str, Option<&str>) -> String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenBridgeErrorCode"))]
pub enum Code {
    // The request itself is at fault.
    InvalidArguments,
    InvalidRequest,
    InvalidPath,
    UnknownTool,
    LimitExceeded,
    NotFound,
    // The sender may not come in.
    InvalidHost,
    InvalidOrigin,
    PairingRequired,
    // There is nobody to ask.
    NoLiveSession,
    SessionNotFound,
    BridgeUnavailable,
    BridgeClosed,
    // What the call names is not there.
    FileNotFound,
    TargetNotFound,
    AmbiguousTarget,
    NothingToUndo,
    // A guard refused, and nothing changed.
    AlreadyExists,
    ForceRequired,
    UnsavedChanges,
    StaleRevision,
    PartialRead,
    DocumentChanged,
    DocumentBusy,
    UserTyping,
    FileChanged,
    UnfaithfulSave,
    UndoConflict,
    // The tab was asked.
    ActionFailed,
    ActionTimeout,
    OutcomeUnknown,
    PartlyDone,
    InternalError,
}

impl Code {
    pub fn because(self, cause: impl Into<String>) -> Error {
        Error { code: self, cause: cause.into(), advice: Vec::new(), details: Vec::new(), change_id: None }
    }

    pub fn http_status(self) -> u16 {
        self.classify().0
    }

    pub fn exit_code(self) -> u8 {
        self.classify().1
    }

    fn classify(self) -> (u16, u8) {
        match self {
            Self::InternalError => (500, 1),
            Self::ActionFailed => (422, 1),
            Self::InvalidArguments | Self::InvalidRequest | Self::InvalidPath => (400, 2),
            Self::UnknownTool | Self::NotFound => (404, 2),
            Self::LimitExceeded => (413, 2),
            Self::InvalidHost | Self::InvalidOrigin => (403, 3),
            Self::PairingRequired => (401, 3),
            Self::NoLiveSession => (409, 3),
            Self::SessionNotFound => (404, 3),
            Self::BridgeUnavailable | Self::BridgeClosed => (503, 3),
            Self::FileNotFound | Self::TargetNotFound | Self::NothingToUndo => (404, 4),
            Self::AmbiguousTarget => (409, 4),
            Self::AlreadyExists
            | Self::ForceRequired
            | Self::UnsavedChanges
            | Self::StaleRevision
            | Self::PartialRead
            | Self::DocumentChanged
            | Self::DocumentBusy
            | Self::UserTyping
            | Self::FileChanged
            | Self::UnfaithfulSave
            | Self::UndoConflict => (409, 5),
            Self::ActionTimeout => (504, 6),
            Self::OutcomeUnknown => (504, 7),
            Self::PartlyDone => (422, 8),
        }
    }
}

impl Error {
    /// Puts `context` in front of the cause, as in "notes.md: …".
    pub fn within(self, context: impl fmt::Display) -> Self {
        Self { cause: format!("{context}: {}", self.cause), ..self }
    }

    /// Advises calling `tool`. `purpose` goes on from "To".
    pub fn call(self, tool: &str, purpose: &str) -> Self {
        self.with(Advice::Call { tool: tool.to_owned(), purpose: purpose.to_owned() })
    }

    /// Advises setting a flag.
    pub fn pass(self, flag: &str, purpose: &str) -> Self {
        self.with(Advice::Pass { argument: flag.to_owned(), value: None, purpose: purpose.to_owned() })
    }

    pub fn pass_value(self, argument: &str, value: &str, purpose: &str) -> Self {
        let value = Some(value.to_owned());
        self.with(Advice::Pass { argument: argument.to_owned(), value, purpose: purpose.to_owned() })
    }

    /// Advice that names no tool and no argument.
    pub fn advise(self, sentence: impl Into<String>) -> Self {
        self.with(Advice::Sentence(sentence.into()))
    }

    pub fn showing(mut self, detail: String) -> Self {
        self.details.extend(Some(detail).filter(|detail| !detail.is_empty()));
        self
    }

    pub fn with_change_id(self, id: &str) -> Self {
        Self { change_id: Some(id.into()), ..self }
    }

    pub fn message(&self, wording: &Wording) -> String {
        let advice = self.advice.iter().map(|advice| match advice {
            Advice::Call { tool, purpose } => format!(" To {purpose}, {}.", (wording.call)(tool)),
            Advice::Pass { argument, value, purpose } => {
                format!(" To {purpose}, pass {}.", (wording.argument)(argument, value.as_deref()))
            }
            Advice::Sentence(sentence) => format!(" {sentence}"),
        });
        let details = self.details.iter().map(|detail| format!("\n{}", detail.trim_end_matches('\n')));
        std::iter::once(self.cause.clone()).chain(advice).chain(details).collect()
    }

    /// The shape that every interface sends.
    pub fn body(&self, wording: &Wording) -> serde_json::Value {
        let mut error = object! { "code": self.code, "message": self.message(wording) };
        error.extend(self.change_id.iter().flat_map(|id| object! { "changeId": id }));
        serde_json::json!({ "error": error })
    }

    fn with(mut self, advice: Advice) -> Self {
        self.advice.push(advice);
        self
    }
}

impl Wording {
    /// For MCP, Node and HTTP.
    pub const JSON: Self = Self {
        call: |tool| format!("call {tool}"),
        argument: |name, value| value.map_or_else(|| format!("{name}: true"), |value| format!("{name}: {value:?}")),
    };
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message(&Wording::JSON))
    }
}

impl std::error::Error for Error {}

/// A bug fails the call that met it, and not the process that hosts us.
pub async fn contain_panic<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = AssertUnwindSafe(work).catch_unwind().await;
    outcome.unwrap_or_else(|_| Err(Code::InternalError.because("The bridge hit a bug in this call. Please report it.")))
}

/// Returns early with an [`Error`] of the given [`Code`] and formatted cause.
macro_rules! refuse {
    ($code:ident, $($message:tt)+) => {
        return Err($crate::error::Code::$code.because(format!($($message)+)).into())
    };
}
pub(crate) use refuse;
