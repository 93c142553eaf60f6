//! `clreplay export`: the programs that it writes are compiled and run.

mod agreement;
mod alignment;
mod cases;
mod lacks;
mod pools;
mod programs;
mod usage;
