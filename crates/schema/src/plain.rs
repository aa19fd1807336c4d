//! The quick way to a yes. Most tools' schemas use a handful of keywords, which can be checked in
//! one pass over the text, without building a value. Every other schema, and every no, is left to
//! the full validator, which has the last word and writes the error.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::RangeInclusive;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

/// Integers up to this size are exact as floats.
pub const EXACT: f64 = (1_u64 << 53) as f64;

pub const NULL: u8 = 1;
pub const BOOLEAN: u8 = 1 << 1;
pub const INTEGER: u8 = 1 << 2;
pub const FRACTION: u8 = 1 << 3;
pub const STRING: u8 = 1 << 4;
pub const ARRAY: u8 = 1 << 5;
pub const OBJECT: u8 = 1 << 6;

pub struct Plain {
    /// A bit for each type of value that may fit.
    types: u8,
    numbers: RangeInclusive<f64>,
    choices: Option<BTreeSet<String>>,
    items: Option<Box<Plain>>,
    /// Each property with a bit of its own.
    properties: BTreeMap<String, (u64, Plain)>,
    required: u64,
    other_properties: Option<Box<Plain>>,
}

impl Plain {
    /// None if the schema has a keyword that is not known here.
    pub fn of(schema: &Value) -> Option<Self> {
        let mut plain = Self {
            types: if *schema == false { 0 } else { u8::MAX },
            numbers: -EXACT..=EXACT,
            choices: None,
            items: None,
            properties: BTreeMap::new(),
            required: 0,
            other_properties: None,
        };
        if !schema.is_boolean() {
            for (keyword, value) in schema.as_object()? {
                plain.add(keyword, value)?;
            }
            for name in schema["required"].as_array().into_iter().flatten() {
                plain.required |= plain.properties.get(name.as_str()?)?.0;
            }
        }
        Some(plain)
    }

    fn add(&mut self, keyword: &str, value: &Value) -> Option<()> {
        let (least, most) = self.numbers.clone().into_inner();
        match keyword {
            "type" => self.types &= types(value)?,
            "minimum" => self.numbers = least.max(value.as_f64()?)..=most,
            "maximum" => self.numbers = least..=most.min(value.as_f64()?),
            "enum" => {
                let choices = value.as_array()?.iter().filter_map(Value::as_str);
                self.choices = Some(choices.map(str::to_owned).collect());
                self.types &= STRING;
            }
            "items" => self.items = Some(Self::of(value)?.into()),
            "additionalProperties" => self.other_properties = Some(Self::of(value)?.into()),
            "properties" => {
                for (index, (name, schema)) in (0..).zip(value.as_object()?) {
                    let property = (1_u64.checked_shl(index)?, Self::of(schema)?);
                    self.properties.insert(name.clone(), property);
                }
            }
            "required" => {}
            "$schema" | "$comment" | "title" | "description" | "default" | "examples"
            | "format" | "deprecated" => {}
            _ if keyword.starts_with("x-") => {}
            _ => return None,
        }
        Some(())
    }

    pub fn accepts(&self, json: &RawValue) -> bool {
        let mut json = serde_json::Deserializer::from_str(json.get());
        self.deserialize(&mut json).is_ok()
    }

    fn allow<E: Error>(&self, kind: u8, fits: bool) -> Result<(), E> {
        require(self.types & kind != 0 && fits)
    }

    fn allow_number<E: Error>(&self, kind: u8, number: f64) -> Result<(), E> {
        self.allow(kind, number.abs() < EXACT && self.numbers.contains(&number))
    }
}

pub fn types(names: &Value) -> Option<u8> {
    if let Some(names) = names.as_array() {
        return names
            .iter()
            .try_fold(0, |all, name| Some(all | types(name)?));
    }
    Some(match names.as_str()? {
        "null" => NULL,
        "boolean" => BOOLEAN,
        "integer" => INTEGER,
        "number" => INTEGER | FRACTION,
        "string" => STRING,
        "array" => ARRAY,
        "object" => OBJECT,
        _ => return None,
    })
}

fn require<E: Error>(fits: bool) -> Result<(), E> {
    fits.then_some(())
        .ok_or_else(|| E::custom("not plainly valid"))
}

impl<'de> DeserializeSeed<'de> for &Plain {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &Plain {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.allow(NULL, true)
    }

    fn visit_bool<E: Error>(self, _: bool) -> Result<(), E> {
        self.allow(BOOLEAN, true)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<(), E> {
        self.allow_number(INTEGER, number as f64)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<(), E> {
        self.allow_number(INTEGER, number as f64)
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<(), E> {
        self.allow_number(FRACTION, number)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        let choices = self.choices.as_ref();
        self.allow(STRING, choices.is_none_or(|choices| choices.contains(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.allow(ARRAY, true)?;
        match self.items.as_deref() {
            Some(schema) => while items.next_element_seed(schema)?.is_some() {},
            None => while items.next_element::<IgnoredAny>()?.is_some() {},
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        self.allow(OBJECT, true)?;
        let mut seen = 0;
        // A key with an escape can't be borrowed, and so takes the slow way.
        while let Some(key) = fields.next_key::<&str>()? {
            match (self.properties.get(key), self.other_properties.as_deref()) {
                (Some((bit, schema)), _) => {
                    require(seen & bit == 0)?;
                    seen |= bit;
                    fields.next_value_seed(schema)?;
                }
                (None, Some(schema)) => fields.next_value_seed(schema)?,
                (None, None) => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        require(seen & self.required == self.required)
    }
}
