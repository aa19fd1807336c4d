//! Holds a plugin's JSON to the shape that MCP allows in its place.
//!
//! Clients check what they are sent, and some drop a whole list for one bad field. So what is
//! passed on is rebuilt from the parts that fit, and nothing else gets through.

use cubby_model::Object;
use serde_json::Value;

use crate::Revision;

pub enum Shape {
    Any,
    Flag,
    Text,
    /// Text that passes this test.
    Checked(fn(&str) -> bool),
    OneOf(&'static [&'static str]),
    Number,
    /// A whole number that is not negative, and exact in JavaScript.
    Count,
    /// A number from 0 to 1.
    Fraction,
    /// An array of which every item fits.
    List(&'static Shape),
    /// An object of which every member fits.
    Map(&'static Shape),
    Record(&'static [Field]),
    /// A `_meta`: any object, less the keys that the host sets.
    Meta,
    /// The first of these that fits.
    Either(&'static [Shape]),
    /// Nothing fits before this revision.
    Since(Revision, &'static Shape),
}

pub enum Field {
    /// The record does not fit without it.
    Required(&'static str, Shape),
    /// Left out if it does not fit.
    Optional(&'static str, Shape),
}

const HOST_META: [&str; 4] = [
    "progressToken",
    "io.modelcontextprotocol/serverInfo",
    "io.modelcontextprotocol/subscriptionId",
    "io.modelcontextprotocol/related-task",
];

impl Shape {
    /// What of `value` may be sent, or none if it does not fit.
    pub fn fit(&self, value: &Value, revision: Revision) -> Option<Value> {
        let keep_if = |fits: bool| fits.then(|| value.clone());
        match self {
            Self::Any => keep_if(true),
            Self::Flag => keep_if(value.is_boolean()),
            Self::Text => keep_if(value.is_string()),
            Self::Checked(test) => keep_if(test(value.as_str()?)),
            Self::OneOf(words) => keep_if(words.contains(&value.as_str()?)),
            Self::Number => keep_if(value.is_number()),
            Self::Count => keep_if(value.as_u64()? < 1 << 53),
            Self::Fraction => keep_if((0.0..=1.0).contains(&value.as_f64()?)),
            Self::List(shape) => {
                let items = value.as_array()?.iter();
                items.map(|item| shape.fit(item, revision)).collect()
            }
            Self::Map(shape) => {
                let members = value.as_object()?.iter();
                members
                    .map(|(key, member)| Some((key, shape.fit(member, revision)?)))
                    .collect()
            }
            Self::Record(fields) => fit(fields, value.as_object()?, revision)
                .ok()
                .map(Value::Object),
            Self::Meta => {
                let mut meta = value.as_object()?.clone();
                meta.retain(|key, _| !HOST_META.contains(&key.as_str()));
                Some(meta.into())
            }
            Self::Either(shapes) => shapes.iter().find_map(|shape| shape.fit(value, revision)),
            Self::Since(first, _) if revision < *first => None,
            Self::Since(_, shape) => shape.fit(value, revision),
        }
    }
}

/// What of `object` may be sent, or the name of a required field that does not fit.
pub fn fit(fields: &[Field], object: &Object, revision: Revision) -> Result<Object, &'static str> {
    let mut fitted = Object::new();
    for field in fields {
        let (Field::Required(name, shape) | Field::Optional(name, shape)) = field;
        let value = object.get(*name).and_then(|it| shape.fit(it, revision));
        match (value, field) {
            (Some(value), _) => _ = fitted.insert((*name).to_owned(), value),
            (None, Field::Required(..)) => return Err(name),
            (None, Field::Optional(..)) => {}
        }
    }
    Ok(fitted)
}
