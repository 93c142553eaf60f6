//! How long a capture waits inside the application's call.
//!
//! No result rests on these figures. When one expires, the launch is staged or gets a doubt. They
//! only weigh the application's time against the memory that staging takes.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// A launch is large if staging it takes more memory than this. It is then worth a long wait.
const LARGE_BYTES: u64 = 64 << 20;
/// A timeout is divided by this each time it expires, down to its least value.
const BACK_OFF_FACTOR: u64 = 4;
/// How long the other queues get to end their commands on a launch's memory.
const OTHER_QUEUES: Duration = Duration::from_millis(500);
/// How long reads get that nothing should be holding up.
const READS: Duration = Duration::from_secs(10);
/// What they get if something may be: this, and the time that their bytes take at a low speed.
const HELD_UP_READS: Duration = Duration::from_millis(250);
const SLOW_BYTES_PER_MILLISECOND: u64 = 100 << 10;

/// The limits of one wait. They are shorter where the driver may be waiting for the application,
/// which in turn is waiting for us.
#[derive(Clone, Copy)]
pub struct Timeout {
    pub usual: Duration,
    /// The limit while the application has a user event that it is yet to set.
    pub with_user_event: Duration,
    /// The limit while a callback has one of the driver's threads, or once a call has overtaken us.
    pub when_obstructed: Duration,
}

impl Timeout {
    /// Returns the timeout for our reads of `bytes`, once all that they follow has ended.
    pub fn for_reads(bytes: u64) -> Timeout {
        let held_up = HELD_UP_READS + Duration::from_millis(bytes / SLOW_BYTES_PER_MILLISECOND);
        Timeout {
            usual: READS + held_up,
            with_user_event: held_up,
            when_obstructed: held_up,
        }
    }
}

/// The timeouts for the application's own commands, for launches of each size.
pub struct Timeouts {
    small: CommandTimeouts,
    large: CommandTimeouts,
}

/// The timeouts for the application's own commands, for launches of one size.
pub struct CommandTimeouts {
    usual_ms: AtomicU64,
    least_usual_ms: u64,
    held_up: Duration,
}

impl Timeouts {
    pub const fn new() -> Timeouts {
        Timeouts {
            small: CommandTimeouts {
                usual_ms: AtomicU64::new(500),
                least_usual_ms: 20,
                held_up: Duration::from_millis(5),
            },
            large: CommandTimeouts {
                usual_ms: AtomicU64::new(60_000),
                least_usual_ms: 4_000,
                held_up: Duration::from_millis(250),
            },
        }
    }

    /// Returns those of a launch that would take `bytes` to stage.
    pub fn for_size(&self, bytes: u64) -> &CommandTimeouts {
        if bytes > LARGE_BYTES {
            &self.large
        } else {
            &self.small
        }
    }
}

impl CommandTimeouts {
    /// Returns the timeout for what is ahead of the kernel.
    pub fn for_queue(&self) -> Timeout {
        Timeout {
            usual: Duration::from_millis(self.usual_ms.load(Relaxed)),
            with_user_event: self.held_up,
            when_obstructed: self.held_up,
        }
    }

    /// Returns the timeout for the commands that the kernel does not depend on.
    pub fn for_other_queues(&self) -> Timeout {
        Timeout {
            usual: OTHER_QUEUES,
            ..self.for_queue()
        }
    }

    /// Returns the timeout for a kernel that could start, and so is behind no user event.
    pub fn for_kernel(&self) -> Timeout {
        let timeout = self.for_queue();
        Timeout {
            with_user_event: timeout.usual,
            ..timeout
        }
    }

    /// Shortens the usual timeout after it has expired, so that an application that always blocks
    /// us loses little time.
    pub fn back_off(&self) {
        let shorter = self.usual_ms.load(Relaxed) / BACK_OFF_FACTOR;
        self.usual_ms
            .store(shorter.max(self.least_usual_ms), Relaxed);
    }
}
