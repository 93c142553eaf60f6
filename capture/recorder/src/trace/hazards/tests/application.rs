//! An application that exists only as the steps that the library would send for it.

use crate::trace::hazards::Checker;
use crate::trace::hazards::process::Finding;
use clreplay_format::commands::Extent;
use clreplay_format::launch::Work;
use clreplay_format::program::{Code, Program, Source};
use clreplay_wire::codec;
use clreplay_wire::trace::step::*;
use clreplay_wire::trace::{Certainty, Hazard, HazardKind, MemoryKind};
use std::ops::Range;

/// The size of each buffer, and the number of work-items in each launch.
pub const BYTES: u64 = 1024;
pub const ITEMS: u64 = BYTES / 4;
/// The handle of the one kernel object that launches are made with.
pub const KERNEL: u64 = 1;

/// The kind and the certainty of each hazard.
pub type Verdicts = Vec<(HazardKind, Certainty)>;

pub fn certain(kind: HazardKind) -> Verdicts {
    vec![(kind, Certainty::Certain)]
}

pub fn possible(kind: HazardKind) -> Verdicts {
    vec![(kind, Certainty::Possible)]
}

pub struct Application {
    checker: Checker,
    pub findings: Vec<Finding>,
    /// The last number that was given to an object or a command.
    last_number: u64,
    functions: u32,
}

impl Application {
    pub fn new() -> Application {
        let mut application = Application {
            checker: Checker::default(),
            findings: Vec::new(),
            last_number: KERNEL,
            functions: 0,
        };
        application.step(Step::Site(Site::default()));
        application
    }

    pub fn step(&mut self, step: Step) {
        self.findings.extend(self.checker.take(step));
    }

    /// Ends the process, and returns its hazards.
    pub fn hazards(mut self) -> Vec<Hazard> {
        self.findings.extend(self.checker.finish());
        let hazard = |finding| match finding {
            Finding::Hazard(hazard) => Some(hazard),
            Finding::Unwatched(_) => None,
        };
        self.findings.into_iter().filter_map(hazard).collect()
    }

    pub fn verdicts(self) -> Verdicts {
        let hazards = self.hazards().into_iter();
        hazards.map(|it| (it.kind, it.certainty)).collect()
    }

    fn number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    pub fn make(&mut self, made: Made) -> u64 {
        let handle = self.number();
        self.step(Step::Made {
            handle,
            site: 0,
            made,
        });
        handle
    }

    pub fn queue(&mut self) -> u64 {
        self.make(Made::Queue { in_order: true })
    }

    pub fn out_of_order_queue(&mut self) -> u64 {
        self.make(Made::Queue { in_order: false })
    }

    /// Makes a buffer, whose store has the number of its handle.
    pub fn buffer(&mut self) -> u64 {
        self.make(Made::Memory(buffer_in(self.last_number + 1, 0..BYTES)))
    }

    pub fn unset_buffer(&mut self) -> u64 {
        self.make(Made::Memory(MadeMemory {
            is_set: false,
            ..buffer_in(self.last_number + 1, 0..BYTES)
        }))
    }

    pub fn sub_buffer(&mut self, parent: u64, bytes: Range<u64>) -> u64 {
        self.make(Made::Memory(buffer_in(parent, bytes)))
    }

    pub fn release(&mut self, handle: u64) {
        self.step(Step::Released { handle, site: 0 });
    }

    pub fn finish(&mut self, queue: u64) {
        self.step(Step::Finished { queue });
    }

    pub fn wait(&mut self, event: u64) {
        let progress = Progress::Ended;
        self.step(Step::Seen { event, progress });
    }

    pub fn set(&mut self, event: u64) {
        let fails = false;
        self.step(Step::UserEventSet { event, fails });
    }

    /// Returns a plain command for a queue, which waits for some events.
    pub fn command(&mut self, queue: u64, waits_for: &[u64]) -> Enqueue {
        Enqueue {
            number: self.number(),
            site: 0,
            queue,
            role: Role::Plain,
            blocks: false,
            waits_for: waits_for.into(),
            signals: Vec::new(),
            objects: vec![queue],
        }
    }

    /// Begins the call that enqueues a command, and returns the command's number.
    pub fn begin(&mut self, enqueue: Enqueue, tasks: impl IntoIterator<Item = Task>) -> u64 {
        let command = enqueue.number;
        for task in tasks {
            self.step(Step::Task { command, task });
        }
        self.step(Step::Enqueuing(enqueue));
        command
    }

    /// Makes all of that call. The command's number is also its event, and where it maps memory.
    pub fn submit(&mut self, enqueue: Enqueue, tasks: impl IntoIterator<Item = Task>) -> u64 {
        let command = self.begin(enqueue, tasks);
        self.step(Step::Accepted {
            command,
            event: Some(command),
            mapped_at: Some(command),
        });
        command
    }

    pub fn enqueue(&mut self, queue: u64, waits_for: &[u64], task: Task) -> u64 {
        let command = self.command(queue, waits_for);
        self.submit(command, [task])
    }

    /// Enqueues a marker or a barrier.
    pub fn order(&mut self, queue: u64, waits_for: &[u64], role: Role) -> u64 {
        let command = self.command(queue, waits_for);
        self.submit(Enqueue { role, ..command }, [])
    }

    /// Returns a launch of `k(global int *p, int n)`, in whose body `i` is the work-item's id.
    /// Without a body, the kernel has no source.
    pub fn launch(&mut self, body: Option<&str>, buffer: u64, n: u64) -> Task {
        let function = self.functions;
        self.functions += 1;
        if let Some(body) = body {
            let head = "kernel void k(global int *p, int n) { int i = get_global_id(0);";
            let program = Program {
                options: None,
                variables: false,
                code: Code::Source(Source::new(format!("{head} {body} }}").into_bytes().into())),
            };
            self.step(Step::ProgramPart {
                program: function,
                bytes: codec::encode(&program),
            });
        }
        self.step(Step::Function(KernelFunction {
            name: "k".into(),
            program: body.map(|_| function),
            parameters: vec![DeclaredParameter::default(); 2],
        }));
        Task::Launch(LaunchTask {
            function,
            number: function.into(),
            kernel: Some(KERNEL),
            work: Work {
                global: vec![ITEMS],
                ..Work::default()
            },
            arguments: vec![Given::Word(buffer), Given::Word(n)],
            reaches_further: false,
        })
    }

    /// Enqueues such a launch.
    pub fn run(&mut self, queue: u64, body: &str, buffer: u64, n: u64) -> u64 {
        let launch = self.launch(Some(body), buffer, n);
        self.enqueue(queue, &[], launch)
    }
}

/// Describes a buffer that has some bytes of a store.
pub fn buffer_in(store: u64, bytes: Range<u64>) -> MadeMemory {
    MadeMemory {
        kind: MemoryKind::Buffer,
        whole: Extent::run(store, bytes),
        is_set: true,
        is_read_only: false,
        sharing: Sharing::ByMapping,
        host_address: None,
    }
}

pub fn part_of(buffer: u64, bytes: Range<u64>) -> Side {
    Side {
        handle: Some(buffer),
        bytes: Extent::run(buffer, bytes),
    }
}

pub fn all_of(buffer: u64) -> Side {
    part_of(buffer, 0..BYTES)
}

/// Returns the host memory that has the size of a buffer, and starts at an address.
pub fn on_host(address: u64) -> Side {
    Side {
        handle: None,
        bytes: Extent::run(HOST_MEMORY, address..address + BYTES),
    }
}

pub fn fill(target: Side) -> Task {
    let source = None;
    Task::Transfer { source, target }
}

pub fn copy(source: Side, target: Side) -> Task {
    let source = Some(source);
    Task::Transfer { source, target }
}
