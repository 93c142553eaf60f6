//! Finds modules that depend on each other, at any depth of a crate.
//!
//! The *parts* of a module are its own code, and each of its children with all that lies below that
//! child. A use from one part to another is an arrow, and the arrows must not lead in a circle. So
//! two folders may not use each other even if no two files do.

use crate::modules::{self, Module};
use std::collections::{BTreeMap, BTreeSet};

/// The arrows from each part, with one use that causes each.
type Arrows = BTreeMap<String, BTreeMap<String, String>>;

/// Describes the cycles among a crate's modules, by the uses that they consist of.
pub fn find(modules: &[Module]) -> Vec<String> {
    let mut arrows = arrows(modules);
    let mut cycles = Vec::new();
    let parts: Vec<String> = arrows.keys().cloned().collect();
    for part in parts {
        if let Some(uses) = way_between(&arrows, &part, &part, &mut BTreeSet::new()) {
            cycles.push(uses.join("\n"));
            // The other parts of the cycle need not report it again.
            arrows.remove(&part);
        }
    }
    cycles
}

fn arrows(modules: &[Module]) -> Arrows {
    let known: BTreeSet<&[String]> = modules.iter().map(|module| &module.path[..]).collect();
    let mut arrows = Arrows::new();
    for module in modules {
        for used in &module.paths_used {
            let target = resolve(&module.path, used, &known);
            if target == module.path {
                continue;
            }
            let pairs = module.path.iter().zip(&target);
            let shared_depth = pairs.take_while(|(ours, theirs)| ours == theirs).count();
            let from = part_name(&module.path, shared_depth);
            let to = part_name(&target, shared_depth);
            let cause = format!("{} uses {}", module.file.display(), used.join("::"));
            arrows.entry(from).or_default().entry(to).or_insert(cause);
        }
    }
    arrows
}

/// Returns the deepest module that a path names, from within the module `from`. A path that names
/// none of the crate's other modules gives `from`.
fn resolve(from: &[String], path: &[String], known: &BTreeSet<&[String]>) -> Vec<String> {
    let mut module = from.to_vec();
    for name in path {
        match name.as_str() {
            "crate" => module.clear(),
            "self" => {}
            "super" => {
                module.pop();
            }
            _ => {
                module.push(name.clone());
                if !known.contains(&module[..]) {
                    module.pop();
                    break;
                }
            }
        }
    }
    module
}

/// Names the part that a module belongs to, among the parts of its ancestor at `depth`.
fn part_name(module: &[String], depth: usize) -> String {
    match module.get(..=depth) {
        Some(child) => child.join("::"),
        None => format!("{} itself", module.join("::")),
    }
}

/// Returns the uses that lead from one part to another, if any do.
fn way_between(
    arrows: &Arrows,
    from: &str,
    to: &str,
    visited: &mut BTreeSet<String>,
) -> Option<Vec<String>> {
    for (next, cause) in arrows.get(from)? {
        if next == to {
            return Some(vec![cause.clone()]);
        }
        let is_new = visited.insert(next.clone());
        if is_new && let Some(mut uses) = way_between(arrows, next, to, visited) {
            uses.insert(0, cause.clone());
            return Some(uses);
        }
    }
    None
}

/// Returns how many cycles a crate of this text has.
fn cycles_in(text: &str) -> usize {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("lib.rs");
    std::fs::write(&root, text).unwrap();
    find(&modules::read_crate(&root)).len()
}

#[test]
fn modules_that_point_one_way_are_no_cycle() {
    let text = "mod a { use crate::{b::B, c::C}; } mod b { use super::c::C; } mod c {} use a::A;";
    assert_eq!(cycles_in(text), 0);
}

#[test]
fn a_cycle_of_three_is_found_through_imports_expressions_and_macros() {
    let text = "mod a { use crate::{b::B}; }
                mod b { fn f() { crate::c::g() } }
                mod c { fn g() { dbg!(super::a::A); } }";
    assert_eq!(cycles_in(text), 1);
}

#[test]
fn folders_that_use_each_other_are_a_cycle_though_no_files_are() {
    let text = "mod a { mod x { use crate::b::x::X; } mod y {} }
                mod b { mod x {} mod y { use crate::a::y::Y; } }";
    assert_eq!(cycles_in(text), 1);
}

#[test]
fn a_parent_and_a_child_that_use_each_other_are_a_cycle() {
    assert_eq!(cycles_in("mod a { mod b { use super::A; } use b::B; }"), 1);
}

#[test]
fn tests_may_use_anything() {
    let text = "mod a { use crate::b::B; } mod b { #[cfg(test)] mod tests { use crate::a::A; } }";
    assert_eq!(cycles_in(text), 0);
}
