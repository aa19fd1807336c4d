//! An ordinary component, as one would write it for any other host.

#[allow(unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks)]
mod bindings {
    wit_bindgen::generate!({ generate_all });

    #[cfg(target_family = "wasm")]
    use super::Plain;
    #[cfg(target_family = "wasm")]
    export!(Plain with_types_in self);
}

use bindings::exports::example::plain::geometry::{self, Point};
use bindings::{Everything, Guest};

pub struct Plain;

impl Guest for Plain {
    fn identity(value: Everything) -> Everything {
        value
    }

    fn divide(a: i32, b: i32) -> Result<i32, String> {
        a.checked_div(b)
            .ok_or_else(|| format!("{a} can't be divided by {b}"))
    }

    fn name() -> String {
        "world".into()
    }

    fn setting(key: String) -> Option<String> {
        bindings::wasi::config::store::get(&key).unwrap()
    }

    fn save(path: String, text: String) -> Result<(), String> {
        std::fs::write(path, text).map_err(|error| error.to_string())
    }

    fn count_to(end: u32) -> Vec<u32> {
        (1..=end).collect()
    }
}

impl geometry::Guest for Plain {
    type Canvas = Self;

    fn mirror(at: Point) -> Point {
        Point {
            x: at.y,
            y: at.x,
            ..at
        }
    }

    fn name() -> String {
        "geometry".into()
    }
}

impl geometry::GuestCanvas for Plain {
    fn new() -> Self {
        Self
    }
}
