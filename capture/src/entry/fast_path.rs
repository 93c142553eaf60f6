//! A short cut for the calls that every launch makes: the table's `hot` rows.
//!
//! An application that is being captured may make millions of launches that are not selected, and
//! must hardly be slowed. So where nothing is traced, these calls are handled here, in code that is
//! compiled into their wrappers. It takes no lock, and has the same effects as `dispatch`.
//! `tests/bench/bench.py instructions` counts its cost.

use super::hooks::launches as hooks;
use super::process;
use crate::api::{Call, KernelRef, RowArgs, Word, args, guarded, try_guarded};
use crate::capture::{self, Choice, Session};
use crate::objects::{self, Launch, LaunchNumber, kernels};
use crate::os;
use opencl_sys::CL_SUCCESS;

/// The arguments of a `hot` row.
pub trait FastPath: RowArgs {
    /// Handles the call and returns its result, or does nothing and returns `None`.
    ///
    /// # Safety
    /// These are the application's arguments, and `function` is the driver's for this entry point.
    unsafe fn try_fast_path(self, function: usize) -> Option<u64>;
}

/// # Safety
/// As for [`FastPath::try_fast_path`]. The same goes for the functions below.
#[inline(always)]
unsafe fn call_driver<A: RowArgs>(args: A, function: usize) -> u64 {
    // SAFETY: as the caller promises.
    unsafe { A::invoke(function, args.to_words().as_ref()) }
}

#[inline(always)]
fn is_success(result: u64) -> bool {
    result as i32 == CL_SUCCESS
}

/// Sets an argument, and has `record` put it in the registry if the driver accepts it.
#[inline(always)]
unsafe fn set_argument<A: RowArgs>(args: A, function: usize, record: impl FnOnce()) -> Option<u64> {
    process::session_alone()?;
    // SAFETY: as the caller promises.
    let result = unsafe { call_driver(args, function) };
    if is_success(result) {
        guarded(record);
    }
    Some(result)
}

impl FastPath for args::clSetKernelArg<'_> {
    #[inline(always)]
    unsafe fn try_fast_path(self, function: usize) -> Option<u64> {
        // SAFETY: as the caller promises.
        unsafe {
            set_argument(
                self,
                function,
                #[inline(always)]
                || objects::set_argument(self),
            )
        }
    }
}

macro_rules! pointer_setters {
    ($($name:ident),*) => {$(
        impl FastPath for args::$name<'_> {
            #[inline(always)]
            unsafe fn try_fast_path(self, function: usize) -> Option<u64> {
                let address = self.arg_value.to_word();
                let record = || objects::set_pointer_argument(self.kernel, self.arg_index, address);
                // SAFETY: as the caller promises.
                unsafe { set_argument(self, function, record) }
            }
        }
    )*};
}

pointer_setters!(
    clSetKernelArgSVMPointer,
    clSetKernelArgMemPointerINTEL,
    clSetKernelArgDevicePointerEXT
);

impl FastPath for args::clEnqueueNDRangeKernel<'_> {
    #[inline(always)]
    unsafe fn try_fast_path(self, function: usize) -> Option<u64> {
        let session = process::session_alone()?;
        if capture::has_staged() {
            return None;
        }
        let (number, choice) = try_guarded(
            #[inline(always)]
            || count_and_choose(session, self.kernel),
        )??;

        let result = if choice.is_selected() {
            std::hint::cold_path();
            // SAFETY: as the caller promises.
            unsafe { launch_selected(session, &self.to_words(), function, number) }
        } else {
            let _admission = capture::admit(self.queue.handle());
            // SAFETY: as the caller promises.
            unsafe { call_driver(self, function) }
        };

        guarded(
            #[inline(always)]
            || {
                if is_success(result) {
                    session.launched(&choice);
                } else {
                    take_back(session, self.kernel, number, choice);
                }
            },
        );
        Some(result)
    }
}

/// Numbers a launch, and decides whether it is selected. `None` if it has done neither.
#[inline(always)]
fn count_and_choose(session: &Session, kernel: KernelRef) -> Option<(LaunchNumber, Choice)> {
    // SAFETY: the kernel is used only before the launch is forwarded.
    let kernel = unsafe { kernels::borrow(kernel) }?;
    let number = LaunchNumber::take(session.launch_counter()?, kernel);
    Some((number, session.choose(kernel, number, || true)))
}

#[inline(never)]
unsafe fn launch_selected(
    session: &'static Session,
    words: &[u64],
    function: usize,
    number: LaunchNumber,
) -> u64 {
    let _uncancelled = os::Uncancelled::new();
    let capture = |call: &Call| {
        guarded(|| {
            if let Some(launch) = Launch::of_call(call, |_| number) {
                hooks::capture(call, session, &launch);
            }
        });
    };
    let entry = args::clEnqueueNDRangeKernel::ID.entry();
    // SAFETY: as the caller promises.
    unsafe { Call::make(entry, function, words, capture) }
}

/// Undoes [`count_and_choose`] for a launch that the driver has refused.
#[cold]
#[inline(never)]
fn take_back(session: &Session, kernel: KernelRef, number: LaunchNumber, choice: Choice) {
    if let Some(kernel) = kernels::get(kernel.handle())
        && let Some(counter) = session.launch_counter()
    {
        number.give_back(counter, &kernel);
        session.refused(&kernel, &choice);
    }
}
