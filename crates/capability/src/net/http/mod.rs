//! HTTP requests. No redirect is followed, so each hop comes back as a request of its own.

mod body;
mod coding;
mod connect;
mod credentials;
mod error;
mod exchange;
pub mod placeholder;
mod pool;
pub mod redact;
mod route;
mod stream;

pub use self::body::HttpBody;
pub use self::connect::ConnectError;
pub(super) use self::credentials::Credentials;
pub use self::error::HttpError;
pub use self::exchange::{Exchange, Timeouts};
pub(super) use self::pool::Pool;
