"""The g_test programs of tests/unit, from the same build as $HEDDLE."""
import pytest

from harness import HEDDLE, TESTS, run


@pytest.mark.parametrize("name", sorted(path.stem for path in (TESTS / "unit").glob("*.c")))
def test_unit(name):
    folder = HEDDLE.parent / "tests"
    outcome = run(folder / f"unit-{name}", "--seed=R02S00000000000000000000000000000001", cwd=folder,
                  env={"G_TEST_SRCDIR": str(TESTS), "G_TEST_BUILDDIR": str(folder)})
    assert outcome.status == 0, outcome.stdout[-4000:] + outcome.stderr
    assert "\nok " in outcome.stdout
