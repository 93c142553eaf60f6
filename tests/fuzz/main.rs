//! The program that libFuzzer drives. `tests/fuzz/run` builds it, and names one of the [`targets`]
//! in the variable `FUZZ_TARGET`.
#![no_main]

mod intercept;
mod targets;

use std::sync::LazyLock;
use std::{env, fs};
use targets::Target;

/// The target of this run.
static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").expect("FUZZ_TARGET names a target");
    let mut all = targets::ALL.iter().chain([&intercept::TARGET]);
    all.find(|target| target.name == name)
        .expect("there is no such target")
});

/// Writes the target's seeds into the corpus, before libFuzzer reads that.
fn write_seeds() {
    for (index, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(format!("corpus/seed-{index}"), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| (TARGET.run)(input));
