//! Reads a SPIR-V module: its instructions, its variables and its kernels' parameters.

use crate::parameters::{Declaration, Space};
use std::collections::{HashMap, HashSet};

pub use ::spirv::{
    AddressingModel, CLOp, Decoration, FunctionParameterAttribute, MAGIC_NUMBER, Op,
    SourceLanguage, StorageClass,
};

/// The words of a module's header, which come before its first instruction.
const HEADER_WORDS: usize = 5;

/// The longest name of a scalar or vector type. A longer one comes only from a module that nests
/// types without end, and is dropped so that names cannot grow.
const MAX_TYPE_NAME: usize = 15;

/// One instruction of a module.
pub struct Instruction {
    /// The operation, or `None` for one that is newer than this build.
    pub op: Option<Op>,
    /// The number of the operation.
    pub opcode: u32,
    pub operands: Vec<u32>,
}

/// Returns a module's instructions, as far as they are whole. Anything but a little-endian module
/// has none.
pub fn instructions(module: &[u8]) -> Vec<Instruction> {
    let (whole_words, _) = module.as_chunks();
    let words: Vec<u32> = whole_words
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect();
    if words.len() < HEADER_WORDS || words[0] != MAGIC_NUMBER {
        return Vec::new();
    }

    let mut instructions = Vec::new();
    let mut rest = &words[HEADER_WORDS..];
    while let Some(&first) = rest.first() {
        // The first word holds the length in its upper half, and the operation in its lower.
        let length = (first >> 16) as usize;
        let Some(([_, operands @ ..], after)) = rest.split_at_checked(length) else {
            break;
        };
        let opcode = first & 0xffff;
        instructions.push(Instruction {
            op: Op::from_u32(opcode),
            opcode,
            operands: operands.to_vec(),
        });
        rest = after;
    }
    instructions
}

/// Returns whether the module has a program-scope variable that a kernel could change.
pub fn declares_variable(module: &[u8]) -> bool {
    // Decorations come before the variables that they apply to.
    let mut unchangeable = HashSet::new();
    for Instruction { op, operands, .. } in instructions(module) {
        match (op, &operands[..]) {
            (Some(Op::Decorate), &[id, decoration, ..]) => {
                let decoration = Decoration::from_u32(decoration);
                if matches!(decoration, Some(Decoration::BuiltIn | Decoration::Constant)) {
                    unchangeable.insert(id);
                }
            }
            (Some(Op::Variable), &[_, id, class, ..]) => {
                let is_global = StorageClass::from_u32(class) == Some(StorageClass::CrossWorkgroup);
                if is_global && !unchangeable.contains(&id) {
                    return true;
                }
            }
            _ => {}
        }
    }
    false
}

/// The parameters of a module's kernels.
///
/// SPIR-V's integers have no sign, so all are given as unsigned.
#[derive(Default)]
pub struct Kernels {
    /// The id of each kernel's function, by the kernel's name.
    functions: HashMap<String, u32>,
    /// The parameters of the functions, by their ids.
    parameters: HashMap<u32, Vec<Declaration>>,
}

impl Kernels {
    /// Reads a module.
    pub fn read(module: &[u8]) -> Kernels {
        let mut kernels = Kernels::default();
        let mut names = HashMap::new();
        let mut types = Types::default();
        let mut function = None;

        // Entry points, names and types all come before the functions.
        for Instruction { op, operands, .. } in instructions(module) {
            match (op, &operands[..]) {
                (Some(Op::EntryPoint), [_, id, name @ ..]) => {
                    kernels.functions.insert(literal(name), *id);
                }
                (Some(Op::Name), [id, name @ ..]) => {
                    names.insert(*id, literal(name));
                }
                (Some(Op::Function), [_, id, ..]) => {
                    function = Some(kernels.parameters.entry(*id).or_default());
                }
                (Some(Op::FunctionParameter), [type_id, id]) => {
                    if let Some(parameters) = &mut function {
                        let name = names.remove(id).unwrap_or_default();
                        parameters.push(types.declaration(name, *type_id));
                    }
                }
                (Some(op), [id, details @ ..]) => types.declare(op, *id, details),
                _ => {}
            }
        }
        kernels
    }

    /// Returns the parameters of a kernel, or `None` if the module has no such kernel.
    pub fn parameters(&self, kernel: &str) -> Option<Vec<Declaration>> {
        self.parameters.get(self.functions.get(kernel)?).cloned()
    }
}

/// A type, as OpenCL C would write it.
#[derive(Clone, Default)]
struct Type {
    name: String,
    /// Where it points, if it is a pointer.
    space: Space,
}

/// The scalar, vector and pointer types of a module, by their ids.
#[derive(Default)]
struct Types(HashMap<u32, Type>);

impl Types {
    /// Notes the type that an instruction declares. Any other instruction is ignored.
    fn declare(&mut self, op: Op, id: u32, details: &[u32]) {
        let mut space = Space::Private;
        let name = match (op, details) {
            (Op::TypeInt, [8, _]) => "uchar".into(),
            (Op::TypeInt, [16, _]) => "ushort".into(),
            (Op::TypeInt, [32, _]) => "uint".into(),
            (Op::TypeInt, [64, _]) => "ulong".into(),
            (Op::TypeFloat, [16]) => "half".into(),
            (Op::TypeFloat, [32]) => "float".into(),
            (Op::TypeFloat, [64]) => "double".into(),
            (Op::TypeVector, [scalar, lanes]) => format!("{}{lanes}", self.name_of(*scalar)),
            (Op::TypePointer, [class, target]) => {
                space = space_of(*class);
                format!("{}*", self.name_of(*target))
            }
            _ => return,
        };
        self.0.insert(id, Type { name, space });
    }

    /// Returns the declaration of a parameter of one of these types.
    fn declaration(&self, name: String, type_id: u32) -> Declaration {
        let declared = self.0.get(&type_id).cloned().unwrap_or_default();
        Declaration {
            name,
            // A pointer to a type without a name is of an unknown type.
            type_name: declared.name.trim_start_matches('*').into(),
            space: declared.space,
            uses_macro: false,
            is_read_only: false,
        }
    }

    /// Returns a type's name, which is empty if it is unknown.
    fn name_of(&self, id: u32) -> &str {
        match self.0.get(&id) {
            Some(known) if known.name.len() <= MAX_TYPE_NAME => &known.name,
            _ => "",
        }
    }
}

fn space_of(storage_class: u32) -> Space {
    match StorageClass::from_u32(storage_class) {
        Some(StorageClass::UniformConstant) => Space::Constant,
        Some(StorageClass::Workgroup) => Space::Local,
        Some(StorageClass::CrossWorkgroup) => Space::Global,
        _ => Space::Private,
    }
}

/// Returns the string that is packed into these words, up to its NUL.
pub fn literal(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into()
}
