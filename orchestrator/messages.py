"""Standard output and standard error, with users' text kept from steering a terminal."""

import sys

from preprocess.addresses import without_secrets
from results_store.printable import printable


def tell(*lines: str) -> None:
    """Print lines on standard error, without passwords or control codes."""
    for line in lines:
        print(printable(without_secrets(line)), file=sys.stderr)


def show(text: str) -> None:
    """Print on standard output. A program gets users' text as it is, and a terminal gets no code that it would obey."""
    print(printable(text) if sys.stdout.isatty() else text, end="")
