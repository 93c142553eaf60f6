//! Reads a kernel's parameters from SPIR-V, whose integers have no sign.

use super::{Parameter, Signature, Space};
use clreplay_format::source::variables::spirv_instructions;
use std::collections::HashMap;

const NAME: u32 = 5;
const ENTRY_POINT: u32 = 15;
const TYPE_INT: u32 = 21;
const TYPE_FLOAT: u32 = 22;
const TYPE_VECTOR: u32 = 23;
const TYPE_POINTER: u32 = 32;
const FUNCTION: u32 = 54;
const FUNCTION_PARAMETER: u32 = 55;

fn text(words: &[u32]) -> String {
    let bytes: Vec<u8> = words
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .take_while(|&byte| byte != 0)
        .collect();
    String::from_utf8_lossy(&bytes).into()
}

pub fn signature(module: &[u8], kernel: &str) -> Option<Signature> {
    let (mut names, mut types) = (HashMap::new(), HashMap::<u32, (String, Space)>::new());
    let (mut entry, mut signature) = (None, None::<Signature>);
    for (opcode, operands) in spirv_instructions(module) {
        let name_of = |id: &u32| {
            types
                .get(id)
                .map(|known| known.0.clone())
                .filter(|name| name.len() < 16)
                .unwrap_or_default()
        };
        let declared = match (opcode, &operands[..], &mut signature) {
            (FUNCTION_PARAMETER, [kind, id], Some(signature)) => {
                let (type_name, space) = types.get(kind).cloned().unwrap_or_default();
                signature.push(Parameter::new(
                    names.remove(id).unwrap_or_default(),
                    type_name.trim_start_matches('*'),
                    space,
                ));
                continue;
            }
            (FUNCTION, _, Some(_)) => break,
            (FUNCTION, [_, id, ..], _) if entry == Some(*id) => {
                signature = Some(Signature::new());
                continue;
            }
            (ENTRY_POINT, [_, id, name @ ..], _) if text(name) == kernel => {
                entry = Some(*id);
                continue;
            }
            (NAME, [id, name @ ..], _) => {
                names.insert(*id, text(name));
                continue;
            }
            (TYPE_INT, [_, bits, _], _) => {
                [(8, "uchar"), (16, "ushort"), (32, "uint"), (64, "ulong")]
                    .iter()
                    .find(|it| it.0 == *bits)
                    .map(|it| (it.1.into(), Space::Private))
            }
            (TYPE_FLOAT, [_, bits], _) => [(16, "half"), (32, "float"), (64, "double")]
                .iter()
                .find(|it| it.0 == *bits)
                .map(|it| (it.1.into(), Space::Private)),
            (TYPE_VECTOR, [_, scalar, lanes], _) => {
                Some((format!("{}{lanes}", name_of(scalar)), Space::Private))
            }
            (TYPE_POINTER, [_, class, target], _) => {
                let space = [(0, Space::Constant), (4, Space::Local), (5, Space::Global)]
                    .iter()
                    .find(|it| it.0 == *class);
                Some((
                    format!("{}*", name_of(target)),
                    space.map_or(Space::Private, |it| it.1),
                ))
            }
            _ => None,
        };
        types.extend(declared.map(|declared| (operands[0], declared)));
    }
    signature
}
