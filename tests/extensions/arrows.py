"""A file format."""

from preprocess.readers.files import source_lines


def read(reading):
    return (tuple(line.split(" => ")) for line in source_lines(reading.file, reading))


def preview(reading):
    return ["gu"]
