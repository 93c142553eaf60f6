//! NumPy's description of a type, with every field at the offset that it has in memory.

use clreplay_format::element::{Element, Scalar};
use clreplay_format::types::{DataType, Kind, Member};
use npyz::{DType, Field};

/// The field that holds the lanes of a 3-vector in an array, where each needs its padding.
const LANES_OF_3_VECTOR: &str = "xyz";

/// Returns NumPy's little-endian type for a scalar.
pub(super) fn of_scalar(scalar: Scalar) -> DType {
    plain(match scalar {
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
    })
}

/// Returns NumPy's type for all the bytes of a type. A pointer is its address.
pub(super) fn of(data_type: &DataType) -> DType {
    let size = data_type.size();
    match data_type.kind() {
        Kind::Number(element) if lanes_size(element) < size => {
            let lanes = Member {
                name: LANES_OF_3_VECTOR.into(),
                offset: 0,
                of_type: data_type.clone(),
            };
            record([lanes], size)
        }
        Kind::Number(element) => lanes(element),
        Kind::Array { element, length } => DType::Array(length, of(&element).into()),
        Kind::Struct(members) => record(members, size),
        Kind::Union(members) => {
            // The fields of a file cannot overlap, so the first of the largest members stands for
            // them all.
            let last_first = members.into_iter().rev();
            record(last_first.max_by_key(|it| it.of_type.size()), size)
        }
        Kind::Pointer { .. } => plain(&format!("<u{size}")),
        Kind::Opaque => DType::Array(size, of_scalar(Scalar::Uchar).into()),
    }
}

/// Returns a record of this size, whose members are in the order of their offsets.
fn record(members: impl IntoIterator<Item = Member>, size: u64) -> DType {
    let mut fields = Vec::new();
    let mut end = 0;
    for member in members.into_iter().filter(|it| it.of_type.size() > 0) {
        fields.extend(padding(member.offset - end));
        let (dtype, dtype_size) = match member.of_type.element() {
            Some(element) => (lanes(element), lanes_size(element)),
            None => (of(&member.of_type), member.of_type.size()),
        };
        let name = member.name;
        fields.push(Field { name, dtype });
        end = member.offset + dtype_size;
    }
    fields.extend(padding(size - end));
    DType::Record(fields)
}

/// Returns a field without a name, which NumPy reads as a gap between fields.
fn padding(size: u64) -> Option<Field> {
    (size > 0).then(|| Field {
        name: String::new(),
        dtype: plain(&format!("|V{size}")),
    })
}

/// Returns the type of a scalar or a vector, without the padding of a 3-vector.
fn lanes(element: Element) -> DType {
    let scalar = of_scalar(element.scalar);
    match element.lanes {
        1 => scalar,
        lanes => DType::Array(lanes.into(), scalar.into()),
    }
}

fn lanes_size(element: Element) -> u64 {
    element.scalar.size() as u64 * u64::from(element.lanes)
}

fn plain(name: &str) -> DType {
    DType::Plain(name.parse().expect("it is one of NumPy's types"))
}
