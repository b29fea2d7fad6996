//! Handing a vector to NumPy without a copy.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyDict;

/// Owns the memory of a NumPy array, which keeps it as its base.
#[pyclass(frozen, module = "tamis._native")]
struct Memory {
    /// Held to be dropped, and never read: NumPy may write anything there.
    _items: Box<dyn Send + Sync>,
    address: usize,
    length: usize,
    type_code: &'static str,
}

#[pymethods]
impl Memory {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (interface, read_only) = (PyDict::new(py), false);
        interface.set_item("version", 3)?;
        interface.set_item("shape", (self.length,))?;
        interface.set_item("typestr", self.type_code)?;
        interface.set_item("data", (self.address, read_only))?;
        Ok(interface)
    }
}

pub trait Item: Copy + Send + Sync + 'static {
    /// NumPy's name for the type.
    const TYPE_CODE: &'static str;
}

impl Item for bool {
    const TYPE_CODE: &'static str = "|b1";
}

impl Item for u64 {
    const TYPE_CODE: &'static str = if cfg!(target_endian = "little") {
        "<u8"
    } else {
        ">u8"
    };
}

impl Item for i64 {
    const TYPE_CODE: &'static str = if cfg!(target_endian = "little") {
        "<i8"
    } else {
        ">i8"
    };
}

pub fn to_numpy<T: Item>(py: Python<'_>, mut items: Vec<T>) -> PyResult<Bound<'_, PyAny>> {
    static AS_ARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let memory = Memory {
        address: items.as_mut_ptr().expose_provenance(),
        length: items.len(),
        type_code: T::TYPE_CODE,
        _items: Box::new(items),
    };
    AS_ARRAY.import(py, "numpy", "asarray")?.call1((memory,))
}
