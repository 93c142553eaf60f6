//! Writes an argument as a NumPy array.

use clreplay_format::bundle::Reader;
use clreplay_format::element::{Element, Scalar};
use clreplay_format::view::View;
use npyz::WriterBuilder;
use std::io::{self, Write};

/// Writes the elements of a view as an `.npy` file. The padding of 3-vectors is left out.
pub(super) fn write(
    file: &mut impl Write,
    view: &View,
    reader: &mut Reader,
    element: Element,
) -> io::Result<()> {
    npyz::WriteOptions::new_header_only()
        .dtype(dtype(element.scalar))
        .shape(&array_shape(view, element))
        .writer(&mut *file)
        .write_header_only()?;

    let size = element.size();
    let lanes_size = element.scalar.size() * usize::from(element.lanes);
    let mut bytes = Vec::new();
    for (_, window) in view.windows(size) {
        reader.read(window, &mut bytes).map_err(io::Error::other)?;
        if lanes_size == size {
            file.write_all(&bytes)?;
        } else {
            for padded in bytes.chunks_exact(size) {
                file.write_all(&padded[..lanes_size])?;
            }
        }
    }
    Ok(())
}

/// Returns the array's dimensions, the outermost first. A vector's lanes are the innermost.
fn array_shape(view: &View, element: Element) -> Vec<u64> {
    let mut dimensions = match &view.shape {
        Some(image) if image.pixel_size == element.size() as u64 => {
            let region = &image.region[..image.kind.dimensions()];
            region.iter().rev().copied().collect()
        }
        _ => vec![view.elements(element.size())],
    };
    if element.lanes > 1 {
        dimensions.push(element.lanes.into());
    }
    dimensions
}

/// Returns NumPy's little-endian type for a scalar.
fn dtype(scalar: Scalar) -> npyz::DType {
    let name = match scalar {
        Scalar::Char => "|i1",
        Scalar::Uchar => "|u1",
        Scalar::Short => "<i2",
        Scalar::Ushort => "<u2",
        Scalar::Int => "<i4",
        Scalar::Uint => "<u4",
        Scalar::Long => "<i8",
        Scalar::Ulong => "<u8",
        Scalar::Half => "<f2",
        Scalar::Float => "<f4",
        Scalar::Double => "<f8",
    };
    npyz::DType::Plain(name.parse().expect("it is one of NumPy's types"))
}
