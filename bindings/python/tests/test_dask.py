"""Lazy arrays, on threads and on a cluster of worker processes."""

import contextlib
import gzip
import os
import time
import warnings
from pathlib import Path

import dask
import dask.array as da
import fsspec
import numpy as np
import psutil
import pytest
import reference
from distributed import Client, LocalCluster
from reference import assert_same

import exrkit
import exrkit.dask

FRAMES = reference.noise(4, 20, 30, 3)
IMAGE = reference.noise(200, 300, 3)

# Far more than it takes. It only keeps a test that has failed from hanging.
PATIENCE = 180


def write_frames(pattern, numbers):
    for number, frame in zip(numbers, FRAMES, strict=True):
        reference.write(pattern % number, dict(zip("RGB", frame.transpose(2, 0, 1), strict=True)))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path_factory.mktemp("dask")}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def on_threads():
    with dask.config.set(scheduler="threads"):
        yield


@pytest.mark.usefixtures("on_threads")
class TestOnThreads:
    @pytest.mark.parametrize("pattern", ["take [2]/f.#.exr", "take [2]/f.%d.exr", Path("take [2]/*.exr")])
    def test_frames_come_in_the_order_of_their_numbers(self, pattern):
        os.mkdir("take [2]")
        write_frames("take [2]/f.%d.exr", [8, 9, 10, 11])
        frames = exrkit.dask.read_sequence(pattern)
        assert frames.chunks == ((1, 1, 1, 1), (20,), (30,), (3,))
        assert_same(frames.compute(), FRAMES)

    def test_only_the_frames_that_are_used_are_read(self):
        write_frames("f.%04d.exr", range(4))
        Path("f.0001.exr").write_bytes(b"broken")
        frames = exrkit.dask.read_sequence("f.####.exr", iter("BG"), region=(5, 2, 9, 8), dtype="f4", layout="chw")
        assert_same(frames[2:].compute(), FRAMES[2:, 2:10, 5:14, [2, 1]].transpose(0, 3, 1, 2).astype("f4"))
        with pytest.raises(exrkit.FormatError, match=r"f\.0001\.exr"):
            frames.compute()

    def test_a_gap_is_a_warning_and_no_frame_an_error(self):
        write_frames("f.%04d.exr", [-1, 0, 3, 4])
        with pytest.warns(exrkit.ExrWarning, match="lacks 2 of the frames -1 to 4, first 1"):
            assert_same(exrkit.dask.read_sequence("f.%04d.exr", "G").compute(), FRAMES[..., 1])
        with pytest.raises(FileNotFoundError, match="no file fits"):
            exrkit.dask.read_sequence("g.####.exr")

    def test_a_frame_with_another_window_is_not_shifted_in_silence(self):
        exrkit.write("1.exr", FRAMES[0], display_window=(0, 0, 32, 20))
        exrkit.write("2.exr", FRAMES[1], display_window=(0, 0, 32, 20), origin=(2, 0))
        with pytest.raises(exrkit.ArgumentError, match="pass region="):
            exrkit.dask.read_sequence(["1.exr", "2.exr"]).compute()
        framed = exrkit.dask.read_sequence(["1.exr", "2.exr"], region=(0, 0, 32, 20))
        assert_same(framed[1, :, 2:].compute(), FRAMES[1])

    def test_files_of_fsspec_are_read(self):
        for number, frame in enumerate(FRAMES):
            with fsspec.open(f"memory://shot/{number}.exr", "wb") as file:
                exrkit.write(file, frame, tiles=8)
        assert_same(exrkit.dask.read_sequence(fsspec.open_files("memory://shot/*.exr")).compute(), FRAMES)
        assert_same(exrkit.dask.read_image(fsspec.open("memory://shot/2.exr"), chunks=8).compute(), FRAMES[2])

    def test_a_compressed_file_of_fsspec_is_unpacked_and_a_missing_one_is_our_error(self):
        Path("f.exr.gz").write_bytes(gzip.compress(reference.encoded(IMAGE)))
        assert_same(exrkit.dask.read_image(fsspec.open("f.exr.gz", compression="gzip"), chunks=64).compute(), IMAGE)
        with pytest.raises(exrkit.FileError, match="absent"):
            exrkit.dask.read_image(fsspec.open("absent.exr"))

    def test_a_sequence_is_not_written_over_what_it_is_made_from(self):
        write_frames("f.%d.exr", range(4))
        for array in [exrkit.dask.read_sequence("f.#.exr")[::-1] + 1, FRAMES - exrkit.dask.read_image("f.2.exr")]:
            with pytest.raises(exrkit.ArgumentError, match="use new paths"):
                exrkit.dask.write_sequence("./f.%d.exr", array)
        assert_same(exrkit.dask.read_sequence("f.#.exr").compute(), FRAMES)

    def test_the_chunks_of_an_image_meet_where_its_tiles_do(self):
        exrkit.write("tiles.exr", IMAGE, tiles=(64, 32), origin=(-10, 7))
        whole = exrkit.dask.read_image("tiles.exr", chunks=(50, 100))
        assert whole.chunks == ((64, 64, 64, 8), (128, 128, 44), (3,))
        assert_same(whole.compute(), IMAGE)
        region = exrkit.dask.read_image("tiles.exr", region=(60, 17, 150, 60), layout="chw", chunks=1)
        assert region.chunks == ((3,), (22, 32, 6), (58, 64, 28))
        assert_same(region.compute(), IMAGE[10:70, 70:220].transpose(2, 0, 1))

    @pytest.mark.parametrize(
        ("tiles", "wanted"), [(None, ((448, 448, 204), (2500,))), (100, ((1100,), (1100, 1100, 300)))]
    )
    def test_by_default_a_chunk_has_about_a_million_pixels(self, tiles, wanted):
        grey = np.arange(1100 * 2500, dtype="uint32").reshape(1100, 2500)
        exrkit.write("large.exr", grey, "piz", tiles=tiles)
        image = exrkit.dask.read_image("large.exr")
        assert image.chunks == wanted
        assert_same(image.compute(), grey)

    def test_a_slice_reads_only_its_chunks(self):
        exrkit.write("tiles.exr", IMAGE, tiles=32)
        os.truncate("tiles.exr", os.path.getsize("tiles.exr") // 2)
        image = exrkit.dask.read_image("tiles.exr", chunks=32)
        with warnings.catch_warnings(action="ignore", category=exrkit.ExrWarning):
            assert_same(image[20:60, 40::7].compute(), IMAGE[20:60, 40::7])
            with pytest.raises(exrkit.FormatError):
                image.compute()

    def test_an_array_in_any_chunks_is_written_now_or_later(self):
        array = da.from_array(FRAMES, chunks=(3, 7, 11, 2))
        job = exrkit.dask.write_sequence("f.###.exr", array, first_frame=999, compute=False, origin=(3, 4))
        assert os.listdir() == []
        paths = job.compute()
        assert [Path(path).name for path in paths] == ["f.999.exr", "f.1000.exr", "f.1001.exr", "f.1002.exr"]
        assert_same(np.stack([reference.stacked(path, "RGB") for path in paths]), FRAMES)
        assert reference.window(reference.header(paths[0])["dataWindow"]) == (3, 4, 30, 20)

    @pytest.mark.parametrize(
        ("frames", "array", "message"),
        [
            ("f.exr", FRAMES, "no place"),
            (["a", "b", "c", "./a"], FRAMES, "different"),
            ("#", IMAGE, "axis of frames"),
        ],
    )
    def test_frames_that_would_overwrite_each_other_are_refused(self, frames, array, message):
        with pytest.raises(exrkit.ArgumentError, match=message):
            exrkit.dask.write_sequence(frames, array)


def test_a_cluster_reads_grades_and_writes(client):
    assert os.getpid() not in client.run(os.getpid).values()
    write_frames("in.%04d.exr", range(1001, 1005))
    frames = exrkit.dask.read_sequence("in.####.exr")
    paths = exrkit.dask.write_sequence("out.####.exr", frames * 2, compression="piz", attributes={"owner": "farm"})
    assert_same(np.stack([reference.stacked(path, "RGB") for path in paths]), FRAMES * 2)
    assert reference.header(paths[-1])["owner"] == "farm"

    exrkit.write("tiles.exr", IMAGE, tiles=32)
    assert_same(exrkit.dask.read_image("tiles.exr", chunks=64).max(axis=0).compute(), IMAGE.max(axis=0))
    with pytest.raises(FileNotFoundError, match="absent"):
        exrkit.dask.read_sequence([paths[0], "absent.exr"]).compute()


def half_written_files(worker):
    with contextlib.suppress(FileNotFoundError):
        opened = [Path(file.path) for file in worker.open_files()]
        return [path for path in opened if path.match(".exrkit-*.tmp") and 0 < path.stat().st_size < 10e6]
    return []


def kill_one_while_it_writes(workers):
    """Returns the file that it was writing."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        for worker in filter(half_written_files, workers):
            # It is stopped first, so that it cannot finish the file between the look and the blow.
            worker.suspend()
            while worker.status() != psutil.STATUS_STOPPED:
                time.sleep(0.001)
            if found := half_written_files(worker):
                worker.kill()
                return found[0]
            worker.resume()
    pytest.fail("no worker was seen writing")


def noisy_frame(block_id):
    return reference.noise(1, 1500, 2000, 4, seed=block_id[0])


def test_a_job_finishes_with_whole_files_when_a_worker_is_killed_in_the_middle_of_a_write(client):
    count = 8
    frames = da.map_blocks(noisy_frame, chunks=((1,) * count, 1500, 2000, 4), meta=np.empty((0, 0, 0, 0), "float16"))
    workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
    job = client.compute(exrkit.dask.write_sequence("f.####.exr", frames, compute=False, compression="htj2k32"))

    abandoned = kill_one_while_it_writes(workers)

    paths = job.result(PATIENCE)
    assert sorted(os.listdir()) == [abandoned.name, *(f"f.{number:04}.exr" for number in range(count))]
    with pytest.raises(exrkit.FormatError), warnings.catch_warnings(action="ignore"):
        exrkit.read(abandoned)
    for number, path in enumerate(paths):
        assert_same(reference.stacked(path, "RGBA"), noisy_frame([number])[0])
