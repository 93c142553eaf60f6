"""Choosing a device, reading data, and comparing results. Nothing here is particular to one launch."""

from __future__ import annotations

import contextlib
import math
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

# Neither PyOpenCL's cache nor NVIDIA's may hide an edit. PyOpenCL looks when it is imported.
os.environ.setdefault("PYOPENCL_NO_CACHE", "1")
os.environ.setdefault("CUDA_CACHE_DISABLE", "1")

import numpy as np
import pyopencl as cl

EXIT_PASSED = 0
EXIT_FAILED = 1
EXIT_NOT_JUDGED = 125

HERE = Path(__file__).resolve().parent
NO_BYTES = np.zeros(0, np.uint8)
MAX_PRINTED_ELEMENTS = 8
MAX_INDEX_DIGITS = 2
# Drivers often allow more than they state, and the capturing device has shown that it does.
CAPTURED_DEVICE_MEMORY_FACTOR = 2

POINTER_SIZE = 8
# Pointers in memory are aligned. A by-value argument may be a packed struct.
STEP_IN_MEMORY = POINTER_SIZE
STEP_IN_VALUE = 1
# The size of OpenCL's largest type, long16.
SVM_ALIGNMENT = 128


# ---- Data ----


def read(name: str) -> bytes:
    return (HERE / name).read_bytes()


def load(size: int, offset: int = 0, data: Any = NO_BYTES, pieces: str = "") -> Any:
    """Returns `size` bytes: zeros, with an array or a file's contents at `offset`, or with a list's pieces."""
    piece = np.fromfile(HERE / data, np.uint8) if isinstance(data, str) else data.view(np.uint8)
    whole = np.zeros(size, np.uint8)
    whole[offset : offset + len(piece)] = piece
    if pieces:
        read_pieces(whole, pieces)
    return whole


def read_pieces(whole: Any, name: str) -> None:
    """Each line of the list has a piece's offset in the memory, its size, its file, and its offset in that."""
    for line in read(name).decode().splitlines():
        offset, size, file, start = line.split()
        whole[int(offset) :][: int(size)] = np.fromfile(HERE / file, np.uint8, int(size), offset=int(start))


@contextlib.contextmanager
def inside(folder: bytes) -> Iterator[None]:
    """Changes the working directory, from which compilers look for headers."""
    os.chdir(HERE / os.fsdecode(folder))
    yield
    os.chdir(HERE)


# ---- The device ----


class Needs(NamedTuple):
    """What a launch needs of the device: a size, or 1 for a feature."""

    memory: int = 0  # The bytes in all.
    allocation: int = 0  # The bytes in the largest allocation.
    local_memory: int = 0  # The bytes in local arguments.
    address_bits: int = 0  # The size of the pointers in its memory, if it may hold any.
    images: int = 0
    spirv: int = 0
    binary: int = 0
    variables: int = 0  # Program-scope variables.
    kept_variables: int = 0  # Ones that an earlier launch has set.
    group: tuple[int, ...] | None = None  # The local size.


def name_of(device: Any) -> tuple[bytes, ...]:
    return device.name.strip().encode(), device.platform.name.encode(), device.driver_version.encode()


def ask(device: Any, question: str, default: Any) -> Any:
    """Returns what the device tells of itself, or `default` if its version of OpenCL does not know the question."""
    try:
        return getattr(device, question)
    except cl.Error:
        return default


def all_devices() -> list[Any]:
    try:
        return [device for platform in cl.get_platforms() for device in platform.get_devices()]
    except cl.Error:  # That is how the loader says that there is no platform.
        return []


def requested_devices(devices: list[Any], wanted: str) -> list[int]:
    """Returns the devices that match `wanted`, which is an index or part of a name in lower case."""
    if wanted.isdigit() and len(wanted) <= MAX_INDEX_DIGITS:
        return [int(wanted)] if int(wanted) < len(devices) else []
    if wanted == "pocl":
        wanted = "portable computing"
    return [index for index, device in enumerate(devices) if wanted in f"{device.name} {device.platform.name}".lower()]


def ranked_devices(devices: list[Any], preferred: tuple[bytes, ...]) -> list[int]:
    """Returns the preferred device first, then those of its platform, then GPUs, and then the rest."""

    def rank(index: int) -> tuple[bool, bool, bool]:
        device = devices[index]
        name, platform, _ = name_of(device)
        # A simulator claims to be of every type.
        is_gpu = device.type & (cl.device_type.GPU | cl.device_type.CPU) == cl.device_type.GPU
        return name != preferred[0], platform != preferred[1], not is_gpu

    return sorted(range(len(devices)), key=rank)


def missing_feature(message: str, extensions: list[str], needs: Needs) -> str | None:
    """Returns what the device lacks, if PyOpenCL's message about a failed build shows that to be the cause."""
    log, _, options = message.partition("(options:")
    # The last is all that Mesa's drivers say.
    if re.search(r"INVALID_\w+_OPTIONS|unknown argument|Couldn't create Clang invocation", log):
        return "one of the build options"
    if "-cl-std=" in options and re.search("-cl-std|OpenCL C version", log):
        return "the language version"
    for line in log.splitlines():
        if "error" not in line.lower():
            continue
        # The compiler's guess at a misspelt name is not what the source asks for.
        error = line.partition("did you mean")[0]
        if "kernel parameters may not contain pointers" in error:
            return "pointers in by-value structs"
        # Without such variables, a compiler insists that each one at program scope be a constant.
        if needs.variables and "constant address space" in error:
            return "program-scope variables"
        needed: list[str] = re.findall(r"\bcl_(?:khr|ext|intel|amd|nv|arm)_\w+", error)
        quoted = " ".join(error.split("'")[1::2])
        for type_name, bits in ("double", 64), ("half", 16):
            names_type = re.search(rf"\b{type_name}\d*\b", quoted)
            if names_type or re.search(rf"\b(fp|__opencl_c_fp|Float|SpvCapabilityFloat){bits}\b", error):
                needed.append(f"cl_khr_fp{bits}")
        for extension in needed:
            if extension not in extensions:
                return extension
    return None


# ---- Memory ----


def aligned_like(recorded: int, boundary: int, array: Any) -> Any:
    """Returns `array` from the first address that agrees with `recorded` below `boundary`, a power of two."""
    return array[(recorded - array.ctypes.data) % boundary :]


class Shape(NamedTuple):
    """The shape of an image. `region` is as clEnqueueReadImage takes it."""

    kind: str
    order: int
    channel_type: int
    pixel_size: int
    region: tuple[int, int, int]


class Copy(NamedTuple):
    """A view that the device could not make, with the place of each of its bytes in the memory that it is a view of."""

    memory: Memory
    places: Any


class Memory:
    """A buffer, an image or SVM, and the host's copy of its bytes."""

    def __init__(self, handle: Any, host: Any, flags: int, shape: Shape | None = None) -> None:
        self.handle = handle
        self.host = host  # The inputs, and after a download the outputs.
        self.expected = NO_BYTES  # The recorded outputs.
        self.flags = flags
        self.shape = shape
        self.copies: list[Copy] = []
        # For SVM: its address when it was recorded, its address here, and the room that follows it.
        self.recorded = 0
        self.address = 0
        self.room_after = NO_BYTES

    @staticmethod
    def in_svm(room: Any, host: Any, recorded: int) -> Memory:
        """Returns SVM that lies at the start of the array `room`."""
        memory = Memory(cl.SVM(room[: len(host)]), host, cl.mem_flags.READ_WRITE)
        memory.recorded = recorded
        memory.address = room.ctypes.data
        memory.room_after = room[len(host) :]
        return memory


class Move(NamedTuple):
    """A change of address. An address of 0 stands for none."""

    old: int
    new: int
    size: int


# ---- Comparing ----


class Tolerance(NamedTuple):
    """A float passes if it is within any one of `ulp`, `abs` and `rel`, and an integer if it is within `int_abs`."""

    has_float_limit: int = 0  # Without it, a float's bits must match.
    ulp: int = 0
    abs: float = 0
    rel: float = 0
    int_abs: int = 0
    outliers: int = 0  # How many values may be beyond the limits.


class Field(NamedTuple):
    """Values that are compared and counted together."""

    name: str  # It has `[]` for each index.
    dtype: Any
    lanes: int  # How many scalars at the start of each are compared.
    tolerance: Tolerance = Tolerance()


class Axis(NamedTuple):
    """Some elements of an array."""

    first: int  # The index of the first.
    length: int
    stride: int  # The bytes from one to the next.


class Span(NamedTuple):
    """Values at regular distances."""

    offset: int  # Where the first starts, in bytes.
    axes: list[Axis]  # The arrays that they lie in, the outermost first.

    def lanes_in(self, memory: Any, field: Field) -> Any:
        """Returns an array with a row for each value, and a column for each lane that is compared."""
        size = np.dtype(field.dtype).itemsize
        # NumPy allows few dimensions, and an array of one element needs none.
        axes = [axis for axis in self.axes if axis.length > 1]
        shape = [axis.length for axis in axes] + [field.lanes]
        strides = [axis.stride for axis in axes] + [size]
        # They are copied as integers, which keeps the bits of a NaN.
        bits = np.ndarray(shape, f"u{size}", memory, self.offset, strides)
        return np.ascontiguousarray(bits).reshape(-1, field.lanes).view(field.dtype)

    def name_of(self, field: Field, value: int) -> str:
        """Returns the name of one of its values. They are numbered from 0, in the order of memory."""
        indices = []
        for axis in reversed(self.axes):
            value, index = divmod(value, axis.length)
            indices.append(axis.first + index)
        name = field.name
        for index in reversed(indices):
            name = name.replace("[]", f"[{index}]", 1)
        return name


def read_fields(name: str) -> Iterator[tuple[Field, list[Span]]]:
    """Reads a list in which a field's line is followed by those of its spans."""
    lines = iter(read(name).decode().splitlines())
    for line in lines:
        dtype, lanes, has_limit, ulp, absolute, relative, int_abs, outliers, spans, label = line.split(maxsplit=9)
        tolerance = Tolerance(int(has_limit), int(ulp), float(absolute), float(relative), int(int_abs), int(outliers))
        yield Field(label, dtype, int(lanes), tolerance), [read_span(next(lines)) for _ in range(int(spans))]


def read_span(line: str) -> Span:
    """The line has the span's offset, its number of axes, and the members of each."""
    offset, rank, *numbers = map(int, line.split())
    members = len(Axis._fields)
    return Span(offset, [Axis(*numbers[axis * members : (axis + 1) * members]) for axis in range(rank)])


def bits_of(values: Any) -> Any:
    return np.ascontiguousarray(values).view(f"u{values.itemsize}")


def shown(lanes: Any) -> list[str]:
    """Words each lane of an element. A NaN has its bits too, since it may differ from another in those alone."""
    pairs = [(value, bits_of(lanes)[lane]) for lane, value in enumerate(lanes)]
    return [f"nan({bits:#x})" if np.isnan(value) else str(value) for value, bits in pairs]


def ulp_between(one: Any, other: Any) -> Any:
    """Counts the floats from one to another, through zero where their signs differ."""
    sign = np.uint64(1 << (8 * one.itemsize - 1))
    one_bits = bits_of(one).astype(np.uint64)
    other_bits = bits_of(other).astype(np.uint64)
    start = one_bits & ~sign
    end = other_bits & ~sign
    return np.where((one_bits ^ other_bits) & sign, start + end, np.maximum(start, end) - np.minimum(start, end))


def are_close(expected: Any, actual: Any, limit: Tolerance) -> Any:
    """Says for each pair of scalars whether it passes, although its bits may differ."""
    if expected.dtype.kind != "f":
        # As an unsigned number, the distance cannot overflow.
        distance = bits_of(np.maximum(expected, actual)) - bits_of(np.minimum(expected, actual))
        return distance.astype(np.uint64) <= np.uint64(limit.int_abs)
    if not limit.has_float_limit:
        return bits_of(expected) == bits_of(actual)
    with np.errstate(all="ignore"):
        error = np.abs(expected.astype(np.float64) - actual)
        relative = np.where(error == 0, 0, error / np.abs(expected))
        ulp = ulp_between(expected, actual)
        within = (ulp <= np.uint64(limit.ulp)) | (error <= limit.abs) | (relative <= limit.rel)
    # Drivers differ in the sign and the payload of a NaN, which any limit forgives.
    both_nan = np.isnan(expected) & np.isnan(actual)
    return (np.isfinite(expected) & np.isfinite(actual) & within) | both_nan


def wrong_values(expected: Any, actual: Any, limit: Tolerance) -> Any:
    """Returns the numbers of the rows in which some lane is beyond the limits."""
    differs = bits_of(expected) != bits_of(actual)
    if differs.any():
        differs[differs.copy()] = ~are_close(expected[differs], actual[differs], limit)
    return np.flatnonzero(differs.any(axis=1))


def has_not_finite(expected: Any, actual: Any) -> bool:
    """Says whether a NaN or an infinity stands against something else, which is never an outlier."""
    is_same = (expected == actual) | (np.isnan(expected) & np.isnan(actual))
    return not (is_same | (np.isfinite(expected) & np.isfinite(actual))).all()


class Session:
    """A device with its queue, and what has come of the launches so far."""

    def __init__(self, preferred: tuple[bytes, ...], captured: tuple[bytes, ...]) -> None:
        """Opens the device that the command line names, or else the one that is most like `preferred`."""
        self.failed = False  # Whether some output was wrong.
        self.unchecked = False  # Whether some launch could not be judged.
        self.doubt = ""  # What the capture of this launch may have missed.
        self.needs = Needs()  # Those of the launch that is being built or run.

        devices = all_devices()
        for index, device in enumerate(devices):
            print(f"device {index}: {device.name} ({device.platform.name}, driver {device.driver_version})")
        wanted = sys.argv[-1].lower() if len(sys.argv) > 1 else None
        found = ranked_devices(devices, preferred) if wanted is None else requested_devices(devices, wanted)
        if not found:
            self.give_up(f"there is no OpenCL device {wanted or ''}")
        print(f"running on device {found[0]}", flush=True)
        self.device = devices[found[0]]
        self.is_captured_device = name_of(self.device) == captured
        with self.needing("a context"):
            self.context = cl.Context([self.device])
            self.queue = cl.CommandQueue(self.context)

    # ---- How the program ends ----

    def give_up(self, reason: str) -> NoReturn:
        """Ends the program because it cannot go on here. An earlier launch's failure still counts."""
        print(f"NOT JUDGED: {reason}")
        sys.exit(self.verdict() if self.failed else EXIT_NOT_JUDGED)

    @contextlib.contextmanager
    def needing(self, what: str) -> Iterator[None]:
        """An error in here shows that the device cannot take the launch, which says nothing about the kernel."""
        try:
            yield
        except cl.Error as error:
            self.give_up(f"the device refused {what}: {error}")

    def verdict(self) -> int:
        """Prints the result of all launches, and returns the exit status."""
        if self.failed:
            print("FAILED")
            return EXIT_FAILED
        if self.unchecked:
            print("NOT JUDGED: it ran, but the recording cannot tell whether it ran right")
            return EXIT_NOT_JUDGED
        print("PASSED")
        return EXIT_PASSED

    # ---- What a launch needs of the device ----

    def need_feature(self, is_there: Any, feature: str) -> None:
        if not is_there:
            self.give_up(f"the device lacks {feature}")

    def need_device(self, needs: Needs) -> None:
        """Gives up if the device is known not to take the next launch. A driver may crash on one, or run it wrongly."""
        self.needs = needs
        device = self.device
        memory = device.global_mem_size
        if self.is_captured_device:
            memory *= CAPTURED_DEVICE_MEMORY_FACTOR
        else:
            self.need_feature(needs.allocation <= device.max_mem_alloc_size, "so large an allocation")
            keeps_variables = ask(device, "max_global_variable_size", 0)
            self.need_feature(not needs.kept_variables or keeps_variables, "program-scope variables")
        self.need_feature(device.endian_little, "the recorded byte order")
        self.need_feature(needs.address_bits in (0, device.address_bits), "the recorded size of addresses")
        self.need_feature(needs.memory <= memory, "so much memory")
        self.need_feature(needs.local_memory <= device.local_mem_size, "so much local memory")
        group = needs.group or ()
        widths = device.max_work_item_sizes
        fits = all(size <= widths[dimension] for dimension, size in enumerate(group))
        self.need_feature(fits and math.prod(group) <= device.max_work_group_size, "so large a work-group")
        self.need_feature(not needs.images or device.image_support, "images")
        self.need_feature(not needs.spirv or "SPIR-V" in ask(device, "il_version", ""), "SPIR-V")

    def need_image_format(self, shape: Shape) -> None:
        if self.is_captured_device:
            return
        kind = getattr(cl.mem_object_type, f"IMAGE{shape.kind.upper()}")
        formats = []
        for flags in cl.mem_flags.READ_ONLY, cl.mem_flags.WRITE_ONLY:
            formats += cl.get_supported_image_formats(self.context, flags, kind)
        listed = [(it.channel_order, it.channel_data_type) for it in formats]
        self.need_feature((shape.order, shape.channel_type) in listed, "an image's format")

    # ---- Programs ----

    def build(self, build_program: Callable[[], Any]) -> Any:
        """Builds a program. On another device, a failure may only show that a feature is missing."""
        try:
            return build_program()
        except cl.Error as error:
            if self.is_captured_device:
                raise
            if self.needs.binary:
                self.give_up("the binary is for another device")
            feature = missing_feature(str(error), self.device.extensions.split(), self.needs)
            if not feature:
                raise
            print(error)
            self.give_up(f"the device lacks {feature}")

    def source(self, name: str) -> Any:
        return cl.Program(self.context, read(name))

    def spirv(self, name: str, constants: dict[int, bytes]) -> Any:
        with self.needing("SPIR-V"):
            program = cl._cl._create_program_with_il(self.context, read(name))
            for number, value in constants.items():
                program.set_specialization_constant(number, value)
        return cl.Program(program)

    def need_platform_of_binary(self, maker: bytes) -> None:
        """Gives up on any platform but the one that made a binary, since some drivers crash on another's."""
        if self.device.platform.name.encode() != maker:
            self.give_up("the binary is for another platform")

    def binary(self, name: str) -> Any:
        return cl.Program(self.context, [self.device], [read(name)])

    def built_in(self, kernels: str) -> Any:
        with self.needing("the built-in kernels"):
            return cl.create_program_with_built_in_kernels(self.context, [self.device], [kernels]).build()

    # ---- Allocating ----

    def buffer(self, flags: int, host: Any) -> Memory:
        with self.needing("a buffer"):
            return Memory(cl.Buffer(self.context, flags, len(host)), host, flags)

    def is_cpu(self) -> bool:
        # A simulator claims to be of every type.
        return bool(self.device.type & (cl.device_type.GPU | cl.device_type.CPU) == cl.device_type.CPU)

    def buffer_on_host(self, flags: int, boundary: int, remainder: int, suits: bool, host: Any) -> Memory:
        """Makes a buffer that lay on the application's own array, `remainder` bytes after a multiple of `boundary`.

        Only a CPU's kernels see that address, and only a device that it `suits` gets it.
        """
        if not self.is_cpu() or not suits:
            return self.buffer(flags, host)
        array = aligned_like(remainder, boundary, np.zeros(len(host) + boundary, np.uint8))
        with self.needing("a buffer"):
            handle = cl.Buffer(self.context, flags | cl.mem_flags.USE_HOST_PTR, hostbuf=array[: len(host)])
        return Memory(handle, host, flags)

    def create_image(self, flags: int, shape: Shape, parent: Any = None, pitch: int = 0) -> Any:
        create = getattr(cl, "create_image", cl.Image)  # Older versions of PyOpenCL have only the class.
        dimensions = {"1d": 1, "1d_buffer": 1, "2d": 2}.get(shape.kind, 3)
        return create(
            self.context,
            flags,
            cl.ImageFormat(shape.order, shape.channel_type),
            shape=shape.region[:dimensions],
            pitches=(pitch,) if pitch and dimensions == 2 else None,
            is_array=shape.kind == "2d_array",
            buffer=parent,
        )

    def image(self, flags: int, shape: Shape, host: Any) -> Memory:
        with self.needing("an image"):
            self.need_image_format(shape)
            parent = cl.Buffer(self.context, flags, len(host)) if shape.kind == "1d_buffer" else None
            image = self.create_image(flags, shape, parent)
        if image.element_size != shape.pixel_size:
            self.give_up("an image's pixels have another size here")
        return Memory(image, host, flags, shape)

    def boundary_under_object(self, recorded: int, boundary: int) -> int:
        """Returns `boundary` if a buffer can lie on SVM that is so placed, or else 1, which asks for nothing."""
        return boundary if self.is_cpu() and recorded * 8 % self.device.mem_base_addr_align == 0 else 1

    def svm(self, api: str, recorded: int, room: int, boundary: int, host: Any) -> Memory:
        """Makes SVM that had the address `recorded`. `room` is its size, with that of the SVM that must follow it.

        Its address here agrees with the recorded one below `boundary`, since the kernel may rely on its alignment.
        On a device without SVM it is a plain buffer, which will do as long as no pointer leads into it.
        """
        capabilities = 0
        with contextlib.suppress(cl.Error):  # OpenCL 1 does not know the question.
            capabilities = self.device.svm_capabilities
        if not capabilities:
            memory = self.buffer(cl.mem_flags.READ_WRITE, host)
            memory.recorded = recorded
            return memory

        flags = cl.svm_mem_flags.READ_WRITE
        if api != "svm" and capabilities & cl.device_svm_capabilities.FINE_GRAIN_BUFFER:
            flags |= cl.svm_mem_flags.SVM_FINE_GRAIN_BUFFER
            if api == "svm_atomics" and capabilities & cl.device_svm_capabilities.ATOMICS:
                flags |= cl.svm_mem_flags.SVM_ATOMICS
        with self.needing("shared virtual memory"):
            array = cl.svm_empty(self.context, flags, room + boundary - 1, np.uint8, alignment=SVM_ALIGNMENT)
        return Memory.in_svm(aligned_like(recorded, boundary, array), host, recorded)

    def adjoining(self, previous: Memory, host: Any) -> Memory:
        """Makes SVM that lay right after `previous`, in the room that was left for it. A buffer has no such room."""
        recorded = previous.recorded + len(previous.host)
        if not previous.address:
            return self.svm("svm", recorded, len(host), 1, host)
        return Memory.in_svm(previous.room_after, host, recorded)

    # ---- Copying, and moving pointers. `svm` is always all the launch's memory that had an address. ----

    def relocate(self, host: Any, step: int, moves: list[Move]) -> None:
        """Moves the pointers among the words that start at multiples of `step`."""
        if not moves:
            return
        raw = host.view(np.uint8)
        for start in range(0, POINTER_SIZE, step):
            count = max(len(raw) - start, 0) // POINTER_SIZE
            words = raw[start : start + count * POINTER_SIZE].view(np.uint64)
            original = words.copy()
            # A word may point just past an allocation. On the border of two, the later one wins.
            for move in sorted(moves):
                offsets = original - np.uint64(move.old)
                found = offsets <= np.uint64(move.size)
                if not move.new and found.any():
                    self.give_up("the device lacks shared virtual memory")
                words[found] = offsets[found] + np.uint64(move.new)

    def with_pointers(self, value: Any, svm: list[Memory], step: int = STEP_IN_VALUE) -> Any:
        """Makes the recorded pointers in an array lead to this run's SVM, and returns the array."""
        self.relocate(value, step, [Move(it.recorded, it.address, len(it.host)) for it in svm])
        return value

    def transfer(self, memory: Memory, to: Any, source: Any) -> None:
        """Copies all of the memory. One of `to` and `source` is its handle, and the other is an array."""
        try:
            if not memory.shape:
                cl.enqueue_copy(self.queue, to, source, is_blocking=True)
            # enqueue_copy refuses 1D images. These calls take any, and block too.
            elif to is memory.handle:
                cl._cl._enqueue_write_image(self.queue, to, (0, 0, 0), memory.shape.region, source)
            else:
                cl._cl._enqueue_read_image(self.queue, source, (0, 0, 0), memory.shape.region, to)
        except cl.Error as error:
            # Many drivers allocate a buffer only when it is first written.
            if error.code not in (cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE, cl.status_code.OUT_OF_HOST_MEMORY):
                raise
            self.give_up("there is too little free memory")

    def upload(self, memory: Memory, svm: list[Memory]) -> None:
        if not memory.shape:
            self.with_pointers(memory.host, svm, STEP_IN_MEMORY)
        self.transfer(memory, memory.handle, memory.host)

    def download(self, memory: Memory, svm: list[Memory]) -> None:
        self.transfer(memory, memory.host, memory.handle)
        for view, places in memory.copies:
            before = view.host.copy()
            self.transfer(view, view.host, view.handle)
            changed = view.host != before
            memory.host[places[changed]] = view.host[changed]
        moves_back = [Move(it.address, it.recorded, len(it.host)) for it in svm if it.address]
        self.relocate(memory.host, STEP_IN_MEMORY, moves_back)

    # ---- Arguments ----

    def is_aligned(self, offset: int) -> bool:
        """Says whether a sub-buffer can start at `offset`. The device gives its alignment in bits."""
        return bool(offset * 8 % self.device.mem_base_addr_align == 0)

    def as_object(self, memory: Memory) -> Any:
        """Returns a buffer or an image that covers all of the memory."""
        if memory.address:
            return cl.Buffer(self.context, cl.mem_flags.USE_HOST_PTR, hostbuf=memory.handle.mem)
        return memory.handle

    def copy_of_view(self, parent: Memory, view: Memory, places: Any) -> Any:
        """Uses `view` where the device cannot share the memory of `parent` at that alignment or in that form."""
        print("note: an argument runs on a copy, since this device cannot make it share memory")
        self.transfer(view, view.handle, view.host)
        parent.copies.append(Copy(view, places))
        return view.handle

    def sub_buffer(self, memory: Memory, offset: int, size: int) -> Any:
        if self.is_aligned(offset):
            with contextlib.suppress(cl.Error):
                return self.as_object(memory).get_sub_region(offset, size)
        places = offset + np.arange(size)
        return self.copy_of_view(memory, self.buffer(memory.flags, memory.host[places]), places)

    def image_in(self, memory: Memory, offset: int, pitch: int, shape: Shape) -> Any:
        """Returns an image that lies in a buffer, or in an image of another format."""
        can_share = shape.kind == "1d_buffer" or "cl_khr_image2d_from_buffer" in self.device.extensions
        if can_share and self.is_aligned(offset):
            with contextlib.suppress(cl.Error):
                parent = self.as_object(memory)
                if offset:
                    parent = parent.get_sub_region(offset, len(memory.host) - offset)
                return self.create_image(memory.flags, shape, parent, 0 if memory.shape else pitch)
        width, height, depth = shape.region
        row_starts = offset + pitch * np.arange(height * depth)
        places = (row_starts[:, None] + np.arange(width * shape.pixel_size)).ravel()
        return self.copy_of_view(memory, self.image(memory.flags, shape, memory.host[places]), places)

    def pointer(self, memory: Memory, offset: int) -> Any:
        if memory.address:
            return cl.SVM(memory.handle.mem[offset:])
        if offset:
            self.give_up("the device lacks shared virtual memory")
        return memory.handle

    def sampler(self, normalized: bool, addressing: int, filter_mode: int) -> Any:
        with self.needing("a sampler"):
            return cl.Sampler(self.context, normalized, addressing, filter_mode)

    # ---- Launching and comparing ----

    def launch(self, kernel: Any, arguments: list[Any], size: Any, local: Any, offset: Any) -> None:
        for index, argument in enumerate(arguments):
            with self.needing(f"argument {index}"):
                kernel.set_arg(index, argument)
        with self.needing("the launch"):
            event = cl.enqueue_nd_range_kernel(self.queue, kernel, size, local, offset)
        event.wait()

    def compare_listed(self, memory: Memory, name: str) -> None:
        """Compares each field of a list, which holds those that are too many to stand in the program."""
        if not np.array_equal(memory.expected, memory.host):
            for field, spans in read_fields(name):
                self.compare(memory, field, spans)

    def compare(self, memory: Memory, field: Field, spans: list[Span]) -> None:
        """Compares the outputs in some spans with the recorded ones, and prints the first elements that are wrong."""
        total = wrong = 0
        is_finite = True
        lines: list[str] = []
        for span in spans:
            expected = span.lanes_in(memory.expected, field)
            actual = span.lanes_in(memory.host, field)
            total += len(expected)
            values = wrong_values(expected, actual, field.tolerance)
            if len(values) == 0:
                continue
            wrong += len(values)
            is_finite &= not has_not_finite(expected[values], actual[values])
            for value in values[: MAX_PRINTED_ELEMENTS - len(lines)]:
                sides = ["expected", *shown(expected[value]), " got", *shown(actual[value])]
                lines.append(f"  {span.name_of(field, int(value))}  {' '.join(sides)}")
        if wrong <= field.tolerance.outliers and is_finite:
            return

        print(*lines, sep="\n")
        print(f"  {field.name.replace('[]', '')}: {wrong} of {total} elements differ")
        if self.doubt:
            print(f"  but the capture may have a gap: {self.doubt}")
            self.unchecked = True
        else:
            self.failed = True
