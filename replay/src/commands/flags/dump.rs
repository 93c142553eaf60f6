//! The flags that go with `--dump`.

use clreplay_engine::internal::dump::Formats;

/// What `--dump` writes beside the raw bytes.
#[derive(Clone, Copy, clap::Args)]
pub struct DumpFormats {
    /// With --dump, also write typed NumPy arrays
    #[arg(long, requires = "dump")]
    npy: bool,
    /// With --dump, also write images as PNG
    #[arg(long, requires = "dump")]
    png: bool,
}

impl DumpFormats {
    /// Returns the formats that the flags ask for.
    pub fn into_formats(self) -> Formats {
        Formats {
            npy: self.npy,
            png: self.png,
        }
    }
}
