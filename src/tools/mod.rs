//! One definition per tool, shared by MCP, the terminal and Node. A tool is its arguments: the type's doc comment is
//! its description, and the fields are its schema.

mod catalog;
mod create;
mod delete;
mod edit;
mod find_links;
mod glob;
mod history;
mod links;
mod list;
mod move_path;
mod move_section;
mod open;
mod paging;
mod property_filter;
mod read;
#[cfg(test)]
mod reference;
mod replace;
mod results;
mod save;
mod search;
mod status;
mod text_range;
mod text_source;
mod undo;
mod user_selection;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

pub use self::catalog::{CATALOG, ToolEntry, find_tool, get_instructions, prepare_call};
use crate::{
    engine::{Context, Plan, ReadTask, Report, Requirement, WriteOptions, WriteTask, add_notices},
    error::Result,
    json::{self, Object},
    mcp::Hints,
    workspace::Document,
};

trait Tool: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const NAME: &str;
    /// The terminal command, followed by its positional arguments in angle brackets.
    const COMMAND: &str;
    /// The form of the arguments, for the error that malformed ones get. A tool that writes has only placeholders for
    /// values, so that a caller who copies the example cannot destroy something else.
    const EXAMPLE: &str = "{}";
    const HINTS: Hints;
    type Output: Output;

    fn get_requirement(&self) -> Requirement {
        Requirement::Files
    }
}

trait ReadTool: Tool {
    /// `notices` are sentences that the caller should read although the call succeeded.
    fn read(&self, context: &Context, notices: &mut Vec<String>) -> impl Future<Output = Result<Self::Output>> + Send;
}

trait WriteTool: Tool {
    /// May run more than once, if the user changes the document meanwhile.
    fn plan(&self, plan: &mut Plan<'_>) -> impl Future<Output = Result<Report<Self::Output>>> + Send;

    fn options(&self) -> WriteOptions {
        WriteOptions::default()
    }

    /// See [`WriteTask::can_merge`].
    fn can_merge(&self) -> bool {
        false
    }
}

/// A result. Tests generate its TypeScript type.
#[cfg(not(test))]
trait Output: Serialize + 'static {}
#[cfg(not(test))]
impl<T: Serialize + 'static> Output for T {}
#[cfg(test)]
trait Output: Serialize + ts_rs::TS + 'static {}
#[cfg(test)]
impl<T: Serialize + ts_rs::TS + 'static> Output for T {}

impl<T: ReadTool> ReadTask for T {
    fn read<'a>(&'a self, context: &'a Context) -> BoxFuture<'a, Result<Object>> {
        Box::pin(async {
            let mut notices = Vec::new();
            let mut result = json::to_object(&ReadTool::read(self, context, &mut notices).await?);
            add_notices(&mut result, notices);
            Ok(result)
        })
    }
}

impl<T: WriteTool> WriteTask for T {
    fn options(&self) -> WriteOptions {
        WriteTool::options(self)
    }

    fn plan<'a>(&'a self, plan: &'a mut Plan<'_>) -> BoxFuture<'a, Result<Report<Object>>> {
        Box::pin(async {
            let report = WriteTool::plan(self, plan).await?;
            Ok(Box::new(move |after: Option<&Document>| json::to_object(&report(after))) as Report<Object>)
        })
    }

    fn can_merge(&self) -> bool {
        WriteTool::can_merge(self)
    }
}
