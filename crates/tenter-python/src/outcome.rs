//! An outcome, converted only as far as it is read.

use pyo3::prelude::*;
use pythonize::pythonize;

#[pyclass(frozen, module = "tenter._native")]
pub(crate) struct Outcome(pub(crate) Box<tenter_engine::Outcome>);

#[pymethods]
impl Outcome {
    /// One field of the JSON form. Reading the verdict does not pay for the hooks' output.
    fn field<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        macro_rules! among {
            ($($field:ident)*) => {
                match name {
                    $(stringify!($field) => Ok(pythonize(py, &self.0.$field)?),)*
                    _ => pythonize(py, &self.0.extras)?.get_item(name),
                }
            };
        }
        among!(
            event verdict blocked halt permission because reason unsure updated_input updated_output
            for_model for_user for_nobody hooks findings
        )
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0)?)
    }
}
