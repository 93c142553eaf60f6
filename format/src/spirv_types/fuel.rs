//! The bound on the work that a module can cause. It counts steps and not time, so that a module
//! has the same types on every machine.

/// The steps for all the kernels of a module, which take a few seconds.
const MODULE_STEPS: usize = 200_000_000;
/// The steps for following the pointers of one kernel.
const KERNEL_STEPS: usize = 10_000_000;

/// A number of steps that may still be taken.
pub(super) struct Fuel(usize);

/// The error of work that would take too many steps.
pub(super) struct OutOfFuel;

impl Fuel {
    pub fn for_module() -> Fuel {
        Fuel(MODULE_STEPS)
    }

    /// Takes some steps, or all that are left if those are too few.
    pub fn spend(&mut self, steps: usize) -> Result<(), OutOfFuel> {
        let left = self.0.checked_sub(steps);
        self.0 = left.unwrap_or(0);
        left.map(drop).ok_or(OutOfFuel)
    }

    /// Does some work with one kernel's share of the steps.
    pub fn for_kernel<T>(&mut self, work: impl FnOnce(&mut Fuel) -> T) -> T {
        let share = self.0.min(KERNEL_STEPS);
        let mut fuel = Fuel(share);
        let result = work(&mut fuel);
        self.0 -= share - fuel.0;
        result
    }
}
