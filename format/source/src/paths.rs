//! Paths as a bundle stores them: text with `/` between the parts, absolute if it starts with one.
//!
//! They name files of the capturing machine, so nothing here looks at the disk.

/// Returns `path` as an absolute path without `.` and `..`. Links are not followed.
pub fn normalize(path: &str) -> String {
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
    if name.starts_with('/') {
        return name.into();
    }
    format!("{}/{name}", folder.trim_end_matches('/'))
}

/// Returns `path` without its last part, which is empty if there is only one part.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}
