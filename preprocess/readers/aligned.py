"""Line-aligned files."""

from collections.abc import Iterator
from itertools import zip_longest

from preprocess.errors import DataError
from preprocess.readers.files import read_lines


def read_aligned(files: list[str]) -> Iterator[tuple[str, ...]]:
    for row in zip_longest(*map(read_lines, files)):
        if None in row:
            counts = " but ".join(f"{file} has {sum(1 for _ in read_lines(file))} lines" for file in files)
            raise DataError(f"the sides differ in length: {counts}; each line must have its translation")
        yield row
