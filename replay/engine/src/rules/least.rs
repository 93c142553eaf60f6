//! The least limit that accepts an error, as a number that a person would write.

/// Returns the least number of two digits that is not below `error`, such as `1.2e-7`. Returns
/// `None` if that could not be a limit.
pub fn rounded_up(error: f64) -> Option<f64> {
    // Formatting rounds to the nearest, so the error is raised until that is high enough. A step is
    // less than the distance between any two such numbers, and all the steps are more.
    const STEP: f64 = 0.004;
    const STEPS: u8 = 40;

    if error <= 0.0 {
        return None;
    }
    (0..STEPS)
        .map(|step| format!("{:.1e}", error * (1.0 + STEP * f64::from(step))))
        .filter_map(|text| text.parse::<f64>().ok())
        .find(|limit| *limit >= error && limit.is_finite())
}

/// Returns the least `scaled` that accepts an absolute error, where the largest expected magnitude
/// is this. It is infinite if only zeros were expected.
pub fn scaled_error(error: f64, magnitude: f64) -> f64 {
    if error == 0.0 {
        return 0.0;
    }
    // The comparison multiplies, which need not undo a division exactly.
    let ratio = error / magnitude;
    if ratio * magnitude < error {
        ratio.next_up()
    } else {
        ratio
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggested_limit_is_never_below_the_error() {
        assert_eq!(rounded_up(1.21e-7), Some(1.3e-7));
        assert_eq!(rounded_up(9.91), Some(10.0));
        assert_eq!(rounded_up(0.25), Some(0.25));
    }

    #[test]
    fn no_limit_is_suggested_for_an_error_of_zero_or_without_bound() {
        assert_eq!(rounded_up(0.0), None);
        assert_eq!(rounded_up(f64::INFINITY), None);
        assert_eq!(rounded_up(scaled_error(1.0, 0.0)), None);
    }

    #[test]
    fn a_scaled_limit_times_the_magnitude_is_never_below_the_error() {
        for magnitude in (1..1000).map(f64::from) {
            assert!(scaled_error(1.0, magnitude) * magnitude >= 1.0);
        }
    }
}
