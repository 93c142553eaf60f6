use super::shortening::shorten;
use super::*;
use crate::select::Glob;

const AXPY: &str = "_ZTSN2md4AxpyIfLi4EEE";
const FILL: &str = "_ZTSZN4sycl3_V17handler4fillIfEEvPvRKT_mEUlNS0_2idILi1EEEE_";
const SCALE: &str = "_Z5scaleIfEvPPT_";
const REDUCTION: &str = "_ZTSZZN4sycl3_V16detail16NDRangeReductionILNS1_9reduction8strategyE1EE3run\
    INS1_9auto_nameELi1ENS0_3ext6oneapi12experimental10propertiesINSA_6detail20properties_type_list\
    IJEEEEEZNS1_22reduction_parallel_forIS7_LS4_0ELi1ESF_JNS1_14reduction_implIfSt4plusIvELi0ELm1EL\
    b0EPfEEZ4mainEUlNS0_2idILi1EEERT_E_EEEvRNS0_7handlerENS0_5rangeIXT1_EEET2_DpT3_EUlSO_DpRT0_E_SL\
    _EEvSS_NS0_8nd_rangeIXT0_EEERT1_RT3_RSV_ENKUlSO_E_clIPiEEDaSO_EUlNS0_7nd_itemILi1EEEE_";

fn matches(pattern: &str, name: &str) -> bool {
    pattern.parse::<Glob>().unwrap().matches_kernel(name)
}

#[test]
fn a_name_reads_as_its_source_spells_it() {
    assert_eq!(readable(AXPY), "md::Axpy<float, 4>");
    assert_eq!(readable(SCALE), "void scale<float>(float**)");
    assert_eq!(
        readable(FILL),
        "sycl::handler::fill<float>(void*, float const&, unsigned long)::{lambda(sycl::id<1>)#1}"
    );
}

#[test]
fn a_name_that_is_not_mangled_stays() {
    for name in ["blur", "f", "_Z", "_Zebra", ""] {
        assert_eq!(readable(name), name);
    }
}

#[test]
fn a_long_name_keeps_its_start_and_its_end() {
    let short = readable(REDUCTION);
    assert!(demangled(REDUCTION).len() > 2000);
    assert!(short.len() <= 120, "{short}");
    assert!(short.starts_with("NDRangeReduction<1>::run"), "{short}");
    assert!(short.ends_with("...::{lambda(nd_item<...>)#1}"), "{short}");
}

#[test]
fn scopes_go_before_arguments_do() {
    let long = "n".repeat(120);
    assert_eq!(
        shorten(&format!("a::b<{long}::c<d::e>, main::{{lambda()#1}}>")),
        "a::b<c<e>, main::{lambda()#1}>"
    );
    assert_eq!(
        shorten(&format!("a::b<c<d<{long}>, e>, float>")),
        "b<c<d<...>, e>, float>"
    );
}

#[test]
fn what_is_shown_selects_the_kernel() {
    for name in [AXPY, FILL, SCALE, REDUCTION, "_Z3sumPA4_f"] {
        let patterns = Glob::list(&readable(name)).unwrap();
        assert_eq!(patterns.len(), 1, "{name}");
        assert!(patterns[0].matches_kernel(name), "{name}");
    }
}

#[test]
fn a_pattern_matches_the_mangled_name_or_any_spelling() {
    assert!(matches("_ZTS*4Axpy*", AXPY));
    assert!(matches("md::Axpy<*>", AXPY));
    assert!(matches("sycl::handler::fill*", FILL));
    assert!(matches("*sycl::_V1::handler::fill*", FILL));
    assert!(matches("scale<float>", SCALE));
    assert!(matches("*reduction_impl<float, std::plus*", REDUCTION));
    assert!(!matches("md::Axpy<double*", AXPY));
    assert!(!matches("type*", AXPY));
}

#[test]
fn what_a_pattern_excludes_does_not_match_by_another_spelling() {
    assert!(!matches("[!_]*", AXPY));
    assert!(matches("md::[!B]*", AXPY));
}

#[test]
fn commas_separate_patterns_but_not_the_arguments_in_one() {
    let texts = |list: &str| -> Vec<String> {
        let patterns = Glob::list(list).unwrap();
        patterns.iter().map(Glob::to_string).collect()
    };
    assert_eq!(texts("a,b*"), ["a", "b*"]);
    assert_eq!(texts("a, b"), ["a", " b"]);
    assert_eq!(texts("a,b<c, 4>,*d, 8>"), ["a", "b<c, 4>", "*d, 8>"]);
}

#[test]
fn a_name_that_nests_without_end_stays_mangled_even_on_a_small_stack() {
    let deep = format!("_Z1f{}i", "P".repeat(60_000));
    let small_stack = std::thread::Builder::new().stack_size(32 << 10);
    let reading = small_stack.spawn(move || assert_eq!(readable(&deep), deep));
    reading.unwrap().join().unwrap();
}

#[test]
fn a_name_that_doubles_with_each_parameter_stays_mangled() {
    // Each parameter is a template with the one before as both its arguments.
    let mut name = String::from("_Z1f1aIiE");
    for before in ('0'..='9').chain('A'..='Z') {
        name += &format!("S_IS{before}_S{before}_E");
    }
    assert_eq!(readable(&name), name);
}
