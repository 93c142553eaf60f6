//! The kernels of one program share a search of the project, as far as it would find the same.

use crate::build::{Edits, ProjectCache};
use clreplay_format::program::{Code, Program, Source};
use std::fs;
use std::sync::Arc;

const A: &str = "kernel void a(global int *p) { p[0] = 1; }\n";
const B: &str = "kernel void b(global int *p) { p[0] = 2; }\n";

/// Edits a program of the kernels `a` and `b` for each in turn, from a folder with these files.
fn edited(files: &[(&str, &str)]) -> [Option<Arc<Program>>; 2] {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let recorded = Arc::new(Program {
        options: None,
        variables: false,
        code: Code::Source(Source::new([A, B].concat().as_bytes().into())),
    });
    let edits = Edits {
        source: Some(folder.path().into()),
        ..Edits::default()
    };
    let mut projects = ProjectCache::default();
    ["a", "b"].map(|kernel| Some(edits.edit(&recorded, kernel, &mut projects).ok()?.program))
}

#[test]
fn kernels_of_one_file_cost_one_search() {
    let [a, b] = edited(&[("both.cl", &[B, A].concat())]);
    assert!(Arc::ptr_eq(&a.unwrap(), &b.unwrap()));
}

#[test]
fn a_kernel_that_has_moved_gets_its_own_file() {
    let [a, b] = edited(&[("a.cl", A), ("b.cl", B)]);
    assert_eq!(*a.unwrap().files()[0].1.as_ref(), *A.as_bytes());
    assert_eq!(*b.unwrap().files()[0].1.as_ref(), *B.as_bytes());
}

#[test]
fn a_kernel_that_has_gone_does_not_get_anothers_file() {
    let [a, b] = edited(&[("a.cl", A)]);
    assert!(a.is_some() && b.is_none());
}
