import warnings
from contextlib import ExitStack

import pytest
from testbed import NoCluster, booted


@pytest.fixture(scope="module")
def cluster(request):
    """Each file of tests gets a guest of its own. Only `make test` may go on without one."""
    with ExitStack() as stack:
        try:
            started = stack.enter_context(booted())
        except NoCluster as reason:
            if request.node.get_closest_marker("cluster"):
                raise
            warnings.warn(f"NFS WAS NOT TESTED, because {reason}")
            pytest.skip(f"NFS was not tested, because {reason}")
        yield started


@pytest.fixture
def name(request):
    """A directory's name on the server, for this test alone."""
    return "".join(letter if letter.isalnum() else "_" for letter in request.node.name)
