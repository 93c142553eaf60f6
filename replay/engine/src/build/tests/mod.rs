//! Tests of editing, checking and laying out programs. None needs a compiler.

mod edits;
mod layouts;
mod mirror;
mod policy;
mod project;
mod signature;
mod support;
mod vendor;
mod windows;
