//! Reads the argument of `--override`: `NAME=VALUE`, a query and the answer that it is to give.

use clreplay_format::enums;
use clreplay_wire::trace::{Answer, Override};
use opencl_sys::{
    CL_DEVICE_PARENT_DEVICE, CL_DEVICE_PLATFORM, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU,
    CL_DEVICE_TYPE_CUSTOM, CL_DEVICE_TYPE_GPU,
};

/// How the names of the queries of platforms and devices begin.
const QUERY_PREFIXES: [&str; 3] = ["CL_DEVICE_", "CL_PLATFORM_", "CL_DRIVER_"];
/// The queries whose answer is a handle.
const HANDLE_QUERIES: [u32; 2] = [CL_DEVICE_PLATFORM, CL_DEVICE_PARENT_DEVICE];

/// What is wrong with an override.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// There is no `=`.
    #[error("write it as NAME=VALUE, such as CL_DEVICE_MAX_COMPUTE_UNITS=1")]
    NoValue,
    /// The name is unknown, or belongs to another kind of object.
    #[error("`{0}` is not a query of a platform or device")]
    NotAQuery(String),
    /// The query's answer is an object of the driver's.
    #[error("{0} answers with a handle, which cannot be made up")]
    AnswersWithHandle(String),
    /// The query's answer is numbers, and the value is not.
    #[error("{name} takes a number or a list of them, not `{value}`")]
    NotNumbers { name: String, value: String },
}

/// Reads `NAME=VALUE`. The value is a text, or numbers with commas between them.
pub fn parse(text: &str) -> Result<Override, ParseError> {
    let (name, value) = text.split_once('=').ok_or(ParseError::NoValue)?;
    let name = name.trim().to_uppercase();
    let is_query = QUERY_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    let Some(query) = enums::value(&name).filter(|_| is_query) else {
        return Err(ParseError::NotAQuery(name));
    };
    if HANDLE_QUERIES.contains(&query) {
        return Err(ParseError::AnswersWithHandle(name));
    }
    let answer = parse_answer(name, value)?;
    Ok(Override { query, answer })
}

fn parse_answer(name: String, value: &str) -> Result<Answer, ParseError> {
    if enums::is_text(&name) {
        return Ok(Answer::Text(value.into()));
    }
    let numbers = value.split(',').map(|part| parse_number(part.trim()));
    match numbers.collect() {
        Some(numbers) => Ok(Answer::Numbers(numbers)),
        None => Err(ParseError::NotNumbers {
            name,
            value: value.into(),
        }),
    }
}

/// Reads a number in decimal or hexadecimal, or OpenCL's name for a Boolean or a type of device.
pub fn parse_number(text: &str) -> Option<u64> {
    match text {
        "CL_TRUE" => Some(1),
        "CL_FALSE" => Some(0),
        "CL_DEVICE_TYPE_CPU" => Some(CL_DEVICE_TYPE_CPU),
        "CL_DEVICE_TYPE_GPU" => Some(CL_DEVICE_TYPE_GPU),
        "CL_DEVICE_TYPE_ACCELERATOR" => Some(CL_DEVICE_TYPE_ACCELERATOR),
        "CL_DEVICE_TYPE_CUSTOM" => Some(CL_DEVICE_TYPE_CUSTOM),
        _ => match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_may_mix_bases() {
        let parsed = parse("cl_device_max_work_item_sizes=64, 0x10,CL_TRUE").unwrap();
        assert_eq!(parsed.query, 0x1005);
        assert_eq!(parsed.answer, Answer::Numbers(vec![64, 16, 1]));
    }

    #[test]
    fn a_text_is_taken_as_it_is() {
        let parsed = parse("CL_DEVICE_NAME= 1,a=b").unwrap();
        assert_eq!(parsed.answer, Answer::Text(" 1,a=b".into()));
    }

    #[test]
    fn a_query_of_another_object_is_refused() {
        let expected = ParseError::NotAQuery("CL_MEM_SIZE".into());
        assert_eq!(parse("CL_MEM_SIZE=1"), Err(expected));
    }

    #[test]
    fn a_handle_cannot_be_made_up() {
        let expected = ParseError::AnswersWithHandle("CL_DEVICE_PLATFORM".into());
        assert_eq!(parse("CL_DEVICE_PLATFORM=0"), Err(expected));
    }
}
