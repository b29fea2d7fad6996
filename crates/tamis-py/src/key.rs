//! One key, in the form in which Python, NumPy or Arrow holds it.

use pyo3::PyTypeInfo;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyString, PyType};

#[derive(Clone, Copy)]
pub enum Key<'a> {
    Null,
    /// Sign-extended, if it was signed.
    Int(u64),
    /// An integer that a null in its column turned into a float of so many binary digits.
    Float {
        value: f64,
        digits: u32,
    },
    Str(&'a str),
    Bytes(&'a [u8]),
    /// An item of a NumPy `U` array: code points, then zeros.
    PaddedUtf32(&'a [u8]),
    /// An item of a NumPy `S` array: bytes, then zeros.
    PaddedBytes(&'a [u8]),
}

/// The key that `object` is, if that is quickly told: it is exactly an int or a str.
#[inline(always)]
pub fn quick_key<'a>(object: &'a Bound<'_, PyAny>) -> Option<Key<'a>> {
    // Under the stable ABI only the test for an exact type is not a call, and a cast that fails is two.
    if object.get_type_ptr() == PyInt::type_object_raw(object.py()) {
        return widened(object.cast_exact().ok()?).map(Key::Int);
    }
    let text = object.cast_exact::<PyString>().ok()?.to_str().ok()?;
    Some(Key::Str(text))
}

/// Calls `then` with the key that `object` is. Any Python code has run by then.
#[inline(always)]
pub fn with_key<R>(
    object: &Bound<'_, PyAny>,
    then: impl FnOnce(Key<'_>) -> PyResult<R>,
) -> PyResult<R> {
    let mut converted = None;
    then(match quick_key(object) {
        Some(key) => key,
        None => other_key(object, &mut converted)?,
    })
}

/// `converted` keeps alive the plain object that stands for an unusual one.
fn other_key<'a, 'py>(
    object: &'a Bound<'py, PyAny>,
    converted: &'a mut Option<Bound<'py, PyAny>>,
) -> PyResult<Key<'a>> {
    static PLAIN_KEY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if let Some(key) = plain_key(object)? {
        return Ok(key);
    }
    let convert = PLAIN_KEY.import(object.py(), "tamis._keys", "plain_key")?;
    let converted = converted.insert(convert.call1((object,))?);
    match plain_key(converted)? {
        Some(key) => Ok(key),
        None => converted
            .extract()
            .map(|(value, digits)| Key::Float { value, digits }),
    }
}

fn plain_key<'a>(object: &'a Bound<'_, PyAny>) -> PyResult<Option<Key<'a>>> {
    static NUMPY_INT64: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    Ok(Some(if let Ok(bytes) = object.cast::<PyBytes>() {
        Key::Bytes(bytes.as_bytes())
    } else if object.is_none() {
        Key::Null
    } else if let Ok(string) = object.cast::<PyString>() {
        Key::Str(string.to_str()?)
    } else if object.is_instance_of::<PyBool>() {
        return Ok(None);
    } else if let Ok(int) = object.cast::<PyInt>() {
        let too_wide = || PyValueError::new_err("an integer key is from -2**63 to 2**64 - 1");
        Key::Int(widened(int).ok_or_else(too_wide)?)
    } else if let Ok(float) = object.cast::<PyFloat>() {
        Key::Float {
            value: float.value(),
            digits: f64::MANTISSA_DIGITS,
        }
    } else if object.is_exact_instance(NUMPY_INT64.import(object.py(), "numpy", "int64")?) {
        Key::Int(object.extract::<i64>()?.cast_unsigned())
    } else {
        return Ok(None);
    }))
}

#[inline(always)]
#[allow(unsafe_code)]
fn widened(int: &Bound<'_, PyInt>) -> Option<u64> {
    // `extract::<i64>` would raise and drop an exception for half of all 64-bit hashes.
    let mut overflow = 0;
    // SAFETY: `int` is a live integer, for which the call cannot fail, and the thread is attached.
    let signed = unsafe { pyo3::ffi::PyLong_AsLongLongAndOverflow(int.as_ptr(), &mut overflow) };
    if overflow == 0 {
        return Some(signed.cast_unsigned());
    }
    int.extract().ok()
}
