//! A budget for the validator, which has none of its own. It sees the value only through
//! [`Watched`], where every look costs steps, and is stopped when they or the stack run out.

use std::borrow::Cow;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::{ptr, slice};

use jsonschema::JsonType;
use jsonschema::json::{Array, Json, Node, NodeIdentity, Object, SerdeJson};
use serde_json::{Map, Number, Value, map};

use super::bounds::PatternCost;

/// A check may take these steps, and more for each byte of the value, up to a most.
const BASE_STEPS: u64 = 2 << 20;
const STEPS_PER_BYTE: u64 = 16;
const MAX_STEPS: u64 = 64 << 20;
const MAX_STACK_BYTES: usize = 768 << 10;
const PATTERN_STATES_PER_STEP: u64 = 32;
const BYTES_PER_STEP: u64 = 32;
/// Where no alternative fits, the library keeps the errors of each.
pub const MAX_ERROR_BYTES: usize = 1 << 20;
const BYTES_PER_ERROR: usize = 512;

thread_local! {
    static STEPS: Cell<u64> = const { Cell::new(0) };
    static ERRORS_LEFT: Cell<usize> = const { Cell::new(0) };
    static STACK_START: Cell<usize> = const { Cell::new(0) };
    static PATTERNS: Cell<PatternCost> = Cell::default();
}

struct Exhausted;

/// Runs `validate` on a value whose text has this many `bytes`, or gives none if it takes too much.
pub fn within<T>(bytes: usize, patterns: PatternCost, validate: impl FnOnce() -> T) -> Option<T> {
    STEPS.set(MAX_STEPS.min(BASE_STEPS + STEPS_PER_BYTE * bytes as u64));
    ERRORS_LEFT.set(usize::MAX);
    STACK_START.set(stack_position());
    PATTERNS.set(patterns);
    match panic::catch_unwind(AssertUnwindSafe(validate)) {
        Ok(outcome) => Some(outcome),
        Err(cause) if cause.is::<Exhausted>() => None,
        Err(cause) => panic::resume_unwind(cause),
    }
}

/// Each error holds the path to its field, so long keys leave room for fewer.
pub fn allow_errors_about(value: &Value) {
    ERRORS_LEFT.set(1 + MAX_ERROR_BYTES / (BYTES_PER_ERROR + 2 * longest_path(value)));
}

fn longest_path(value: &Value) -> usize {
    let below = |name_bytes: usize, inner| name_bytes + longest_path(inner);
    let longest = match value {
        Value::Array(items) => items.iter().map(|it| below("/999999".len(), it)).max(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, it)| below(1 + key.len(), it))
            .max(),
        _ => None,
    };
    longest.unwrap_or(0)
}

fn stack_position() -> usize {
    let local = 0_u8;
    ptr::from_ref(&local).addr()
}

fn spend(steps: u64) {
    let has_stack = STACK_START.get().abs_diff(stack_position()) < MAX_STACK_BYTES;
    STEPS.set(or_stop(
        STEPS.get().checked_sub(steps).filter(|_| has_stack),
    ));
}

fn or_stop<T>(left: Option<T>) -> T {
    // Unwinding is the only way out of the library. This kind prints nothing.
    left.unwrap_or_else(|| panic::resume_unwind(Box::new(Exhausted)))
}

fn spend_on_text(text: &str, pattern_states: u64) {
    let bytes = text.len() as u64;
    let matching = bytes.saturating_mul(pattern_states) / PATTERN_STATES_PER_STEP;
    spend(1 + bytes / BYTES_PER_STEP + matching);
}

fn spend_on_all_of(value: &Value) {
    match value {
        Value::String(text) => spend_on_text(text, 0),
        Value::Array(items) => items.iter().for_each(spend_on_all_of),
        Value::Object(fields) => fields.iter().for_each(|(key, value)| {
            spend_on_text(key, 0);
            spend_on_all_of(value);
        }),
        _ => {}
    }
    spend(1);
}

pub struct Metered;

impl Json for Metered {
    type Node<'a> = Watched<'a, Value>;
    type PreparedKey = String;
    type StringBuffer = ();

    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.to_owned()
    }

    fn with_string_node<T>((): &mut (), text: &str, f: impl FnOnce(Self::Node<'_>) -> T) -> T {
        f(Watched(&text.into()))
    }
}

pub struct Watched<'a, T>(pub &'a T);

impl<T> Clone for Watched<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<'a, T> Watched<'a, T> {
    fn look(&self) -> &'a T {
        spend(1);
        self.0
    }
}

impl<'a> Node<'a, Metered> for Watched<'a, Value> {
    type Object = Watched<'a, Map<String, Value>>;
    type Array = Watched<'a, Vec<Value>>;
    type Number = &'a Number;

    fn as_object(&self) -> Option<Self::Object> {
        self.look().as_object().map(Watched)
    }

    fn as_array(&self) -> Option<Self::Array> {
        self.look().as_array().map(Watched)
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        let text = self.look().as_str()?;
        spend_on_text(text, PATTERNS.get().of_strings);
        Some(text.into())
    }

    fn string_length(&self) -> Option<u64> {
        let text = self.look().as_str()?;
        spend_on_text(text, 0);
        Some(text.chars().count() as u64)
    }

    fn as_number(&self) -> Option<&'a Number> {
        self.look().as_number()
    }

    fn as_boolean(&self) -> Option<bool> {
        self.look().as_bool()
    }

    fn is_null(&self) -> bool {
        self.look().is_null()
    }

    fn json_type(&self) -> JsonType {
        Node::<SerdeJson>::json_type(&self.look())
    }

    fn equals_value(&self, expected: &Value) -> bool {
        spend_on_all_of(expected);
        jsonschema::json::cmp::equal(self.0, expected)
    }

    /// Errors take the value from here.
    fn to_value(&self) -> Cow<'a, Value> {
        ERRORS_LEFT.set(or_stop(ERRORS_LEFT.get().checked_sub(1)));
        spend_on_all_of(self.0);
        Cow::Borrowed(self.0)
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Node::<SerdeJson>::identity(&self.look())
    }
}

/// The items or members up to the first that causes an error, which is the only one that is told.
pub struct UntilError<I> {
    rest: I,
    errors_left: usize,
}

impl<I: Iterator> UntilError<I> {
    fn new(rest: I) -> Self {
        let errors_left = ERRORS_LEFT.get();
        Self { rest, errors_left }
    }

    fn advance(&mut self) -> Option<I::Item> {
        let has_no_error = ERRORS_LEFT.get() == self.errors_left;
        self.rest.next().filter(|_| has_no_error)
    }
}

impl<'a> Iterator for UntilError<map::Iter<'a>> {
    type Item = (&'a str, Watched<'a, Value>);

    fn next(&mut self) -> Option<Self::Item> {
        let (key, value) = self.advance()?;
        spend_on_text(key, PATTERNS.get().of_keys);
        Some((key, Watched(value)))
    }
}

impl<'a> Iterator for UntilError<slice::Iter<'a, Value>> {
    type Item = Watched<'a, Value>;

    fn next(&mut self) -> Option<Self::Item> {
        spend(1);
        self.advance().map(Watched)
    }
}

impl<'a> Object<'a, Metered> for Watched<'a, Map<String, Value>> {
    type Node = Watched<'a, Value>;
    type MemberName = &'a str;
    type MembersIter = UntilError<map::Iter<'a>>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, key: &String) -> Option<Self::Node> {
        spend_on_text(key, 0);
        self.0.get(key).map(Watched)
    }

    fn members(&self) -> Self::MembersIter {
        UntilError::new(self.0.iter())
    }
}

impl<'a> Array<'a, Metered> for Watched<'a, Vec<Value>> {
    type Node = Watched<'a, Value>;
    type ElementsIter = UntilError<slice::Iter<'a, Value>>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn elements(&self) -> Self::ElementsIter {
        UntilError::new(self.0.iter())
    }

    fn is_unique(&self) -> bool {
        self.0.iter().for_each(spend_on_all_of);
        Array::<SerdeJson>::is_unique(&self.0.as_slice())
    }
}
