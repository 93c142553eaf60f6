//! Tests of the worker on fake devices. Each goes through the client, the server and all between.

mod build_cache;
mod build_needs;
mod devices;
mod faults;
mod launch_needs;
mod placement;
mod support;
mod waiting;
