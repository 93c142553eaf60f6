//! Paths as a bundle stores them: in the syntax of the system that they were captured on.
//!
//! An absolute path tells its own syntax. One of Unix starts with `/`, and one of Windows with a
//! drive or with `\\`. A relative name is read in the syntax of the folder that it is joined to.
//! Paths name files of the capturing machine, so nothing here looks at the disk, or depends on this
//! system.

use typed_path::{Utf8WindowsComponent, Utf8WindowsPath, Utf8WindowsPrefix};

/// The folder of [`in_one_tree`] that holds Windows's servers. A drive's has only one letter.
const SERVERS_FOLDER: &str = "UNC";

/// Returns whether `path` is an absolute path of Windows.
pub fn is_windows(path: &str) -> bool {
    // Windows takes `//server/share` too, but so does Unix.
    !path.starts_with('/') && Utf8WindowsPath::new(path).components().has_prefix()
}

/// Returns the characters that stand between the parts of an absolute path.
pub fn separators(path: &str) -> &'static [char] {
    if is_windows(path) {
        &['\\', '/']
    } else {
        &['/']
    }
}

/// Returns `path` as an absolute path without `.` and `..`. Links are not followed.
pub fn normalize(path: &str) -> String {
    if is_windows(path) {
        let path = path.replace('/', "\\");
        return Utf8WindowsPath::new(&path).normalize().into_string();
    }
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}

/// Returns the path that `name` leads to from `folder`. An absolute name stays as it is.
pub fn join(folder: &str, name: &str) -> String {
    if is_windows(folder) {
        let name = name.replace('/', "\\");
        return Utf8WindowsPath::new(folder).join(name).into_string();
    }
    if name.starts_with('/') {
        return name.into();
    }
    format!("{}/{name}", folder.trim_end_matches('/'))
}

/// Returns `path` without its last part, which is empty if there is only one part.
pub fn parent(path: &str) -> &str {
    if is_windows(path) {
        let parent = Utf8WindowsPath::new(path).parent();
        return parent.map_or("", Utf8WindowsPath::as_str);
    }
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Returns the last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit(separators(path)).next().unwrap_or_default()
}

/// Returns whether an absolute path passes through `..`.
pub fn steps_up(path: &str) -> bool {
    path.split(separators(path)).any(|part| part == "..")
}

/// Returns where an absolute path lies in one tree that has `/` as its root and between its parts.
/// Either system can make such a tree under a folder of its own.
///
/// `C:\src` lies at `/C/src`, and `\\server\share\src` at `/UNC/server/share/src`. A path of Unix
/// is its own place.
pub fn in_one_tree(path: &str) -> String {
    if !is_windows(path) {
        return path.into();
    }
    let path = path.replace('/', "\\");
    let mut parts = Vec::new();
    for component in Utf8WindowsPath::new(&path).components() {
        match component {
            Utf8WindowsComponent::Prefix(prefix) => parts.push(folder_of(prefix.kind())),
            Utf8WindowsComponent::RootDir | Utf8WindowsComponent::CurDir => {}
            Utf8WindowsComponent::ParentDir => parts.push("..".into()),
            Utf8WindowsComponent::Normal(name) => parts.push(name.into()),
        }
    }
    format!("/{}", parts.join("/"))
}

/// Returns the folder that stands for a drive or a share, however Windows spells that.
fn folder_of(prefix: Utf8WindowsPrefix) -> String {
    use Utf8WindowsPrefix::{DeviceNS, Disk, UNC, Verbatim, VerbatimDisk, VerbatimUNC};
    match prefix {
        Disk(drive) | VerbatimDisk(drive) => drive.to_ascii_uppercase().into(),
        UNC(server, share) | VerbatimUNC(server, share) => {
            format!("{SERVERS_FOLDER}/{server}/{share}")
        }
        Verbatim(volume) | DeviceNS(volume) => volume.replace(':', ""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_tells_its_own_syntax() {
        for path in [r"C:\a", "c:/a", r"\\server\share", r"\\?\C:\a"] {
            assert!(is_windows(path), "{path}");
        }
        for path in ["/a", "//usr/include", r"/a\b", "/C:/a", "launches/a", ""] {
            assert!(!is_windows(path), "{path}");
        }
    }

    #[test]
    fn a_name_is_read_in_the_syntax_of_its_folder() {
        assert_eq!(join("/app", r"inc\a.h"), r"/app/inc\a.h");
        assert_eq!(join(r"C:\app", "inc/a.h"), r"C:\app\inc\a.h");
        assert_eq!(join(r"C:\app", r"\inc\a.h"), r"C:\inc\a.h");
        assert_eq!(join(r"C:\app", "D:/a.h"), r"D:\a.h");
        assert_eq!(join(r"C:\app", "//server/share/a.h"), r"\\server\share\a.h");
    }

    #[test]
    fn no_path_climbs_above_its_drive_or_share() {
        assert_eq!(normalize(r"C:\a\..\../b"), r"C:\b");
        assert_eq!(normalize(r"\\server\share\..\b"), r"\\server\share\b");
    }

    #[test]
    fn a_path_of_windows_has_a_parent_and_a_name() {
        assert_eq!(parent(r"C:\a\b.h"), r"C:\a");
        assert_eq!(parent(r"C:\b.h"), r"C:\");
        assert_eq!(file_name(r"C:\a\b.h"), "b.h");
    }

    #[test]
    fn each_spelling_of_a_drive_or_a_share_has_the_same_place_in_the_tree() {
        for path in [r"C:\a\b.h", "c:/a/b.h", r"\\?\C:\a\b.h"] {
            assert_eq!(in_one_tree(path), "/C/a/b.h");
        }
        for path in [r"\\host\src\b.h", r"\\?\UNC\host\src\b.h"] {
            assert_eq!(in_one_tree(path), "/UNC/host/src/b.h");
        }
        assert_eq!(in_one_tree(r"/a\b/c.h"), r"/a\b/c.h");
    }
}
