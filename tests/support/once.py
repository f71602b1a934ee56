"""Fixtures that are made once for all of pytest's worker processes."""

import os
import pickle

from filelock import FileLock


def made_once(name, tmp_path_factory, make):
    """What `make` returns, given a new folder. The first worker to ask makes it, and the others wait for that one."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with FileLock(base / f"{name}.lock"):
        if not (kept := base / f"{name}.pickle").exists():
            kept.write_bytes(pickle.dumps(make(tmp_path_factory.mktemp(name))))
    return pickle.loads(kept.read_bytes())
