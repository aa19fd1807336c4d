//! MCP's JSON, in and out. What goes out is cut to what the client's revision knows.

pub mod content;
pub mod envelope;
pub mod json;
pub mod labels;
pub mod message;
pub mod params;
mod portable_schema;
pub mod results;
pub mod shape;
pub mod shapes;
mod trace;
