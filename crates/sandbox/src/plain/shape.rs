//! The WIT value types that JSON can carry, and their schemas. `docs/components.md` has the table.

use itertools::Itertools;
use serde_json::{Map, Value, json};
use wasmtime::component::Type;
use wasmtime::component::types::ComponentFunc;

/// About what one type adds to a schema, its names aside.
const PART_BYTES: usize = 64;

/// The bytes that a component's schemas may still take. Types can share their parts, and so be
/// far larger written out than in the file.
pub(super) struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(4 << 20)
    }
}

impl Budget {
    fn take(&mut self, bytes: usize) -> Result<(), Unservable> {
        self.0 = self
            .0
            .checked_sub(bytes)
            .ok_or("the component's schemas would be larger than 4 MiB")?;
        Ok(())
    }

    fn name(&mut self, name: &str) -> Result<String, Unservable> {
        self.take(name.len() + 8).map(|()| name.to_owned())
    }
}

#[derive(Clone, Debug)]
pub enum Shape {
    Bool,
    Integer(Integer),
    F32,
    F64,
    Char,
    String,
    /// `list<u8>`.
    Bytes,
    List(Box<Shape>),
    Tuple(Vec<Shape>),
    Record(Vec<(String, Shape)>),
    Variant(Vec<(String, Option<Shape>)>),
    Enum(Vec<String>),
    Flags(Vec<String>),
    Option(Box<Shape>),
    Result(Option<Box<Shape>>, Option<Box<Shape>>),
}

#[derive(Clone, Copy, Debug)]
pub enum Integer {
    U8,
    U16,
    U32,
    U64,
    S8,
    S16,
    S32,
    S64,
}

type Unservable = &'static str;

impl Shape {
    /// The parameters as a record, and the result.
    pub(super) fn of_function(
        function: &ComponentFunc,
        budget: &mut Budget,
    ) -> Result<(Self, Option<Self>), Unservable> {
        budget.take(PART_BYTES)?;
        let parameters = Self::record(function.params(), budget)?;
        Ok((parameters, Self::maybe(function.results().next(), budget)?))
    }

    fn record<'a>(
        fields: impl Iterator<Item = (&'a str, Type)>,
        budget: &mut Budget,
    ) -> Result<Self, Unservable> {
        let fields = fields.map(|(name, ty)| Ok((budget.name(name)?, Self::of(&ty, budget)?)));
        fields.try_collect().map(Self::Record)
    }

    fn maybe(ty: Option<Type>, budget: &mut Budget) -> Result<Option<Self>, Unservable> {
        ty.map(|ty| Self::of(&ty, budget)).transpose()
    }

    fn of(ty: &Type, budget: &mut Budget) -> Result<Self, Unservable> {
        budget.take(PART_BYTES)?;
        Ok(match ty {
            Type::Bool => Self::Bool,
            Type::U8 => Self::Integer(Integer::U8),
            Type::U16 => Self::Integer(Integer::U16),
            Type::U32 => Self::Integer(Integer::U32),
            Type::U64 => Self::Integer(Integer::U64),
            Type::S8 => Self::Integer(Integer::S8),
            Type::S16 => Self::Integer(Integer::S16),
            Type::S32 => Self::Integer(Integer::S32),
            Type::S64 => Self::Integer(Integer::S64),
            Type::Float32 => Self::F32,
            Type::Float64 => Self::F64,
            Type::Char => Self::Char,
            Type::String => Self::String,
            Type::List(list) if list.ty() == Type::U8 => Self::Bytes,
            Type::List(list) => Self::List(Self::of(&list.ty(), budget)?.into()),
            Type::Tuple(tuple) => Self::Tuple(
                tuple
                    .types()
                    .map(|ty| Self::of(&ty, budget))
                    .try_collect()?,
            ),
            Type::Record(record) => {
                Self::record(record.fields().map(|it| (it.name, it.ty)), budget)?
            }
            Type::Variant(variant) => {
                let cases = variant
                    .cases()
                    .map(|case| Ok((budget.name(case.name)?, Self::maybe(case.ty, budget)?)));
                Self::Variant(cases.collect::<Result<_, Unservable>>()?)
            }
            Type::Enum(cases) => Self::Enum(cases.names().map(|it| budget.name(it)).try_collect()?),
            Type::Flags(set) => Self::Flags(set.names().map(|it| budget.name(it)).try_collect()?),
            Type::Option(option) => Self::Option(Self::of(&option.ty(), budget)?.into()),
            Type::Result(result) => Self::Result(
                Self::maybe(result.ok(), budget)?.map(Box::new),
                Self::maybe(result.err(), budget)?.map(Box::new),
            ),
            Type::Own(_) | Type::Borrow(_) => {
                return Err(
                    "it takes or returns a resource, and nothing outlives a call's instance",
                );
            }
            _ => return Err("it takes or returns a type that WASI 0.2 lacks, such as a stream"),
        })
    }

    pub(super) fn has_bytes(&self) -> bool {
        match self {
            Self::Bytes => true,
            Self::List(inner) | Self::Option(inner) => inner.has_bytes(),
            Self::Tuple(items) => items.iter().any(Self::has_bytes),
            Self::Record(fields) => fields.iter().any(|(_, shape)| shape.has_bytes()),
            Self::Variant(cases) => cases
                .iter()
                .flat_map(|(_, shape)| shape)
                .any(Self::has_bytes),
            Self::Result(ok, err) => ok.iter().chain(err).any(|shape| shape.has_bytes()),
            _ => false,
        }
    }

    pub fn schema(&self) -> Value {
        match self {
            Self::Bool => json!({ "type": "boolean" }),
            Self::Integer(integer) => integer.schema(),
            Self::F32 | Self::F64 => {
                json!({ "anyOf": [{ "type": "number" }, { "type": "string", "enum": ["NaN", "Infinity", "-Infinity"] }] })
            }
            Self::Char => json!({ "type": "string", "minLength": 1, "maxLength": 1 }),
            Self::String => json!({ "type": "string" }),
            Self::Bytes => {
                json!({ "type": "string", "contentEncoding": "base64", "description": "Bytes, in base64." })
            }
            Self::List(item) => json!({ "type": "array", "items": item.schema() }),
            Self::Tuple(items) => json!({
                "type": "array",
                "prefixItems": Vec::from_iter(items.iter().map(Self::schema)),
                "minItems": items.len(),
                "maxItems": items.len(),
            }),
            Self::Record(fields) => {
                let required = fields.iter().filter(|it| !matches!(it.1, Self::Option(_)));
                let properties = fields.iter().map(|(name, it)| (&**name, it.schema()));
                object(properties, required.map(|(name, _)| &**name))
            }
            Self::Variant(cases) => one_of(cases.iter().map(|(name, it)| (&**name, it.as_ref()))),
            Self::Result(ok, err) => one_of([("ok", ok.as_deref()), ("err", err.as_deref())]),
            Self::Enum(names) => json!({ "type": "string", "enum": names }),
            Self::Flags(names) => {
                json!({ "type": "array", "items": { "type": "string", "enum": names }, "uniqueItems": true })
            }
            Self::Option(inner) => {
                let some = match **inner {
                    // A bare null would not say which of the two options is none.
                    Self::Option(_) => object([("some", inner.schema())], ["some"]),
                    _ => inner.schema(),
                };
                json!({ "anyOf": [some, { "type": "null" }] })
            }
        }
    }
}

impl Integer {
    fn schema(self) -> Value {
        let (minimum, maximum): (i64, i64) = match self {
            Self::U8 => (0, u8::MAX.into()),
            Self::U16 => (0, u16::MAX.into()),
            Self::U32 => (0, u32::MAX.into()),
            Self::S8 => (i8::MIN.into(), i8::MAX.into()),
            Self::S16 => (i16::MIN.into(), i16::MAX.into()),
            Self::S32 => (i32::MIN.into(), i32::MAX.into()),
            Self::U64 | Self::S64 => {
                let description = "An integer. Beyond 2^53, its digits as a string.";
                return json!({ "type": ["integer", "string"], "description": description });
            }
        };
        json!({ "type": "integer", "minimum": minimum, "maximum": maximum })
    }
}

fn object<'a>(
    properties: impl IntoIterator<Item = (&'a str, Value)>,
    required: impl IntoIterator<Item = &'a str>,
) -> Value {
    json!({
        "type": "object",
        "properties": Map::from_iter(properties.into_iter().map(|(name, schema)| (name.to_owned(), schema))),
        "required": Vec::from_iter(required),
        "additionalProperties": false,
    })
}

fn one_of<'a>(cases: impl IntoIterator<Item = (&'a str, Option<&'a Shape>)>) -> Value {
    let cases = cases.into_iter().map(|(name, payload)| {
        let payload = payload.map_or_else(|| json!({ "type": "null" }), Shape::schema);
        object([(name, payload)], [name])
    });
    json!({ "anyOf": Vec::from_iter(cases) })
}
