//! The addon's exports. Values cross as JSON text, and failures as data that `src/js` throws.

mod editor;
mod project;
mod runtime;

use std::sync::LazyLock;

use napi::{Env, bindgen_prelude::Object};
use napi_derive::napi;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::{
    cli::{self, Invocation},
    error::{Code, Result, Wording},
    json,
};

static INTERRUPTED: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);

/// Runs a bin, and resolves to its exit code.
#[napi(catch_unwind, ts_return_type = "Promise<string>")]
pub fn run_command(env: &Env, invocation: String) -> napi::Result<Object<'_>> {
    runtime::promise(env, async move {
        let mut invocation: Invocation = parse(&invocation)?;
        invocation.interrupted = INTERRUPTED.clone();
        Ok(cli::run(invocation).await)
    })
}

/// Asks the running bin to clean up and finish. Node owns the signals.
#[napi]
pub fn interrupt() {
    INTERRUPTED.cancel();
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    json::parse(text.as_bytes()).map_err(|error| {
        Code::InvalidArguments.because(format!("An argument has the wrong shape: {error}. Check it against the types."))
    })
}

fn envelope(result: Result<impl Serialize>) -> String {
    #[derive(Serialize)]
    struct Success<T> {
        value: T,
    }
    match result {
        Ok(value) => json::for_javascript(&Success { value }),
        Err(error) => json::for_javascript(
            &json!({ "error": error.body(&Wording::JSON)["error"], "statusCode": error.code.http_status() }),
        ),
    }
}
