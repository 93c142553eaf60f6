//! A table of cases in which each row is a test of its own, so that one failure hides no other.

/// Makes a module with a `#[test]` for each row. The module's name and a row's name together state
/// the behaviour. A row can use whatever the surrounding module can.
///
/// ```ignore
/// test_cases! {
///     mod a_size_is_refused_if;
///     it_is_negative => assert_refused("-1");
///     it_has_no_digits => assert_refused("MiB");
/// }
/// ```
macro_rules! test_cases {
    (mod $module:ident; $($(#[$attribute:meta])* $name:ident => $check:expr;)+) => {
        mod $module {
            use super::*;

            $(
                #[test]
                $(#[$attribute])*
                fn $name() {
                    $check;
                }
            )+
        }
    };
}
