import os
from contextlib import suppress

import hypothesis
import pytest
from standins import save_tiny_model, scene

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=30)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI") and "cuda" not in item.name:
        report.outcome, report.longrepr = "failed", "Only CUDA tests may be skipped in CI."
    return report


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("models") / "stand-in")


@pytest.fixture(scope="session")
def dpt_large():
    from depth_boost import load_backend

    return load_backend("dpt-large", device="cpu")


@pytest.fixture
def image():
    return scene(0)[0]


@pytest.fixture(scope="session")
def symbolic_links(tmp_path_factory):
    link = tmp_path_factory.mktemp("links") / "link"
    with suppress(OSError):
        link.symlink_to("target")
    if not link.is_symlink():
        pytest.skip("Symbolic links cannot be made here.")
