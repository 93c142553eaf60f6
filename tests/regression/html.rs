//! The HTML report, as a browser reads it.

use super::support::{SCALE, junit_cases};
use crate::harness::Sandbox;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use std::io::Cursor;

type Rgb = [u8; 3];

const RED: Rgb = [255, 0, 0];
const BLUE: Rgb = [0, 0, 255];

/// Returns a page as Chromium has understood it.
fn in_browser(sandbox: &Sandbox, page: &str) -> String {
    let mut flags = vec![
        "--headless --disable-gpu --user-data-dir=profile",
        // It must not reach for the network.
        "--disable-background-networking --disable-component-update --no-first-run",
        "--host-resolver-rules='MAP * ~NOTFOUND'",
    ];
    // Chromium's own sandbox does not start as root.
    if rustix::process::geteuid().is_root() {
        flags.push("--no-sandbox");
    }
    let flags = flags.join(" ");
    let script = format!("chromium {flags} --dump-dom \"file://$PWD/{page}\"");
    sandbox.shell(&script).exits(0).stdout
}

/// A picture in the page.
struct Picture {
    width: usize,
    pixels: Vec<Rgb>,
}

impl Picture {
    /// Returns every picture of a page, in order.
    fn all_in(page: &str) -> Vec<Picture> {
        let mut pictures = Vec::new();
        for rest in page.split("data:image/png;base64,").skip(1) {
            let (encoded, _) = rest.split_once('"').unwrap();
            pictures.push(Picture::from_png(BASE64.decode(encoded).unwrap()));
        }
        pictures
    }

    fn from_png(file: Vec<u8>) -> Picture {
        let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        let (pixels, _) = bytes.as_chunks();
        Picture {
            width: frame.width as usize,
            pixels: pixels.to_vec(),
        }
    }

    fn pixel(&self, x: usize, y: usize) -> Rgb {
        self.pixels[y * self.width + x]
    }

    /// Returns the x and y of each pixel that is unlike the top left one.
    fn spots(&self) -> Vec<(usize, usize)> {
        (0..self.pixels.len())
            .filter(|&index| self.pixels[index] != self.pixels[0])
            .map(|index| (index % self.width, index / self.width))
            .collect()
    }
}

/// Paints an image red, but for a blue pixel at (X, 51).
const PAINT: &str = "kernel void paint(write_only image2d_t image) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(image, at, at.x == X && at.y == 51 ? (float4)(0, 0, 1, 1) : (float4)(1, 0, 0, 1));
}";

#[test]
fn the_page_shows_one_wrong_pixel_of_a_large_image_and_a_map_of_a_buffer() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("paint.cl", PAINT);
    sandbox.write("pixels", vec![0; 800 * 100 * 4]);
    // The format is CL_BGRA, CL_UNORM_INT8.
    let step = "paint.cl paint -DX=-1 800x100 pixels:800x100:10b6:10d2";
    sandbox.capture_steps("image", step);
    sandbox
        .clreplay("image b --options '-DX=701 -DBIAS=(i==3||i==40)*0x1p-15f' --html page.html")
        .exits(1)
        .says("[x 701, y 51]");

    let page = in_browser(&sandbox, "page.html");
    for words in ["captured on", "2 differs", "16 to 255"] {
        assert!(page.contains(words), "`{words}` is not in\n{page}");
    }
    let [expected, actual, difference, map_of_buffer] = &Picture::all_in(&page)[..] else {
        panic!("expected four pictures in\n{page}");
    };
    assert_eq!(expected.pixel(0, 0), RED);
    assert_eq!(expected.spots(), []);
    // The image is shown at half its size.
    assert_eq!(actual.pixel(350, 25), BLUE);
    assert_eq!(actual.spots(), [(350, 25)]);
    assert_eq!(difference.spots(), [(350, 25)]);
    assert_eq!(map_of_buffer.spots(), [(3, 0), (40, 0)]);
}

#[test]
fn text_from_a_bundle_stays_text() {
    // Markup goes in the bundle's name, in a rule's reason, and in the compiler's log.
    let sandbox = Sandbox::with_scale(1);
    let name = "<i id=x>&\"\u{1b}[31m\u{ffff}]]>";
    std::fs::rename(sandbox.path("b"), sandbox.path(name)).unwrap();
    let rules = "[[rule]]\nexpect = 'crashed'\nreason = \"<i id=x>\\u001b[2J\"";
    sandbox.write(&format!("{name}/clreplay.toml"), rules);
    let source = format!("#error <i id=x></pre></failure>\n{SCALE}");
    sandbox.write("new.cl", source);

    let replayed = sandbox
        .clreplay(". --source new.cl --html page.html --junit j.xml")
        .exits(1)
        .says("</failure>");
    assert!(!replayed.stdout.contains('\u{1b}'));
    assert_eq!(junit_cases(&sandbox, "j.xml").len(), 1);
    let page = in_browser(&sandbox, "page.html");
    assert!(page.contains("&lt;i id=x&gt;&lt;/pre&gt;"), "{page}");
    assert!(!page.contains("<i "), "{page}");
}
