//! `clreplay export`: the programs that it writes are compiled and run.

mod agreement;
mod agreement_on_fields;
mod alignment;
mod cases;
mod lacks;
mod pools;
mod programs;
mod usage;
