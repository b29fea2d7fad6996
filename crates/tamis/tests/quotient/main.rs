//! The quotient and window filters. What holds for every kind is tested in `library`.

mod damage;
mod model;
mod refusals;
mod sizes;
mod streams;
mod support;
mod window;
