//! A damaged or odd bundle is refused by name, within a cap on memory, and touches nothing outside itself.

use super::{edit, with_copy};
use crate::harness::Sandbox;
use clreplay_format::bundle::{Bundle, Writer};
use clreplay_format::launch::Launch;
use clreplay_format::program::{Code, Header, Program, Source};
use serde_json::json;
use std::io::Write;

const LAUNCH: &str = "b/launches/0-000000.json";

#[track_caller]
fn refused(sandbox: &Sandbox, bundle: &str, words: &[&str]) {
    let verified = sandbox.shell(&format!(
        "ulimit -v 2000000; RAYON_NUM_THREADS=2 clreplay verify {bundle}"
    ));
    for finished in [verified, sandbox.clreplay(bundle)] {
        words
            .iter()
            .fold(finished.exits(2), |finished, word| finished.says(word));
    }
}

#[test]
fn any_file_missing_cut_or_altered_is_refused_by_name() {
    let sandbox = with_copy("headers_on_disk");
    let mut tried = 0;
    for file in sandbox
        .files("b")
        .iter()
        .filter(|file| !file.ends_with(".gitattributes"))
    {
        let whole = sandbox.read(file);
        let mut altered = whole.clone();
        altered[whole.len() / 2] ^= 0x80;
        for damage in [
            None,
            Some(&[][..]),
            Some(&whole[..whole.len() / 2]),
            Some(&altered),
        ] {
            damage.map_or_else(
                || std::fs::remove_file(sandbox.path(file)).unwrap(),
                |bytes| sandbox.write(file, bytes),
            );
            refused(&sandbox, "b", &[file.rsplit('/').next().unwrap()]);
            tried += 1;
        }
        sandbox.write(file, whole);
    }
    assert_eq!(tried, 32);
    sandbox.clreplay("b").exits(0);
}

#[test]
fn a_launch_that_contradicts_itself_or_overflows_is_refused() {
    let edits = [
        (
            "plain",
            "/allocations/0/size",
            json!(u64::MAX),
            "the limit is",
        ),
        (
            "plain",
            "/allocations/0/size",
            json!(1u64 << 32),
            "lists 1 chunks",
        ),
        ("plain", "/allocations/0/size", json!(-1), "invalid value"),
        (
            "plain",
            "/allocations/0/size",
            json!(1000),
            "outside its allocation",
        ),
        ("plain", "/allocations/1/after", json!(null), "disagree"),
        ("plain", "/allocations/1/after", json!([]), "lists 0 chunks"),
        (
            "plain",
            "/allocations/0/before/0",
            json!("../../../etc/passwd"),
            "hex digits",
        ),
        (
            "plain",
            "/arguments/0/offset",
            json!(u64::MAX),
            "outside its allocation",
        ),
        (
            "plain",
            "/arguments/0/allocation",
            json!(9),
            "does not exist",
        ),
        (
            "plain",
            "/arguments/0/kind",
            json!("hologram"),
            "unknown variant",
        ),
        ("plain", "/work/global", json!([u64::MAX, 2]), "overflows"),
        (
            "plain",
            "/work/local",
            json!([1, 1]),
            "differ in dimensions",
        ),
        (
            "plain",
            "/kernel",
            json!(""),
            "names no kernel, yet has a work size",
        ),
        ("plain", "/number", json!(5), "it holds launch 5"),
        (
            "plain",
            "/kernel",
            json!("other"),
            "bundle.json lists \"target\"",
        ),
        (
            "plain",
            "/program",
            json!("other"),
            "bundle.json lists \"target\"",
        ),
        (
            "image_3d",
            "/arguments/0/shape/region/1",
            json!(u64::MAX),
            "impossible size",
        ),
        (
            "image_3d",
            "/arguments/0/shape/region/2",
            json!(0),
            "impossible size",
        ),
        (
            "svm_interior_pointer",
            "/arguments/0/offset",
            json!(4000),
            "points outside",
        ),
        (
            "svm_interior_pointer",
            "/allocations/0/storage/address",
            json!(u64::MAX),
            "impossible address",
        ),
    ];
    for (name, pointer, value, words) in edits {
        let sandbox = with_copy(name);
        edit(&sandbox, LAUNCH, pointer, value);
        refused(&sandbox, "b", &["0-000000.json", words]);
    }
}

#[test]
fn newer_formats_deep_nesting_and_endless_indexes_are_refused() {
    let sandbox = with_copy("plain");
    let recipe = sandbox
        .files("b/programs")
        .into_iter()
        .find(|file| file.ends_with("program.json"))
        .unwrap();
    sandbox.write(
        &recipe,
        r#"{"code":{"kind":"linked","inputs":["#.repeat(100_000),
    );
    refused(&sandbox, "b", &["program.json", "recursion limit"]);
    let listed = sandbox.json("b/bundle.json")["kernels"][0].clone();
    edit(
        &sandbox,
        "b/bundle.json",
        "/kernels",
        json!([listed, listed]),
    );
    refused(&sandbox, "b", &["bundle.json", "lists launch 0 twice"]);
    edit(
        &sandbox,
        "b/bundle.json",
        "/kernels/0/launches",
        json!("0-"),
    );
    refused(
        &sandbox,
        "b",
        &["bundle.json", "more than 5000000 launches"],
    );
    sandbox.write(
        "b/bundle.json",
        r#"{"format": 2, "everything": "is different"}"#,
    );
    refused(&sandbox, "b", &["format 2 is newer", "upgrade"]);
}

#[test]
fn compression_bombs_are_refused() {
    let sandbox = with_copy("plain");
    let chunk = sandbox.files("b/chunks").remove(0);
    // A zstd frame of run-length blocks: 8 GiB from 256 KiB.
    let frame = [
        &[0x28, 0xB5, 0x2F, 0xFD, 0, 0x50][..],
        &[2, 0, 0x10, 7].repeat(1 << 16),
        &[1, 0, 0],
    ]
    .concat();
    sandbox.write(&chunk, [&sandbox.read(&chunk)[..9], &frame].concat());
    refused(&sandbox, "b", &["does not decompress to 1024 bytes"]);

    let mut zip = zip::ZipWriter::new(std::fs::File::create(sandbox.path("bomb.zip")).unwrap());
    zip.start_file(
        "bundle.json",
        zip::write::SimpleFileOptions::default().compression_level(Some(1)),
    )
    .unwrap();
    (0..65).for_each(|_| zip.write_all(&vec![b' '; 1 << 20]).unwrap());
    zip.finish().unwrap();
    refused(
        &sandbox,
        "bomb.zip",
        &["bundle.json", "larger than the limit"],
    );
    sandbox.write("cut.zip", &sandbox.read("bomb.zip")[..1000]);
    refused(&sandbox, "cut.zip", &["cut.zip", "whole zip"]);
}

#[test]
fn a_zip_of_an_unfinished_capture_is_refused() {
    let sandbox = with_copy("plain");
    sandbox.write("b/spool/control", "");
    sandbox
        .shell("mkdir zips; zip -qr zips/killed.zip b; zip -qr zips/library.zip b/spool")
        .exits(0);
    for zip in ["killed.zip", "library.zip"] {
        refused(
            &sandbox,
            "zips",
            &[&format!(
                "{zip}: the zip holds an unfinished capture; unpack it"
            )],
        );
    }
}

#[test]
fn one_damaged_launch_or_bundle_does_not_stop_the_others() {
    let sandbox = with_copy("sequence");
    sandbox.write("b/launches/0-000001.json", "{");
    sandbox.write("other/bundle.json", "{");
    let verdicts = sandbox
        .verdicts(".", 2)
        .into_iter()
        .map(|(_, verdict)| verdict);
    assert_eq!(
        verdicts.collect::<Vec<_>>(),
        ["identical", "error", "identical"]
    );
}

#[test]
fn no_name_or_link_leads_outside_the_bundle() {
    let sandbox = with_copy("plain");
    sandbox
        .shell("mv b/chunks outside; ln -s ../outside b/chunks; zip -qry linked.zip b")
        .exits(0);
    refused(&sandbox, "b", &["is a link"]);
    refused(&sandbox, "linked.zip", &["missing"]);
    sandbox
        .shell("rm b/chunks; mv outside b/chunks; cp -r b/programs/* outside")
        .exits(0);
    edit(&sandbox, LAUNCH, "/program", json!("../../outside"));
    edit(
        &sandbox,
        "b/bundle.json",
        "/kernels/0/program",
        json!("../../outside"),
    );
    refused(&sandbox, "b", &["not a name that a bundle may use"]);
    sandbox
        .shell(&format!("rm {LAUNCH}; mkfifo {LAUNCH}"))
        .exits(0);
    refused(&sandbox, "b", &["special file"]);
}

/// Rewrites the one launch of `b`, with valid hashes.
fn rewrite(sandbox: &Sandbox, change: impl FnOnce(&mut Launch, &mut Option<String>, &mut Source)) {
    let bundle = Bundle::open(&sandbox.path("b")).unwrap();
    let mut launch = bundle.launch(bundle.manifest.entries()[0].id).unwrap();
    let Program {
        mut options,
        code: Code::Source(mut source),
        ..
    } = bundle.program(&launch.program).unwrap()
    else {
        panic!()
    };
    change(&mut launch, &mut options, &mut source);
    let mut writer = Writer::revise(&sandbox.path("b")).unwrap();
    launch.program = writer
        .program(&Program {
            options,
            variables: false,
            code: Code::Source(source),
        })
        .unwrap()
        .0;
    writer.launch(&launch).unwrap();
    writer.publish().unwrap();
}

#[test]
fn paths_and_options_beyond_the_limits_are_refused() {
    let deep = "/a".repeat(100);
    for (working_dir, path, options, words) in [
        (
            "/".into(),
            "/a".repeat(40_000),
            String::new(),
            "more than 4096 bytes",
        ),
        (
            "a".repeat(4097),
            "/h".into(),
            String::new(),
            "more than 4096 bytes",
        ),
        (
            "/".into(),
            deep.repeat(2),
            String::new(),
            "more than 128 parts",
        ),
        (deep, "/h".into(), "-I/ ".repeat(20_000), "bytes together"),
        (
            "/".into(),
            "/h".into(),
            " ".repeat(5 << 20),
            "its options have more than",
        ),
    ] {
        let sandbox = with_copy("plain");
        rewrite(&sandbox, |_, recorded, source| {
            (*recorded, source.working_dir) = (Some(options), working_dir);
            source.headers.push(Header {
                path,
                text: [].into(),
            });
        });
        refused(&sandbox, "b", &["program.json", words]);
    }
}

#[test]
fn headers_are_neither_written_nor_read_outside_the_bundle() {
    let sandbox = with_copy("plain");
    let (planted, private) = (
        sandbox.path("planted.h"),
        sandbox.path("private.h").display().to_string(),
    );
    rewrite(&sandbox, |_, _, source| {
        source.headers.push(Header {
            path: format!("{}{}", "/..".repeat(20), planted.display()),
            text: b"x"[..].into(),
        });
    });
    sandbox.clreplay("b").exits(0);
    assert!(!planted.exists());
    sandbox.write("private.h", "#error PRIVATE\n");
    let (absolute, climbing) = (
        format!("\"{private}\""),
        format!("\"{}{private}\"", "../".repeat(20)),
    );
    let names = [&absolute, &climbing, "NAMED"].map(|name| format!("#include {name}"));
    let spellings = [
        "%:include",
        "??=include",
        "#inc??/\nlude",
        "#inc\\ \nlude",
        "#if 0\n#else 0\n#include",
    ];
    for include in names
        .into_iter()
        .chain(spellings.map(|directive| format!("{directive} {absolute}")))
    {
        rewrite(&sandbox, |_, _, source| {
            source.text = format!("#define NAMED <{private}>\n{include}\n")
                .as_bytes()
                .into()
        });
        let replayed = sandbox.clreplay("b");
        assert!(
            replayed.status != 0 && !replayed.stdout.contains("PRIVATE"),
            "{}",
            replayed.stdout
        );
    }
    rewrite(&sandbox, |_, _, source| {
        *source = Source::new(b"%:include \"../private.h\""[..].into())
    });
    sandbox
        .clreplay("export b -o c")
        .exits(2)
        .says("private.h, which is outside the bundle");
}

#[test]
fn recorded_options_cannot_load_a_plug_in_or_write_a_file_unasked() {
    let sandbox = with_copy("plain");
    for options in [
        "-Xclang -load -Xclang x.so",
        "-fplugin=x.so",
        "-o x",
        "-MF x",
        "-save-temps",
        "@x",
        "-Wp,-MD,x",
        "-DA=\"1 -o x\"",
        "-I \"a\n-\"dependency-file\"\nx\n-\"MT\"\nx\"",
    ] {
        rewrite(&sandbox, |_, recorded, _| *recorded = Some(options.into()));
        sandbox.clreplay("b").exits(2).says("--trust-options");
    }
    rewrite(&sandbox, |_, recorded, source| {
        *recorded = Some("-DA=\"1 /-o/x\"".into());
        source.headers.push(Header {
            path: "/-o/x".into(),
            text: [].into(),
        });
    });
    sandbox
        .clreplay("b")
        .exits(2)
        .says("would become an option");
    sandbox.clreplay("b --options ''").exits(0);
}

#[test]
fn text_from_a_bundle_cannot_drive_the_terminal() {
    let sandbox = with_copy("plain");
    let hostile = "\x1b]0;title\x07\x1b[2J\u{9b}31m\r\u{202e}\n::error";
    rewrite(&sandbox, |launch, options, source| {
        (launch.kernel, launch.device.name, launch.arguments[0].name) =
            (hostile.into(), hostile.into(), Some(hostile.into()));
        (*options, source.text) = (
            Some(format!("-DX={}", hostile.replace(['\r', '\n'], ""))),
            format!("#error {hostile}").as_bytes().into(),
        );
    });
    edit(&sandbox, "b/bundle.json", "/notes", json!([hostile]));
    edit(&sandbox, "b/bundle.json", "/command", json!([hostile]));
    for command in [
        "b",
        "show b",
        "b -k nothing",
        "b --json -",
        "show b --json -",
    ] {
        let said = sandbox.clreplay(command).says("title");
        let acts = |c: char| c.is_control() && c != '\n' || c == '\u{202e}';
        assert!(
            !said.stdout.contains(acts) && !said.stderr.contains(acts),
            "{command}: {:?}",
            said.stdout
        );
        assert!(
            !said.stdout.contains("\n::error") && !said.stderr.contains("\n::error"),
            "{command}"
        );
    }
    sandbox.clreplay("show b --json shown.json").exits(0);
    assert_eq!(sandbox.json("shown.json")["launches"][0]["kernel"], hostile);
}
