//! The decision table of verdicts, with a test for each row. They run on the fake device.

mod doubts;
mod edits;
mod expectations;
mod history;
mod idle;
mod misplaced_doubts;
mod one_run;
mod repeats;
mod scene;
mod variables;
mod vendors;
