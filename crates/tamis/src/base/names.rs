//! Finding an option's value by its name.

use crate::base::error::{Error, error};
use crate::base::shown::shown;

/// The one of `choices` called `wanted`, in any letter case.
pub(crate) fn by_name<T: Copy>(
    what: &str,
    choices: &[T],
    name: fn(T) -> &'static str,
    wanted: &str,
) -> Result<T, Error> {
    let mut choices = choices.iter().copied();
    let names = choices.clone().map(name);
    choices
        .find(|&choice| name(choice).eq_ignore_ascii_case(wanted))
        .ok_or_else(|| {
            let names = names.collect::<alloc::vec::Vec<_>>().join(", ");
            let wanted = shown(wanted);
            error!(
                InvalidOption,
                "unknown {what} {wanted:?}; choose among {names}"
            )
        })
}
