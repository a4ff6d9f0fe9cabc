import gc

import pytest


@pytest.fixture(autouse=True)
def no_garbage_collection():
    """Recorded tokens are many small containers, which the collector would visit over and over."""
    gc.disable()
    yield
    gc.enable()
