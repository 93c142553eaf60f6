//! The tables and summaries of `clreplay trace`.
