//! Structs in `show`, and in the NumPy arrays of `--npy`.

use super::dumps::assert_in_numpy;
use super::values::lines;
use crate::harness::{Sandbox, app};

/// A kernel that fills structs of every kind. `Body` has 80 bytes.
const BODIES: &str = "
typedef struct __attribute__((packed)) { char tag; int id; } Cell;
typedef union { short low; float whole; } Word;
typedef struct {
    char kind;
    float mass;
    Cell cells[2];
    Word word;
    float3 at;
    float3 path[2];
} Body;
typedef struct { float value; } Scale;

kernel void k(global Body *bodies, Scale scale) {
    int i = get_global_id(0);
    global Body *body = bodies + i;
    body->kind = -1;
    body->mass = i * scale.value;
    body->cells[1].id = 100 + i;
    body->word.whole = 2;
    body->at = (float3)(1, 2, 3);
    body->path[1].z = i;
}";

fn with_bodies() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", BODIES);
    sandbox.write("bodies", [0; 3 * 80]);
    sandbox.capture_steps("b", "k.cl k '' 3 bodies =1.5");
    sandbox
}

#[test]
fn show_gives_layouts_values_and_statistics_by_field() {
    let mut sandbox = with_bodies();
    sandbox.switch_to(&[]);
    for (flags, line) in [
        ("", "1 scale Scale {value = 1.5}"),
        ("", "9 4 cells[0-1].id int"),
        ("--print bodies[2]", "bodies[2].cells[1].id 0 102 changed"),
        ("--print bodies.mass", "bodies[1].mass 0.0 1.5 changed"),
        ("--stats", "bodies.mass float 3 after 0.0 3.0 1.5 1 0 0"),
    ] {
        let shown = lines(sandbox.clreplay(&format!("show b {flags}")));
        assert!(shown.contains(&line.into()), "{line} is not in {shown:#?}");
    }
}

#[test]
fn a_struct_is_bytes_in_its_array_and_has_its_fields_in_another() {
    let sandbox = with_bodies();
    sandbox.clreplay("b --dump run --npy").exits(0);
    let shown = sandbox.clreplay("show b --dump show --npy");
    shown.exits(0).says("arg0.typed.npy");
    assert_in_numpy(
        &sandbox,
        "
for folder in 'run/0-k', 'show/0-k/outputs':
    raw, bodies = np.load(f'{folder}/arg0.npy'), np.load(f'{folder}/arg0.typed.npy')
    assert raw.dtype == np.uint8 and raw.shape == (240,)
    assert bodies.shape == (3,) and bodies.itemsize == 80
    assert bodies.dtype.names == ('kind', 'mass', 'cells', 'word', 'at', 'path'), bodies.dtype
    assert bodies['kind'].tolist() == [-1] * 3
    assert bodies['mass'].tolist() == [0, 1.5, 3]
    assert bodies['cells']['id'].tolist() == [[0, 100], [0, 101], [0, 102]]
    assert bodies['word']['whole'].tolist() == [2] * 3
    assert bodies['at'].tolist() == [[1, 2, 3]] * 3
    assert bodies['path']['xyz'][2].tolist() == [[0, 0, 0], [0, 0, 2]]",
    );
}

#[test]
fn memory_behind_a_pointer_has_values_statistics_and_an_array() {
    let sandbox = Sandbox::new();
    let application = format!("{} svm_pointers_in_memory", app("cases"));
    sandbox.capture("-o b -k target", &application).exits(0);

    // The links lead to 256 numbers in reverse, and the kernel adds 2 to each.
    let shown = sandbox.clreplay("show b --stats --print links[0] --dump d --npy");
    let shown = lines(shown);
    assert!(
        shown
            .iter()
            .any(|it| it.starts_with("memory2 uint 256 both"))
    );
    assert!(shown.contains(&"links[0].value memory2+1020 memory2+1020".into()));
    assert_in_numpy(
        &sandbox,
        "
import glob
[folder] = glob.glob('d/*/outputs')
assert np.load(f'{folder}/memory2.npy').dtype == np.uint8
assert np.array_equal(np.load(f'{folder}/memory2.typed.npy')[::-1] + 2, np.load(f'{folder}/arg1.npy'))",
    );
}
