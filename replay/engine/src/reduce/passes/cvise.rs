//! The pass that lets C-Vise, a reducer of C programs, edit the source.
//!
//! C-Vise runs a script on each variant of a file, to ask whether it is "interesting". A replay in
//! a new process would be slow, so our script (`interesting.sh`) hands the variant back to this
//! one, whose workers are already running. The two talk through a new folder for each request: the
//! script puts `variant` in it, and waits for us to write its exit `status` there.

use crate::diagnose::oclgrind::Oclgrind;
use crate::os::{self, SupervisedChild};
use crate::reduce::error::ReduceError;
use crate::reduce::faults::Change;
use crate::reduce::progress::{Progress, Warning};
use crate::reduce::search::{Halt, Search};
use crate::reduce::source::{self, File};
use clreplay_format::files::write_atomically;
use clreplay_format::text;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, io};
use tempfile::TempDir;

const SCRIPT_TEXT: &str = include_str!("interesting.sh");

// The names in C-Vise's working folder. The script knows the source's name too.
const SCRIPT: &str = "interesting.sh";
const SOURCE: &str = "kernel.cl";
const REQUESTS: &str = "requests";
const LOG: &str = "log";

/// How long to wait before looking for requests again.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Fails unless both C-Vise and Oclgrind are installed.
pub fn check_cvise() -> Result<(), ReduceError> {
    let help = Command::new("cvise").arg("--help").output();
    if !help.is_ok_and(|output| output.status.success()) {
        return Err(ReduceError::NoCvise);
    }
    if !Oclgrind::is_installed() {
        return Err(ReduceError::NoOclgrind);
    }
    Ok(())
}

/// Runs C-Vise on each file of the source in turn.
pub(super) fn edit_source(search: &mut Search) -> Result<(), Halt> {
    let unedited = search.best().clone();
    if search.trial(&unedited, Change::Code)?.is_none() {
        search.report(Progress::Warning(Warning::CviseSkipped));
        return Ok(());
    }
    for file in source::files(&unedited.failing.program) {
        // An edit to an earlier file may have dropped the line that included this one.
        let is_still_used = source::files(&search.best().failing.program).contains(&file);
        if is_still_used && !file.text.is_empty() {
            edit_file(search, &file)?;
        }
    }
    Ok(())
}

fn edit_file(search: &mut Search, file: &File) -> Result<(), Halt> {
    let mut cvise = Cvise::start(&file.text)?;
    let mut shortest = file.text.len();
    loop {
        search.check_stop()?;
        if let Some(status) = cvise.process.try_wait().map_err(ReduceError::CviseFiles)? {
            if !status.success() {
                let warning = Warning::CviseFailed(cvise.last_line_of_log());
                search.report(Progress::Warning(warning));
            }
            return Ok(());
        }
        for request in cvise.take_requests().map_err(ReduceError::CviseFiles)? {
            let answer = answer(search, file, &request.variant, &mut shortest)?;
            request.reply(answer).map_err(ReduceError::CviseFiles)?;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Tries a variant of a file. Some of C-Vise's steps make the text longer on the way to a shorter
/// one, so a variant becomes the best case only if it is no longer than the `shortest` so far.
fn answer(
    search: &mut Search,
    file: &File,
    variant: &[u8],
    shortest: &mut usize,
) -> Result<Answer, Halt> {
    // C-Vise starts by asking about the file as it is, which has passed already.
    if *variant == *file.text {
        return Ok(Answer::Interesting);
    }
    let case = source::with_files(search.best(), &[file.with_text(variant.into())]);
    let Some(observation) = search.trial(&case, Change::Code)? else {
        return Ok(Answer::Uninteresting);
    };
    if variant.len() <= *shortest {
        *shortest = variant.len();
        search.accept(case, observation)?;
    }
    Ok(Answer::Interesting)
}

/// C-Vise at work on one file. Dropping it ends C-Vise, and then removes its folder.
struct Cvise {
    process: SupervisedChild,
    folder: TempDir,
}

/// A variant that a script is waiting to hear about.
struct Request {
    folder: PathBuf,
    variant: Vec<u8>,
}

/// Whether a variant still shows the symptom.
enum Answer {
    Interesting,
    Uninteresting,
}

impl Cvise {
    fn start(source: &[u8]) -> Result<Cvise, ReduceError> {
        let (folder, mut command) = Cvise::set_up(source).map_err(ReduceError::CviseFiles)?;
        let process = SupervisedChild::spawn(&mut command).map_err(ReduceError::CviseNotStarted)?;
        Ok(Cvise { process, folder })
    }

    /// Fills a working folder, and returns it with the command that runs C-Vise there.
    fn set_up(source: &[u8]) -> io::Result<(TempDir, Command)> {
        let folder = tempfile::Builder::new().prefix("clreplay-").tempdir()?;
        let requests = folder.path().join(REQUESTS);
        fs::create_dir(&requests)?;
        fs::write(folder.path().join(SOURCE), source)?;
        os::write_script(&folder.path().join(SCRIPT), SCRIPT_TEXT)?;
        let log = fs::File::create(folder.path().join(LOG))?;

        let mut command = Command::new("cvise");
        command
            // We answer one request at a time.
            .args(["--n", "1"])
            // No backup files, none of the passes that need clang to parse it, and no keyboard.
            .args(["--tidy", "--not-c", "--skip-key-off"])
            // A trial has a timeout of its own.
            .args(["--timeout", "3600"])
            .args([SCRIPT, SOURCE])
            .current_dir(folder.path())
            .env("TMPDIR", folder.path())
            .env("REQUESTS", requests)
            .env("REDUCER", std::process::id().to_string())
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log);
        Ok((folder, command))
    }

    /// Returns the requests that have arrived since the last call.
    fn take_requests(&self) -> io::Result<Vec<Request>> {
        let mut requests = Vec::new();
        for entry in fs::read_dir(self.folder.path().join(REQUESTS))?.flatten() {
            let folder = entry.path();
            let file = folder.join("variant");
            // It is missing while it is being written, and once it has been taken.
            if let Ok(variant) = fs::read(&file) {
                fs::remove_file(file)?;
                requests.push(Request { folder, variant });
            }
        }
        Ok(requests)
    }

    fn last_line_of_log(&self) -> String {
        let log = fs::read(self.folder.path().join(LOG)).unwrap_or_default();
        let log = text::decode(&log);
        log.trim_end().lines().last().unwrap_or_default().into()
    }
}

impl Request {
    fn reply(self, answer: Answer) -> io::Result<()> {
        let exit_status = match answer {
            Answer::Interesting => b"0",
            Answer::Uninteresting => b"1",
        };
        write_atomically(&self.folder.join("status"), exit_status)
    }
}
