"""Programs that some tests need, and pip does not bring."""

import os
import shutil

import pytest


def program(name):
    """.ci/run installs them all, and sets CI."""
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path
