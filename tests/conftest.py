"""The fixture that the commands' tests work in, and a last line that counts the tests."""
import pytest

pytest.register_assert_rewrite("harness", "projects")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current folder, with kernel.c and main.c. heddle must leave no temporary file behind."""
    from harness import ENVIRONMENT
    from projects import KERNEL, MAIN, write

    (tmp_path / "project").mkdir()
    (tmp_path / "temporary").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setitem(ENVIRONMENT, "TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setitem(ENVIRONMENT, "HEDDLE_CACHE", str(tmp_path / "cache"))
    write({"kernel.c": KERNEL, "main.c": MAIN})
    yield tmp_path / "project"
    assert not list((tmp_path / "temporary").glob("heddle*"))


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, broken = (len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error"))
        reporter.write_line(f"{passed} passed, {failed + broken} failed")
