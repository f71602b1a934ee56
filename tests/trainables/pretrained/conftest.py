"""These tests are left out where the extra is not installed, as on a GPU host without a package index."""

import os
from importlib.util import find_spec

import pytest

from tests.support.once import made_once

collect_ignore_glob = [] if find_spec("transformers") or os.environ.get("CI") else ["test_*"]


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Gives the folder of a family's tiny model. Do not change it."""
    from tests.support.pretrained.tiny_models import tiny_model

    return lambda family: made_once(f"tiny-{family}", tmp_path_factory, lambda folder: tiny_model(family, folder / "m"))


@pytest.fixture(scope="session")
def published(tiny):
    """Gives how a family's tiny model names languages, under these keys of a grid."""
    from functools import cache

    from results_store.storage.records import AdditionsRecord, PinRecord
    from trainables.pretrained.naming import Naming
    from trainables.pretrained.vetting import described

    pin = cache(lambda family: PinRecord(name=family, commit=None, files={}, **described(tiny(family), family)))
    return lambda family, codes=None, prompt=None: Naming(pin(family), codes or {}, prompt, AdditionsRecord())
