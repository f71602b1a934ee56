import pytest

from preprocess.ingest.sources import Source
from preprocess.readers.base import Reading, Skipped
from preprocess.readers.registry import read


@pytest.fixture
def records(tmp_path, monkeypatch):
    """Of a source with these files: one that holds both sides, or the source's and then the references'."""
    monkeypatch.chdir(tmp_path)

    def of(files, split="test", language="hi", **keys):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        first, *others = files
        source = Source(**({"source": first, "target": others} if others else {"file": first}), **keys)
        found = read(Reading(source, (language, "en"), split))
        return [each.reason if isinstance(each, Skipped) else each for each in found]

    return of
