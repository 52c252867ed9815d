import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.warm_workers import Server

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
os.environ["LANGUAGE"] = "en"  # whatever the machine's locale


def folder_from(variable, holding):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to a folder that holds {holding}")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(autouse=True, scope="session")
def receipts_of_shared_fixtures(tmp_path_factory):
    """Fixtures of a wider scope run before `own_receipts`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def own_receipts(tmp_path_factory, monkeypatch):
    """No test sees what another wrote, and none writes into the user's cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "caches" / os.urandom(8).hex()))


@pytest.fixture(autouse=True, scope="session")
def warm_workers():
    """For commands that run within this process. A command in a process of its own starts fresh workers."""
    with closing(Server()) as server, pytest.MonkeyPatch.context() as patch:
        if sys.platform == "linux":
            patch.setattr("opconv.execute.workers.parent.subprocess", server)
        yield


@pytest.fixture(scope="session")
def corpus():
    return folder_from("OPCONV_CORPUS", "the real case files (see docs/development.md)")


@pytest.fixture(scope="session")
def checkouts():
    return folder_from("OPCONV_CHECKOUTS", "full checkouts of ops-math and ops-nn")


@pytest.fixture(scope="session")
def samples():
    return ROOT / "samples"


@pytest.fixture
def opconv(tmp_path):
    """Run the command as a user does, in the test's own folder unless `cwd` says otherwise."""

    def run(*arguments, cwd=tmp_path, stdin=""):
        done = subprocess.run(
            [sys.executable, "-m", "opconv", *map(str, arguments)],
            cwd=cwd,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, "PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"},
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
