//! Reading TOML values so that every fault has a place in the text, and no key is overlooked.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::error::ParseError;

pub(super) type Result<T> = std::result::Result<T, ParseError>;

/// A value, or one item of a list, with the key that it stands under.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Field<'a> {
    pub fn fault(self, message: impl Display) -> ParseError {
        ParseError {
            offset: self.value.span().start,
            message: message.to_string(),
        }
    }

    /// `what` goes on from "must be".
    pub fn must_be(self, what: impl Display) -> ParseError {
        self.fault(format_args!("`{}` must be {what}", self.key))
    }

    pub fn as_text(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub fn as_count(self) -> Option<u64> {
        let integer = self.value.get_ref().as_integer()?;
        u64::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    pub fn text(self) -> Result<&'a str> {
        self.as_text().ok_or_else(|| self.must_be("text in quotes"))
    }

    pub fn string(self) -> Result<String> {
        self.text().map(str::to_owned)
    }

    pub fn parse<T: FromStr<Err: Display>>(self) -> Result<T> {
        self.text()?.parse().map_err(|error| self.fault(error))
    }

    pub fn flag(self) -> Result<bool> {
        let flag = self.value.get_ref().as_bool();
        flag.ok_or_else(|| self.must_be("true or false, without quotes"))
    }

    pub fn count(self, range: RangeInclusive<u32>) -> Result<u32> {
        let (least, most) = (range.start(), range.end());
        self.as_count()
            .and_then(|count| count.try_into().ok())
            .filter(|count| range.contains(count))
            .ok_or_else(|| self.must_be(format_args!("a whole number from {least} to {most}")))
    }

    pub fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let chosen = choices
            .iter()
            .find(|(name, _)| self.as_text() == Some(name));
        chosen.map(|(_, value)| *value).ok_or_else(|| {
            let names: Vec<_> = choices
                .iter()
                .map(|(name, _)| format!("{name:?}"))
                .collect();
            self.must_be(names.join(" or "))
        })
    }

    pub fn list<T, C: FromIterator<T>>(self, read: impl Fn(Self) -> Result<T>) -> Result<C> {
        let items = self.value.get_ref().as_array();
        let items = items.ok_or_else(|| self.must_be("a list in square brackets"))?;
        let key = self.key;
        items
            .iter()
            .map(|value| read(Self { key, value }))
            .collect()
    }

    /// The fields of a table whose keys are the user's to choose, in the order of the text.
    pub fn entries(self) -> Result<Vec<Self>> {
        Ok(fields(self.as_table()?))
    }

    /// Reads a table with fixed keys: those that `read` asks for.
    pub fn table<T>(self, read: impl FnOnce(&mut Table<'a>) -> Result<T>) -> Result<T> {
        Table::read(self.as_table()?, read)
    }

    /// Reads a table that has no keys but `keys` into a type that checks itself.
    pub fn record<T: Deserialize<'a>>(self, keys: &[&'static str]) -> Result<T> {
        self.table(|table| {
            table.known.extend(keys);
            Ok(())
        })?;
        T::deserialize(ValueDeserializer::from(self.value.clone())).map_err(|error| {
            match error.span() {
                Some(_) => error.into(),
                None => self.fault(error.message()),
            }
        })
    }

    fn as_table(self) -> Result<&'a DeTable<'a>> {
        let table = self.value.get_ref().as_table();
        table.ok_or_else(|| self.must_be("a table"))
    }
}

pub(super) struct Table<'a> {
    entries: &'a DeTable<'a>,
    known: Vec<&'static str>,
}

impl<'a> Table<'a> {
    /// A key that `read` does not ask for is a fault.
    pub fn read<T>(
        entries: &'a DeTable<'a>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let known = Vec::new();
        let mut table = Self { entries, known };
        let value = read(&mut table)?;
        let mut fields = fields(entries).into_iter();
        match fields.find(|field| !table.known.contains(&field.key)) {
            Some(unknown) => Err(table.unknown(unknown)),
            None => Ok(value),
        }
    }

    pub fn get<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(Field<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.known.push(key);
        let value = self.entries.get(key);
        value.map(|value| read(Field { key, value })).transpose()
    }

    /// Leaves `setting` at its default if the key is absent.
    pub fn set<T>(
        &mut self,
        key: &'static str,
        setting: &mut T,
        read: impl FnOnce(Field<'a>) -> Result<T>,
    ) -> Result<()> {
        if let Some(value) = self.get(key, read)? {
            *setting = value;
        }
        Ok(())
    }

    fn unknown(&self, field: Field<'_>) -> ParseError {
        let key = field.key;
        let advice = match nearest(key, self.known.iter().copied()) {
            Some(known) => format!("did you mean `{known}`?"),
            None => format!("the keys here are `{}`", self.known.join("`, `")),
        };
        field.fault(format_args!("unknown key `{key}`; {advice}"))
    }
}

fn fields<'a>(table: &'a DeTable<'a>) -> Vec<Field<'a>> {
    let fields = table.iter().map(|(key, value)| {
        let key = key.get_ref().as_ref();
        Field { key, value }
    });
    let mut fields: Vec<_> = fields.collect();
    fields.sort_by_key(|field| field.value.span().start);
    fields
}

/// Which of `known` someone who wrote `word` is likely to have meant.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LEAST_LIKENESS: f64 = 0.75;
    let word = word.to_lowercase();
    known
        .into_iter()
        .map(|known| (strsim::jaro_winkler(&word, &known.to_lowercase()), known))
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, known)| known)
}
