//! Writes memory as a NumPy array.

use super::dtype;
use super::raw;
use clreplay_format::bundle::Reader;
use clreplay_format::element::Element;
use clreplay_format::types::DataType;
use clreplay_format::view::View;
use npyz::{DType, WriterBuilder};
use std::io::{self, Write};

/// Writes the elements of a view as an `.npy` file. The padding of 3-vectors is left out.
pub(super) fn write(
    file: &mut impl Write,
    view: &View,
    reader: &mut Reader,
    element: Element,
) -> io::Result<()> {
    let shape = array_shape(view, element);
    write_header(file, dtype::of_scalar(element.scalar), &shape)?;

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

/// Does what [`write()`] does for elements of any type. Structs keep their padding, so that each
/// field has the offset that it has in memory.
pub(super) fn write_typed(
    file: &mut impl Write,
    view: &View,
    reader: &mut Reader,
    data_type: &DataType,
) -> io::Result<()> {
    if let Some(element) = data_type.element() {
        return write(file, view, reader, element);
    }
    // The lengths of an array belong to the file's shape, and not to its type.
    let mut shape = vec![view.bytes() / data_type.size()];
    let mut innermost = dtype::of(data_type);
    while let DType::Array(length, element) = innermost {
        shape.push(length);
        innermost = *element;
    }
    write_header(file, innermost, &shape)?;
    raw::write(file, view, reader)
}

fn write_header(file: &mut impl Write, dtype: DType, shape: &[u64]) -> io::Result<()> {
    npyz::WriteOptions::new_header_only()
        .dtype(dtype)
        .shape(shape)
        .writer(file)
        .write_header_only()?;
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
