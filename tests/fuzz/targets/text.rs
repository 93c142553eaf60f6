//! The parsers of text: sources, build options, and selections.

use super::model::{SOURCE, WORKING_DIR};
use clreplay_format::program::{Code, Program, Source};
use clreplay_format::select::{Candidate, Numbers, Selector};
use clreplay_source::preprocess::{Bodies, Files, Predefined, preprocess};
use clreplay_source::{options, paths, shapes, spirv};
use clreplay_wire::settings::Settings;

/// The headers that exist while a source is scanned.
const HEADERS: [&str; 3] = ["/work/a.h", "/work/dir/b.h", "/a.h"];
/// The first word of a SPIR-V module.
const SPIRV_MAGIC: u32 = 0x0723_0203;

pub fn source_seeds() -> Vec<Vec<u8>> {
    vec![SOURCE.into()]
}

/// Scans the input for headers and for program-scope variables, and then as SPIR-V. It is also the
/// text of each header, so they include each other, and still each may be found only once.
pub fn scan_source(input: &[u8]) {
    let source = Source {
        working_dir: WORKING_DIR.into(),
        ..Source::new(input.into())
    };
    let mut read_header = |path: &str| {
        assert!(path.starts_with('/'));
        let exists = HEADERS.contains(&&*paths::normalize(path));
        exists.then(|| input.into())
    };
    let found = source.find_headers("-I dir -DQ=1", &mut read_header);
    assert!(found.len() <= HEADERS.len());

    let program = Program {
        options: Some("-cl-std=CL2.0".into()),
        variables: false,
        code: Code::Source(source),
    };
    program.declares_variables();

    spirv::instructions(&[&SPIRV_MAGIC.to_le_bytes(), input].concat());
}

pub fn declaration_seeds() -> Vec<Vec<u8>> {
    let source = "#include \"a.h\"\n#define V(t, ...) t##4 __VA_ARGS__\n\
                  #if defined(A) || (1 << 2) > 3u\n\
                  typedef struct s { V(float, a, b[2]); union { int i; }; struct s (*p)[2]; } T;\n\
                  #endif\nkernel void k(global T *t) {\nt->a = 1;\n}";
    vec![source.into()]
}

/// Preprocesses the input, and reads its declarations. Each of its names must have a shape.
pub fn read_declarations(input: &[u8]) {
    let files = Files {
        text: input,
        headers: vec![(HEADERS[0], b"#define A\n")],
        working_dir: WORKING_DIR,
        ..Files::default()
    };
    let preprocessed = preprocess(&files, &Predefined::new(), Bodies::Skipped);
    preprocessed.cuts.apply(None, input);
    let shapes = shapes::read(&preprocessed.tokens);
    for (name, shape) in &shapes.named {
        assert_eq!(shapes.has_size(shape), shapes.has_size(&shapes.of(name)));
    }
}

pub fn option_seeds() -> Vec<Vec<u8>> {
    vec![r#"-I "a b" -Ic -D X='1 2' -DY=\"z\" -include f.h -w"#.into()]
}

/// Splits the input into build options. They must cover it in order, but for white space.
pub fn split_options(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let mut covered = 0;
    for option in options::split(&text) {
        assert!(text[covered..option.span.start].trim_ascii().is_empty());
        assert!(!text[option.span.clone()].is_empty());
        covered = option.span.end;
    }
    assert!(text[covered..].trim_ascii().is_empty());
}

pub fn selection_seeds() -> Vec<Vec<u8>> {
    let numbers = "1,3-9,20-";
    let settings = "CLREPLAY_LAUNCH=4-5\nCLREPLAY_KERNEL=a*,[b-c]?\nCLREPLAY_MAX_SIZE=1.5G\n";
    vec![numbers.into(), settings.into()]
}

/// Parses the input as launch numbers, which must read back as they print, and as a spool's
/// settings, whose selection must be usable.
pub fn parse_selection(input: &[u8]) {
    /// An open range has too many numbers to try them all.
    const NUMBERS_TRIED: usize = 100;

    let text = String::from_utf8_lossy(input);
    if let Ok(numbers) = text.parse::<Numbers>() {
        assert_eq!(numbers.to_string().parse::<Numbers>().unwrap(), numbers);
        for number in numbers.iter().take(NUMBERS_TRIED) {
            assert!(numbers.contains(number));
        }
    }
    if let Ok(settings) = Settings::from_lines(&text) {
        Selector::new(settings.selection).takes(&Candidate {
            process: 0,
            rank: None,
            number: 4,
            kernel: "kernel",
            program: "program",
        });
    }
}
