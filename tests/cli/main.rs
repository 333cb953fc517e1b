//! Tests of the command line that need nothing installed. One module for each topic.

mod support;
