"""Standard output and standard error, with users' text kept from steering a terminal."""

import sys

from preprocess.addresses import without_secrets
from results_store.printable import printable


def tell(*lines: str) -> None:
    """On standard error."""
    for line in lines:
        print(printable(without_secrets(line)), file=sys.stderr)


def show(text: str) -> None:
    """On standard output. A program gets users' text as it is, and a terminal gets none that it would obey."""
    print(printable(text) if sys.stdout.isatty() else text, end="")
