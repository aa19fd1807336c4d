//! PostgreSQL's text for a value, to JSON and back. What JSON can't hold exactly stays text.

use std::borrow::Cow;

use cubby_sdk::{Result, Value};
use postgres_protocol::Oid;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::session::Session;

/// Past this, JavaScript and others round an integer.
const MAX_EXACT: u64 = (1 << 53) - 1;

#[derive(Deserialize)]
pub struct Type {
    pub name: String,
    /// Of the value, or of an array's elements.
    form: Form,
    /// What separates the elements, if it is an array.
    delimiter: Option<char>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Form {
    Bool,
    #[serde(alias = "int2", alias = "int4", alias = "int8", alias = "oid")]
    Integer,
    #[serde(alias = "float4", alias = "float8")]
    Float,
    #[serde(alias = "jsonb")]
    Json,
    #[serde(alias = "timestamptz")]
    Timestamp,
    #[serde(other)]
    Text,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Json(Box<RawValue>),
    Text(Cow<'a, str>),
    Array(Vec<Cell<'a>>),
}

impl Type {
    pub fn look_up(session: &mut Session, oids: &[Oid]) -> Result<Vec<Self>> {
        const SQL: &str = "
            SELECT json_build_object(
                'name', format_type(own.oid, NULL),
                'form', (SELECT typname FROM pg_type WHERE oid = coalesce(
                    nullif(element.typbasetype, 0), element.oid, own.oid)),
                'delimiter', element.typdelim)
            FROM unnest($1::oid[]) WITH ORDINALITY AS wanted(id, place)
            JOIN pg_type own ON own.oid = id
            LEFT JOIN pg_type element ON element.oid = own.typelem AND own.typcategory = 'A'
            ORDER BY place";
        let list: Vec<_> = oids.iter().map(Oid::to_string).collect();
        session.fetch(SQL, &[Some(format!("{{{}}}", list.join(",")))])
    }

    pub fn json_of<'a>(&self, text: Option<&'a str>) -> Cell<'a> {
        match (text, self.delimiter) {
            (None, _) => Cell::Null,
            (Some(text), None) => self.form.read(text.into()),
            // One that states its bounds, as `[0:1]={a,b}` does, stays text.
            (Some(text), Some(delimiter)) => (self.form.read_array(&mut { text }, delimiter, 0))
                .unwrap_or(Cell::Text(text.into())),
        }
    }

    /// A string is the value's text, whatever the type. `None` is NULL.
    pub fn text_of(&self, json: &RawValue) -> Result<Option<String>> {
        let json = json.get();
        Ok(Some(match (json.as_bytes()[0], self.delimiter) {
            (b'n', _) => return Ok(None),
            (b'"', _) => serde_json::from_str(json)?,
            (b'[', Some(delimiter)) => {
                let mut elements = Vec::new();
                for element in serde_json::from_str::<Vec<&RawValue>>(json)? {
                    elements.push(match self.text_of(element)? {
                        None => "NULL".to_owned(),
                        Some(array) if element.get().starts_with('[') => array,
                        Some(text) => {
                            format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""))
                        }
                    });
                }
                format!("{{{}}}", elements.join(&delimiter.to_string()))
            }
            _ => json.to_owned(),
        }))
    }
}

impl Form {
    fn read(self, text: Cow<'_, str>) -> Cell<'_> {
        let cell = match self {
            Self::Bool => Some(Cell::Bool(text == "t")),
            Self::Integer => (text.parse().ok())
                .filter(|number: &i64| number.unsigned_abs() <= MAX_EXACT)
                .map(Cell::Integer),
            Self::Float => (text.parse().ok())
                .filter(|number: &f64| number.is_finite())
                .map(Cell::Float),
            // The server allows more than clients do: any depth, and numbers of any size.
            Self::Json => (serde_json::from_str::<Value>(&text))
                .and_then(|_| RawValue::from_string(text.to_string()))
                .ok()
                .map(Cell::Json),
            Self::Timestamp => iso_8601(&text).map(|text| Cell::Text(text.into())),
            Self::Text => None,
        };
        cell.unwrap_or(Cell::Text(text))
    }

    /// Takes `{a,"b c",NULL}` off the front of `rest`.
    fn read_array<'a>(self, rest: &mut &'a str, delimiter: char, depth: u8) -> Option<Cell<'a>> {
        const MAX_DIMENSIONS: u8 = 6;
        *rest = rest.strip_prefix('{').filter(|_| depth < MAX_DIMENSIONS)?;
        let mut elements = Vec::new();
        loop {
            elements.push(match rest.chars().next()? {
                '}' => break,
                '{' => self.read_array(rest, delimiter, depth + 1)?,
                '"' => self.read(unquote(rest)?.into()),
                _ => {
                    let word;
                    (word, *rest) = rest.split_at(rest.find([delimiter, '}'])?);
                    if word == "NULL" {
                        Cell::Null
                    } else {
                        self.read(word.into())
                    }
                }
            });
            *rest = rest.strip_prefix(delimiter).unwrap_or(rest);
        }
        *rest = &rest[1..];
        Some(Cell::Array(elements))
    }
}

fn unquote(rest: &mut &str) -> Option<String> {
    let (mut characters, mut text) = (rest[1..].chars(), String::new());
    loop {
        match characters.next()? {
            '"' => break,
            '\\' => text.push(characters.next()?),
            other => text.push(other),
        }
    }
    *rest = characters.as_str();
    Some(text)
}

/// `None` for `infinity`, and for a year BC.
fn iso_8601(timestamp: &str) -> Option<String> {
    let (date, time) = timestamp
        .split_once(' ')
        .filter(|(_, time)| !time.contains(' '))?;
    let lacks_minutes = time
        .rfind(['+', '-'])
        .is_some_and(|at| time.len() - at == 3);
    Some([date, "T", time, if lacks_minutes { ":00" } else { "" }].concat())
}
