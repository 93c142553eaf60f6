//! What must hold for any input to each parser. The fuzzer and the seeded tests both run these.

use clreplay_format::bundle::{Bundle, Manifest, Writer};
use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::launch::{Launch, Value, Work};
use clreplay_format::memory::{Access, AddressApi, Allocation, Storage};
use clreplay_format::program::{Code, Header, Program, Source};
use clreplay_format::select::Numbers;
use clreplay_source::options;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{self, Frames, Record};
use std::path::PathBuf;

pub struct Target {
    pub name: &'static str,
    pub seeds: fn() -> Vec<Vec<u8>>,
    pub run: fn(&[u8]),
}

fn texts(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().into()).collect()
}

pub const ALL: [Target; 5] = [
    Target {
        name: "bundle",
        seeds: bundle_seeds,
        run: bundle,
    },
    Target {
        name: "spool",
        seeds: spool_seeds,
        run: spool,
    },
    Target {
        name: "includes",
        seeds: || texts(&[SOURCE]),
        run: includes,
    },
    Target {
        name: "options",
        seeds: || texts(&["-I \"a b\" -Ic -D X='1 2' -DY=\\\"z\\\" -include f.h -w"]),
        run: options,
    },
    Target {
        name: "selection",
        seeds: || {
            texts(&[
                "1,3-9,20-",
                "CLREPLAY_LAUNCH=4-5\nCLREPLAY_KERNEL=a*,[b-c]?\nCLREPLAY_MAX_SIZE=1.5G\n",
            ])
        },
        run: selection,
    },
];

const SOURCE: &str = "#define S(x) #x\n#define X(x) S(x)\n#define J(a, ...) a##__VA_ARGS__\n#if 0\n#include <no.h>\n#elif \
                      __has_include(\"a.h\")\n#include X(J(dir/, b.h)) /* c */\n#endif\n#include_next \"../a.h\"\n\
                      global int v = {1};\nkernel void k(global int *p) { static int s; }\n";

fn model(contents: impl Fn(&[u8]) -> clreplay_format::memory::Contents) -> (Launch, Program) {
    let header = Header {
        path: "/work/a.h".into(),
        text: b"#define A 1\n"[..].into(),
    };
    let source = Source {
        working_dir: "/work".into(),
        headers: vec![header],
        ..Source::new(SOURCE.as_bytes().into())
    };
    let part = Program {
        options: Some("-I .".into()),
        variables: false,
        code: Code::Source(source),
    };
    let shape = ImageShape {
        kind: ImageKind::D2,
        order: 0x10B5,
        channel_type: 0x10DA,
        pixel_size: 4,
        region: [4, 4, 1],
    };
    let allocation = |storage| {
        let (before, after) = (contents(&[7; 64]), Some(contents(&[9; 64])));
        Allocation {
            storage,
            access: Access::ReadWrite,
            size: 64,
            before,
            after,
        }
    };
    let values = [
        Value::Bytes { bytes: vec![1, 2] },
        Value::Buffer {
            allocation: 0,
            offset: 8,
            size: 16,
        },
        Value::Image {
            allocation: 1,
            offset: 0,
            row_pitch: 16,
            shape: shape.clone(),
        },
        Value::Pointer {
            allocation: 2,
            offset: 64,
        },
    ];
    let storages = [
        Storage::Buffer,
        Storage::Image { shape },
        Storage::Addressed {
            address: 4096,
            api: AddressApi::Svm,
        },
    ];
    let launch = Launch {
        kernel: "k".into(),
        work: Work {
            global: vec![4, 4],
            local: Some(vec![2, 2]),
            offset: None,
        },
        arguments: values.map(Into::into).into(),
        allocations: storages.map(allocation).into(),
        finished: true,
        ..Launch::default()
    };
    (
        launch,
        Program {
            options: None,
            variables: false,
            code: Code::Linked { inputs: vec![part] },
        },
    )
}

/// A whole bundle, and its files.
struct Sample {
    folder: tempfile::TempDir,
    files: Vec<(PathBuf, Vec<u8>)>,
}

thread_local!(static SAMPLE: Sample = {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Writer::create(folder.path(), Manifest::default()).unwrap();
    let (launch, program) = model(|bytes| writer.contents(bytes).unwrap());
    writer.launch(&Launch { program: writer.program(&program).unwrap().0, ..launch }).unwrap();
    writer.publish().unwrap();
    let (mut paths, mut files) = (vec![folder.path().to_owned()], Vec::new());
    while let Some(path) = paths.pop() {
        match path.read_dir() {
            Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => files.push((path.clone(), std::fs::read(path).unwrap())),
        }
    }
    files.sort();
    Sample { folder, files }
});

fn bundle_seeds() -> Vec<Vec<u8>> {
    SAMPLE.with(|sample| {
        (0..)
            .zip(&sample.files)
            .map(|(index, file)| [&[index][..], &file.1].concat())
            .collect()
    })
}

/// The first byte picks a file, and the rest replaces it. Whatever is accepted must be safe to act on.
fn bundle(data: &[u8]) {
    let Some((&which, contents)) = data.split_first() else {
        return;
    };
    SAMPLE.with(|sample| {
        let (path, original) = &sample.files[usize::from(which) % sample.files.len()];
        let replace = |bytes| {
            std::fs::remove_file(path)
                .and_then(|()| std::fs::write(path, bytes))
                .unwrap()
        };
        replace(contents);
        if let Ok(bundle) = Bundle::open(sample.folder.path())
            && bundle.manifest.count() < 1000
        {
            for launch in bundle
                .manifest
                .entries()
                .iter()
                .filter_map(|entry| bundle.launch(entry.id).ok())
            {
                let _ = bundle.program(&launch.program);
                for (allocation, bytes) in launch
                    .arguments
                    .iter()
                    .filter_map(|it| it.value.view(&launch.allocations))
                {
                    assert!(
                        bytes.start <= bytes.end
                            && bytes.end <= launch.allocations[allocation].size
                    );
                }
                for (id, length) in launch.chunks() {
                    let mut bytes = vec![0; length];
                    assert!(
                        bundle.chunk(Some(id), &mut bytes).is_err()
                            || bytes == [7; 64]
                            || bytes == [9; 64]
                    );
                }
            }
        }
        replace(original);
    });
}

fn spool_seeds() -> Vec<Vec<u8>> {
    let (launch, program) =
        model(|bytes| vec![Some(clreplay_format::memory::ChunkId::fast(bytes))]);
    let after = launch
        .allocations
        .iter()
        .map(|it| it.before.clone())
        .collect();
    let records = [
        Record::Program {
            key: "key".into(),
            program,
        },
        Record::Began {
            ticket: 1,
            launch: launch.into(),
        },
        Record::Finished {
            ticket: 1,
            after,
            doubts: Vec::new(),
        },
    ];
    let mut framed = Vec::new();
    records
        .iter()
        .for_each(|record| spool::frame(record, &mut framed));
    records.iter().map(spool::encode).chain([framed]).collect()
}

/// As a journal, and as one record whose checksum happens to be right.
fn spool(data: &[u8]) {
    let mut frames = Frames::new(data);
    while let Ok(Some(_)) = frames.read::<Record>() {}
    assert!(frames.consumed <= data.len() as u64);
    if let Ok(record) = spool::decode::<Record>(data) {
        if let Record::Began { launch, .. } = &record {
            let _ = clreplay_format::validate::check(launch);
        }
        assert_eq!(
            spool::decode::<Record>(&spool::encode(&record)).unwrap(),
            record
        );
    }
}

/// The text is the source, and also each of a few headers.
fn includes(data: &[u8]) {
    let source = Source {
        working_dir: "/work".into(),
        ..Source::new(data.into())
    };
    let mut read = |path: &str| {
        assert!(path.starts_with('/'));
        ["/work/a.h", "/work/dir/b.h", "/a.h"]
            .contains(&&*clreplay_source::paths::normalize(path))
            .then(|| data.into())
    };
    assert!(source.find_headers("-I dir -DQ=1", &mut read).len() <= 3);
    Program::declares_variables(&Program {
        options: Some("-cl-std=CL2.0".into()),
        variables: false,
        code: Code::Source(source),
    });
    clreplay_source::spirv::instructions(&[&0x0723_0203u32.to_le_bytes(), data].concat());
}

/// The options cover the text, in order, but for white space.
fn options(data: &[u8]) {
    let (text, mut end) = (String::from_utf8_lossy(data), 0);
    for option in options::split(&text) {
        assert!(
            text[end..option.span.start].trim_ascii().is_empty()
                && !text[option.span.clone()].is_empty()
        );
        end = option.span.end;
    }
    assert!(text[end..].trim_ascii().is_empty());
}

fn selection(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    if let Ok(numbers) = text.parse::<Numbers>() {
        assert_eq!(numbers.to_string().parse(), Ok(numbers.clone()));
        assert!(
            numbers
                .iter()
                .take(100)
                .all(|number| numbers.contains(number))
        );
    }
    if let Ok(settings) = Settings::from_lines(&text) {
        settings.selection.filter()(0, None, 4, "kernel", "program");
    }
}
