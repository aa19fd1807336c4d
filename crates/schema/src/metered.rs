//! A budget for the validator, which has none of its own. It sees the value only through
//! [`Watched`], where every look costs steps, and is stopped when they or the stack run out.

use std::borrow::Cow;
use std::cell::Cell;
use std::iter::Map as Mapped;
use std::panic::{self, AssertUnwindSafe};
use std::{ptr, slice};

use jsonschema::JsonType;
use jsonschema::json::{Array, Json, Node, NodeIdentity, Object, SerdeJson};
use serde_json::{Map, Number, Value};

use super::bounds::PatternCost;

const MAX_STACK_BYTES: usize = 768 << 10;
const PATTERN_STATES_PER_STEP: u64 = 32;
const BYTES_PER_STEP: u64 = 32;
/// An error is allocated, and kept while others are gathered.
const STEPS_PER_ERROR: u64 = 256;

thread_local! {
    static STEPS: Cell<u64> = const { Cell::new(0) };
    static STACK_START: Cell<usize> = const { Cell::new(0) };
    static PATTERNS: Cell<PatternCost> = Cell::default();
}

struct Exhausted;

/// Runs `validate`, or gives none if it takes more than `steps`.
pub fn within<T>(steps: u64, patterns: PatternCost, validate: impl FnOnce() -> T) -> Option<T> {
    STEPS.set(steps);
    STACK_START.set(stack_position());
    PATTERNS.set(patterns);
    match panic::catch_unwind(AssertUnwindSafe(validate)) {
        Ok(outcome) => Some(outcome),
        Err(cause) if cause.is::<Exhausted>() => None,
        Err(cause) => panic::resume_unwind(cause),
    }
}

fn stack_position() -> usize {
    let local = 0_u8;
    ptr::from_ref(&local).addr()
}

fn spend(steps: u64) {
    let has_stack = STACK_START.get().abs_diff(stack_position()) < MAX_STACK_BYTES;
    match STEPS.get().checked_sub(steps) {
        Some(left) if has_stack => STEPS.set(left),
        // Unwinding is the only way out of the library. This kind prints nothing.
        _ => panic::resume_unwind(Box::new(Exhausted)),
    }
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

    /// Errors take the value from here, and copy it.
    fn to_value(&self) -> Cow<'a, Value> {
        spend(STEPS_PER_ERROR);
        spend_on_all_of(self.0);
        Cow::Borrowed(self.0)
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Node::<SerdeJson>::identity(&self.look())
    }
}

type Member<'a> = (&'a str, Watched<'a, Value>);

impl<'a> Object<'a, Metered> for Watched<'a, Map<String, Value>> {
    type Node = Watched<'a, Value>;
    type MemberName = &'a str;
    type MembersIter = Mapped<serde_json::map::Iter<'a>, fn((&'a String, &'a Value)) -> Member<'a>>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, key: &String) -> Option<Self::Node> {
        spend_on_text(key, 0);
        self.0.get(key).map(Watched)
    }

    fn members(&self) -> Self::MembersIter {
        self.0.iter().map(|(key, value)| {
            spend_on_text(key, PATTERNS.get().of_keys);
            (key, Watched(value))
        })
    }
}

impl<'a> Array<'a, Metered> for Watched<'a, Vec<Value>> {
    type Node = Watched<'a, Value>;
    type ElementsIter = Mapped<slice::Iter<'a, Value>, fn(&'a Value) -> Self::Node>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn elements(&self) -> Self::ElementsIter {
        self.0.iter().map(|item| {
            spend(1);
            Watched(item)
        })
    }

    fn is_unique(&self) -> bool {
        self.0.iter().for_each(spend_on_all_of);
        Array::<SerdeJson>::is_unique(&self.0.as_slice())
    }
}
