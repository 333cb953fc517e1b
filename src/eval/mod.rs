//! Works out what Terraform would make of an expression, as far as that is certain without running it.

mod case;
mod fold;
mod function_table;
mod functions;
mod prefix;
mod simplify;
#[cfg(test)]
mod tests;

pub use fold::{Environment, evaluate, instantiate};
pub use function_table::{Property, properties, pure_functions};
pub use simplify::simplify;
