//! Works out what Terraform would make of an expression, as far as that is certain without running it.

mod calls;
mod case;
mod fold;
mod function_table;
mod functions;
mod logic;
mod objects;
mod prefix;
#[cfg(test)]
mod tests;

pub use fold::{Environment, evaluate, instantiate, simplify};
pub use function_table::{Property, properties, pure_functions};
