//! The languages in which launches can be exported.

/// The language of an exported program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// C, with nothing but the OpenCL headers.
    C,
    /// Python, with PyOpenCL and NumPy.
    Python,
}

impl Format {
    /// Returns the shell command that runs the program, in its folder.
    pub fn command(self) -> &'static str {
        match self {
            Format::C => "cc main.c -lOpenCL && ./a.out",
            Format::Python => "python3 main.py",
        }
    }
}
