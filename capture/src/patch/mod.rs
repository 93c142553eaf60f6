//! Changes calls, as `clreplay trace` asks.
