//! What a page can ask of the bridge on its socket. Replies come in the order of the requests.

use serde::{Deserialize, Serialize};

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenPageRequest"))]
pub enum PageRequest {
    /// Asks the bridge to prove that it knows the extension's secret.
    Challenge { nonce: String },
    /// Answers the nonce in the reply to `challenge`.
    Prove { proof: String },
    /// Asks for `source_text` with the edits by which `displayed_text` differs from its normalized form.
    GetTrueText { source_text: String, displayed_text: String },
}

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenPageReply", optional_fields))]
pub struct PageReply {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nonce: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}
