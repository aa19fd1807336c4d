//! Follows a schema down into a value, to learn what it says of each place there.

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::Value;

const ANY: JsonTypeSet = JsonTypeSet::all();
/// How far `$ref`s and alternatives are followed from one schema.
const MAX_INDIRECTIONS: u32 = 16;
/// A step is a byte that is read, or a schema that is looked at.
const BASE_STEPS: usize = 1 << 20;
const STEPS_PER_BYTE: usize = 16;

pub struct Walk<'s> {
    root: &'s Value,
    steps: usize,
}

/// What a schema says of one place in a value.
#[derive(Default)]
pub struct Place<'s> {
    /// Those that may fit, as [`type_of`] tells them apart.
    pub types: JsonTypeSet,
    /// Every schema that may apply, with references and alternatives laid open.
    pub schemas: Vec<&'s Value>,
}

impl Place<'_> {
    pub fn names(&self, member: &str) -> bool {
        let mut schemas = self.schemas.iter();
        schemas.any(|schema| schema["properties"].get(member).is_some())
    }

    pub fn requires(&self, member: &str) -> bool {
        let mut required = self.schemas.iter().flat_map(|it| list(it, "required"));
        required.any(|name| name == member)
    }
}

impl<'s> Walk<'s> {
    /// For a value whose text has this many `bytes`. Also gives the place of the whole value.
    pub fn start(root: &'s Value, bytes: usize) -> (Self, Place<'s>) {
        let steps = BASE_STEPS + STEPS_PER_BYTE * bytes;
        let mut walk = Self { root, steps };
        let place = walk.place([root]);
        (walk, place)
    }

    /// None once the steps are used up. From then on, nothing is known of any place.
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps = self.steps.saturating_sub(steps);
        (self.steps > 0).then_some(())
    }

    pub fn member(&mut self, of: &Place<'s>, name: &str) -> Place<'s> {
        let is_named = self.spend(of.schemas.len()).is_some() && of.names(name);
        self.below(of, |schema| match is_named {
            true => schema["properties"].get(name),
            false => schema.get("additionalProperties"),
        })
    }

    pub fn item(&mut self, of: &Place<'s>, index: usize) -> Place<'s> {
        self.below(of, |schema| {
            schema["prefixItems"].get(index).or(schema.get("items"))
        })
    }

    fn below(
        &mut self,
        of: &Place<'s>,
        pick: impl Fn(&'s Value) -> Option<&'s Value>,
    ) -> Place<'s> {
        if self.spend(of.schemas.len()).is_none() {
            return Place::default();
        }
        self.place(of.schemas.iter().filter_map(|schema| pick(schema)))
    }

    /// The place at which one of `schemas` has to fit.
    fn place(&mut self, schemas: impl IntoIterator<Item = &'s Value>) -> Place<'s> {
        let mut place = Place::default();
        for schema in schemas.into_iter().filter(|schema| **schema != false) {
            place.types = place
                .types
                .union(self.lay_open(schema, &mut place.schemas, 0));
        }
        place
    }

    /// Adds `schema` and those that it refers to, and gives the types that it may take.
    fn lay_open(&mut self, schema: &'s Value, all: &mut Vec<&'s Value>, depth: u32) -> JsonTypeSet {
        if depth > MAX_INDIRECTIONS || self.spend(1).is_none() {
            return ANY;
        }
        all.push(schema);
        let mut types = named_types(&schema["type"]).unwrap_or(ANY);
        if let Some(choices) = schema["enum"].as_array()
            && self.spend(choices.len()).is_some()
        {
            let each = choices.iter().map(type_of);
            types = types.intersect(each.fold(JsonTypeSet::empty(), JsonTypeSet::insert));
        }
        types = types.intersect(schema.get("const").map_or(ANY, |it| type_of(it).into()));
        let pointer = schema["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
        let referred = pointer.and_then(|pointer| self.root.pointer(pointer));
        for part in referred.into_iter().chain(list(schema, "allOf")) {
            types = types.intersect(self.lay_open(part, all, depth + 1));
        }
        for keyword in ["anyOf", "oneOf"] {
            let each = list(schema, keyword).map(|it| self.lay_open(it, all, depth + 1));
            types = types.intersect(each.reduce(JsonTypeSet::union).unwrap_or(ANY));
        }
        types
    }
}

fn list<'s>(schema: &'s Value, keyword: &str) -> impl Iterator<Item = &'s Value> + use<'s> {
    schema[keyword].as_array().into_iter().flatten()
}

fn named_types(names: &Value) -> Option<JsonTypeSet> {
    if let Some(names) = names.as_array() {
        let add = |all: JsonTypeSet, name| Some(all.union(named_types(name)?));
        return names.iter().try_fold(JsonTypeSet::empty(), add);
    }
    Some(match names.as_str()?.parse().ok()? {
        JsonType::Number => JsonType::Number | JsonType::Integer,
        other => other.into(),
    })
}

/// Only a number with a fraction is a `Number`.
pub fn type_of(value: &Value) -> JsonType {
    match value.as_f64() {
        Some(number) if number.fract() == 0.0 => JsonType::Integer,
        _ => value.into(),
    }
}
