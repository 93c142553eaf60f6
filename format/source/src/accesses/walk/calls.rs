//! Follows calls: of the source's own functions, and of those built-in ones that use memory or
//! that indices are made with.

use super::values::{Pointer, Value};
use super::walker::Walker;
use crate::accesses::notes::Direction;

/// What a built-in function does.
enum BuiltIn {
    /// It gives an integer for integers, and touches nothing.
    Arithmetic,
    /// It says where the work-item is, or how large an image is.
    Query,
    /// It moves a vector of so many elements, whose place is known if that number is.
    Vector(Direction, Option<u64>),
    Image(Direction),
    Atomic(&'static [Direction]),
    /// It may make the writes of other work-items visible, or do anything else.
    Other,
}

impl BuiltIn {
    fn named(name: &str) -> BuiltIn {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|it| name.starts_with(it));
        match name {
            "min" | "max" | "clamp" | "mul24" | "mad24" => BuiltIn::Arithmetic,
            _ if starts(&["get_", "prefetch"]) => BuiltIn::Query,
            _ if let Some(lanes) = name.strip_prefix("vload") => {
                BuiltIn::Vector(Direction::Read, lanes.parse().ok())
            }
            _ if let Some(lanes) = name.strip_prefix("vstore") => {
                BuiltIn::Vector(Direction::Write, lanes.parse().ok())
            }
            _ if starts(&["read_image"]) => BuiltIn::Image(Direction::Read),
            _ if starts(&["write_image"]) => BuiltIn::Image(Direction::Write),
            _ if starts(&["atomic_load"]) => BuiltIn::Atomic(&[Direction::Read]),
            // An exchange is often used as a store.
            _ if starts(&["atomic_store", "atomic_init", "atomic_flag_clear"]) => {
                BuiltIn::Atomic(&[Direction::Write])
            }
            _ if starts(&["atomic_xchg", "atom_xchg", "atomic_exchange"]) => BuiltIn::Other,
            _ if starts(&["atomic_", "atom_"]) => {
                BuiltIn::Atomic(&[Direction::Read, Direction::Write])
            }
            _ => BuiltIn::Other,
        }
    }
}

impl Walker<'_> {
    /// Follows a call, and returns its result.
    pub fn call(&mut self, name: &str, arguments: Vec<Value>) -> Option<Value> {
        let Some(function) = self.functions.get(name) else {
            return Some(self.call_built_in(name, &arguments));
        };
        let has_pointer = arguments.iter().any(|it| matches!(it, Value::Pointer(_)));
        let can_follow = function.body.is_some() && function.parameters.len() == arguments.len();
        if can_follow && (has_pointer || self.is_sure()) {
            // The result's type is not known, so neither is the size of what it points to.
            return Some(match self.run(function, arguments)? {
                Value::Pointer(pointer) => Value::Pointer(pointer.anywhere()),
                value => value,
            });
        }
        self.notes.has_synchronized = true;
        Some(self.pass_on(&arguments))
    }

    fn call_built_in(&mut self, name: &str, arguments: &[Value]) -> Value {
        match (BuiltIn::named(name), arguments) {
            (BuiltIn::Arithmetic, _) => return Value::number(arithmetic(name, arguments)),
            (BuiltIn::Query, &[Value::Number(dimension)]) => {
                let answer = self.item.and_then(|it| it.answer(name, dimension as usize));
                return Value::number(answer);
            }
            (BuiltIn::Query, _) => {}
            (BuiltIn::Vector(direction, lanes), [.., index, Value::Pointer(pointer)]) => {
                self.move_vector(pointer, index, direction, lanes);
            }
            (BuiltIn::Image(direction), [Value::Pointer(image), ..]) => {
                self.touch(&image.clone().anywhere(), direction, 1);
            }
            // Which bytes they use is left open, since two kernels may share them by design.
            (BuiltIn::Atomic(directions), [Value::Pointer(pointer), others @ ..]) => {
                for &direction in directions {
                    self.touch(&pointer.clone().anywhere(), direction, 1);
                }
                self.pass_on(others);
            }
            _ => {
                self.pass_on(arguments);
            }
        }
        let waits = ["barrier", "fence", "atom", "_group_"];
        self.notes.has_synchronized |= waits.iter().any(|word| name.contains(word));
        Value::Unknown
    }

    fn move_vector(
        &mut self,
        base: &Pointer,
        index: &Value,
        direction: Direction,
        lanes: Option<u64>,
    ) {
        let elements = || index.as_number()?.checked_mul(lanes?);
        let first = base.clone().advanced(elements());
        self.touch(&first, direction, lanes.unwrap_or(1));
    }

    /// Gives values to a function that is not followed, and returns its result.
    fn pass_on(&mut self, arguments: &[Value]) -> Value {
        for argument in arguments {
            self.escape(argument);
        }
        Value::Unknown
    }
}

fn arithmetic(name: &str, arguments: &[Value]) -> Option<u64> {
    /// `mul24` and `mad24` are defined only for factors below this.
    const FACTOR_LIMIT: u64 = 1 << 23;

    let numbers: Option<Vec<u64>> = arguments.iter().map(Value::as_number).collect();
    match (name, &numbers?[..]) {
        ("min", &[one, other]) => Some(one.min(other)),
        ("max", &[one, other]) => Some(one.max(other)),
        ("clamp", &[value, least, most]) => Some(value.max(least).min(most)),
        ("mul24" | "mad24", [one, other, addend @ ..]) if *one.max(other) < FACTOR_LIMIT => {
            Some(one * other + addend.iter().sum::<u64>())
        }
        _ => None,
    }
}
