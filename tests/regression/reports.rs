//! Suites, shards, JUnit and HTML.

use super::{NUDGE, SCALE, each};
use crate::harness::{Sandbox, code_blocks};
use base64::Engine;
use serde_json::json;

/// The folder `suite`, with three launches in one bundle and two in a zip.
fn suite() -> Sandbox {
    let sandbox = Sandbox::with_scale(3);
    sandbox.capture_steps(
        "c",
        "src/scale.cl scale '' 64 in out count + src/scale.cl scale '' 32 in out count",
    );
    sandbox
        .shell("mkdir -p suite/deep; mv b suite/deep; python3 -m zipfile -c suite/c.zip c")
        .exits(0);
    sandbox
}

#[test]
fn shards_cover_a_suite_once_and_evenly() {
    let sandbox = suite();
    let launches = |line: &str| {
        let report = sandbox.report(line, 0);
        report["launches"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["bundle"], it["number"]]))
            .collect::<Vec<_>>()
    };
    let shards = [1, 2, 3].map(|index| launches(&format!("suite --shard {index}/3")));
    assert_eq!(shards.each_ref().map(Vec::len), [2, 2, 1]);
    assert_eq!(shards.concat(), launches("suite"));
    sandbox
        .clreplay("suite --shard 9/9")
        .exits(125)
        .says("this shard is empty");
    sandbox
        .clreplay("suite --shard 0/3")
        .exits(2)
        .says("I from 1 to N");
}

#[test]
fn a_search_follows_links_once_and_names_what_it_cannot_use() {
    let sandbox = Sandbox::with_scale(1);
    let links = "mkdir suite far; mv b far; cd suite; ln -s ../far more; ln -s ../far same; ln -s . loop; ln -s no .#lock";
    sandbox.shell(links).exits(0);
    sandbox.write("suite/clreplay.toml", "[[rule]]\nulp = 1");
    let report = sandbox.report("suite", 0);
    assert_eq!(each(&report["launches"], "bundle"), json!(["suite/more/b"]));
    assert!(
        report["warnings"][0]
            .as_str()
            .unwrap()
            .starts_with("suite/clreplay.toml is not read")
    );
    sandbox
        .shell("ln -s ../gone suite/lost; clreplay suite")
        .exits(2)
        .says("a link to ../gone")
        .says("1 identical");
    sandbox
        .shell("mv far/b far/Replay; clreplay show far")
        .exits(0)
        .says("far/Replay (format 1, 1 launch)");
}

#[test]
fn each_part_of_a_selection_that_matches_nothing_gets_a_warning() {
    let sandbox = suite();
    let report = sandbox.report("suite -k scale,typo -n 2,3 -p 0", 0);
    assert_eq!(
        report["warnings"],
        json!(["-n 3 matches no launch", "-k typo matches no launch"])
    );
    for command in [
        "verify c",
        "show c",
        "diff c c",
        "accept c",
        "bench c",
        "pack c --dry-run",
    ] {
        sandbox
            .clreplay(&format!("{command} -k scale,typo"))
            .exits(0)
            .says("warning: -k typo matches no launch");
    }
}

#[test]
fn no_report_is_left_stale_lost_in_silence_or_written_over_a_bundle() {
    let sandbox = suite();
    sandbox
        .clreplay("c --json /dev/full --junit j.xml")
        .exits(2)
        .says("cannot write /dev/full");
    assert_eq!(cases(&sandbox, "j.xml").len(), 2);
    sandbox
        .shell("clreplay c --json - >/dev/full")
        .exits(2)
        .says("standard output");
    for command in ["diff c nothing", "bench nothing"] {
        sandbox.write("old.json", "{}");
        sandbox
            .clreplay(&format!("{command} --json old.json"))
            .exits(2);
        assert_eq!(sandbox.json("old.json")["status"], 2);
    }
    let before = sandbox.snapshot("");
    for line in [
        "--junit suite/c.zip c",
        "--html suite/deep/b c",
        "show --json suite/c.zip c",
        "c --json c/bundle.json",
    ] {
        sandbox
            .clreplay(line)
            .exits(2)
            .says("name the report's file");
    }
    assert_eq!(sandbox.snapshot(""), before);
}

/// Each test case's class, name and first child.
fn cases(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let text = String::from_utf8(sandbox.read(file)).unwrap();
    let document = roxmltree::Document::parse(&text).unwrap();
    let cases: Vec<_> = document
        .descendants()
        .filter(|node| node.has_tag_name("testcase"))
        .collect();
    assert_eq!(
        document.root_element().attribute("tests"),
        Some(&*cases.len().to_string())
    );
    let describe = |case: &roxmltree::Node| {
        let result = case
            .first_element_child()
            .map_or("passed", |child| child.tag_name().name());
        format!(
            "{} {} {result}",
            case.attribute("classname").unwrap(),
            case.attribute("name").unwrap()
        )
    };
    cases.iter().map(describe).collect()
}

#[test]
fn junit_tells_passes_failures_and_broken_bundles_apart() {
    let sandbox = suite();
    sandbox.write(
        "suite/deep/b/clreplay.toml",
        "[[rule]]\nlaunch = 0\nulp = 32\n[[rule]]\nlaunch = 1\nexpect = 'differs'",
    );
    sandbox.write("suite/c.zip", &sandbox.read("suite/c.zip")[..500]);
    sandbox
        .clreplay(&format!("suite {NUDGE} --junit reports/j.xml"))
        .exits(2);
    let wanted = [
        "suite/deep/b scale #0 system-out",
        "suite/deep/b scale #1 skipped",
        "suite/deep/b scale #2 failure",
        "clreplay error 1 error",
    ];
    assert_eq!(cases(&sandbox, "reports/j.xml"), wanted);
}

#[test]
fn without_a_device_the_reports_say_so() {
    let mut sandbox = Sandbox::with_scale(1);
    sandbox.clreplay("b --junit j.xml").exits(0);
    assert_eq!(cases(&sandbox, "j.xml"), ["b scale #0 passed"]);
    let report = sandbox
        .switch_to(&[])
        .report("b --junit j.xml --allow-unjudged", 125);
    assert_eq!(
        (&report["status"], each(&report["launches"], "verdict")),
        (&json!(125), json!([]))
    );
    assert_eq!(cases(&sandbox, "j.xml"), ["clreplay error 1 error"]);
}

#[test]
fn the_ci_examples_run() {
    let sandbox = suite();
    sandbox
        .shell("mkdir tests; mv suite tests/kernels")
        .exits(0);
    for example in code_blocks("docs/ci.md", "yaml") {
        let line = example
            .lines()
            .find_map(|line| Some(&line[line.find("clreplay tests/kernels")?..]))
            .unwrap();
        let script = format!(
            "rm -f junit.xml; CI_NODE_INDEX=1 CI_NODE_TOTAL=2; {}",
            line.replace("${{ matrix.shard }}", "1")
        );
        sandbox.shell(&script).exits(0);
        assert_eq!(cases(&sandbox, "junit.xml").len(), 3);
    }
}

/// The page as Chromium understood it.
fn in_browser(sandbox: &Sandbox, page: &str) -> String {
    let root = if rustix::process::geteuid().is_root() {
        "--no-sandbox"
    } else {
        ""
    };
    let offline = "--disable-background-networking --disable-component-update --no-first-run --host-resolver-rules='MAP * ~NOTFOUND'";
    let script = format!(
        "chromium --headless {root} {offline} --disable-gpu --user-data-dir=profile --dump-dom \"file://$PWD/{page}\""
    );
    sandbox.shell(&script).exits(0).stdout
}

/// Each picture's width, and its pixels.
fn pictures(page: &str) -> Vec<(usize, Vec<[u8; 3]>)> {
    let decode = |rest: &str| {
        let file = base64::engine::general_purpose::STANDARD
            .decode(rest.split('"').next().unwrap())
            .unwrap();
        let mut reader = png::Decoder::new(std::io::Cursor::new(file))
            .read_info()
            .unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        (
            reader.next_frame(&mut bytes).unwrap().width as usize,
            bytes.as_chunks().0.to_vec(),
        )
    };
    page.split("data:image/png;base64,")
        .skip(1)
        .map(decode)
        .collect()
}

#[test]
fn the_page_shows_one_wrong_pixel_of_a_large_image_and_a_map_of_a_buffer() {
    let sandbox = Sandbox::with_scale(1);
    let paint = "kernel void paint(write_only image2d_t image) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(image, at, at.x == X && at.y == 51 ? (float4)(0, 0, 1, 1) : (float4)(1, 0, 0, 1));
    }";
    sandbox.write("paint.cl", paint);
    sandbox.write("pixels", vec![0; 800 * 100 * 4]);
    sandbox.capture_steps(
        "image",
        "paint.cl paint -DX=-1 800x100 pixels:800x100:10b6:10d2",
    );
    let line = "image b --options '-DX=701 -DBIAS=(i==3||i==40)*0x1p-15f' --html page.html";
    sandbox.clreplay(line).exits(1).says("[x 701, y 51]");
    let page = in_browser(&sandbox, "page.html");
    assert!(
        page.contains("captured on") && page.contains("2 differs") && page.contains("16 to 255"),
        "{page}"
    );
    let [expected, actual, difference, map] = &pictures(&page)[..] else {
        panic!("{page}")
    };
    let odd = |(width, pixels): &(usize, Vec<_>)| {
        (0..pixels.len())
            .filter(|&at| pixels[at] != pixels[0])
            .map(|at| (at % width, at / width))
            .collect::<Vec<_>>()
    };
    assert_eq!((expected.1[0], odd(expected)), ([255, 0, 0], vec![]));
    assert_eq!(
        (actual.1[25 * 400 + 350], odd(actual), odd(difference)),
        ([0, 0, 255], vec![(350, 25)], vec![(350, 25)])
    );
    assert_eq!(odd(map), [(3, 0), (40, 0)]);
}

#[test]
fn text_from_a_bundle_stays_text() {
    let (sandbox, name) = (Sandbox::with_scale(1), "<i id=x>&\"\u{1b}[31m\u{ffff}]]>");
    std::fs::rename(sandbox.path("b"), sandbox.path(name)).unwrap();
    sandbox.write(
        &format!("{name}/clreplay.toml"),
        "[[rule]]\nexpect = 'crashed'\nreason = \"<i id=x>\\u001b[2J\"",
    );
    sandbox.write(
        "new.cl",
        format!("#error <i id=x></pre></failure>\n{SCALE}"),
    );
    let run = sandbox
        .clreplay(". --source new.cl --html page.html --junit j.xml")
        .exits(1)
        .says("</failure>");
    assert!(!run.stdout.contains('\u{1b}'));
    assert_eq!(cases(&sandbox, "j.xml").len(), 1);
    let page = in_browser(&sandbox, "page.html");
    assert!(
        page.contains("&lt;i id=x&gt;&lt;/pre&gt;") && !page.contains("<i "),
        "{page}"
    );
}
