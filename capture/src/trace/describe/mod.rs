//! Calls and their results in words, for the log of calls and for leaks.
//!
//! How an argument is shown follows from the kind that the table gives its parameter.

mod arguments;
mod results;
mod words;

pub use arguments::call;
pub use results::result;
