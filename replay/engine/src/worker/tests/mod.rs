//! Tests of the worker on fake devices. Each goes through the client, the server and all between.

mod build_cache;
mod build_needs;
mod devices;
mod faults;
mod kept_memory;
mod launch_needs;
mod placement;
mod pool;
mod scans;
mod support;
mod waiting;
