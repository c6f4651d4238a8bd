"""Threads, signals, other processes and memory."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import reference
from reference import assert_same

import exrkit

# Far more than it takes. It only keeps a test that has failed from hanging.
PATIENCE = 120

ROW = reference.noise(4096, 4) + 1
HEIGHT = 65536


def repeated():
    """A picture that takes long to encode and to decode, but no memory."""
    return np.broadcast_to(ROW, (HEIGHT, 4096, 4))


@pytest.fixture(scope="module")
def slow_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("slow") / "slow.exr"
    exrkit.write(path, repeated(), "htj2k32")
    yield path
    path.unlink()


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def press_ctrl_c_when(condition):
    def press():
        wait_for(condition)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=press).start()


def is_being_written():
    return any(Path().glob(".exrkit-*.tmp"))


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_read_midway_and_the_file_stays_usable(slow_file, threads):
    out = np.zeros((HEIGHT, 4096), "float16")
    with exrkit.open(slow_file) as file:
        with pytest.raises(KeyboardInterrupt):
            press_ctrl_c_when(lambda: out[0, 0])
            file.read("R", out=out, threads=threads)
        assert not out[-1].any()
        assert_same(file.read(region=(0, 0, 4096, 300)), repeated()[:300])


@pytest.mark.parametrize("job", ["write", "rewrite"])
def test_ctrl_c_stops_a_write_and_the_old_file_stays(slow_file, job):
    Path("out.exr").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        press_ctrl_c_when(is_being_written)
        if job == "write":
            exrkit.write("out.exr", repeated(), "htj2k32", threads=2)
        else:
            exrkit.open(slow_file).rewrite().expose(1).write("out.exr", threads=2)
    assert os.listdir() == ["out.exr"]
    assert Path("out.exr").read_bytes() == b"old"


def test_python_runs_beside_a_read_and_ctrl_c_spares_other_threads(slow_file):
    ours, theirs = np.zeros((2, HEIGHT, 4096), "float16")
    with exrkit.open(slow_file) as file, ThreadPoolExecutor(1) as pool:
        other = pool.submit(file.read, "R", out=theirs, threads=1)
        wait_for(lambda: theirs[0, 0])
        assert not theirs[-1].any(), "the other thread has kept the GIL until it was done"
        with pytest.raises(KeyboardInterrupt):
            press_ctrl_c_when(lambda: ours[0, 0])
            file.read("R", out=ours, threads=1)
        assert_same(other.result(PATIENCE)[-1], ROW[:, 0])


def copy_doubled(source, target):
    exrkit.write(target, exrkit.read(source) * 2)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_child_processes_read_and_write_after_the_parent_has_used_threads(method):
    pixels = reference.noise(600, 800, 4)
    exrkit.write("in.exr", pixels)
    assert_same(exrkit.read("in.exr"), pixels)
    jobs = [(os.path.abspath("in.exr"), os.path.abspath(f"{nth}.exr")) for nth in range(4)]
    with warnings.catch_warnings(action="ignore"), multiprocessing.get_context(method).Pool(2) as pool:
        pool.starmap_async(copy_doubled, jobs).get(PATIENCE)
        with pytest.raises(FileNotFoundError):
            pool.apply_async(exrkit.read, ["absent.exr"]).get(PATIENCE)
    for _, target in jobs:
        assert_same(reference.stacked(target, "RGBA"), pixels * 2)


def run_python(program, *arguments):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", program, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, env=environment)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_that_is_forked_during_a_read_uses_the_same_open_file(slow_file):
    program = """
import os, sys, threading, warnings, numpy as np, exrkit
warnings.simplefilter("ignore", DeprecationWarning)
file = exrkit.open(sys.argv[1])
wanted = file.read(region=(0, 0, 4096, 128))
out = np.zeros(file.describe("R").shape, "float16")
threading.Thread(target=file.read, args=["R"], kwargs={"out": out}).start()
while not out[0, 0]:
    pass
if not (child := os.fork()):
    os._exit(7 if np.array_equal(file.read(region=(0, 0, 4096, 128)), wanted) else 1)
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    assert run_python(program, slow_file) == "7\n"


@pytest.mark.parametrize(
    "job",
    [
        "exrkit.read(Slow(content), threads=2)",
        "exrkit.write(Slow(), [[0.5]])",
        "exrkit.read(content[:-5], recover=True, region=(0, 599, 1, 1))",
        "exrkit.read(content, region=(0, 0, 1, 1))",
    ],
)
def test_the_interpreter_exits_cleanly_while_daemon_threads_work(job):
    program = f"""
import atexit, io, sys, threading, time, warnings
done = threading.Semaphore(0)

# This handler runs after that of exrkit, and still needs the threads.
@atexit.register
def wait_for_more_jobs():
    while done.acquire(blocking=False):
        pass
    for _ in range(30):
        done.acquire()
    print("done")

import exrkit

class Slow(io.BytesIO):
    def read(self, size):
        time.sleep(0.0002)
        return super().read(size)
    def write(self, data):
        time.sleep(0.0002)
        return super().write(data)

warnings.simplefilter("always")
warnings.showwarning = lambda *_: time.sleep(0.0002)
content = open("in.exr", "rb").read()

def work_forever():
    while True:
        {job}
        done.release()

for _ in range(6):
    threading.Thread(target=work_forever, daemon=True).start()
done.acquire()
"""
    exrkit.write("in.exr", reference.noise(600, 800, 4))
    assert run_python(program) == "done\n"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_read_leaves_no_thread_and_takes_little_memory_beside_the_array(slow_file):
    program = """
import os, re, sys, time, exrkit
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
before = peak()
pixels = exrkit.read(sys.argv[1], region=(0, 0, 4096, 4096), threads=2)
print(peak() - before - pixels.nbytes)
while len(os.listdir("/proc/self/task")) > 1:
    time.sleep(0.01)
"""
    assert int(run_python(program, slow_file)) < 20e6


def test_numpy_copies_no_array_that_is_read_into_or_written():
    pixels = reference.noise(1000, 1000, 4)[::-1, :, ::-1]
    tracemalloc.start()
    exrkit.write("out.exr", pixels)
    exrkit.read("out.exr", out=pixels)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < pixels.nbytes / 20
