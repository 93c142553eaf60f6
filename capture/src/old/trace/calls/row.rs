//! What tracing makes of a row of the entry-point table. It follows from the row's kinds and names.

use crate::old::entry::entry::Entry;
use crate::old::entry::kind::Kind;
use crate::old::entry::table::ENTRIES;

/// The calls that tracing may change, or must act on.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    Enqueue,
    Launch,
    /// Commands may have ended by the time it returns.
    Wait,
    /// It shows or ends the life of something that our events keep alive.
    Lifetime,
    SetCallback,
    EventInfo,
    ProfilingInfo,
    CreateQueue,
    QueueInfo,
    SetQueueProperty,
    CreateProgram,
    Build,
    Link,
    CreateKernel,
    CreateBuffer,
    Query,
    FindDevices,
    Lookup,
}

/// What a call does to the application's references.
#[derive(Clone, Copy, PartialEq)]
pub enum Ownership {
    Unchanged,
    Retains,
    /// The position of the handle or address.
    Releases(usize),
    Allocates,
}

pub struct Row {
    pub id: u16,
    pub role: Role,
    pub ownership: Ownership,
    pub error: Option<usize>,
    pub event: Option<usize>,
    pub blocking: Option<usize>,
    /// Whether it enqueues work that takes the device time.
    pub timed: bool,
}

impl Row {
    pub fn of(entry: &Entry) -> Row {
        let name = entry.name;
        let begins = |prefix: &str| name.starts_with(prefix);
        let role = match name {
            "clEnqueueNDRangeKernel" | "clEnqueueTask" => Role::Launch,
            _ if entry.enqueues => Role::Enqueue,
            "clFinish" | "clWaitForEvents" => Role::Wait,
            "clReleaseCommandQueue"
            | "clReleaseContext"
            | "clReleaseMemObject"
            | "clGetContextInfo" => Role::Lifetime,
            _ if name == "clSetEventCallback" || name.ends_with("DestructorCallback") => {
                Role::SetCallback
            }
            "clGetEventInfo" => Role::EventInfo,
            "clGetEventProfilingInfo" => Role::ProfilingInfo,
            _ if entry.result == Kind::Queue => Role::CreateQueue,
            "clGetCommandQueueInfo" => Role::QueueInfo,
            "clSetCommandQueueProperty" => Role::SetQueueProperty,
            "clBuildProgram" | "clCompileProgram" => Role::Build,
            "clLinkProgram" => Role::Link,
            _ if entry.result == Kind::Program => Role::CreateProgram,
            _ if entry.result == Kind::Kernel || name == "clCreateKernelsInProgram" => {
                Role::CreateKernel
            }
            _ if begins("clCreateBuffer") => Role::CreateBuffer,
            "clGetPlatformInfo" | "clGetDeviceInfo" => Role::Query,
            _ if entry.position(Kind::DeviceType).is_some() => Role::FindDevices,
            _ if begins("clGetExtensionFunctionAddress") => Role::Lookup,
            _ => Role::Plain,
        };
        let ownership = match name {
            _ if begins("clRetain") => Ownership::Retains,
            _ if begins("clRelease") => Ownership::Releases(0),
            _ if name.contains("Free") && !entry.enqueues => {
                Ownership::Releases(entry.parameters.len() - 1)
            }
            _ if name.contains("Alloc") && entry.result == Kind::Ptr => Ownership::Allocates,
            _ => Ownership::Unchanged,
        };
        let event = entry.position(Kind::EventOut);
        Row {
            id: ENTRIES
                .iter()
                .position(|known| known.name == name)
                .unwrap_or_default() as u16,
            role,
            ownership,
            error: entry.position(Kind::ErrorOut),
            event,
            blocking: entry.position(Kind::Blocking),
            timed: event.is_some() && !begins("clEnqueueMarker") && !begins("clEnqueueBarrier"),
        }
    }
}
