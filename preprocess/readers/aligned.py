"""Line-aligned files."""

from itertools import zip_longest

from preprocess.errors import DataError
from preprocess.readers.base import Reading, Records
from preprocess.readers.files import source_lines


def read_aligned(reading: Reading) -> Records:
    """One side may go on with blank lines after the other has ended."""
    files = reading.locations
    for row in zip_longest(*(source_lines(file, reading) for file in files)):
        if None not in row:
            yield row
        elif any(line and line.strip() for line in row):
            counts = " but ".join(f"{file} has {sum(1 for _ in source_lines(file, reading))} lines" for file in files)
            raise DataError(f"the sides differ in length: {counts}; each line must have its translation")
