//! Runs `clreplay` and the applications in `fixtures/apps`, each test in a folder of its own.

mod drivers;

pub use drivers::Driver;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

pub const CLREPLAY: &str = env!("CARGO_BIN_EXE_clreplay");
/// Only a deadlock takes this long.
const DEADLINE: Duration = Duration::from_secs(240);

/// A path from the repository's root.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap()
        .join(path)
}

/// Compiles `fixtures/apps/NAME.c` with these flags, once in a run, and returns the result's path.
pub fn compile(name: &str, flags: &[&str]) -> String {
    static BUILT: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
    let mut built = BUILT
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner());
    let build = || {
        let path = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
        let partial = format!("{path}.{}", std::process::id());
        let source = repository(&format!("fixtures/apps/{name}.c"));
        let status = Command::new("cc")
            .args(["-O1", "-Wall", "-Werror", "-o", &partial])
            .arg(source)
            .args(flags)
            .status();
        assert!(status.unwrap().success(), "{name}.c does not compile");
        fs::rename(partial, &path).unwrap();
        path
    };
    built.entry(name.into()).or_insert_with(build).clone()
}

/// The application `fixtures/apps/NAME.c`.
pub fn app(name: &str) -> String {
    compile(name, &["-lOpenCL", "-lpthread", "-ldl", "-lm"])
}

/// Polls until `condition` holds.
pub fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < DEADLINE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// An empty working directory, with one choice of drivers.
pub struct Sandbox {
    root: tempfile::TempDir,
    environment: BTreeMap<String, String>,
}

impl Sandbox {
    /// With PoCL.
    pub fn new() -> Sandbox {
        Sandbox::on(&[Driver::Pocl])
    }

    pub fn on(drivers: &[Driver]) -> Sandbox {
        let root = tempfile::tempdir().unwrap();
        ["work", "tmp"]
            .iter()
            .for_each(|folder| fs::create_dir(root.path().join(folder)).unwrap());
        let mut sandbox = Sandbox {
            root,
            environment: BTreeMap::new(),
        };
        sandbox.set("TMPDIR", &sandbox.root.path().join("tmp").to_string_lossy());
        sandbox.set(
            "XDG_CACHE_HOME",
            concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"),
        );
        sandbox
            .set("RUSTICL_ENABLE", "llvmpipe")
            .set("LP_CL", "1")
            .switch_to(drivers);
        sandbox
    }

    /// Later commands see these drivers alone.
    pub fn switch_to(&mut self, drivers: &[Driver]) -> &mut Self {
        let vendors = drivers::vendors(
            &self.root.path().join(format!("vendors{drivers:?}")),
            drivers,
        );
        self.set("OCL_ICD_VENDORS", &vendors)
    }

    /// Sets an environment variable for later commands.
    pub fn set(&mut self, name: &str, value: &str) -> &mut Self {
        self.environment.insert(name.into(), value.into());
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Every file under a folder, sorted, named from the working directory.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.path(folder))
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files
            .map(|file| {
                file.path()
                    .strip_prefix(self.path(""))
                    .unwrap()
                    .to_string_lossy()
                    .into()
            })
            .collect()
    }

    /// Starts a program in a process group of its own.
    pub fn start(&self, program: &str, arguments: &[impl AsRef<OsStr>]) -> Started {
        // Tests that run in the background inherit an ignored SIGINT.
        let mut command = Command::new("/usr/bin/env");
        command.args(["--default-signal=INT", program]);
        let outputs = [(); 2].map(|()| tempfile::NamedTempFile::new_in(self.root.path()).unwrap());
        let [stdout, stderr] = [0, 1].map(|at| {
            File::options()
                .append(true)
                .open(outputs[at].path())
                .unwrap()
        });
        command
            .args(arguments)
            .current_dir(self.path(""))
            .env_remove("OCL_ICD_FILENAMES")
            .envs(&self.environment);
        let child = command
            .stdin(Stdio::null())
            .stdout(stdout)
            .stderr(stderr)
            .process_group(0)
            .spawn();
        Started {
            child: child.unwrap_or_else(|error| panic!("{program}: {error}")),
            outputs,
        }
    }

    pub fn run(&self, program: &str, arguments: &[impl AsRef<OsStr>]) -> Finished {
        self.start(program, arguments).finish()
    }

    /// Starts `clreplay` with a command line that is split as a shell would.
    pub fn start_clreplay(&self, line: &str) -> Started {
        self.start(CLREPLAY, &shlex::split(line).unwrap())
    }

    pub fn clreplay(&self, line: &str) -> Finished {
        self.start_clreplay(line).finish()
    }

    /// Runs a script, in which `clreplay` is the one under test.
    pub fn shell(&self, script: &str) -> Finished {
        let folder = Path::new(CLREPLAY).parent().unwrap().display();
        self.run(
            "bash",
            &["-ec", &format!("PATH='{folder}':$PATH\n{script}")],
        )
    }

    /// Replays, checks the exit status, and returns each launch's number and verdict.
    pub fn verdicts(&self, line: &str, status: i32) -> Vec<(u64, String)> {
        self.clreplay(&format!("{line} --json verdicts.json"))
            .exits(status);
        let report = self.json("verdicts.json");
        let launches = report["launches"].as_array().unwrap().iter();
        launches
            .map(|it| {
                (
                    it["number"].as_u64().unwrap(),
                    it["verdict"].as_str().unwrap().into(),
                )
            })
            .collect()
    }
}

/// A running program. Its process group is killed when this is dropped.
pub struct Started {
    child: Child,
    outputs: [tempfile::NamedTempFile; 2],
}

impl Started {
    pub fn pid(&self) -> rustix::process::Pid {
        rustix::process::Pid::from_child(&self.child)
    }

    pub fn finish(mut self) -> Finished {
        wait_for("a program to end", || {
            self.child.try_wait().unwrap().is_some()
        });
        let status = self.child.wait().unwrap();
        let [stdout, stderr] = [0, 1]
            .map(|at| String::from_utf8_lossy(&fs::read(self.outputs[at].path()).unwrap()).into());
        Finished {
            status: status
                .code()
                .unwrap_or_else(|| 128 + status.signal().unwrap()),
            stdout,
            stderr,
        }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = rustix::process::kill_process_group(self.pid(), rustix::process::Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

pub struct Finished {
    /// As a shell reports it.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(
            self.status, status,
            "\n--- stdout\n{}--- stderr\n{}",
            self.stdout, self.stderr
        );
        self
    }

    /// Asserts that standard output or error holds the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(
            said,
            "expected `{text}` in\n--- stdout\n{}--- stderr\n{}",
            self.stdout, self.stderr
        );
        self
    }
}

/// The fenced blocks of a Markdown file that are marked with `language`, in order.
pub fn code_blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository(page)).unwrap();
    let blocks = text.split("```").skip(1).step_by(2);
    blocks
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .map(String::from)
        .collect()
}
