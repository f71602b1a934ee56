"""Dropped pairs, kept as text for people to inspect."""

from collections.abc import Sequence

from preprocess.corpus.shards import Destination

DROPPED = "dropped"


def write_dropped(into: Destination, number: int, rows: Sequence[Sequence[str]]) -> None:
    """Each row is a reason and the record's cells, and becomes a line with tabs between them."""
    if rows:
        into.filesystem.create_dir(f"{into.path}/{DROPPED}")
        lines = ("\t".join(" ".join(cell.split()) for cell in row) + "\n" for row in rows)
        with into.open(f"{DROPPED}/{number:06d}.txt") as file:
            file.write("".join(lines).encode(errors="replace"))
