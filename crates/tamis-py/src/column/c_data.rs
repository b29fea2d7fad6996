//! Importing a column through Arrow's C data interface, as its PyCapsule protocol exports it.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::NonNull;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::{make_array, new_null_array};
use arrow_schema::DataType;
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::arrow::{Items, check_type, unsupported};
use super::{Chunk, no_columns};

/// The interface's `ArrowArrayStream`. arrow-rs reads only streams of tables, and hides the fields.
#[repr(C)]
struct Stream {
    get_schema: unsafe extern "C" fn(*mut Self, *mut FFI_ArrowSchema) -> c_int,
    get_next: unsafe extern "C" fn(*mut Self, *mut FFI_ArrowArray) -> c_int,
    get_last_error: unsafe extern "C" fn(*mut Self) -> *const c_char,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

/// The chunks of `column`, which share its memory; `None` if it exports none.
pub fn import(column: &Bound<'_, PyAny>) -> PyResult<Option<Vec<Chunk>>> {
    let py = column.py();
    if let Some(export) = column.getattr_opt(intern!(py, "__arrow_c_array__"))? {
        let (schema, array) = export.call0()?.extract()?;
        return Ok(Some(vec![import_array(&schema, &array)?]));
    }
    let export = column.getattr_opt(intern!(py, "__arrow_c_stream__"))?;
    export
        .map(|export| import_stream(export.call0()?.cast()?))
        .transpose()
}

fn import_array(schema: &Bound<'_, PyCapsule>, array: &Bound<'_, PyCapsule>) -> PyResult<Chunk> {
    let schema_pointer = schema.pointer_checked(Some(c"arrow_schema"))?;
    // SAFETY: a capsule of that name holds an `ArrowSchema` for as long as it lives.
    let (data_type, items) = key_type(unsafe { schema_pointer.cast().as_ref() })?;
    let array_pointer = array.pointer_checked(Some(c"arrow_array"))?;
    // SAFETY: a capsule of that name holds an `ArrowArray`, which its consumer may move out.
    let array = unsafe { FFI_ArrowArray::from_raw(array_pointer.cast().as_ptr()) };
    if array.is_released() {
        return Err(read_already());
    }
    // SAFETY: the array is not released, and was exported with the schema.
    unsafe { chunk(array, data_type, &items) }
}

/// The stream stays in its capsule, which releases it. The arrays outlive it.
fn import_stream(capsule: &Bound<'_, PyCapsule>) -> PyResult<Vec<Chunk>> {
    let stream = capsule
        .pointer_checked(Some(c"arrow_array_stream"))?
        .cast::<Stream>()
        .as_ptr();
    // SAFETY: a capsule of that name holds an `ArrowArrayStream`.
    if unsafe { (*stream).release }.is_none() {
        return Err(read_already());
    }
    let check = |status: c_int| {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: the stream is not released, and its last call failed.
        let message = NonNull::new(unsafe { ((*stream).get_last_error)(stream) }.cast_mut());
        // SAFETY: the message is a C string that lasts until the next call.
        let message =
            message.map(|text| unsafe { CStr::from_ptr(text.as_ptr()) }.to_string_lossy());
        Err(PyValueError::new_err(format!(
            "the Arrow stream failed: {}",
            message.unwrap_or_default()
        )))
    };

    let mut schema = FFI_ArrowSchema::empty();
    // SAFETY: the stream is not released, and `schema` is empty.
    check(unsafe { ((*stream).get_schema)(stream, &mut schema) })?;
    let ((data_type, items), mut chunks) = (key_type(&schema)?, Vec::new());
    loop {
        let mut array = FFI_ArrowArray::empty();
        // SAFETY: the stream is not released, and `array` is empty.
        check(unsafe { ((*stream).get_next)(stream, &mut array) })?;
        if array.is_released() {
            return Ok(chunks);
        }
        // SAFETY: every array of a stream has the stream's schema.
        chunks.push(unsafe { chunk(array, data_type.clone(), &items) }?);
    }
}

/// The type of the arrays, and what the items of each part are.
fn key_type(schema: &FFI_ArrowSchema) -> PyResult<(DataType, Vec<Items>)> {
    if schema.release().is_none() {
        return Err(read_already());
    }
    let own = items_of(schema)?;
    let data_type = DataType::try_from(schema).map_err(|_| unsupported(schema.format()))?;
    let items = match &data_type {
        DataType::Struct(fields) if fields.is_empty() => return Err(no_columns()),
        DataType::Struct(fields) => {
            (fields.iter()).try_for_each(|field| check_type(field.data_type()))?;
            schema.children().map(items_of).collect::<PyResult<_>>()?
        }
        other => check_type(other).map(|()| vec![own])?,
    };
    Ok((data_type, items))
}

/// Other extension types store something else as integers or bytes: periods, booleans, pointers.
fn items_of(schema: &FFI_ArrowSchema) -> PyResult<Items> {
    let mut items = Items::AsTyped;
    for level in std::iter::successors(Some(schema), |level| level.dictionary()) {
        match level
            .metadata()
            .map_err(invalid)?
            .get("ARROW:extension:name")
        {
            Some(name) if name == "arrow.uuid" => items = Items::Uuids,
            Some(name) => return Err(unsupported(name)),
            None => {}
        }
    }
    Ok(items)
}

/// # Safety
///
/// `array` follows the C data interface, and is of `data_type`.
unsafe fn chunk(array: FFI_ArrowArray, data_type: DataType, items: &[Items]) -> PyResult<Chunk> {
    // polars gives a column of nulls a buffer, which arrow-rs refuses.
    if data_type.is_null() {
        return Chunk::new(new_null_array(&data_type, array.len()), items).map_err(invalid);
    }
    // SAFETY: the caller's promise.
    let data = unsafe { from_ffi_and_data_type(array, data_type) }.map_err(invalid)?;
    Chunk::new(make_array(data), items).map_err(invalid)
}

/// Whoever takes a structure out of its capsule marks it released. Its other fields then dangle.
fn read_already() -> PyErr {
    PyValueError::new_err("the Arrow data has been read already")
}

fn invalid(error: arrow_schema::ArrowError) -> PyErr {
    PyValueError::new_err(error.to_string())
}
