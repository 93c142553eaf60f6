//! Lets C-Vise edit the source. Its test is a script that hands each variant back to this process, whose workers
//! are already running.

use super::{Reducer, Risk, source};
use crate::diagnose::oclgrind::Oclgrind;
use anyhow::{Context, Result, ensure};
use clreplay_format::files::write_atomically;
use clreplay_format::program::Blob;
use clreplay_recorder::ui;
use rustix::process::{Pid, Signal, kill_process_group};
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const TEST: &str = include_str!("interesting.sh");

/// Ends C-Vise and all that it started.
struct Cvise(Child);

impl Drop for Cvise {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

pub fn check_tools() -> Result<()> {
    let found = Command::new("cvise")
        .arg("--help")
        .output()
        .is_ok_and(|output| output.status.success());
    ensure!(
        found,
        "--cvise needs C-Vise, and `cvise` does not run; Debian's package is cvise"
    );
    ensure!(
        Oclgrind::find().is_some(),
        "--cvise needs Oclgrind, to reject edits that leave the kernel undefined"
    );
    Ok(())
}

fn reduce_file(reducer: &mut Reducer, file: source::File, text: &[u8]) -> Result<()> {
    let folder = tempfile::Builder::new().prefix("clreplay-").tempdir()?;
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("requests"))?;
    fs::write(path("kernel.cl"), text)?;
    fs::write(path("interesting.sh"), TEST)?;
    fs::set_permissions(path("interesting.sh"), fs::Permissions::from_mode(0o700))?;
    let log = File::create(path("log"))?;
    let mut command = Command::new("cvise");
    command.args([
        "--n",
        "1",
        "--tidy",
        "--not-c",
        "--skip-key-off",
        "--timeout",
        "3600",
        "interesting.sh",
        "kernel.cl",
    ]);
    command
        .current_dir(folder.path())
        .env("TMPDIR", folder.path())
        .env("REQUESTS", path("requests"));
    command
        .env("REDUCER", std::process::id().to_string())
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log);
    let mut cvise = Cvise(
        command
            .process_group(0)
            .spawn()
            .context("cannot start cvise")?,
    );
    let mut shortest = text.len();
    let status = loop {
        reducer.check_stop()?;
        if let Some(status) = cvise.0.try_wait()? {
            break status;
        }
        for request in path("requests")
            .read_dir()?
            .flatten()
            .map(|entry| entry.path())
        {
            let Ok(variant) = fs::read(request.join("variant")) else {
                continue;
            };
            fs::remove_file(request.join("variant"))?;
            let (length, is_first) = (variant.len(), variant == text);
            let case = source::with_texts(&reducer.best, &[(file.clone(), Blob::from(variant))]);
            let seen = if is_first {
                None
            } else {
                reducer.judge(&case, Risk::Body)?
            };
            write_atomically(
                &request.join("status"),
                if is_first || seen.is_some() {
                    b"0"
                } else {
                    b"1"
                },
            )?;
            if let Some(seen) = seen.filter(|_| length <= shortest) {
                shortest = length;
                reducer.accept(case, seen);
            }
            reducer.sweep();
        }
        std::thread::sleep(Duration::from_millis(5));
    };
    if !status.success() {
        let log = fs::read_to_string(path("log")).unwrap_or_default();
        ui::say(format_args!(
            "warning: C-Vise failed: {}",
            log.trim_end().lines().last().unwrap_or_default()
        ));
    }
    Ok(())
}

pub fn reduce(reducer: &mut Reducer) -> Result<()> {
    if reducer.judge(&reducer.best.clone(), Risk::Body)?.is_none() {
        ui::say(
            "warning: C-Vise is not run, as Oclgrind does not pass the kernel as it is, and so cannot check edits",
        );
        return Ok(());
    }
    for (file, text) in source::files(&reducer.best.bad.program) {
        // An edit to one file may have dropped another.
        if !text.is_empty()
            && source::files(&reducer.best.bad.program)
                .iter()
                .any(|it| it.0 == file)
        {
            reduce_file(reducer, file, &text)?;
        }
    }
    Ok(())
}
