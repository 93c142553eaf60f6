//! Writes memory as it is.

use clreplay_format::bundle::Reader;
use clreplay_format::element::Element;
use clreplay_format::view::View;
use std::io::{self, Write};

/// Writes a view's rows one after the other, without the bytes between them.
pub(super) fn write(file: &mut impl Write, view: &View, reader: &mut Reader) -> io::Result<()> {
    let mut bytes = Vec::new();
    for (_, window) in view.windows(Element::BYTE.size()) {
        reader.read(window, &mut bytes).map_err(io::Error::other)?;
        file.write_all(&bytes)?;
    }
    Ok(())
}
