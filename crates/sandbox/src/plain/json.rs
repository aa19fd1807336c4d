//! WIT values to JSON and back, without loss.

use std::fmt;
use std::iter::zip;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use cubby_model::CallError;
use itertools::Itertools;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;
use wasmtime::component::Val;

use self::Mismatch::{Here, Within};
use super::shape::{Integer, Shape};

/// Past this, a client that reads numbers as doubles would round them.
const MAX_EXACT: u64 = (1 << 53) - 1;

/// About the most memory that [`arguments`] can take. Each byte of a `list<u8>` is a whole value.
pub(super) fn footprint(json: &RawValue, parameters: &Shape) -> u64 {
    let text = json.get().as_bytes();
    let values = if parameters.has_bytes() {
        text.len() / 4 * 3
    } else {
        memchr::memchr_iter(b',', text).count()
    };
    (values * size_of::<Val>()) as u64
}

/// Why a value does not fit its shape. Reads on from "Bad argument ".
#[derive(Debug, thiserror::Error)]
enum Mismatch {
    #[error("{0}")]
    Here(&'static str),
    #[error("is not base64: {0}")]
    Base64(#[from] base64::DecodeError),
    #[error("{0} {1}")]
    Within(String, Box<Self>),
}

/// A call's arguments, in the order of the record `parameters`.
pub fn arguments(json: &RawValue, parameters: &Shape) -> Result<Vec<Val>, CallError> {
    let json = serde_json::from_str(json.get())
        .map_err(|error| CallError::Invalid(format!("Bad arguments: {error}.")))?;
    match read(json, parameters)
        .map_err(|why| CallError::Invalid(format!("Bad argument {why}.")))?
    {
        Val::Record(fields) => Ok(fields.into_iter().map(|(_, value)| value).collect()),
        other => Ok(vec![other]),
    }
}

/// The schema has been checked, so this fails only where a schema can't be exact.
fn read(json: Value, shape: &Shape) -> Result<Val, Mismatch> {
    let boxed = |json: Value, shape: Option<&Shape>| {
        shape
            .map(|shape| read(json, shape).map(Box::new))
            .transpose()
    };
    Ok(match (shape, json) {
        (Shape::Bool, Value::Bool(value)) => Val::Bool(value),
        (Shape::Integer(kind), json) => integer(&json, *kind).ok_or(Here(
            "is not an integer in range. Beyond 2^53, give its digits as a string",
        ))?,
        (Shape::F64, json) => Val::Float64(float(&json).ok_or(Here("is not a number"))?),
        (Shape::F32, json) => match float(&json) {
            Some(wide) if (wide as f32).is_finite() == wide.is_finite() => {
                Val::Float32(wide as f32)
            }
            _ => return Err(Here("does not fit in a 32-bit float")),
        },
        (Shape::Char, Value::String(text)) => {
            Val::Char(text.parse().map_err(|_| Here("is not one character"))?)
        }
        (Shape::String, Value::String(text)) => Val::String(text),
        (Shape::Bytes, Value::String(text)) => {
            Val::List(BASE64.decode(text)?.into_iter().map(Val::U8).collect())
        }
        (Shape::List(item), Value::Array(items)) => {
            Val::List(read_each(items, std::iter::repeat(&**item))?)
        }
        (Shape::Tuple(shapes), Value::Array(items)) => Val::Tuple(read_each(items, shapes.iter())?),
        (Shape::Record(fields), Value::Object(mut object)) => {
            let fields = fields.iter().map(|(name, shape)| {
                let value = read(object.swap_remove(name).unwrap_or_default(), shape);
                let value = value.map_err(|why| Within(format!("`{name}`"), why.into()));
                value.map(|value| (name.clone(), value))
            });
            Val::Record(fields.try_collect()?)
        }
        (Shape::Enum(_), Value::String(name)) => Val::Enum(name),
        (Shape::Flags(_), names) => {
            Val::Flags(serde_json::from_value(names).map_err(|_| Here("is not a list of names"))?)
        }
        (Shape::Option(_), Value::Null) => Val::Option(None),
        (Shape::Option(inner), json) => Val::Option(match **inner {
            Shape::Option(_) => boxed(only_entry(json)?.1, Some(inner))?,
            _ => boxed(json, Some(inner))?,
        }),
        (Shape::Variant(cases), json) => {
            let (name, payload) = only_entry(json)?;
            let (_, shape) = cases
                .iter()
                .find(|(case, _)| *case == name)
                .ok_or(Here("is not one of the cases"))?;
            Val::Variant(name, boxed(payload, shape.as_ref())?)
        }
        (Shape::Result(ok, err), json) => Val::Result(match only_entry(json)? {
            (case, payload) if case == "ok" => Ok(boxed(payload, ok.as_deref())?),
            (_, payload) => Err(boxed(payload, err.as_deref())?),
        }),
        _ => return Err(Here("has the wrong type")),
    })
}

fn read_each<'a>(
    items: Vec<Value>,
    shapes: impl Iterator<Item = &'a Shape>,
) -> Result<Vec<Val>, Mismatch> {
    let read = |(index, (item, shape))| {
        read(item, shape).map_err(|why| Within(format!("[{index}]"), why.into()))
    };
    items
        .into_iter()
        .zip(shapes)
        .enumerate()
        .map(read)
        .collect()
}

fn only_entry(json: Value) -> Result<(String, Value), Mismatch> {
    match json {
        Value::Object(object) => object.into_iter().next(),
        _ => None,
    }
    .ok_or(Here("is not an object with one key"))
}

fn integer(json: &Value, kind: Integer) -> Option<Val> {
    let wide: i128 = match json {
        Value::String(digits) => digits.parse().ok()?,
        Value::Number(number) => number.as_i128().or_else(|| {
            // JSON Schema counts 1.0 as an integer.
            let float = number.as_f64()?;
            (float.fract() == 0.0 && float.abs() <= MAX_EXACT as f64).then_some(float as i128)
        })?,
        _ => return None,
    };
    match kind {
        Integer::U8 => wide.try_into().map(Val::U8),
        Integer::U16 => wide.try_into().map(Val::U16),
        Integer::U32 => wide.try_into().map(Val::U32),
        Integer::U64 => wide.try_into().map(Val::U64),
        Integer::S8 => wide.try_into().map(Val::S8),
        Integer::S16 => wide.try_into().map(Val::S16),
        Integer::S32 => wide.try_into().map(Val::S32),
        Integer::S64 => wide.try_into().map(Val::S64),
    }
    .ok()
}

fn float(json: &Value) -> Option<f64> {
    json.as_f64().or_else(|| json.as_str()?.parse().ok())
}

/// A value with its type, which tells empty bytes from an empty list. Displays as JSON.
pub struct Typed<'a>(pub &'a Val, pub &'a Shape);

impl fmt::Display for Typed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Typed<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let case = |out: S, name: &str, value: Option<&Val>, shape: Option<&Shape>| {
            let payload = value.zip(shape).map(|(value, shape)| Typed(value, shape));
            out.collect_map([(name, payload)])
        };

        match (self.0, self.1) {
            (Val::Bool(value), _) => value.serialize(out),
            (Val::U8(value), _) => value.serialize(out),
            (Val::U16(value), _) => value.serialize(out),
            (Val::U32(value), _) => value.serialize(out),
            (Val::S8(value), _) => value.serialize(out),
            (Val::S16(value), _) => value.serialize(out),
            (Val::S32(value), _) => value.serialize(out),
            (Val::U64(value), _) if *value > MAX_EXACT => out.collect_str(value),
            (Val::S64(value), _) if value.unsigned_abs() > MAX_EXACT => out.collect_str(value),
            (Val::U64(value), _) => value.serialize(out),
            (Val::S64(value), _) => value.serialize(out),
            (Val::Float32(value), _) if value.is_finite() => value.serialize(out),
            (Val::Float64(value), _) if value.is_finite() => value.serialize(out),
            (Val::Float32(value), _) => not_finite((*value).into()).serialize(out),
            (Val::Float64(value), _) => not_finite(*value).serialize(out),
            (Val::Char(value), _) => value.serialize(out),
            (Val::String(text) | Val::Enum(text), _) => text.serialize(out),
            (Val::Flags(names), _) => names.serialize(out),
            (Val::List(items), Shape::List(shape)) => {
                out.collect_seq(items.iter().map(|item| Typed(item, shape)))
            }
            (Val::List(items), Shape::Bytes) => {
                let bytes = items.iter().filter_map(|item| match item {
                    Val::U8(byte) => Some(*byte),
                    _ => None,
                });
                BASE64.encode(Vec::from_iter(bytes)).serialize(out)
            }
            (Val::Tuple(items), Shape::Tuple(shapes)) => {
                out.collect_seq(zip(items, shapes).map(|(item, shape)| Typed(item, shape)))
            }
            (Val::Record(values), Shape::Record(fields)) => out.collect_map(
                zip(values, fields).map(|((name, value), (_, shape))| (name, Typed(value, shape))),
            ),
            (Val::Variant(name, value), Shape::Variant(cases)) => {
                let shape = cases
                    .iter()
                    .find(|(case, _)| case == name)
                    .and_then(|(_, shape)| shape.as_ref());
                case(out, name, value.as_deref(), shape)
            }
            (Val::Result(Ok(value)), Shape::Result(shape, _)) => {
                case(out, "ok", value.as_deref(), shape.as_deref())
            }
            (Val::Result(Err(value)), Shape::Result(_, shape)) => {
                case(out, "err", value.as_deref(), shape.as_deref())
            }
            (Val::Option(None), _) => out.serialize_none(),
            (Val::Option(Some(value)), Shape::Option(inner)) => match **inner {
                Shape::Option(_) => case(out, "some", Some(value), Some(inner)),
                _ => Typed(value, inner).serialize(out),
            },
            _ => unreachable!("wasmtime lifts a value by the type that its shape was made from"),
        }
    }
}

fn not_finite(value: f64) -> &'static str {
    match value {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => "NaN",
    }
}

#[cfg(test)]
mod tests;
