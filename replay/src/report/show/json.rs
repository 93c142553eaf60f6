//! Values and statistics in JSON.
//!
//! A scalar is a number where any reader keeps it exactly, and otherwise the text that reports have
//! for it: an infinity, a NaN with its bits, or an integer beyond 2^53.

use super::value;
use clreplay_engine::internal::values::{Row, Statistics, Summary, Value, ValueType};
use clreplay_format::element::Scalar;
use serde::{Serialize, Serializer};

/// A double holds every integer whose magnitude is below this.
const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// The bits of a value of a scalar type.
struct JsonScalar(Scalar, u64);

impl Serialize for JsonScalar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let JsonScalar(scalar, bits) = *self;
        let number = scalar.value(bits);
        if scalar.is_float() && number.is_finite() {
            serializer.serialize_f64(number)
        } else if number.abs() < EXACT_INTEGERS {
            serializer.serialize_i64(number as i64)
        } else {
            serializer.serialize_str(&scalar.show(bits))
        }
    }
}

/// A scalar, an array of a vector's lanes, or text for a pointer or for unknown bytes.
pub struct JsonValue<'a>(pub Value<'a>);

impl Serialize for JsonValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Number(element, bytes) => {
                let lane = |bytes| JsonScalar(element.scalar, element.scalar.bits(bytes));
                if element.lanes == 1 {
                    return lane(bytes).serialize(serializer);
                }
                serializer.collect_seq(bytes.chunks_exact(element.scalar.size()).map(lane))
            }
            Value::Pointer(..) => serializer.serialize_str(&value::describe(self.0)),
            Value::Bytes(bytes) => serializer.serialize_str(&value::in_hex(bytes)),
        }
    }
}

/// Returns the name of a type, which unknown bytes lack.
pub fn type_name(value_type: ValueType) -> Option<String> {
    (value_type != ValueType::Bytes).then(|| value_type.to_string())
}

/// One value of `--print`.
#[derive(Serialize)]
pub struct JsonRow<'a> {
    name: &'a str,
    index: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pixel: Option<[u64; 3]>,
    #[serde(rename = "type")]
    type_name: Option<String>,
    before: JsonValue<'a>,
    after: Option<JsonValue<'a>>,
    changed: bool,
}

impl<'a> From<Row<'a>> for JsonRow<'a> {
    fn from(row: Row<'a>) -> JsonRow<'a> {
        JsonRow {
            name: row.name,
            index: row.index,
            pixel: row.pixel,
            type_name: type_name(row.before.value_type()),
            before: JsonValue(row.before),
            after: row.after.map(JsonValue),
            changed: row.is_changed(),
        }
    }
}

/// One field of `--stats`.
#[derive(Serialize)]
pub struct JsonStatistics {
    name: String,
    argument: Option<usize>,
    #[serde(rename = "type")]
    type_name: Option<String>,
    in_union: bool,
    count: u64,
    before: Figures,
    after: Option<Figures>,
}

impl From<Statistics> for JsonStatistics {
    fn from(field: Statistics) -> JsonStatistics {
        let figures = |summary| Figures::of(summary, field.value_type);
        JsonStatistics {
            argument: field.argument,
            type_name: type_name(field.value_type),
            in_union: field.is_in_union,
            count: field.before.count,
            before: figures(&field.before),
            after: field.after.as_ref().map(figures),
            name: field.name,
        }
    }
}

#[derive(Serialize)]
struct Figures {
    least: Option<JsonScalar>,
    greatest: Option<JsonScalar>,
    mean: Option<f64>,
    zeros: u64,
    nans: Option<u64>,
    infinities: Option<u64>,
}

impl Figures {
    fn of(summary: &Summary, value_type: ValueType) -> Figures {
        let scalar = |bits| JsonScalar(summary.scalar, bits);
        // Nothing says whether bytes of unknown type hold a NaN.
        let is_known = value_type != ValueType::Bytes;
        Figures {
            least: summary.least().map(scalar),
            greatest: summary.greatest().map(scalar),
            mean: summary.mean(),
            zeros: summary.zeros,
            nans: is_known.then_some(summary.nans),
            infinities: is_known.then_some(summary.infinities),
        }
    }
}
