//! The implementations of `FileStore` and `LiveEditor`. Only `server` imports them.

pub mod browser;
pub mod disk;
