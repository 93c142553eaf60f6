//! libFuzzer's way into the targets. `tests/fuzz/run` builds and starts it.
#![no_main]

mod intercept;
mod targets;

use std::sync::LazyLock;

/// Also writes the target's seeds into the corpus.
fn target() -> &'static targets::Target {
    let name = std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET names a target");
    let mut all = targets::ALL.iter().chain([&intercept::TARGET]);
    let target = all
        .find(|target| target.name == name)
        .expect("there is no such target");
    for (index, seed) in (target.seeds)().iter().enumerate() {
        std::fs::write(format!("corpus/seed-{index}"), seed).unwrap();
    }
    target
}

static TARGET: LazyLock<&targets::Target> = LazyLock::new(target);

libfuzzer_sys::fuzz_target!(init: { LazyLock::force(&TARGET); }, |data: &[u8]| (TARGET.run)(data));
