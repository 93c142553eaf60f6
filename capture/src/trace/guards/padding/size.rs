//! How much padding memory gets. It must not take the memory past a limit that it was within.

/// The padding that memory gets where nothing speaks against it.
pub const PADDING_BYTES: u64 = 4096;
/// The padding of what a GPU may put in its constant memory, where all of a launch's must fit.
const SMALL_PADDING_BYTES: u64 = 512;

/// What one device allows.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The largest buffer or allocation.
    pub allocation: u64,
    /// The largest buffer that may be a `constant` argument.
    pub constant: u64,
    pub is_cpu: bool,
}

/// Returns how many bytes can be added to new memory of this size. It is 0 for a size that the
/// driver must refuse.
pub fn padding(size: u64, limits: Limits) -> u64 {
    if size == 0 {
        return 0;
    }
    let padding = PADDING_BYTES.min(limits.allocation.saturating_sub(size));
    let Some(constant_room) = limits.constant.checked_sub(size) else {
        return padding;
    };
    // A device that allows any buffer as constant memory has none of its own.
    let is_scarce = !limits.is_cpu && limits.constant < limits.allocation;
    let wanted = if is_scarce {
        SMALL_PADDING_BYTES
    } else {
        PADDING_BYTES
    };
    padding.min(wanted).min(constant_room)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CPU: Limits = Limits {
        allocation: 1 << 30,
        constant: 1 << 16,
        is_cpu: true,
    };

    #[test]
    fn padding_takes_no_size_past_a_limit() {
        assert_eq!(padding(100, CPU), PADDING_BYTES);
        assert_eq!(padding(CPU.constant - 8, CPU), 8);
        assert_eq!(padding(CPU.constant + 1, CPU), PADDING_BYTES);
        assert_eq!(padding(CPU.allocation, CPU), 0);
    }

    #[test]
    fn a_size_that_must_be_refused_stays_as_it_is() {
        assert_eq!(padding(0, CPU), 0);
        assert_eq!(padding(u64::MAX, CPU), 0);
    }

    #[test]
    fn what_may_lie_in_a_gpus_constant_memory_gets_less() {
        let gpu = Limits {
            is_cpu: false,
            ..CPU
        };
        assert_eq!(padding(100, gpu), SMALL_PADDING_BYTES);
        assert_eq!(padding(1 << 20, gpu), PADDING_BYTES);
    }
}
