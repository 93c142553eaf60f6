//! The libraries that this process has loaded.

use std::ffi::{CStr, CString, OsStr, c_int, c_void};
use std::ops::{ControlFlow, Range};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{ptr, slice};

/// A library that was loaded when we looked. It may have been closed since.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoadedLibrary {
    /// The name under which it was loaded, which is empty for the program itself.
    pub path: PathBuf,
    base: usize,
}

impl LoadedLibrary {
    /// Keeps the library loaded until the process ends.
    pub fn keep_loaded(&self) {
        self.open(libc::RTLD_NODELETE);
    }

    /// Returns an address inside the library as the library's file gives it.
    pub fn offset_of(&self, address: usize) -> usize {
        address.wrapping_sub(self.base)
    }

    /// Returns the address of a function that the library itself exports.
    pub fn export(&self, name: &str) -> Option<usize> {
        let name = CString::new(name).ok()?;
        let handle = self.open(0)?;
        // SAFETY: the handle is open, and the name is a C string.
        let address = unsafe { libc::dlsym(handle, name.as_ptr()) } as usize;
        // SAFETY: the handle is ours. Closing it also clears the error of a failed look-up.
        unsafe { libc::dlclose(handle) };
        // The look-up also searches the libraries that this one needs.
        let is_own = libraries_holding(&[address]).contains(self);
        is_own.then_some(address)
    }

    fn open(&self, flags: c_int) -> Option<*mut c_void> {
        let path = CString::new(self.path.as_os_str().as_bytes()).ok()?;
        let flags = flags | libc::RTLD_LAZY | libc::RTLD_NOLOAD;
        // SAFETY: the name is a C string, and `RTLD_NOLOAD` loads nothing new.
        let handle = unsafe { libc::dlopen(path.as_ptr(), flags) };
        (!handle.is_null()).then_some(handle)
    }
}

/// Keeps this library loaded until the process ends.
///
/// Drivers call back, and our threads run, after a loader has closed its layers.
pub fn stay_loaded() {
    for own in libraries_holding(&[stay_loaded as *const () as usize]) {
        own.keep_loaded();
    }
}

/// Returns how many libraries have been loaded so far, including those that were closed again.
pub fn count_library_loads() -> u64 {
    let mut loads = 0;
    visit_images(&mut |image| {
        loads = image.0.dlpi_adds;
        ControlFlow::Break(())
    });
    loads
}

/// Returns the libraries in which any of these addresses lie.
pub fn libraries_holding(addresses: &[usize]) -> Vec<LoadedLibrary> {
    let mut libraries = Vec::new();
    visit_images(&mut |image| {
        let holds_any = |segment: Segment| addresses.iter().any(|at| segment.range.contains(at));
        if image.segments().any(holds_any) {
            libraries.push(image.library());
        }
        ControlFlow::Continue(())
    });
    libraries
}

/// Shows `visit` each library whose code and constants take at most `limit` bytes, with those.
///
/// No library can be loaded or closed meanwhile, so `visit` must not open one.
pub fn visit_small_libraries(limit: usize, mut visit: impl FnMut(LoadedLibrary, &[&[u8]])) {
    visit_images(&mut |image| {
        let constant = || image.segments().filter(|segment| segment.is_constant);
        if constant().map(|segment| segment.range.len()).sum::<usize>() <= limit {
            // SAFETY: the segment is readable, nobody writes to it, and it stays loaded.
            let bytes = |Segment { range, .. }| unsafe {
                slice::from_raw_parts(range.start as *const u8, range.len())
            };
            visit(image.library(), &constant().map(bytes).collect::<Vec<_>>());
        }
        ControlFlow::Continue(())
    });
}

/// A library in memory, while the dynamic linker holds it there.
struct Image<'a>(&'a libc::dl_phdr_info);

/// A part of a library's file that is mapped.
struct Segment {
    range: Range<usize>,
    /// Whether it can be read, and not written.
    is_constant: bool,
}

impl Image<'_> {
    fn library(&self) -> LoadedLibrary {
        // SAFETY: the dynamic linker gives each library's name as a C string.
        let name = unsafe { CStr::from_ptr(self.0.dlpi_name) };
        LoadedLibrary {
            path: OsStr::from_bytes(name.to_bytes()).into(),
            base: self.0.dlpi_addr as usize,
        }
    }

    fn segments(&self) -> impl Iterator<Item = Segment> {
        // SAFETY: the dynamic linker gives that many headers.
        let headers = unsafe { slice::from_raw_parts(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) };
        let mapped = headers
            .iter()
            .filter(|header| header.p_type == libc::PT_LOAD);
        mapped.map(|header| {
            let start = self.0.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
            Segment {
                range: start..start + header.p_filesz as usize,
                is_constant: header.p_flags & (libc::PF_R | libc::PF_W) == libc::PF_R,
            }
        })
    }
}

type Visitor<'a> = &'a mut dyn FnMut(Image) -> ControlFlow<()>;

fn visit_images(mut visitor: Visitor) {
    unsafe extern "C" fn visit_one(
        image: *mut libc::dl_phdr_info,
        _size: usize,
        visitor: *mut c_void,
    ) -> c_int {
        // SAFETY: the dynamic linker passes a library's description, and our visitor.
        let (image, visitor) = unsafe { (&*image, &mut *visitor.cast::<Visitor>()) };
        visitor(Image(image)).is_break().into()
    }
    // SAFETY: the visitor outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit_one), ptr::from_mut(&mut visitor).cast()) };
}
