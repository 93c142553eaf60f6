//! An ordinary bundle still opens after what people do to it.

use super::with_copy;
use crate::harness::app;
use std::io::Write;

#[test]
fn it_survives_a_git_checkout_that_changes_line_endings() {
    let sandbox = with_copy("headers_on_disk");
    let git = "git -c user.name=test -c user.email=test@example.com -c core.autocrlf=true";
    // Also where the bundle's own attributes were not committed.
    sandbox.shell(&format!("git init -q r; cp -r b r/kept; cp -r b r/bare; rm r/bare/.gitattributes; cd r; {git} add .; {git} commit -qm b; {git} clone -q . ../c")).exits(0);
    assert!(
        sandbox.read("c/bare/bundle.json").contains(&b'\r')
            && !sandbox.read("c/kept/bundle.json").contains(&b'\r')
    );
    sandbox.clreplay("c").exits(0).says("2 identical");
}

#[test]
fn it_survives_editors_that_add_a_byte_order_mark() {
    let sandbox = with_copy("headers_on_disk");
    for file in sandbox
        .files("b")
        .iter()
        .filter(|file| !file.ends_with(".zst"))
    {
        sandbox.write(
            file,
            format!(
                "\u{feff}{}",
                String::from_utf8(sandbox.read(file))
                    .unwrap()
                    .replace('\n', "\r\n")
            ),
        );
    }
    sandbox.clreplay("b").exits(0);
}

#[test]
fn it_survives_being_zipped_by_windows_or_macos() {
    let sandbox = with_copy("headers_on_disk");
    for (name, top, separator) in [
        ("flat.zip", "", "/"),
        ("mac.zip", "my bündle/", "/"),
        ("windows.ZIP", "a\\b\\", "\\"),
    ] {
        let mut zip = zip::ZipWriter::new(std::fs::File::create(sandbox.path(name)).unwrap());
        for file in sandbox.files("b") {
            for (entry, bytes) in [
                (format!("__MACOSX/{}", &file[2..]), b"litter".into()),
                (
                    format!("{top}{}", file[2..].replace('/', separator)),
                    sandbox.read(&file),
                ),
            ] {
                zip.start_file(entry, zip::write::SimpleFileOptions::default())
                    .unwrap();
                zip.write_all(&bytes).unwrap();
            }
        }
        zip.finish().unwrap();
    }
    sandbox
        .shell("rm -r b; echo words > notes; zip -q other.zip notes")
        .exits(0);
    sandbox.clreplay(".").exits(0).says("3 identical");
}

#[test]
fn it_opens_read_only_and_under_awkward_names() {
    let mut sandbox = with_copy("headers_on_disk");
    let name = "a b: é'";
    sandbox
        .shell(&format!(
            "mkdir \"{name}\"; mv b \"{name}/b\"; chmod -R a-w \"{name}/b\"; touch stamp"
        ))
        .exits(0);
    sandbox.set("TMPDIR", &sandbox.path(name).to_string_lossy());
    sandbox.clreplay(&format!("\"{name}/b\"")).exits(0);
    assert_eq!(
        sandbox
            .shell(&format!("find \"{name}/b\" -newer stamp; chmod -R u+w ."))
            .stdout,
        ""
    );
    let said = sandbox
        .clreplay(&format!(
            "capture -o \"{name}/c\" -- {} plain",
            app("cases")
        ))
        .exits(0)
        .stderr;
    sandbox
        .shell(said.split_once("replay it with: ").unwrap().1)
        .exits(0);
}

#[test]
fn file_names_are_short_and_valid_on_windows() {
    use clreplay_format::bundle::{Manifest, Writer};
    use clreplay_format::program::{Code, Header, Program, Source};
    let sandbox = with_copy("plain");
    let headers = [
        "/aux.h",
        "/a/X.h",
        "/b/x.h",
        "/what?<*>:é.",
        &"/long".repeat(99).replace("g/", "g"),
    ];
    let headers = headers
        .map(|path| Header {
            path: path.into(),
            text: path.as_bytes().into(),
        })
        .into();
    let code = Code::Source(Source {
        headers,
        ..Source::new(b""[..].into())
    });
    Writer::create(&sandbox.path("c"), Manifest::default())
        .unwrap()
        .program(&Program {
            options: None,
            variables: false,
            code,
        })
        .unwrap();
    let files: std::collections::BTreeSet<_> = sandbox
        .files("")
        .iter()
        .map(|file| file.to_lowercase())
        .collect();
    assert_eq!(files.len(), sandbox.files("").len());
    for file in files {
        let is_plain = file
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
        assert!(
            is_plain && file.len() <= 80 && !file.ends_with('.') && !file.contains("/aux."),
            "{file}"
        );
    }
}
