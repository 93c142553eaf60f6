//! The real functions behind an entry point's name.
//!
//! One name can have several: one for each loader in the process, or, for an extension, one for
//! each platform. A C function pointer carries no data, so each gets a wrapper of its own, and the
//! wrapper's number is its *route*.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

/// How many different functions may lie behind one name.
pub const ROUTES: usize = 8;

/// What a route holds until it is taken.
const FREE: usize = 0;

/// The address of the function at the end of each route of one entry point.
pub struct Routes {
    functions: [AtomicUsize; ROUTES],
    may_echo: AtomicBool,
}

impl Routes {
    pub const fn new() -> Routes {
        Routes {
            functions: [const { AtomicUsize::new(FREE) }; ROUTES],
            may_echo: AtomicBool::new(false),
        }
    }

    /// Returns the route to a function. A new function takes a free route, if one is left.
    ///
    /// # Safety
    /// `function` implements this entry point, and stays loaded.
    pub unsafe fn claim(&self, function: usize) -> Option<usize> {
        self.functions.iter().position(|route| {
            match route.compare_exchange(FREE, function, Ordering::AcqRel, Ordering::Acquire) {
                Ok(_) => true,
                Err(taken_by) => taken_by == function,
            }
        })
    }

    /// Returns the function at the end of a route that has been claimed.
    #[inline(always)]
    pub fn function(&self, route: usize) -> usize {
        self.functions[route].load(Ordering::Relaxed)
    }

    /// Notes that the function of one route may lead to the wrapper of another.
    pub fn expect_echoes(&self) {
        self.may_echo.store(true, Ordering::Release);
    }

    /// Returns whether one call may pass along two routes.
    #[inline(always)]
    pub fn may_echo(&self) -> bool {
        self.may_echo.load(Ordering::Relaxed)
    }

    /// Returns the first loader's function, which serves our own calls.
    #[inline]
    pub fn first(&self) -> Option<usize> {
        Some(self.function(0)).filter(|&function| function != FREE)
    }
}
