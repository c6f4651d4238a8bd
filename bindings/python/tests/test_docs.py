"""The examples in the docstrings and the README run, and the stubs fit the module."""

import doctest
import importlib
import importlib.resources
import inspect
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from reference import IMAGES, PASSES, SCENE

import exrkit

README = Path(__file__).resolve().parents[1] / "README.md"
BOTH_READMES = README.read_text("utf-8") + (IMAGES.parent / "README.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def _files_of_the_examples(_in_an_empty_folder):
    shutil.copy(PASSES, "render.exr")
    shutil.copy(IMAGES / "deep-zips.exr", "deep.exr")
    for frame in range(1001, 1004):
        shutil.copy(SCENE, f"shot.{frame}.exr")


def test_the_examples_in_the_docstrings_are_true():
    names = ["exrkit", *(f"exrkit.{found.name}" for found in pkgutil.iter_modules(exrkit.__path__))]
    results = [doctest.testmod(importlib.import_module(name), globs={"exrkit": exrkit, "np": np}) for name in names]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 25


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", BOTH_READMES, re.DOTALL))
def test_an_example_in_the_readme_runs(example):
    exec(example, {"exrkit": exrkit, "np": np})


def test_all_that_is_public_has_a_docstring():
    items = [getattr(exrkit, name) for name in exrkit.__all__]
    methods = [item for name, item in [*vars(exrkit.File).items(), *vars(exrkit.Rewrite).items()] if name[0] != "_"]
    assert [item for item in items + methods if not inspect.getdoc(item)] == []


def test_the_package_is_typed_and_its_stub_fits_the_native_module():
    assert importlib.resources.files("exrkit").joinpath("py.typed").is_file()
    configuration = README.with_name("pyproject.toml")
    command = [sys.executable, "-m", "mypy.stubtest", "exrkit._native", "--mypy-config-file", configuration]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
