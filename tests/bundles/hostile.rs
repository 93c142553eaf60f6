//! A bundle may come from a stranger. Whatever it says, it touches nothing outside itself.

use super::support::{LAUNCH, MANIFEST, assert_refused, set_json, with_copy};
use crate::harness::{Finished, Sandbox};
use clreplay_format::bundle::{Bundle, Writer};
use clreplay_format::launch::Launch;
use clreplay_format::program::{Code, Header, Program, Source};
use serde_json::json;

/// The one launch of a bundle, and its program.
struct Recorded {
    launch: Launch,
    options: Option<String>,
    source: Source,
}

impl Recorded {
    fn add_header(&mut self, path: &str, text: &str) {
        self.source.headers.push(Header {
            path: path.into(),
            text: text.as_bytes().into(),
        });
    }
}

/// Changes the bundle `b` through the format's own writer, so that its hashes stay valid.
fn rewrite(sandbox: &Sandbox, change: impl FnOnce(&mut Recorded)) {
    let bundle = Bundle::open(&sandbox.path("b")).unwrap();
    let launch = bundle.launch(bundle.manifest.entries()[0].id).unwrap();
    let program = bundle.program(&launch.program).unwrap();
    let Code::Source(source) = program.code else {
        panic!("the program has no source");
    };
    let mut recorded = Recorded {
        launch,
        options: program.options,
        source,
    };
    change(&mut recorded);

    let program = Program {
        options: recorded.options,
        variables: false,
        code: Code::Source(recorded.source),
    };
    let mut writer = Writer::revise(&sandbox.path("b")).unwrap();
    recorded.launch.program = writer.add_program(&program).unwrap().key;
    writer.add_launch(&recorded.launch).unwrap();
    writer.publish().unwrap();
}

#[test]
fn a_link_does_not_lead_outside_the_bundle() {
    let sandbox = with_copy("plain");
    sandbox
        .shell("mv b/chunks outside; ln -s ../outside b/chunks; zip -qry linked.zip b")
        .exits(0);
    assert_refused(&sandbox, "b", &["is a link"]);
    assert_refused(&sandbox, "linked.zip", &["missing"]);
}

#[test]
fn a_programs_name_does_not_lead_outside_the_bundle() {
    let sandbox = with_copy("plain");
    sandbox.shell("cp -r b/programs/* outside").exits(0);
    let name = json!("../../outside");
    set_json(&sandbox, LAUNCH, "/program", name.clone());
    set_json(&sandbox, MANIFEST, "/kernels/0/program", name);
    assert_refused(&sandbox, "b", &["not a name that a bundle may use"]);
}

#[test]
fn a_pipe_in_place_of_a_file_is_not_read() {
    let sandbox = with_copy("plain");
    sandbox
        .shell(&format!("rm {LAUNCH}; mkfifo {LAUNCH}"))
        .exits(0);
    assert_refused(&sandbox, "b", &["special file"]);
}

fn refuses_program(working_dir: &str, header: &str, options: &str, words: &str) {
    let sandbox = with_copy("plain");
    rewrite(&sandbox, |recorded| {
        recorded.options = Some(options.into());
        recorded.source.working_dir = working_dir.into();
        recorded.add_header(header, "");
    });
    assert_refused(&sandbox, "b", &["program.json", words]);
}

test_cases! {
    mod a_program_is_refused_if;
    a_headers_path_is_too_long =>
        refuses_program("/", &"/a".repeat(40_000), "", "more than 4096 bytes");
    its_working_directory_is_too_long =>
        refuses_program(&"a".repeat(4097), "/h", "", "more than 4096 bytes");
    a_headers_path_is_too_deep =>
        refuses_program("/", &"/a".repeat(200), "", "more than 128 parts");
    its_paths_are_too_long_together =>
        refuses_program(&"/a".repeat(100), "/h", &"-I/ ".repeat(20_000), "bytes together");
    its_options_are_too_long =>
        refuses_program("/", "/h", &" ".repeat(5 << 20), "its options have more than");
}

#[test]
fn a_header_is_not_written_outside_the_bundle() {
    let sandbox = with_copy("plain");
    let planted = sandbox.path("planted.h");
    let climbing = format!("{}{}", "/..".repeat(20), planted.display());
    rewrite(&sandbox, |recorded| recorded.add_header(&climbing, "x"));
    sandbox.clreplay("b").exits(0);
    assert!(!planted.exists());
}

/// Replays a source that includes a file of the machine's, whose absolute path takes the place of
/// `PATH` in `lines`. The compiler must not get to see that file.
fn replay_including(lines: &str) -> Finished {
    let sandbox = with_copy("plain");
    sandbox.write("private.h", "#error PRIVATE\n");
    let private = sandbox.path("private.h").display().to_string();
    let text = format!("{lines}\n").replace("PATH", &private);
    rewrite(&sandbox, |recorded| {
        recorded.source.text = text.as_bytes().into();
    });
    let replayed = sandbox.clreplay("b");
    assert!(!replayed.stdout.contains("PRIVATE"), "{}", replayed.stdout);
    replayed
}

/// An absolute path is rewritten to lead among the bundle's own headers, where there is no such
/// file.
fn is_not_found(lines: &str) {
    replay_including(lines)
        .exits(1)
        .says("private.h' file not found")
        .says("1 build_failed");
}

/// A path that cannot be rewritten keeps the program from being built at all.
fn is_refused(lines: &str) {
    replay_including(lines)
        .exits(2)
        .says("private.h, which is outside the bundle");
}

test_cases! {
    mod a_header_is_not_read_outside_the_bundle;
    by_its_absolute_path => is_not_found("#include \"PATH\"");
    with_a_digraph => is_not_found("%:include \"PATH\"");
    with_a_trigraph => is_not_found("??=include \"PATH\"");
    in_a_branch_that_seems_dead => is_not_found("#if 0\n#else 0\n#include \"PATH\"");
    by_a_path_that_climbs => is_refused(&format!("#include \"{}PATH\"", "../".repeat(20)));
    by_a_macro => is_refused("#define NAMED <PATH>\n#include NAMED");
    with_a_line_continued_by_a_trigraph => is_refused("#inc??/\nlude \"PATH\"");
    with_a_space_after_a_backslash => is_refused("#inc\\ \nlude \"PATH\"");
}

#[test]
fn a_header_outside_the_bundle_is_not_exported() {
    let sandbox = with_copy("plain");
    sandbox.write("private.h", "#error PRIVATE\n");
    rewrite(&sandbox, |recorded| {
        recorded.source = Source::new(b"%:include \"../private.h\""[..].into());
    });
    sandbox
        .clreplay("export b -o c")
        .exits(2)
        .says("private.h, which is outside the bundle");
}

fn needs_trust(options: &str) {
    let sandbox = with_copy("plain");
    rewrite(&sandbox, |recorded| recorded.options = Some(options.into()));
    sandbox.clreplay("b").exits(2).says("--trust-options");
}

test_cases! {
    mod recorded_options_need_consent_to;
    load_a_library => needs_trust("-Xclang -load -Xclang x.so");
    load_a_plug_in => needs_trust("-fplugin=x.so");
    name_an_output => needs_trust("-o x");
    write_dependencies => needs_trust("-MF x");
    keep_temporary_files => needs_trust("-save-temps");
    read_options_from_a_file => needs_trust("@x");
    pass_options_to_the_preprocessor => needs_trust("-Wp,-MD,x");
    hide_an_option_in_a_macro => needs_trust("-DA=\"1 -o x\"");
    hide_an_option_in_a_folders_name =>
        needs_trust("-I \"a\n-\"dependency-file\"\nx\n-\"MT\"\nx\"");
}

#[test]
fn a_path_cannot_turn_into_an_option_when_it_is_made_relative() {
    let sandbox = with_copy("plain");
    rewrite(&sandbox, |recorded| {
        recorded.options = Some("-DA=\"1 /-o/x\"".into());
        recorded.add_header("/-o/x", "");
    });
    sandbox
        .clreplay("b")
        .exits(2)
        .says("would become an option");
    sandbox.clreplay("b --options ''").exits(0);
}

/// Sets the window's title, clears the screen, changes the colour and the direction of writing, and
/// starts a line that GitHub Actions would take for a command.
const ESCAPES: &str = "\x1b]0;title\x07\x1b[2J\u{9b}31m\r\u{202e}\n::error";

/// Returns a sandbox whose bundle has [`ESCAPES`] in each text that a command may print.
fn with_escapes() -> Sandbox {
    let sandbox = with_copy("plain");
    rewrite(&sandbox, |recorded| {
        recorded.launch.kernel = ESCAPES.into();
        recorded.launch.device.name = ESCAPES.into();
        recorded.launch.arguments[0].name = Some(ESCAPES.into());
        recorded.options = Some(format!("-DX={}", ESCAPES.replace(['\r', '\n'], "")));
        recorded.source.text = format!("#error {ESCAPES}").as_bytes().into();
    });
    set_json(&sandbox, MANIFEST, "/notes", json!([ESCAPES]));
    set_json(&sandbox, MANIFEST, "/command", json!([ESCAPES]));
    sandbox
}

fn prints_no_escape(command: &str) {
    let finished = with_escapes().clreplay(command).says("title");
    let drives_terminal = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
    for output in [finished.stdout, finished.stderr] {
        assert!(!output.contains(drives_terminal), "{output:?}");
        assert!(!output.contains("\n::error"), "{output:?}");
    }
}

test_cases! {
    mod text_from_a_bundle_cannot_drive_the_terminal;
    in_a_replay => prints_no_escape("b");
    in_show => prints_no_escape("show b");
    in_a_selection_that_matches_nothing => prints_no_escape("b -k nothing");
    in_the_json_of_a_replay => prints_no_escape("b --json -");
    in_the_json_of_show => prints_no_escape("show b --json -");
}

#[test]
fn json_holds_text_from_a_bundle_unchanged() {
    let sandbox = with_escapes();
    sandbox.clreplay("show b --json shown.json").exits(0);
    assert_eq!(sandbox.json("shown.json")["launches"][0]["kernel"], ESCAPES);
}
