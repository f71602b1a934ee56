"""Working out which corpora a folder, an archive or a file holds. Every file is used, or left out for a reason."""

from pathlib import Path

from preprocess.ingest.discovery.findings import Found, Wishes
from preprocess.ingest.discovery.survey import survey

__all__ = ["Found", "discover"]


def discover(place: Path, target: str, language: str | None = None) -> tuple[list[Found], list[str]]:
    """The corpora, and why each other file was left out or could not be decided on."""
    result = survey(place, Wishes(target, language))
    return result.found, [*(f"{name}: {why}" for name, why in result.left_out.items()), *result.questions]
