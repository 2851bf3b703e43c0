//! Python objects as JSON values, with no text in between.
//!
//! `pythonize` does the other direction. In this one it has no bound on depth, so a list that holds
//! itself would overflow the stack.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use serde_json::{Number, Value};
use tenter_engine::tools::Object;
use tenter_engine::{Error, Event, limits};

use crate::error::raise;

/// Why an object is not JSON.
pub(crate) enum NotJson {
    /// `path` runs from the value outwards.
    Value {
        path: Vec<String>,
        problem: String,
    },
    Limit(String),
    Python(PyErr),
}

impl NotJson {
    fn value(problem: String) -> Self {
        Self::Value { path: Vec::new(), problem }
    }

    fn within(mut self, step: impl ToString) -> Self {
        if let Self::Value { path, .. } = &mut self {
            path.push(step.to_string());
        }
        self
    }

    /// `kind` is the error that a wrong value makes.
    pub(crate) fn raise(self, kind: fn(String) -> Error) -> PyErr {
        match self {
            Self::Value { path, problem } if path.is_empty() => {
                raise(kind(format!("it {problem}")))
            }
            Self::Value { mut path, problem } => {
                path.reverse();
                raise(kind(format!("`{}` {problem}", path.join("."))))
            }
            Self::Limit(message) => raise(Error::Limit(message)),
            Self::Python(error) => error,
        }
    }
}

impl From<PyErr> for NotJson {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

pub(crate) fn value(object: &Bound<PyAny>) -> Result<Value, NotJson> {
    Reader::default().value(object, 0)
}

/// An event from a mapping or from JSON text, and a lower bound on its size as JSON.
pub(crate) fn event(object: &Bound<PyAny>) -> PyResult<(Event, usize)> {
    let parse = |json: &[u8]| (object.py().detach(|| Event::parse(json)), json.len());
    let (event, bytes) = if let Ok(json) = object.cast::<PyBytes>() {
        parse(json.as_bytes())
    } else if let Ok(json) = object.cast::<PyString>() {
        parse(text(json)?.as_bytes())
    } else {
        let mut reader = Reader::default();
        let value = reader.value(object, 0).map_err(|fault| fault.raise(Error::Event))?;
        (Event::try_from(value), reader.bytes)
    };
    Ok((event.map_err(raise)?, bytes))
}

#[derive(Default)]
struct Reader {
    bytes: usize,
}

impl Reader {
    fn value(&mut self, object: &Bound<PyAny>, depth: usize) -> Result<Value, NotJson> {
        self.count(2)?;
        if let Ok(string) = object.cast::<PyString>() {
            self.string(string).map(Value::String)
        } else if let Ok(dict) = object.cast::<PyDict>() {
            // A copy, since Python code that runs meanwhile may change the original.
            self.object(&dict.copy()?, deeper(depth)?)
        } else if object.is_none() {
            Ok(Value::Null)
        } else if let Ok(flag) = object.cast::<PyBool>() {
            Ok(flag.is_true().into())
        } else if object.is_instance_of::<PyInt>() {
            let whole = object.extract::<i64>().map(Value::from);
            whole.or_else(|_| object.extract::<u64>().map(Value::from)).or_else(|_| float(object))
        } else if object.is_instance_of::<PyFloat>() {
            float(object)
        } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
            let (depth, items) = (deeper(depth)?, object.try_iter()?.enumerate());
            items
                .map(|(at, item)| self.value(&item?, depth).map_err(|fault| fault.within(at)))
                .collect()
        } else if let Ok(mapping) = object.cast::<PyMapping>() {
            let dict = PyDict::new(object.py());
            dict.update(mapping)?;
            self.object(&dict, deeper(depth)?)
        } else {
            Err(NotJson::value(format!(
                "is of type {}, which is not JSON",
                object.get_type().name()?
            )))
        }
    }

    fn object(&mut self, dict: &Bound<PyDict>, depth: usize) -> Result<Value, NotJson> {
        let mut fields = Object::with_capacity(dict.len());
        for (key, value) in dict {
            let Ok(key) = key.cast::<PyString>() else {
                return Err(NotJson::value(format!("has the key {key:?}, which is not a string")));
            };
            let key = self.string(key)?;
            let value = self.value(&value, depth).map_err(|fault| fault.within(&key))?;
            fields.insert(key, value);
        }
        Ok(fields.into())
    }

    fn string(&mut self, string: &Bound<PyString>) -> Result<String, NotJson> {
        let text = text(string)?;
        self.count(text.len())?;
        Ok(text.into_owned())
    }

    fn count(&mut self, bytes: usize) -> Result<(), NotJson> {
        self.bytes += bytes;
        if self.bytes > limits::EVENT_BYTES {
            let mib = limits::EVENT_BYTES >> 20;
            return Err(NotJson::Limit(format!("the value is over the limit of {mib} MiB")));
        }
        Ok(())
    }
}

fn deeper(depth: usize) -> Result<usize, NotJson> {
    if depth + 1 >= limits::NESTING {
        let limit = limits::NESTING;
        return Err(NotJson::Limit(format!("the value is nested {limit} deep, or holds itself")));
    }
    Ok(depth + 1)
}

fn float(number: &Bound<PyAny>) -> Result<Value, NotJson> {
    let finite = number.extract().ok().and_then(Number::from_f64);
    finite.map(Value::Number).ok_or_else(|| NotJson::value("is not a finite number".to_owned()))
}

/// Half of a surrogate pair becomes U+FFFD, as it does when the engine reads JSON text.
fn text<'a>(string: &'a Bound<PyString>) -> PyResult<std::borrow::Cow<'a, str>> {
    string.to_cow().or_else(|_| {
        let units = string.call_method1("encode", ("utf-16", "surrogatepass"))?;
        Ok(units.call_method1("decode", ("utf-16", "replace"))?.extract::<String>()?.into())
    })
}
