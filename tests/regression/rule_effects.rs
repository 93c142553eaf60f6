//! Every rule has the effect that it states, or gets a warning from each command that reads it.

use super::NUDGE;
use crate::harness::Sandbox;

#[test]
fn a_later_rule_cancels_ignoring() {
    let sandbox = Sandbox::with_scale(1);
    let ignore = "[[rule]]\nargument = 'out'\nignore = true\n";
    sandbox.write("b/clreplay.toml", ignore);
    sandbox.clreplay(&format!("b {NUDGE}")).exits(0);

    let cancel = "[[rule]]\nkernel = 'scale'\nargument = 'out'\nignore = false\n";
    sandbox.write("b/clreplay.toml", format!("{ignore}{cancel}"));
    sandbox.clreplay(&format!("b {NUDGE}")).exits(1);
}

fn warns_of_idle_rules(command: &str) {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("b/clreplay.toml", "[[rule]]\nargument = 'otu'\nulp = 1");
    sandbox
        .clreplay(&format!("{command} --type cuont=int"))
        .exits(0)
        .says("the rule at line 1 of b/clreplay.toml matches nothing")
        .says("--type cuont=int matches no buffer or image argument, which are count");
}

test_cases! {
    mod a_misspelt_rule_gets_a_warning_from;
    accept => warns_of_idle_rules("accept b");
    bench => warns_of_idle_rules("bench b --repeat 1");
    diff => warns_of_idle_rules("diff b b");
}

#[test]
fn diff_warns_that_the_second_captures_rules_do_not_apply() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.shell("cp -r b c").exits(0);
    sandbox.write("c/clreplay.toml", "[[rule]]\nulp = 1");
    sandbox
        .clreplay("diff b c")
        .exits(0)
        .says("the rules of c have no effect");
}
