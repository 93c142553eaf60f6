//! `cl_khr_command_buffer`. Each kernel in a buffer counts as a launch each time the buffer is enqueued.
//!
//! Memory cannot be read between a buffer's commands. So where one of several commands is selected, they are
//! enqueued one by one in the buffer's place.

use super::events::DISGUISED;
use super::launches;
use crate::lock;
use crate::old::capture::session::{self, Counted, Session};
use crate::old::capture::snapshot::{self, Request, carry, turn};
use crate::old::entry::Handle;
use crate::old::entry::call::{Call, list, slice, store};
use crate::old::entry::driver::{self, About, Event, Owned};
use crate::old::entry::entry::Entry;
use crate::old::entry::kind::Kind;
use crate::old::entry::table::{self, cl};
use crate::old::entry::transfer::extension;
use crate::old::objects::Table;
use crate::old::objects::kernels::{self, Arg, Kernel, State};
use crate::old::objects::shared;
use clreplay_format::launch::Work;
use clreplay_format::memory::AddressApi;
use opencl_sys::*;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

const COMMAND_COMMAND_BUFFER_KHR: u32 = 0x12A8;
const DEVICE_EXTENSIONS_WITH_VERSION: u32 = 0x1060;

static BUFFERS: Table<Mutex<Recording>> = Table::new();

#[derive(Clone)]
struct Recording {
    queue: Handle,
    commands: Vec<Arc<Command>>,
    /// Why its kernels cannot be captured.
    gap: Option<&'static str>,
}

enum Command {
    Kernel {
        kernel: Arc<Kernel>,
        state: State,
        work: Work,
    },
    /// The ordinary call that does the same, its arguments after the queue, and the arrays that those point to.
    Transfer {
        entry: &'static Entry,
        words: Vec<u64>,
        _arrays: Vec<Vec<u8>>,
    },
}

pub fn create(call: &Call) {
    let ([count, queues], Some(buffer)) = (call.first(), call.creates()) else {
        return;
    };
    // SAFETY: the driver accepted `count` queues.
    let queue = unsafe { slice(queues, count) }
        .first()
        .copied()
        .unwrap_or(Handle::NULL);
    let gap = (count != 1).then_some("its command buffer spans several queues");
    BUFFERS.insert(
        buffer,
        Mutex::new(Recording {
            queue,
            commands: Vec::new(),
            gap,
        }),
    );
}

pub fn retain(call: &Call) {
    BUFFERS.retain(call.handle(0));
}

pub fn release(call: &Call) {
    BUFFERS.release(call.handle(0));
}

pub fn update(call: &Call) {
    if let Some(recording) = BUFFERS.get(call.handle(0)).filter(|_| call.succeeds()) {
        lock(&recording).gap = Some("its command buffer was changed by mutable dispatch");
    }
}

pub fn remap(call: &Call) {
    if let (Some(copy), Some(original)) = (call.creates(), BUFFERS.get(call.handle(0))) {
        let gap = Some("its command buffer was remapped to other queues");
        BUFFERS.insert(
            copy,
            Mutex::new(Recording {
                gap,
                ..lock(&original).clone()
            }),
        );
    }
}

pub fn kernel(call: &Call) {
    let [.., dimensions, offset, global, local] = call.first::<8>();
    let Some(recording) = BUFFERS.get(call.handle(0)).filter(|_| call.succeeds()) else {
        return;
    };
    // SAFETY: the driver has just read the sizes.
    let work = unsafe { launches::work(dimensions, offset, global, local) };
    if let (Some(kernel), Some(work)) = (kernels::get(call.handle(3)), work) {
        let state = kernel.state();
        lock(&recording).commands.push(Arc::new(Command::Kernel {
            kernel,
            state,
            work,
        }));
    }
}

/// `clCommandXKHR` takes the arguments of `clEnqueueX`, less the blocking flag, after a buffer, a queue and, from
/// revision 0.9.5, a property list.
pub fn transfer(call: &Call) {
    let Some(recording) = BUFFERS.get(call.handle(0)).filter(|_| call.succeeds()) else {
        return;
    };
    let name = call
        .entry
        .name
        .replace("clCommand", "clEnqueue")
        .replace("KHR", "");
    let entry = *table::ENTRIES
        .iter()
        .find(|entry| entry.name == name)
        .expect("each transfer has its ordinary call");
    let queue = lock(&recording).queue;
    let mut given = call.words[if takes_properties(queue) { 3 } else { 2 }..]
        .iter()
        .copied();
    let parameters = &entry.parameters[1..entry.parameters.len() - 3];
    let next = |&(_, kind): &(&str, Kind)| {
        if kind == Kind::Blocking {
            0
        } else {
            given.next().unwrap_or(0)
        }
    };
    let mut words: Vec<u64> = parameters.iter().map(next).collect();
    let mut arrays = Vec::new();
    for (at, &parameter) in parameters.iter().enumerate() {
        let length = match parameter {
            (_, Kind::Triple) => 24,
            ("pattern", _) => words[at + 1],
            ("fill_color", _) => 16,
            _ => continue,
        };
        // SAFETY: the driver has just read as much.
        let array = unsafe { slice::<u8>(words[at], length) }.to_vec();
        words[at] = list(&array) as u64;
        arrays.push(array);
    }
    lock(&recording).commands.push(Arc::new(Command::Transfer {
        entry,
        words,
        _arrays: arrays,
    }));
}

fn takes_properties(queue: Handle) -> bool {
    let device = About::Queue(queue).handle(CL_QUEUE_DEVICE);
    let extensions = device
        .and_then(|device| About::Device(device).bytes(DEVICE_EXTENSIONS_WITH_VERSION))
        .unwrap_or_default();
    let found = extensions
        .chunks_exact(68)
        .find(|entry| entry[4..].starts_with(b"cl_khr_command_buffer\0"));
    found
        .and_then(|entry| entry.first_chunk())
        .is_none_or(|version| u32::from_ne_bytes(*version) >= (9 << 12 | 5))
}

pub fn enqueue(call: &Call) {
    let [count, queues] = call.first();
    let (Some(session), Some(recording)) = (session::current(), BUFFERS.get(call.handle(2))) else {
        return;
    };
    let Recording {
        queue,
        commands,
        gap,
    } = lock(&recording).clone();
    // SAFETY: the API requires `count` queues.
    let queue = unsafe { slice(queues, count) }
        .first()
        .copied()
        .unwrap_or(queue);
    let counted: Vec<_> = commands
        .iter()
        .map(|command| command.kernel().and_then(|kernel| session.count(kernel)))
        .collect();
    let requests = |gap| {
        commands
            .iter()
            .zip(&counted)
            .map(move |(command, counted)| command.request(queue, counted.as_ref()?, gap))
    };
    let selected = requests(None).flatten().next();
    match selected {
        Some(request) if gap.is_none() && commands.len() == 1 => {
            launches::around(call, session, request)
        }
        Some(_)
            if gap.is_none()
                && !session.settings.list
                && one_by_one(call, session, queue, &commands, &counted).is_some() => {}
        _ => {
            let pass = turn::pass(queue);
            carry::forget();
            let accepted = call.succeeds();
            drop(pass);
            let gap = gap.or(Some(
                "the commands of its command buffer could not be enqueued one by one",
            ));
            requests(gap)
                .flatten()
                .filter(|_| accepted)
                .for_each(|request| snapshot::note(session, &request));
        }
    }
    for (command, counted) in commands.iter().zip(&counted).rev() {
        match (command.kernel(), counted) {
            (Some(_), Some(counted)) if call.succeeds() => session.launched(counted),
            (Some(kernel), Some(counted)) => session.refused(kernel, counted),
            _ => {}
        }
    }
}

impl Command {
    fn kernel(&self) -> Option<&Kernel> {
        match self {
            Command::Kernel { kernel, .. } => Some(kernel),
            Command::Transfer { .. } => None,
        }
    }

    fn request<'a>(
        &'a self,
        queue: Handle,
        counted: &'a Counted,
        gap: Option<&'static str>,
    ) -> Option<Request<'a>> {
        let Command::Kernel {
            kernel,
            state,
            work,
        } = self
        else {
            return None;
        };
        counted.is_selected().then(|| Request {
            queue,
            kernel,
            state,
            work: work.clone(),
            counted,
            gap,
        })
    }

    fn enqueue(
        &self,
        queue: Handle,
        private: Option<&Owned>,
        after: &[Handle],
    ) -> driver::Result<Event> {
        let (count, wait) = (after.len() as u32, list(after));
        match self {
            Command::Kernel { work, .. } => {
                let sizes = |sizes: &Option<Vec<u64>>| list(sizes.as_deref().unwrap_or_default());
                let (kernel, dimensions) = (
                    private.map_or(Handle::NULL, Owned::handle),
                    work.global.len() as u32,
                );
                // SAFETY: the arrays outlive the call.
                Event::of("clEnqueueNDRangeKernel", |event| unsafe {
                    let (offset, global, local) =
                        (sizes(&work.offset), list(&work.global), sizes(&work.local));
                    cl::clEnqueueNDRangeKernel(
                        queue, kernel, dimensions, offset, global, local, count, wait, event,
                    )
                })
            }
            // SAFETY: the driver accepted these arguments, and the command buffer holds their objects.
            Command::Transfer { entry, words, .. } => Event::of(entry.name, |event| unsafe {
                let words = [
                    &[queue.word()],
                    &words[..],
                    &[count.into(), wait as u64, event as u64],
                ]
                .concat();
                (entry.invoke)(entry.next[0].load(Relaxed), &words) as i32
            }),
        }
    }
}

/// `None` if nothing was enqueued.
fn one_by_one(
    call: &Call,
    session: &'static Session,
    queue: Handle,
    commands: &[Arc<Command>],
    counted: &[Option<Counted>],
) -> Option<()> {
    let (at, wait_list) = call.wait_list()?;
    let private = |command: &Arc<Command>| match &**command {
        Command::Kernel { kernel, state, .. } => frozen(queue, kernel, state).map(Some),
        Command::Transfer { .. } => Some(None),
    };
    let private: Vec<_> = commands.iter().map(private).collect::<Option<_>>()?;
    let mut last: Option<Event> = None;
    for ((command, counted), private) in commands.iter().zip(counted).zip(&private) {
        let after = last
            .as_ref()
            .map_or(wait_list.into(), |event| vec![event.handle()]);
        let after = snapshot::deferred::extend(&after).unwrap_or((after, Vec::new()));
        let mut result = None;
        if let Some(request) = counted
            .as_ref()
            .and_then(|counted| command.request(queue, counted, None))
        {
            snapshot::capture(session, request, &after.0, &mut |after| {
                let event = result
                    .insert(command.enqueue(queue, private.as_ref(), after))
                    .as_ref()
                    .ok()?;
                Some(event.share())
            });
        }
        let unselected = || {
            let _pass = turn::pass(queue);
            carry::forget();
            command.enqueue(queue, private.as_ref(), &after.0)
        };
        match result.unwrap_or_else(unselected) {
            Ok(event) => last = Some(event),
            Err(driver::Error(_, code)) => return last.map(|_| call.refuse(code)),
        }
    }
    let last = last?;
    if call.words[at + 2] != 0 {
        DISGUISED.insert(last.handle(), COMMAND_COMMAND_BUFFER_KHR);
        // SAFETY: the application asked for the event there.
        unsafe { store(call.words[at + 2], last.retained()) };
    }
    call.answer(CL_SUCCESS as u64);
    Some(())
}

/// A kernel of ours with the arguments that the command was recorded with.
fn frozen(queue: Handle, kernel: &Kernel, state: &State) -> Option<Owned> {
    let private = driver::private_kernel(kernel.program.handle, &kernel.name.text).ok()?;
    let (context, device) = (
        About::Queue(queue).handle(CL_QUEUE_CONTEXT).ok()?,
        About::Queue(queue).handle(CL_QUEUE_DEVICE).ok()?,
    );
    let it = private.handle();
    for (index, arg) in (0..).zip(&state.args) {
        // SAFETY: the driver accepted these values before, and the three pointer setters have one signature.
        let status = unsafe {
            match *arg {
                Arg::Unset => return None,
                Arg::Empty(size) => cl::clSetKernelArg(it, index, size as usize, 0),
                Arg::Bytes(ref bytes) => cl::clSetKernelArg(it, index, bytes.len(), list(bytes)),
                Arg::Pointer(address) => {
                    let setter = match shared::containing(context, address)
                        .map(|allocation| allocation.api)
                    {
                        Some(AddressApi::DeviceAddress) => {
                            extension(device, c"clSetKernelArgDevicePointerEXT").ok()?
                        }
                        Some(
                            AddressApi::UsmHost | AddressApi::UsmDevice | AddressApi::UsmShared,
                        ) => extension(device, c"clSetKernelArgMemPointerINTEL").ok()?,
                        _ => table::clSetKernelArgSVMPointer::ENTRY.next[0].load(Relaxed),
                    };
                    table::clSetKernelArgSVMPointer::invoke(
                        setter,
                        &[it.word(), index.into(), address],
                    ) as i32
                }
            }
        };
        (status == CL_SUCCESS).then_some(())?;
    }
    // SAFETY: the driver accepted these values before.
    let set = |(&name, value): (&u32, &Vec<u8>)| unsafe {
        cl::clSetKernelExecInfo(it, name, value.len(), list(value)) == CL_SUCCESS
    };
    state.exec_info.iter().all(set).then_some(private)
}
