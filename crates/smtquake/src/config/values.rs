//! The values of settings. Each is read as its flag is, and gives way to that flag.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Value;

/// One value, or a list of them.
pub struct List<T>(pub Vec<T>);

pub struct One<T>(pub Option<T>);

/// A list of names, in which commas separate too.
#[derive(Default, Deserialize)]
#[serde(from = "List<String>")]
pub struct Names(pub Vec<String>);

#[derive(Default)]
pub struct Switch(pub bool);

#[derive(Clone, Copy)]
pub struct Time(pub Duration);

#[derive(Clone, Copy)]
pub struct Percent(pub u8);

impl Percent {
    /// From 0 to 1.
    pub fn share(self) -> f64 {
        f64::from(self.0) / 100.0
    }
}

/// Takes the file's values if the command line gave none.
pub fn fill<T: Clone>(flag: &mut Vec<T>, file: &[T]) {
    if flag.is_empty() {
        flag.extend_from_slice(file);
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        List(Vec::new())
    }
}

impl<T> Default for One<T> {
    fn default() -> Self {
        One(None)
    }
}

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = match Value::deserialize(deserializer)? {
            Value::Array(values) => values,
            value => vec![value],
        };
        let values = values.into_iter().map(parse).collect::<Result<_, _>>();
        values.map(List).map_err(D::Error::custom)
    }
}

fn parse<T: FromStr<Err: Display>>(value: Value) -> Result<T, String> {
    let text = match value {
        Value::String(text) if text.contains(char::REPLACEMENT_CHARACTER) => {
            return Err("takes only UTF-8; save the file as that".into());
        }
        Value::String(text) => text,
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        _ => return Err("takes a string or a number, or a list of those".into()),
    };
    text.parse()
        .map_err(|error| format!("invalid value '{text}': {error}"))
}

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for One<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match List::deserialize(deserializer)?.0 {
            values if values.len() > 1 => Err(D::Error::custom("takes one value")),
            mut values => Ok(One(values.pop())),
        }
    }
}

impl From<List<String>> for Names {
    fn from(List(texts): List<String>) -> Names {
        let names = texts.iter().flat_map(|text| text.split(','));
        Names(names.map(String::from).collect())
    }
}

impl<'de> Deserialize<'de> for Switch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_on = bool::deserialize(deserializer);
        is_on
            .map(Switch)
            .map_err(|_| D::Error::custom("takes true or false"))
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Time, String> {
        crate::parsers::duration(text).map(Time)
    }
}

impl FromStr for Percent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Percent, Self::Err> {
        let percent = text.parse().ok().filter(|&percent| percent <= 100);
        percent
            .map(Percent)
            .ok_or("expected a number from 0 to 100")
    }
}
