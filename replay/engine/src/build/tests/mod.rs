//! Tests of editing, checking and laying out programs. None needs a compiler.

mod edits;
mod layouts;
mod many_kernels;
mod mirror;
mod policy;
mod project;
mod signature;
mod support;
mod vendor;
mod windows;
