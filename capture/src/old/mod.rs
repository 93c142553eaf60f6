// OLD: the library that the exported functions still lead to.
#![allow(unsafe_code)]

mod capture;
mod entry;
mod objects;
mod os;
mod trace;
