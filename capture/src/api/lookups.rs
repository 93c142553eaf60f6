//! What is known of a function that the application looks up by name.

use super::entry_point::EntryPoint;
use super::rows::{ENTRIES, Id};

/// Other names for rows of the table. Each has its row's parameters and meaning.
const ALIASES: [(&str, Id); 15] = [
    (
        "clCreateCommandQueueWithPropertiesINTEL",
        Id::clCreateCommandQueueWithPropertiesKHR,
    ),
    (
        "clCreateImageWithPropertiesINTEL",
        Id::clCreateImageWithProperties,
    ),
    (
        "clEnqueueMigrateMemObjectEXT",
        Id::clEnqueueMigrateMemObjects,
    ),
    ("clEnqueueSVMFreeARM", Id::clEnqueueSVMFree),
    ("clEnqueueSVMMapARM", Id::clEnqueueSVMMap),
    ("clEnqueueSVMMemFillARM", Id::clEnqueueSVMMemFill),
    ("clEnqueueSVMMemcpyARM", Id::clEnqueueSVMMemcpy),
    ("clEnqueueSVMUnmapARM", Id::clEnqueueSVMUnmap),
    (
        "clGetKernelSuggestedLocalWorkSizeINTEL",
        Id::clGetKernelSuggestedLocalWorkSizeKHR,
    ),
    (
        "clIcdGetFunctionAddressForPlatformKHR",
        Id::clGetExtensionFunctionAddressForPlatform,
    ),
    ("clSVMAllocARM", Id::clSVMAlloc),
    ("clSVMFreeARM", Id::clSVMFree),
    ("clSetKernelArgSVMPointerARM", Id::clSetKernelArgSVMPointer),
    ("clSetKernelExecInfoARM", Id::clSetKernelExecInfo),
    (
        "clSetMemObjectDestructorAPPLE",
        Id::clSetMemObjectDestructorCallback,
    ),
];

/// Functions without a row that can change nothing that a launch depends on.
const HARMLESS: [&str; 39] = [
    // Queries.
    "clGetAcceleratorInfoINTEL",
    "clGetDeviceIDsFromD3D10KHR",
    "clGetDeviceIDsFromD3D11KHR",
    "clGetDeviceIDsFromDX9INTEL",
    "clGetDeviceIDsFromDX9MediaAdapterKHR",
    "clGetDeviceIDsFromVA_APIMediaAdapterINTEL",
    "clGetDeviceImageInfoQCOM",
    "clGetICDLoaderInfoOCLICD",
    "clGetImageParamsINTEL",
    "clGetImageRequirementsInfoEXT",
    "clGetKernelMaxConcurrentWorkGroupCountINTEL",
    "clGetMutableCommandInfoKHR",
    "clGetSVMPointerInfoKHR",
    "clGetSVMSuggestedTypeIndexKHR",
    "clGetSupportedD3D10TextureFormatsINTEL",
    "clGetSupportedD3D11TextureFormatsINTEL",
    "clGetSupportedDX9MediaSurfaceFormatsINTEL",
    "clGetSupportedGLTextureFormatsINTEL",
    "clGetSupportedVA_APIMediaSurfaceFormatsINTEL",
    "clIcdGetPlatformIDsKHR",
    // Semaphores, which act only through commands that have rows.
    "clCreateSemaphoreWithPropertiesKHR",
    "clGetSemaphoreHandleForTypeKHR",
    "clGetSemaphoreInfoKHR",
    "clReImportSemaphoreSyncFdKHR",
    "clReleaseSemaphoreKHR",
    "clRetainSemaphoreKHR",
    // Logs, profilers and hints.
    "clCreateTracingHandleINTEL",
    "clDestroyTracingHandleINTEL",
    "clDisableTracingINTEL",
    "clEnableTracingINTEL",
    "clGetTracingStateINTEL",
    "clLogMessagesToStderrAPPLE",
    "clLogMessagesToStdoutAPPLE",
    "clLogMessagesToSystemLogAPPLE",
    "clSetDeviceClockModeAMD",
    "clSetPerfHintQCOM",
    "clSetPerformanceConfigurationINTEL",
    "clSetThreadTraceParamAMD",
    "clSetTracingPointINTEL",
];

/// What a name stands for.
pub enum LookedUp {
    /// A row of the table, by its own name or an alias.
    Row(&'static EntryPoint),
    /// A function that we need not see.
    Harmless,
    Unknown,
}

impl LookedUp {
    pub fn of(name: &str) -> LookedUp {
        if let Some(entry) = ENTRIES.iter().find(|entry| entry.name == name) {
            return LookedUp::Row(entry);
        }
        match ALIASES.iter().find(|&&(alias, _)| alias == name) {
            Some((_, id)) => LookedUp::Row(id.entry()),
            None if HARMLESS.contains(&name) => LookedUp::Harmless,
            None => LookedUp::Unknown,
        }
    }
}

impl Id {
    /// Returns the name that an extension has for this entry point, if one has.
    pub fn alias(self) -> Option<&'static str> {
        let &(alias, _) = ALIASES.iter().find(|&&(_, id)| id == self)?;
        Some(alias)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_has_two_meanings() {
        let mut names: Vec<_> = ENTRIES.iter().map(|entry| entry.name).collect();
        names.extend(ALIASES.map(|(alias, _)| alias));
        names.extend(HARMLESS);
        names.sort();
        let repeated = names.windows(2).find(|pair| pair[0] == pair[1]);
        assert_eq!(repeated, None);
    }

    #[test]
    fn a_vendors_suffix_does_not_make_an_alias() {
        assert!(matches!(LookedUp::of("clSVMAllocARM"), LookedUp::Row(_)));
        assert!(matches!(LookedUp::of("clSVMAllocACME"), LookedUp::Unknown));
    }
}
