use crate::old::capture::session;
use crate::old::entry::call::{Call, dispatch};
use crate::old::entry::entry::Entry;
use crate::old::entry::table::clFinish;
use clreplay_wire::spool::Control;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

static CALLS: AtomicU32 = AtomicU32::new(0);

extern "C" fn driver(queue: usize) -> i32 {
    CALLS.fetch_add(1, SeqCst);
    -(queue as i32)
}

#[test]
fn after_a_panic_in_a_hook_the_driver_is_called_once_and_capture_stops() {
    let folder = tempfile::tempdir().unwrap();
    // SAFETY: nothing in this crate's tests reads the environment except through `std::env`.
    unsafe { std::env::set_var(clreplay_wire::settings::OUTPUT, folder.path()) };
    let session = session::current().unwrap();
    let hooks: [fn(&Call); 2] = [
        |_| panic!("before the call"),
        |call| panic!("after the call, which gave {}", call.forward()),
    ];
    for hook in hooks {
        let entry: &Entry = Box::leak(Box::new(Entry {
            hook: Some(hook),
            next: Default::default(),
            export: 0.into(),
            traced: Default::default(),
            ..clFinish::ENTRY
        }));
        entry.bind(driver as *const () as usize);
        session::resume_for_test(session);
        CALLS.store(0, SeqCst);
        // SAFETY: the entry takes one handle, and route 0 was just bound.
        assert_eq!(unsafe { dispatch(entry, 0, &[36]) } as i32, -36);
        assert_eq!(
            (
                CALLS.load(SeqCst),
                session.spool.word(Control::Panicked).swap(0, SeqCst)
            ),
            (1, 1)
        );
        assert!(session::current().is_none());
    }
}
