"""Ends every run with a line that counts the tests."""
import pytest

pytest.register_assert_rewrite("harness")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, broken = (len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error"))
        reporter.write_line(f"{passed} passed, {failed + broken} failed")
