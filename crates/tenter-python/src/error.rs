//! The engine's errors, as the package's exceptions.

use pyo3::{PyErr, import_exception};
use tenter_engine::Error;

import_exception!(tenter._errors, TenterError);
import_exception!(tenter._errors, EventError);
import_exception!(tenter._errors, LimitError);
import_exception!(tenter._errors, OptionsError);
import_exception!(tenter._errors, ConfigError);
import_exception!(tenter._errors, ClosedError);

pub(crate) fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Event(_) => EventError::new_err(message),
        Error::Limit(_) => LimitError::new_err(message),
        Error::Options(_) => OptionsError::new_err(message),
        Error::Unusable { .. } => ConfigError::new_err(message),
        Error::Io { source, .. } => ConfigError::new_err(format!("{message}: {source}")),
        Error::Closed => ClosedError::new_err(message),
        _ => TenterError::new_err(message),
    }
}
