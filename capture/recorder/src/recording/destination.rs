//! The folder that a capture goes into. It is the capture's alone, and is put back as it was unless
//! something is saved.

use super::claim::Claim;
use super::replacement;
use clreplay_format::bundle::Bundle;
use clreplay_format::names;
use clreplay_wire::os::FolderLock;
use clreplay_wire::spool;
use std::path::{self, Path, PathBuf};
use std::{fs, io};

/// What to do if there is a bundle of the name already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IfExists {
    /// Fail, and leave it alone.
    #[default]
    Refuse,
    /// Replace it, but only once the new capture has saved something.
    Replace,
    /// Leave it alone, and take the first of `NAME-1`, `NAME-2` and so on that is free.
    TakeNextName,
}

/// Why a capture cannot go into a folder. The paths are as the user gave them.
#[derive(Debug, thiserror::Error)]
pub enum DestinationError {
    /// The name is that of a zip.
    #[error("capture makes a folder; `clreplay pack` makes a zip of it")]
    Zip,
    /// The name cannot be made absolute, as when the working directory has been deleted.
    #[error(transparent)]
    NoAbsolutePath(io::Error),
    /// Something else has the name.
    #[error("{} exists and is not a bundle; choose another name", .0.display())]
    NotABundle(PathBuf),
    /// A bundle has the name, and may not be replaced.
    #[error("{} exists already; choose another name, or replace it with --force", .0.display())]
    Exists(PathBuf),
    /// A capture that is still running has the name.
    #[error("another capture is writing to {}; choose another name", .0.display())]
    InUse(PathBuf),
    /// Another command, such as `accept`, has locked the folder.
    #[error("another process is changing {}; wait for it, or choose another name", .0.display())]
    Locked(PathBuf),
    /// The bundle that has the name cannot be set aside.
    #[error("cannot replace {}: {cause}", bundle.display())]
    CannotReplace { bundle: PathBuf, cause: io::Error },
    /// Nothing is in the way, but the folder cannot be made or claimed.
    #[error("cannot write to {}: {cause}", bundle.display())]
    Unwritable { bundle: PathBuf, cause: io::Error },
}

/// A folder that is claimed for a capture, and holds nothing of a bundle at its top.
pub(super) struct Destination {
    /// The path as the user would give it.
    name: PathBuf,
    /// The absolute path, since the application may change its working directory.
    path: PathBuf,
    claim: Claim,
    /// Keeps out the commands that take no claim: `accept`, and those that dump.
    _lock: FolderLock,
    /// Whether the folder was made for this capture.
    is_new: bool,
}

/// What is at a destination that a capture may use.
#[derive(Clone, Copy, PartialEq)]
enum Found {
    Nothing,
    BundleToReplace,
}

impl Destination {
    /// Claims the folder `name` if a capture may go into it, and sets aside the bundle that is
    /// there.
    pub(super) fn claim(name: &Path, if_exists: IfExists) -> Result<Destination, DestinationError> {
        use DestinationError::{Exists, InUse, Locked, NotABundle};
        let mut claimed = Destination::claim_exactly(name, if_exists);
        let mut taken = 0;
        while if_exists == IfExists::TakeNextName
            && matches!(
                claimed,
                Err(Exists(_) | InUse(_) | Locked(_) | NotABundle(_))
            )
        {
            taken += 1;
            let mut next = name.as_os_str().to_owned();
            next.push(format!("-{taken}"));
            claimed = Destination::claim_exactly(next.as_ref(), if_exists);
        }
        claimed
    }

    fn claim_exactly(name: &Path, if_exists: IfExists) -> Result<Destination, DestinationError> {
        if name.extension().is_some_and(|extension| extension == "zip") {
            return Err(DestinationError::Zip);
        }
        let path = name
            .canonicalize()
            .or_else(|_| path::absolute(name))
            .map_err(DestinationError::NoAbsolutePath)?;
        let is_new = !path.exists();

        // A folder that is refused anyway is not written to. A claimed one may be in any state.
        let mut found = Found::Nothing;
        if !Claim::has_trace_in(&path) {
            found = examine(&path, name, if_exists)?;
        }
        let claim = match fs::create_dir_all(&path).and_then(|()| Claim::take(&path)) {
            Ok(Some(claim)) => claim,
            Ok(None) => return Err(DestinationError::InUse(name.into())),
            Err(cause) => return Err(cannot_write(name, found, cause)),
        };
        let _lock = FolderLock::try_acquire(&path)
            .map_err(|cause| cannot_write(name, found, cause))?
            .ok_or_else(|| DestinationError::Locked(name.into()))?;
        // Only with the claim does the answer stay true.
        if examine(&path, name, if_exists)? == Found::BundleToReplace {
            make_room(&path).map_err(|cause| cannot_write(name, Found::BundleToReplace, cause))?;
        }
        Ok(Destination {
            name: name.into(),
            path,
            claim,
            _lock,
            is_new,
        })
    }

    /// Returns the folder's name, for messages.
    pub(super) fn name(&self) -> &Path {
        &self.name
    }

    /// Returns the folder's absolute path.
    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Keeps the new bundle, and deletes the one that it replaces unless it has lost launches. If
    /// that fails, the next command tries again.
    pub(super) fn keep(self) {
        let _ = replacement::conclude(&self.path);
    }

    /// Deletes what the capture wrote, and puts back what was there. This goes as far as it can,
    /// and reports nothing: the caller has a failure of its own to report.
    pub(super) fn undo(self) {
        let _ = replacement::undo(&self.path);
        drop(self.claim);
        if self.is_new {
            // This spares a folder that still holds anything.
            let _ = fs::remove_dir(&self.path);
        }
    }
}

/// Returns what is at `path`, which the user calls `name`. It is an error if that is in the way.
fn examine(path: &Path, name: &Path, if_exists: IfExists) -> Result<Found, DestinationError> {
    if !path.exists() || is_empty_folder(path) {
        return Ok(Found::Nothing);
    }
    let spool = spool::status(path);
    if spool.is_some_and(|spool| spool.has_sealer || spool.has_running_process) {
        return Err(DestinationError::InUse(name.into()));
    }
    let is_unfinished = spool.is_some() || replacement::is_under_way(path);
    let is_bundle = path.is_dir() && (is_unfinished || Bundle::open(path).is_ok());
    if !is_bundle {
        return Err(DestinationError::NotABundle(name.into()));
    }
    match if_exists {
        IfExists::Refuse | IfExists::TakeNextName => Err(DestinationError::Exists(name.into())),
        IfExists::Replace => Ok(Found::BundleToReplace),
    }
}

/// Returns whether the path is a folder with nothing in it but a claim.
fn is_empty_folder(path: &Path) -> bool {
    path.read_dir()
        .is_ok_and(|entries| entries.flatten().all(|it| it.file_name() == names::CLAIM))
}

/// Sets a bundle aside. What an earlier attempt to replace it has left is deleted first.
fn make_room(path: &Path) -> io::Result<()> {
    replacement::settle(path)?;
    if replacement::is_waiting(path) {
        replacement::undo(path)?;
    }
    replacement::set_aside(path)
}

fn cannot_write(name: &Path, found: Found, cause: io::Error) -> DestinationError {
    let bundle = name.into();
    match found {
        Found::Nothing => DestinationError::Unwritable { bundle, cause },
        Found::BundleToReplace => DestinationError::CannotReplace { bundle, cause },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recording::recovery::recover;
    use crate::recording::replacement::kept_bundles;
    use clreplay_format::bundle::{Loss, LossCode, Manifest, Writer};
    use clreplay_format::names::RULES;

    /// Writes a bundle without launches, whose command tells it from others.
    fn write_bundle(path: &Path, command: &str) {
        let mut manifest = Manifest::default();
        manifest.command = vec![command.into()];
        Writer::create(path, manifest).unwrap().publish().unwrap();
    }

    fn command_of(bundle: &Path) -> String {
        Bundle::open(bundle).unwrap().manifest.command.concat()
    }

    /// Captures `new` over the bundle `old`, which has rules, and then ends with `end`.
    fn replace_and(end: fn(Destination)) -> tempfile::TempDir {
        let bundle = tempfile::tempdir().unwrap();
        write_bundle(bundle.path(), "old");
        fs::write(bundle.path().join(RULES), "").unwrap();
        let destination = Destination::claim(bundle.path(), IfExists::Replace).unwrap();
        write_bundle(destination.path(), "new");
        end(destination);
        bundle
    }

    #[test]
    fn keeping_replaces_the_bundle_and_spares_its_rules() {
        let bundle = replace_and(Destination::keep);
        assert_eq!(command_of(bundle.path()), "new");
        assert!(bundle.path().join(RULES).exists());
    }

    #[test]
    fn undoing_brings_back_the_replaced_bundle() {
        let bundle = replace_and(Destination::undo);
        assert_eq!(command_of(bundle.path()), "old");
        assert!(bundle.path().join(RULES).exists());
    }

    #[test]
    fn undoing_removes_a_folder_that_the_capture_made() {
        let parent = tempfile::tempdir().unwrap();
        let destination = Destination::claim(&parent.path().join("b"), IfExists::Refuse).unwrap();
        write_bundle(destination.path(), "new");
        destination.undo();
        assert!(is_empty_folder(parent.path()));
    }

    #[test]
    fn undoing_leaves_an_empty_folder_that_was_there() {
        let folder = tempfile::tempdir().unwrap();
        let destination = Destination::claim(folder.path(), IfExists::Refuse).unwrap();
        write_bundle(destination.path(), "new");
        destination.undo();
        assert!(is_empty_folder(folder.path()));
    }

    #[test]
    fn a_claimed_folder_is_refused_even_with_force_until_the_claim_ends() {
        let folder = tempfile::tempdir().unwrap();
        let first = Destination::claim(folder.path(), IfExists::Refuse).unwrap();
        for if_exists in [IfExists::Refuse, IfExists::Replace] {
            let second = Destination::claim(folder.path(), if_exists);
            assert!(matches!(second, Err(DestinationError::InUse(_))));
        }
        first.undo();
        assert!(Destination::claim(folder.path(), IfExists::Refuse).is_ok());
    }

    #[test]
    fn a_capture_and_a_command_that_locks_the_folder_exclude_each_other() {
        let folder = tempfile::tempdir().unwrap();
        write_bundle(folder.path(), "old");
        let lock = FolderLock::try_acquire(folder.path()).unwrap();
        let refused = Destination::claim(folder.path(), IfExists::Replace);
        assert!(matches!(refused, Err(DestinationError::Locked(_))));
        assert_eq!(names_in(folder.path()), FILES);

        drop(lock);
        let _capture = Destination::claim(folder.path(), IfExists::Replace).unwrap();
        assert!(FolderLock::try_acquire(folder.path()).unwrap().is_none());
    }

    #[test]
    fn captures_that_may_take_the_next_name_get_one_each() {
        let parent = tempfile::tempdir().unwrap();
        let claim = || Destination::claim(&parent.path().join("b"), IfExists::TakeNextName);
        let all = [claim(), claim(), claim()].map(Result::unwrap);
        let names = all.each_ref().map(|it| it.name().file_name().unwrap());
        assert_eq!(names, ["b", "b-1", "b-2"]);
    }

    /// Returns a folder with the bundle `old`, in which `moved` of its files are in `inner`.
    fn killed_with(inner: &str, moved: &[&str]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        write_bundle(folder.path(), "old");
        fs::create_dir(folder.path().join(inner)).unwrap();
        for name in moved {
            let aside = folder.path().join(inner).join(name);
            fs::rename(folder.path().join(name), aside).unwrap();
        }
        folder
    }

    fn names_in(folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).unwrap().flatten();
        let mut names: Vec<_> = entries
            .map(|it| it.file_name().display().to_string())
            .collect();
        names.sort();
        names
    }

    const FILES: [&str; 2] = [names::GIT_ATTRIBUTES, names::MANIFEST];

    #[test]
    fn the_old_bundle_comes_back_after_a_kill_before_anything_was_saved() {
        let with_empty_successor = killed_with("replacing", &FILES);
        write_bundle(with_empty_successor.path(), "new");
        for folder in [
            killed_with("replacing.moving", &[]),
            killed_with("replacing.moving", &[names::MANIFEST]),
            killed_with("replacing", &FILES),
            with_empty_successor,
        ] {
            recover(folder.path(), |_| {}).unwrap();
            assert_eq!(command_of(folder.path()), "old");
            assert_eq!(names_in(folder.path()), FILES);
        }
    }

    #[test]
    fn a_second_attempt_that_saves_nothing_brings_back_what_the_first_had_set_aside() {
        let folder = killed_with("replacing", &FILES);
        write_bundle(folder.path(), "first attempt");
        let second = Destination::claim(folder.path(), IfExists::Replace).unwrap();
        second.undo();
        assert_eq!(command_of(folder.path()), "old");
        assert_eq!(names_in(folder.path()), FILES);
    }

    const OLD_LAUNCH: &str = "launches/0-000007.json";
    const NEW_LAUNCH: &str = "launches/0-000001.json";
    const USERS_FILES: [&str; 8] = [
        "builds/notes.txt",
        "devices/nvidia/bundle.json",
        "devices/nvidia/launches/0-000001.json",
        "types/vector.h",
        "hashes/SHA256SUMS",
        "launches/notes.txt",
        "chunks/ab/notes.txt",
        "programs/0123456789abcdef/draft.cl",
    ];

    fn touch(path: &Path) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }

    /// Captures over a bundle that has the user's files among its own, and then ends with `end`.
    /// Returns whether the old launch is there afterwards, and whether the new one is.
    fn replace_among_users_files(end: fn(Destination)) -> [bool; 2] {
        let bundle = tempfile::tempdir().unwrap();
        let place = |name: &str| bundle.path().join(name);
        write_bundle(bundle.path(), "old");
        for name in USERS_FILES.into_iter().chain([OLD_LAUNCH]) {
            touch(&place(name));
        }
        let destination = Destination::claim(bundle.path(), IfExists::Replace).unwrap();
        write_bundle(bundle.path(), "new");
        touch(&place(NEW_LAUNCH));
        end(destination);

        for name in USERS_FILES {
            assert!(place(name).exists(), "{name}");
        }
        assert!(!replacement::is_under_way(bundle.path()));
        [OLD_LAUNCH, NEW_LAUNCH].map(|name| place(name).exists())
    }

    #[test]
    fn the_users_files_in_the_bundles_folders_stay_however_a_capture_ends() {
        assert_eq!(replace_among_users_files(Destination::keep), [false, true]);
        assert_eq!(replace_among_users_files(Destination::undo), [true, false]);
    }

    #[test]
    fn a_users_file_with_the_name_of_one_of_the_folders_stops_a_replacement() {
        let bundle = tempfile::tempdir().unwrap();
        write_bundle(bundle.path(), "old");
        touch(&bundle.path().join(names::DEVICES));
        let refused = Destination::claim(bundle.path(), IfExists::Replace).err();
        assert!(refused.unwrap().to_string().contains("devices is no part"));
        assert_eq!(command_of(bundle.path()), "old");
        assert!(bundle.path().join(names::DEVICES).is_file());
    }

    /// Replaces the bundle in a folder by one with a loss, and returns the bundles that are kept.
    fn replace_with_loss(folder: &Path, code: LossCode) -> Vec<PathBuf> {
        let destination = Destination::claim(folder, IfExists::Replace).unwrap();
        let mut manifest = Manifest::default();
        manifest.losses = vec![Loss::new(code, "launches are missing")];
        Writer::create(folder, manifest).unwrap();
        destination.keep();
        kept_bundles(folder)
    }

    #[test]
    fn the_old_bundle_is_kept_where_the_new_one_lost_launches_unasked() {
        for code in [LossCode::Killed, LossCode::NotWritten, LossCode::Damaged] {
            let bundle = tempfile::tempdir().unwrap();
            write_bundle(bundle.path(), "old");
            let kept = replace_with_loss(bundle.path(), code);
            assert_eq!(command_of(&kept[0]), "old");
        }
    }

    #[test]
    fn a_bundle_of_the_size_asked_for_ends_a_kept_one_but_for_the_users_files() {
        let bundle = tempfile::tempdir().unwrap();
        write_bundle(bundle.path(), "old");
        let kept = replace_with_loss(bundle.path(), LossCode::Killed);
        touch(&kept[0].join(RULES));
        assert!(replace_with_loss(bundle.path(), LossCode::MaxSize).is_empty());
        assert_eq!(names_in(&kept[0]), [RULES]);
    }

    #[test]
    fn a_folder_of_other_things_is_never_replaced() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("programs")).unwrap();
        let claimed = Destination::claim(folder.path(), IfExists::Replace);
        assert!(matches!(claimed, Err(DestinationError::NotABundle(_))));
    }
}
