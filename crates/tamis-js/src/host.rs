//! What the module asks of `js/host.js`, and how errors and warnings get there.

use alloc::string::{String, ToString};

use tamis::binding::{Printing, Unicode, Warning};
use tamis::{Error, ErrorKind};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "./host.js")]
extern "C" {
    #[wasm_bindgen(js_name = makeError)]
    fn make_error(class: &str, message: &str) -> JsValue;

    #[wasm_bindgen(js_name = setFlags)]
    fn set_flags(error: &JsValue, flags: &[u8]);

    #[wasm_bindgen(js_name = keepFailure)]
    fn keep_failure(error: JsValue);

    #[wasm_bindgen(js_name = keepWarning)]
    fn keep_warning(message: &str);

    #[wasm_bindgen(js_name = copyFrom)]
    pub fn copy_from(source: &JsValue, target: &mut [u8]);

    #[wasm_bindgen(js_name = setFact)]
    pub fn set_fact(facts: &JsValue, name: &str, value: JsValue);

    #[wasm_bindgen(js_name = foldCase)]
    fn fold_case(text: &str) -> String;

    #[wasm_bindgen(js_name = domainToAscii)]
    fn domain_to_ascii(name: &str) -> Option<String>;

    #[wasm_bindgen(js_name = printNumber)]
    fn print_number(number: f64, has_exponent: bool, decimals: Option<usize>) -> String;

    fn quote(text: &str) -> String;
}

/// Lends the library what JavaScript has, and what would make the download several times as large.
#[wasm_bindgen(start)]
fn lend() {
    static UNICODE: Unicode = Unicode {
        fold: fold_case,
        to_ascii: domain_to_ascii,
    };
    static PRINTING: Printing = Printing {
        float: print_number,
        quoted: quote,
    };
    UNICODE.install();
    PRINTING.install();
}

/// An exception for JavaScript to throw.
pub struct Failure(JsValue);

pub type Result<T> = core::result::Result<T, Failure>;

impl Failure {
    pub fn of_range(message: &str) -> Self {
        Self(make_error("RangeError", message))
    }

    pub fn with_flags(self, flags: &[u8]) -> Self {
        set_flags(&self.0, flags);
        self
    }
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        use ErrorKind::{
            Incompatible, InvalidFile, KeyMismatch, NewerFormat, NoSuchOption, WrongKind,
        };
        let class = match error.kind() {
            KeyMismatch | Incompatible | WrongKind | NoSuchOption => "TypeError",
            InvalidFile | NewerFormat => "Error",
            _ => "RangeError",
        };
        let mut message = error.to_string();
        if error.kind() == ErrorKind::NotFound {
            message += "; { force: true } removes the others";
        }
        Self(make_error(class, &message))
    }
}

impl From<Failure> for JsValue {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

pub fn keep(failure: Failure) {
    keep_failure(failure.0);
}

pub fn warn(warning: Warning) {
    keep_warning(&warning.to_string());
}
