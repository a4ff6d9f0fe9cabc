"""Fixtures and rules for the whole test suite."""

import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SHARED = Path(__file__).parents[2] / "shared"

# A background job ignores Ctrl-C, and nohup a hang-up. The processes that tests stop would too.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

# The same examples on every run and machine. `--hypothesis-profile=explore` looks for new ones.
settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.register_profile(
    "explore", settings.get_profile("repeatable"), derandomize=False, max_examples=10_000
)
settings.load_profile("repeatable")


def pytest_configure(config):
    """Hypothesis ignores `--hypothesis-seed` while its examples are fixed."""
    if config.getoption("--hypothesis-seed") is not None:
        settings.register_profile("seeded", settings(), derandomize=False)
        settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of other people's test data, which lies beside the repository."""
    if not (SHARED / "data").is_dir():
        pytest.skip(f"needs the public test data in {SHARED}")
    return SHARED


@pytest.fixture(params=["native", "python"])
def engine(request) -> str:
    return request.param


def pytest_addoption(parser):
    parser.addoption(
        "--native-only", action="store_true", help="leave out the cases of the Python engine"
    )


def pytest_collection_modifyitems(config, items):
    other_system = "posix" if os.name == "nt" else "windows"
    items[:] = [item for item in items if not item.get_closest_marker(other_system)]
    if config.getoption("--native-only"):
        config.hook.pytest_deselected(items=[item for item in items if _on_python_engine(item)])
        items[:] = [item for item in items if not _on_python_engine(item)]


def _on_python_engine(item) -> bool:
    return hasattr(item, "callspec") and item.callspec.params.get("engine") == "python"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skip_in_ci((yield))


def _fail_skip_in_ci(report):
    """CI installs everything, so a skip there is a test that silently stopped running."""
    if report.skipped and os.environ.get("CI") == "true" and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"no test may be skipped in CI: {report.longrepr[-1]}"
    return report


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes hold a timestamp, and the workers must agree on every test's name."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True, scope="session")
def _parts_keep_their_size():
    """So that the small files which tests cut into tiny parts have many cuts."""
    from spex.driver import splitting

    longest, splitting.LONGEST_STRIDE = splitting.LONGEST_STRIDE, 1
    return longest


@pytest.fixture(autouse=True, scope="session")
def _no_desktop_browser():
    """`spex view` opens its page where there is a display."""
    os.environ["BROWSER"] = "true"


@pytest.fixture(autouse=True, scope="session")
def _no_state_in_the_home_folder(tmp_path_factory):
    """`spex run --monitor --port` keeps a key there."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
