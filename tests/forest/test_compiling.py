"""How kernels are compiled and cached. numba reads its settings once, hence the subprocesses."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import triage

HERE = Path(__file__).parent

BIN_SOME_ROWS = """
import logging
logging.basicConfig(level=logging.INFO)
from triage.forest import TrainingSet
TrainingSet.build([[1.0], [2.0]], [0, 1])
"""

PREDICT_FROM_ARRAYS = """
import sys
from tests.forest.naive import grown, mixed_rows
from triage.forest import Forest
X, y, groups = mixed_rows(0)
Forest.from_arrays(grown(X, y, groups).forest.to_arrays()).contributions(X)
print(*{name.partition(".")[0] for name in sys.modules})
"""

FOLLOW_A_BAD_INDEX = """
from tests.forest.naive import grown, mixed_rows
X, y, groups = mixed_rows(0)
forest = grown(X, y, groups).forest
forest.trees[0].left[0] = len(forest.trees[0].left)
forest.predict_proba(X)
"""


def python(*arguments, cwd=HERE.parents[1], exit_code=0, **variables):
    result = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
    )
    assert result.returncode == exit_code, result.stdout + result.stderr
    return result


def run_kernel_tests(**variables):
    files = [HERE / "test_kernels.py", HERE / "test_storage.py"]
    python("-m", "pytest", "-q", "-p", "no:cacheprovider", *files, **variables)


def test_kernels_stay_in_bounds(request):
    # numba's cache does not tell checked code from unchecked.
    checked = {
        "NUMBA_BOUNDSCHECK": 1,
        "NUMBA_CACHE_DIR": request.config.cache.mkdir("checked-kernels"),
    }
    run_kernel_tests(**checked)
    assert "IndexError" in python("-c", FOLLOW_A_BAD_INDEX, exit_code=1, **checked).stderr


def test_kernels_mean_the_same_as_plain_python():
    run_kernel_tests(NUMBA_DISABLE_JIT=1)


def test_fitting_loading_and_predicting_import_no_heavy_library():
    imported = set(python("-c", PREDICT_FROM_ARRAYS).stdout.split())
    assert "numba" in imported
    assert not imported & {"sklearn", "pandas"}


@pytest.fixture
def read_only_install(tmp_path):
    """A file takes the cache folder's name, which stops even root from writing there."""
    package = Path(triage.__file__).parent
    shutil.copytree(package, tmp_path / "triage", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "triage" / "forest" / "__pycache__").touch()

    def run(home):
        folders = {"HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
        return python("-c", BIN_SOME_ROWS, cwd=tmp_path, **folders).stderr

    return run


def test_a_read_only_install_compiles_once_and_says_so_once(read_only_install, tmp_path):
    assert read_only_install(tmp_path / "home").count("Compiling") == 1
    assert read_only_install(tmp_path / "home") == ""


def test_with_nowhere_to_cache_it_works_and_names_the_remedy(read_only_install, tmp_path):
    (tmp_path / "home").touch()
    assert read_only_install(tmp_path / "home").count("NUMBA_CACHE_DIR") == 1
