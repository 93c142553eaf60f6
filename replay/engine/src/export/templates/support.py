"""Choosing a device, reading data, and comparing results. Nothing here is particular to one launch."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

# Neither PyOpenCL's cache nor NVIDIA's may hide an edit. PyOpenCL looks when it is imported.
os.environ.setdefault("PYOPENCL_NO_CACHE", "1")
os.environ.setdefault("CUDA_CACHE_DISABLE", "1")

import numpy as np
import pyopencl as cl

HERE = Path(__file__).resolve().parent
NOTHING = np.zeros(0, np.uint8)


def read(name: str) -> bytes:
    return (HERE / name).read_bytes()


def load(size: int, offset: int = 0, data: Any = NOTHING) -> Any:
    """`size` bytes: zeros, with an array or a file's contents at `offset`."""
    piece = np.fromfile(HERE / data, np.uint8) if isinstance(data, str) else data.view(np.uint8)
    whole = np.zeros(size, np.uint8)
    whole[offset : offset + len(piece)] = piece
    return whole


@contextlib.contextmanager
def inside(folder: bytes) -> Iterator[None]:
    """Compilers look for headers from the working directory."""
    os.chdir(HERE / os.fsdecode(folder))
    yield
    os.chdir(HERE)


class Shape(NamedTuple):
    kind: str
    order: int
    channel_type: int
    pixel: int
    region: tuple[int, int, int]


class Memory:
    """A buffer, an image or SVM, with the host's copy of its bytes."""

    def __init__(self, handle: Any, host: Any, flags: int, shape: Shape | None = None, recorded: int = 0) -> None:
        self.handle, self.host, self.flags, self.shape = handle, host, flags, shape
        # For SVM: its address when it was recorded, and now.
        self.recorded, self.address = recorded, handle.mem.ctypes.data if recorded else 0
        # Views that the device could not make, each with the places of its bytes.
        self.stand_ins: list[tuple[Memory, Any]] = []
        self.rest = NOTHING

    @staticmethod
    def in_svm(array: Any, host: Any, recorded: int) -> Memory:
        memory = Memory(cl.SVM(array[: len(host)]), host, cl.mem_flags.READ_WRITE, recorded=recorded)
        memory.rest = array[len(host) :]
        return memory

    def adjoining(self, host: Any) -> Memory:
        """SVM that lay right after this, which has room for it."""
        return Memory.in_svm(self.rest, host, self.recorded + len(self.host))


def relocate(host: Any, step: int, targets: list[Memory], back: bool = False) -> Any:
    """Moves the words that point into SVM, which lies elsewhere on each run."""
    raw = host.view(np.uint8)
    moves = sorted((m.address, m.recorded, len(m.host)) if back else (m.recorded, m.address, len(m.host)) for m in targets)
    for phase in range(0, 8, step) if moves else ():
        words = raw[phase : phase + max(len(raw) - phase, 0) // 8 * 8].view(np.uint64)
        old = words.copy()
        for start, to, size in moves:
            offsets = old - np.uint64(start)
            found = offsets <= np.uint64(size)
            words[found] = offsets[found] + np.uint64(to)
    return host


def are_close(want: Any, got: Any, ulp: float, absolute: float, relative: float) -> Any:
    """A float passes within any one limit. A negative one is not set."""
    sign = np.uint64(1 << (8 * want.itemsize - 1))
    a, b = (np.ascontiguousarray(side).view(f"u{side.itemsize}").astype(np.uint64) for side in (want, got))
    x, y = a & ~sign, b & ~sign
    steps = np.where((a ^ b) & sign, x + y, np.maximum(x, y) - np.minimum(x, y))
    with np.errstate(all="ignore"):
        error = np.abs(want.astype(np.float64) - got)
        within = (steps <= ulp) | (error <= absolute) | (np.where(error == 0, 0, error / np.abs(want)) <= relative)
    return np.isfinite(want) & np.isfinite(got) & within | np.isnan(want) & np.isnan(got)


class Session:
    def __init__(self, recorded_device: bytes, recorded_platform: bytes) -> None:
        """Takes the device that the command line names; or the recorded one, one of its platform, or a GPU."""
        devices = []
        with contextlib.suppress(cl.Error):  # That is how the loader says that there is no platform.
            devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
        for index, it in enumerate(devices):
            print(f"device {index}: {it.name} ({it.platform.name}, driver {it.driver_version})")
        wanted = sys.argv[-1].lower() if len(sys.argv) > 1 else None
        if wanted is None:
            ranks = [
                (it.name.encode() != recorded_device, it.platform.name.encode() != recorded_platform, it.type & 6 != 4)
                for it in devices
            ]
            found = sorted(range(len(devices)), key=ranks.__getitem__)
        elif wanted.isdigit() and len(wanted) < 3:
            found = [index for index in range(len(devices)) if index == int(wanted)]
        else:
            wanted = "portable computing" if wanted == "pocl" else wanted
            found = [index for index, it in enumerate(devices) if wanted in f"{it.name} {it.platform.name}".lower()]
        if not found:
            print(f"NOT JUDGED: there is no OpenCL device {wanted or ''}")
            sys.exit(125)
        print(f"running on device {found[0]}", flush=True)
        self.device = devices[found[0]]
        self.context = cl.Context([self.device])
        self.queue = cl.CommandQueue(self.context)
        self.failed = self.unchecked = False
        # What the capture of this launch may have missed.
        self.doubt = ""

    def source(self, name: str) -> Any:
        return cl.Program(self.context, read(name))

    def spirv(self, name: str, constants: dict[int, bytes]) -> Any:
        program = cl._cl._create_program_with_il(self.context, read(name))
        for number, value in constants.items():
            program.set_specialization_constant(number, value)
        return cl.Program(program)

    def buffer(self, flags: int, host: Any) -> Memory:
        return Memory(cl.Buffer(self.context, flags, len(host)), host, flags)

    def create_image(self, flags: int, shape: Shape, parent: Any = None, pitch: int = 0) -> Any:
        create = getattr(cl, "create_image", cl.Image)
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
        parent = cl.Buffer(self.context, flags, len(host)) if shape.kind == "1d_buffer" else None
        image = self.create_image(flags, shape, parent)
        if image.element_size != shape.pixel:
            sys.exit("FAILED: an image's pixels have another size here")
        return Memory(image, host, flags, shape)

    def svm(self, api: str, recorded: int, room: int, host: Any) -> Memory:
        flags, has = cl.svm_mem_flags.READ_WRITE, self.device.svm_capabilities
        if api != "svm" and has & cl.device_svm_capabilities.FINE_GRAIN_BUFFER:
            flags |= cl.svm_mem_flags.SVM_FINE_GRAIN_BUFFER
            if api == "svm_atomics" and has & cl.device_svm_capabilities.ATOMICS:
                flags |= cl.svm_mem_flags.SVM_ATOMICS
        array = cl.svm_empty(self.context, flags, room, np.uint8, alignment=128)
        return Memory.in_svm(array, host, recorded)

    def copy(self, memory: Memory, to: Any, source: Any) -> None:
        box = {"origin": (0, 0, 0), "region": memory.shape.region} if memory.shape else {}
        cl.enqueue_copy(self.queue, to, source, is_blocking=True, **box)

    def upload(self, memory: Memory, targets: list[Memory]) -> None:
        self.copy(memory, memory.handle, relocate(memory.host, 8, [] if memory.shape else targets))

    def download(self, memory: Memory, targets: list[Memory]) -> None:
        self.copy(memory, memory.host, memory.handle)
        for view, places in memory.stand_ins:
            before = view.host.copy()
            self.download(view, [])
            changed = view.host != before
            memory.host[places[changed]] = view.host[changed]
        relocate(memory.host, 8, [] if memory.shape else targets, back=True)

    def view(self, memory: Memory, offset: int, size: int, pitch: int = 0, shape: Shape | None = None) -> Any:
        """A sub-buffer, or an image in other memory. Where the device cannot share the memory, it is a copy."""
        can_share = not shape or shape.kind == "1d_buffer" or "cl_khr_image2d_from_buffer" in self.device.extensions
        if can_share and offset * 8 % self.device.mem_base_addr_align == 0:
            with contextlib.suppress(cl.Error):
                parent = memory.handle
                if memory.address:
                    parent = cl.Buffer(self.context, cl.mem_flags.USE_HOST_PTR, hostbuf=parent.mem)
                if offset or not shape:
                    parent = parent.get_sub_region(offset, len(memory.host) - offset if shape else size)
                return self.create_image(memory.flags, shape, parent, 0 if memory.shape else pitch) if shape else parent
        print("note: an argument runs on a copy, since this device cannot make it share memory")
        row = shape.pixel * shape.region[0] if shape else size
        places = (offset + pitch * np.arange(size // row)[:, None] + np.arange(row)).ravel()
        host = memory.host[places]
        copy = self.image(memory.flags, shape, host) if shape else self.buffer(memory.flags, host)
        self.upload(copy, [])
        memory.stand_ins.append((copy, places))
        return copy.handle

    def launch(self, kernel: Any, arguments: list[Any], size: Any, local: Any, offset: Any) -> None:
        for index, argument in enumerate(arguments):
            kernel.set_arg(index, argument)
        cl.enqueue_nd_range_kernel(self.queue, kernel, size, local, offset).wait()

    def compare(
        self, name: str, actual: Any, expected: Any, dtype: Any, span: tuple[int, ...], tolerance: Any = None
    ) -> None:
        """`span` is the first byte, the number of elements, the first one's index, and their lanes and bytes."""
        offset, count, first, lanes, stride = span
        want, got = (side[offset : offset + count * stride].copy().view(dtype).reshape(count, -1)[:, :lanes] for side in (expected, actual))
        bits = f"u{want.itemsize}"
        differs = np.ascontiguousarray(want).view(bits) != np.ascontiguousarray(got).view(bits)
        if tolerance:
            differs &= ~are_close(want, got, *tolerance)
        wrong = np.flatnonzero(differs.any(axis=1))
        for index in wrong[:8]:
            print(f"  {name}[{first + index}]  expected", *want[index], " got", *got[index])
        if len(wrong):
            print(f"  {name}: {len(wrong)} of {count} elements differ")
            if self.doubt:
                print(f"  but the capture may have a gap: {self.doubt}")
                self.unchecked = True
            else:
                self.failed = True

    def verdict(self) -> int:
        if self.failed:
            print("FAILED")
            return 1
        print("NOT JUDGED: it ran, but the recording cannot tell whether it ran right" if self.unchecked else "PASSED")
        return 125 if self.unchecked else 0
