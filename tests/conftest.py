import os

import pytest

from tests.support.cluster import TEST_ENVIRONMENT, local_cluster

os.environ.update(TEST_ENVIRONMENT)  # before anything imports Ray
for name in ("RAY_ADDRESS", "LEXGRID_WORKSPACE"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session")
def cluster():
    """Two nodes, each with one core and one logical GPU."""
    with local_cluster(nodes=2) as started:
        yield started
