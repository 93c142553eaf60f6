//! The drivers that tests run on. One that is missing fails the test.

use std::fs;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Driver {
    /// The distribution's: images, SVM and out-of-order queues.
    Pocl,
    /// Another compiler, no SVM, and another sub-buffer alignment.
    Rusticl,
    Oclgrind,
    /// From conda-forge: SPIR-V, USM, command buffers and device addresses. Its tests are `#[ignore]`d.
    Pocl7,
    /// From conda-forge: SPIR-V, USM, pipes, program-scope variables and device-side enqueue. Likewise.
    Intel,
}

/// Where `tests/run --all` installs conda-forge's drivers.
fn conda() -> PathBuf {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let cache = || {
        variable("XDG_CACHE_HOME")
            .or(variable("HOME").map(|home| home.join(".cache")))
            .unwrap_or_default()
    };
    variable("CLREPLAY_TEST_DRIVERS").unwrap_or_else(|| cache().join("clreplay-test-drivers"))
}

impl Driver {
    /// What its `.icd` file holds.
    fn library(self) -> String {
        let icd = |path: &Path| fs::read_to_string(path).ok();
        let found = match self {
            Driver::Pocl => icd("/etc/OpenCL/vendors/pocl.icd".as_ref()),
            Driver::Rusticl => icd("/etc/OpenCL/vendors/rusticl.icd".as_ref()),
            Driver::Oclgrind => Some("/usr/lib/oclgrind/liboclgrind-rt-icd.so".into())
                .filter(|it| Path::new(it).exists()),
            Driver::Pocl7 => icd(&conda().join("pocl/etc/OpenCL/vendors/pocl.icd")),
            Driver::Intel => icd(&conda().join("intel/etc/OpenCL/vendors/intel-ocl-cpu.icd")),
        };
        found.unwrap_or_else(|| {
            panic!("the OpenCL driver {self:?} is not installed; tests/run installs it")
        })
    }
}

/// Makes `folder` hold these drivers alone, and returns the value for `OCL_ICD_VENDORS`.
pub fn vendors(folder: &Path, drivers: &[Driver]) -> String {
    fs::create_dir_all(folder).unwrap();
    for (index, driver) in drivers.iter().enumerate() {
        fs::write(folder.join(format!("{index}.icd")), driver.library()).unwrap();
    }
    format!("{}/", folder.display())
}
