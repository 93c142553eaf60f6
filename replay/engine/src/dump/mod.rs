//! Writes a state of a launch's memory to files, for `--dump`.
//!
//! Each memory argument gets a `.bin` file with its raw bytes. On request it also gets a typed
//! NumPy array and, if it is an image, a PNG.

mod folder;
mod npy;
mod png;

pub use clreplay_wire::trace::dump::file_name;
pub use folder::{DumpError, Formats, Note, folder_name, write_memory};

// OLD
pub mod pixels {
    use crate::compare::pixels::PixelFormat;
    pub struct Format {
        inner: PixelFormat,
        pub range: (f64, f64),
    }
    impl Format {
        pub fn of(shape: &clreplay_format::image::ImageShape) -> Option<Format> {
            Some(Format {
                inner: PixelFormat::of(shape)?,
                range: (0.0, 1.0),
            })
        }
        pub fn widen(&mut self, pixels: &[u8]) {
            self.inner.fit_scale_to(pixels);
            self.range = (self.inner.scale().black, self.inner.scale().white);
        }
        pub fn colour(&self, pixel: &[u8]) -> [f64; 4] {
            self.inner.rgba(pixel)
        }
    }
}

// OLD
pub fn write(
    folder: &std::path::Path,
    launch: &clreplay_format::launch::Launch,
    side: crate::compare::Side,
    formats: Formats,
    checks: &[(String, crate::rules::Check)],
) -> anyhow::Result<()> {
    let checks: Vec<_> = checks.iter().map(|it| it.1.clone()).collect();
    for note in write_memory(folder, launch, side.state(), formats, &checks)? {
        eprintln!("clreplay: {note}");
    }
    Ok(())
}
