//! The values that the `postgres` and `time` plugins and the SDK's templates take apart.

#![no_main]
#![allow(dead_code, reason = "the checks call only a part of a plugin")]

#[path = "../check.rs"]
mod check;
#[path = "../engine.rs"]
mod engine;

#[path = "../checks/postgres.rs"]
mod postgres;
#[path = "../checks/sdk.rs"]
mod sdk;
#[path = "../checks/time.rs"]
mod time;

// A plugin is no library to link to, so its modules are compiled again here.
#[path = "../../../plugins/postgres/src/login.rs"]
mod login;
#[path = "../../../plugins/postgres/src/query.rs"]
mod query;
#[path = "../../../plugins/postgres/src/session.rs"]
mod session;
#[path = "../../../plugins/postgres/src/target.rs"]
mod target;
#[path = "../../../plugins/postgres/src/types.rs"]
mod types;
#[path = "../../../plugins/postgres/src/wire.rs"]
mod wire;

#[path = "../../../plugins/time/src/clock.rs"]
mod clock;

engine::fuzz!(postgres, sdk, time);
