//! Lets a rule's path lead through the value of a module's input.
//!
//! `walk` finds each object on the path and shows it to the rule as a block of its own, so that the operations work on
//! it as on any other. `object` writes their edits back. A value that is not written out is wrapped in `merge` and `for`
//! once, later rules edit that wrapper, and `tidy` gives it its final form.

mod check;
mod object;
mod shape;
mod tidy;
mod walk;

pub use check::TypeCheck;
pub use shape::Shape;
pub use tidy::tidy;
pub use walk::{Visit, each_object};
