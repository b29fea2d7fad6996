//! Viewing a NumPy array as an Arrow array.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use arrow_array::make_array;
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_schema::{DataType, TimeUnit};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;

use super::Chunk;
use super::arrow::{Items, unsupported};

/// `values` is contiguous and in the machine's byte order. `validity` has a bit for each.
/// `is_utc` says that timestamps are instants, which NumPy cannot.
pub fn import(
    values: &Bound<'_, PyAny>,
    validity: Option<PyBuffer<u8>>,
    is_utc: bool,
) -> PyResult<Chunk> {
    let py = values.py();
    let dtype = values.getattr(intern!(py, "dtype"))?;
    let kind: char = dtype.getattr(intern!(py, "kind"))?.extract()?;
    let data_type = match (kind, dtype.getattr(intern!(py, "itemsize"))?.extract()?) {
        ('i', 1) => DataType::Int8,
        ('i', 2) => DataType::Int16,
        ('i', 4) => DataType::Int32,
        ('i', 8) => DataType::Int64,
        ('u', 1) => DataType::UInt8,
        ('u', 2) => DataType::UInt16,
        ('u', 4) => DataType::UInt32,
        ('u', 8) => DataType::UInt64,
        ('f', 2) => DataType::Float16,
        ('f', 4) => DataType::Float32,
        ('f', 8) => DataType::Float64,
        ('M', _) => {
            let timestamp = |unit| DataType::Timestamp(unit, is_utc.then(|| "UTC".into()));
            match dtype.getattr(intern!(py, "name"))?.extract()? {
                "datetime64[D]" => DataType::Int64,
                "datetime64[s]" => timestamp(TimeUnit::Second),
                "datetime64[ms]" => timestamp(TimeUnit::Millisecond),
                "datetime64[us]" => timestamp(TimeUnit::Microsecond),
                "datetime64[ns]" => timestamp(TimeUnit::Nanosecond),
                other => return Err(unsupported(other)),
            }
        }
        ('S' | 'U' | 'V', size @ 1..) if dtype.getattr(intern!(py, "names"))?.is_none() => {
            DataType::FixedSizeBinary(size)
        }
        _ => return Err(unsupported(dtype)),
    };
    let items = match (kind, &data_type) {
        ('S', _) => Items::PaddedBytes,
        ('U', _) => Items::PaddedUtf32,
        ('M', DataType::Int64) => Items::Days,
        _ => Items::AsTyped,
    };
    let data = ArrayData::builder(data_type)
        .len(values.len()?)
        .add_buffer(share(
            values
                .call_method1(intern!(py, "view"), ("u1",))?
                .extract()?,
        )?)
        .null_bit_buffer(validity.map(share).transpose()?)
        .align_buffers(true)
        .build()
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(Chunk::of_values(make_array(data), items))
}

#[allow(unsafe_code)]
fn share(owner: PyBuffer<u8>) -> PyResult<Buffer> {
    let bytes = owner.as_slice_ptr();
    let bytes = bytes.ok_or_else(|| PyValueError::new_err("the array is not contiguous"))?;
    // SAFETY: the bytes stay where they are until `owner` is dropped. As with NumPy's
    // own functions, the caller's other threads must not write to them during the call.
    Ok(unsafe {
        Buffer::from_custom_allocation(bytes.cast(), bytes.len(), Arc::new(AssertUnwindSafe(owner)))
    })
}
