//! Options from JavaScript, and facts to it.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use tamis::Builder;
use tamis::binding::Value;
use wasm_bindgen::JsValue;

use crate::host::{Failure, Result};

const MAX_SAFE_INTEGER: u64 = (1 << f64::MANTISSA_DIGITS) - 1;

pub fn options(names: Vec<String>, values: Vec<JsValue>) -> Result<Builder> {
    let mut options = Builder::new();
    for (name, value) in names.iter().zip(values) {
        options = options.option(name, from_js(name, value)?)?;
    }
    Ok(options)
}

/// The option `name`, whose `value` is a string, a boolean, a number or a `BigInt`.
fn from_js(name: &str, value: JsValue) -> Result<Value<'static>> {
    let out_of_range = |advice| Failure::of_range(&format!("{name}: it is out of range{advice}"));
    if let Some(text) = value.as_string() {
        return Ok(text.into());
    }
    if let Some(flag) = value.as_bool() {
        return Ok(flag.into());
    }
    match value.as_f64() {
        Some(number) if number as i64 as f64 != number => Ok(number.into()),
        Some(..0.0) => Err(out_of_range("")),
        Some(number) if number as u64 <= MAX_SAFE_INTEGER => Ok((number as u64).into()),
        Some(_) => Err(out_of_range(" for a number; pass a BigInt")),
        None => (u64::try_from(value).map(Value::Int)).map_err(|_| out_of_range("")),
    }
}

/// An integer is a `BigInt` only if it must be, since `JSON.stringify` refuses those.
pub fn to_js(value: Value<'_>) -> JsValue {
    match value {
        Value::None => JsValue::NULL,
        Value::Bool(flag) => flag.into(),
        Value::Int(number @ ..=MAX_SAFE_INTEGER) => (number as f64).into(),
        Value::Int(number) => number.into(),
        Value::Float(number) => number.into(),
        Value::Ints(numbers) => Vec::from_iter(numbers.into_iter().map(|n| to_js(n.into()))).into(),
        text => text.to_string().into(),
    }
}
