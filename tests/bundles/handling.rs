//! An ordinary bundle still opens after what people do to it.

use super::support::with_copy;
use crate::harness::{Sandbox, app};
use clreplay_format::bundle::{Manifest, Writer};
use clreplay_format::program::{Code, Header, Program, Source};
use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use zip::write::SimpleFileOptions;

#[test]
fn it_survives_a_git_checkout_that_changes_line_endings() {
    let sandbox = with_copy("headers_on_disk");
    let git = "git -c user.name=test -c user.email=test@example.com -c core.autocrlf=true";
    // The copy `bare` lacks the attributes with which a bundle tells git to leave it alone.
    let script = format!(
        "git init -q repository
         cp -r b repository/kept
         cp -r b repository/bare
         cd repository
         rm bare/.gitattributes
         {git} add .
         {git} commit -qm bundles
         {git} clone -q . ../clone"
    );
    sandbox.shell(&script).exits(0);
    assert!(sandbox.read("clone/bare/bundle.json").contains(&b'\r'));
    assert!(!sandbox.read("clone/kept/bundle.json").contains(&b'\r'));
    sandbox.clreplay("clone").exits(0).says("2 identical");
}

#[test]
fn it_survives_editors_that_add_a_byte_order_mark() {
    let sandbox = with_copy("headers_on_disk");
    let mut text_files = sandbox.files("b");
    text_files.retain(|file| !file.ends_with(".zst"));
    for file in &text_files {
        let text = sandbox.read_to_string(file);
        sandbox.write(file, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    sandbox.clreplay("b").exits(0);
}

/// Zips the bundle `b` under the folder `top`, along with the litter that macOS adds.
fn zip_bundle(sandbox: &Sandbox, zip: &str, top: &str, separator: &str) {
    let mut zip = zip::ZipWriter::new(File::create(sandbox.path(zip)).unwrap());
    let mut add = |name: String, contents: &[u8]| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(contents).unwrap();
    };
    for file in sandbox.files("b") {
        let name = file.strip_prefix("b/").unwrap();
        add(format!("__MACOSX/{name}"), b"litter");
        let native_name = name.replace('/', separator);
        add(format!("{top}{native_name}"), &sandbox.read(&file));
    }
    zip.finish().unwrap();
}

fn is_found_and_replayed_from(zip: &str, top: &str, separator: &str) {
    let sandbox = with_copy("headers_on_disk");
    zip_bundle(&sandbox, zip, top, separator);
    // A zip that holds no bundle is passed over.
    sandbox
        .shell("rm -r b; echo words > notes; zip -q other.zip notes")
        .exits(0);
    sandbox.clreplay(".").exits(0).says("1 identical");
}

test_cases! {
    mod it_survives_being_zipped;
    without_its_folder => is_found_and_replayed_from("flat.zip", "", "/");
    by_macos => is_found_and_replayed_from("mac.zip", "my bündle/", "/");
    by_windows => is_found_and_replayed_from("windows.ZIP", "a\\b\\", "\\");
}

#[test]
fn every_zip_in_a_folder_is_replayed() {
    let sandbox = with_copy("headers_on_disk");
    for zip in ["one.zip", "two.zip", "three.ZIP"] {
        zip_bundle(&sandbox, zip, "", "/");
    }
    sandbox.shell("rm -r b").exits(0);
    sandbox.clreplay(".").exits(0).says("3 identical");
}

const AWKWARD: &str = "a b: é'";

/// Returns a sandbox whose temporary folder is [`AWKWARD`].
fn with_an_awkward_folder() -> Sandbox {
    let mut sandbox = with_copy("headers_on_disk");
    let folder = sandbox.path(AWKWARD);
    std::fs::create_dir(&folder).unwrap();
    sandbox.set("TMPDIR", &folder.to_string_lossy());
    sandbox
}

#[test]
fn it_opens_read_only_and_under_an_awkward_name() {
    let sandbox = with_an_awkward_folder();
    let bundle = format!("\"{AWKWARD}/b\"");
    sandbox
        .shell(&format!(
            "mv b {bundle}; chmod -R a-w {bundle}; touch stamp"
        ))
        .exits(0);
    sandbox.clreplay(&bundle).exits(0);
    // Permissions do not stop root, so the files' times are looked at too.
    let changed = sandbox.shell(&format!("find {bundle} -newer stamp; chmod -R u+w ."));
    assert_eq!(changed.stdout, "");
}

#[test]
fn the_command_that_capture_suggests_works_for_an_awkward_name() {
    let sandbox = with_an_awkward_folder();
    let cases = app("cases");
    let said = sandbox
        .clreplay(&format!("capture -o \"{AWKWARD}/c\" -- {cases} plain"))
        .exits(0)
        .stderr;
    let (_, suggested) = said.split_once("replay it with: ").unwrap();
    sandbox.shell(suggested).exits(0);
}

/// Returns a program whose headers have names that Windows would refuse or confuse.
fn program_with_awkward_headers() -> Program {
    let too_long = format!("/{}", "long".repeat(99));
    let paths = ["/aux.h", "/a/X.h", "/b/x.h", "/what?<*>:é.", &too_long];
    let mut source = Source::new(b""[..].into());
    for path in paths {
        source.headers.push(Header {
            path: path.into(),
            text: path.as_bytes().into(),
        });
    }
    Program {
        options: None,
        variables: false,
        code: Code::Source(source),
    }
}

#[test]
fn file_names_are_short_and_valid_on_windows() {
    let sandbox = with_copy("plain");
    let writer = Writer::create(&sandbox.path("c"), Manifest::default()).unwrap();
    writer.add_program(&program_with_awkward_headers()).unwrap();

    let files = sandbox.files("");
    let lowercase: BTreeSet<_> = files.iter().map(|file| file.to_lowercase()).collect();
    assert_eq!(lowercase.len(), files.len(), "names differ only in case");
    for file in lowercase {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c);
        assert!(file.chars().all(is_plain), "{file}");
        assert!(file.len() <= 80, "{file}");
        assert!(!file.ends_with('.'), "{file}");
        assert!(!file.contains("/aux."), "{file}");
    }
}
