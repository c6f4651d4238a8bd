"""Times exrkit beside the packages OpenEXR, OpenImageIO and OpenCV 4, each on one thread.

    pip install . OpenEXR OpenImageIO "opencv-python-headless<5"
    python benchmark.py BEAUTY.exr PASSES.exr --name ViewLayer.Normal

BEAUTY has the channels R, G, B and A. PASSES has a part for each pass. The packages take turns, so that a change in
the machine's speed strikes all alike, and each figure is a median. Files are read from the page cache, and written
as ZIP to a new path. Peak memory is measured in a new process, and needs Linux.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ["OPENCV_IO_ENABLE_OPENEXR"] = "1"

import cv2
import numpy as np
import OpenEXR
import OpenImageIO as oiio

import exrkit

Jobs = dict[str, Callable[[], Any]]


def use_one_thread() -> None:
    OpenEXR.set_global_thread_count(0)
    oiio.attribute("threads", 1)
    oiio.attribute("exr_threads", -1)
    cv2.setNumThreads(1)


def read_with_oiio(path: str, part: int) -> Any:
    file: Any = oiio.ImageInput.open(path)
    pixels = file.read_image(part, 0, 0, file.spec(part, 0).nchannels, oiio.UNKNOWN)
    file.close()
    return pixels


def reading(path: str) -> Jobs:
    """OpenCV has no arrays of half floats, and gives 32-bit ones."""
    return {
        "exrkit": lambda: exrkit.read(path, threads=1),
        "OpenEXR": lambda: OpenEXR.File(path).channels()["RGBA"].pixels,
        "OpenImageIO": lambda: read_with_oiio(path, 0),
        "OpenCV": lambda: cv2.imread(path, cv2.IMREAD_UNCHANGED),
    }


def reading_a_pass(path: str, name: str) -> Jobs:
    """OpenCV reads no part but the first."""
    with exrkit.open(path) as file:
        part = file.describe(name).parts[0]
    return {
        "exrkit": lambda: exrkit.read(path, name, threads=1),
        "OpenEXR": lambda: np.dstack([channel.pixels for channel in OpenEXR.File(path).channels(part).values()]),
        "OpenImageIO": lambda: read_with_oiio(path, part),
    }


def writing(path: str, pixels: Any) -> Jobs:
    def write_with_oiio() -> None:
        height, width, channels = pixels.shape
        spec = oiio.ImageSpec(width, height, channels, "half" if pixels.dtype == np.float16 else "float")
        spec.attribute("compression", "zip")
        file: Any = oiio.ImageOutput.create(path)
        file.open(path, spec)
        file.write_image(pixels)
        file.close()

    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    bgra = np.ascontiguousarray(pixels[:, :, [2, 1, 0, 3]], np.float32)
    stored = cv2.IMWRITE_EXR_TYPE_HALF if pixels.dtype == np.float16 else cv2.IMWRITE_EXR_TYPE_FLOAT
    flags = [cv2.IMWRITE_EXR_TYPE, stored, cv2.IMWRITE_EXR_COMPRESSION, cv2.IMWRITE_EXR_COMPRESSION_ZIP]
    return {
        "exrkit": lambda: exrkit.write(path, pixels, threads=1),
        "OpenEXR": lambda: OpenEXR.File(dict(header), {"RGBA": pixels}).write(path),
        "OpenImageIO": write_with_oiio,
        "OpenCV": lambda: cv2.imwrite(path, bgra, flags),
    }


def check_reading(jobs: Jobs) -> None:
    """All must give the same samples, in whichever order of the channels."""
    first, *others = (np.sort(np.atleast_3d(job()), axis=2) for job in jobs.values())
    for other in others:
        np.testing.assert_array_equal(first, other)


def race(title: str, jobs: Jobs, rounds: int, output: Path | None = None) -> None:
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    sizes = {}
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
            if output:
                sizes[name] = f"{output.stat().st_size / 1e6:8.2f} MB"
                output.unlink()
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    print(title)
    for name, median in medians.items():
        print(f"  {name:12}{median * 1000:8.1f} ms{median / medians['exrkit']:7.2f} x{sizes.get(name, '')}")


def peak_bytes() -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM"))


def memory_beyond_the_array(jobs: Callable[..., Jobs], arguments: tuple[str, ...], name: str) -> float:
    """By how many MB a read raises the peak of its process, less the array that it gives."""
    use_one_thread()
    job = jobs(*arguments)[name]
    # This sets the peak back to what is in use.
    Path("/proc/self/clear_refs").write_text("5")
    before = peak_bytes()
    pixels = job()
    return float(peak_bytes() - before - pixels.nbytes) / 1e6


def compare_reading(title: str, rounds: int, jobs: Callable[..., Jobs], *arguments: str) -> None:
    check_reading(jobs(*arguments))
    race(title, jobs(*arguments), rounds)
    print("  peak memory beyond the array")
    for name in jobs(*arguments):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(f"    {name:12}{pool.apply(memory_beyond_the_array, (jobs, arguments, name)):8.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("beauty")
    parser.add_argument("passes")
    parser.add_argument("--name", default="ViewLayer.Normal", help="the pass that is read")
    parser.add_argument("--rounds", type=int, default=21)
    arguments = parser.parse_args()
    use_one_thread()

    compare_reading("Reading RGBA", arguments.rounds, reading, arguments.beauty)
    compare_reading(f"Reading {arguments.name}", arguments.rounds, reading_a_pass, arguments.passes, arguments.name)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.exr")
        race("Writing RGBA", writing(str(output), exrkit.read(arguments.beauty)), arguments.rounds, output)


if __name__ == "__main__":
    main()
