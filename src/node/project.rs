//! The project bridge, for development servers.

use napi::{Env, bindgen_prelude::Object};
use napi_derive::napi;
use serde_json::json;

use super::{
    parse,
    runtime::{Lifetime, promise},
};
use crate::{mcp::arguments::decode, project::host::ProjectServer};

#[napi]
pub struct ProjectBridge(Lifetime);

#[napi]
impl ProjectBridge {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self(Lifetime::default())
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn start<'env>(&self, env: &'env Env, options: String) -> napi::Result<Object<'env>> {
        let lifetime = self.0.clone();
        promise(env, async move {
            let mut host = ProjectServer::start(decode(parse(&options)?)?).await?;
            host.register().await?;
            let started = json!({ "session": host.about, "address": host.address });
            lifetime.tasks.spawn(async move {
                lifetime.closing.cancelled().await;
                host.close().await;
            });
            Ok(started)
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn closed<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        self.0.ended(env)
    }

    #[napi]
    pub fn close(&self) {
        self.0.closing.cancel();
    }
}
