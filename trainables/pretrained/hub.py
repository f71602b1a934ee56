"""Finding a pretrained model's files, on the hub or in a folder."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from huggingface_hub import HfApi, errors, hf_hub_download

from preprocess.errors import DataError

CONFIG = "config.json"
_SMALL = re.compile(
    r"(generation_|tokenizer_)?config\.json|(tokenizer|special_tokens_map|added_tokens|(target_)?vocab)\.json"
    r"|(spiece|sentencepiece\.bpe)\.model|(source|target)\.spm"
)
_WEIGHTS = (
    re.compile(r"model(-\d+-of-\d+)?\.safetensors(\.index\.json)?"),
    re.compile(r"pytorch_model(-\d+-of-\d+)?\.bin(\.index\.json)?"),
)
"""The first form that a model has is taken. NLLB and most of OPUS-MT come only in the second."""


def small_files(names: Iterable[str]) -> list[str]:
    """The configuration and the tokeniser. No file of code is among them."""
    return sorted(filter(_SMALL.fullmatch, names))


def weight_files(names: Iterable[str]) -> list[str]:
    names = sorted(names)
    return next(filter(None, ([*filter(form.fullmatch, names)] for form in _WEIGHTS)), [])


def listing(name: str, revision: str | None) -> tuple[str, list[str]]:
    """The commit that a revision stands for now, and the names of its files."""
    with _plain_errors(name, revision):
        info = HfApi().model_info(name, revision=revision, timeout=30)
    return str(info.sha), [each.rfilename for each in info.siblings or ()]


def download(name: str, commit: str, files: Iterable[str]) -> Path:
    """Fetch files into the hub's own cache, unless they are there, and give their folder."""
    with _plain_errors(name, commit):
        return [Path(str(hf_hub_download(name, file, revision=commit))) for file in files][0].parent  # noqa: RUF015


@contextmanager
def _plain_errors(name: str, revision: str | None) -> Iterator[None]:
    """The library's own messages have addresses and headers, and so are not repeated."""
    folder = "or give a folder with the model's files"
    try:
        yield
    except errors.GatedRepoError:
        raise DataError(f"{name} is gated; accept its terms on the hub, and run `hf auth login`") from None
    except errors.RevisionNotFoundError:
        raise DataError(f'{name} has no revision "{revision}"; give one of its branches, tags or commits') from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        message = f"the hub has no model {name}, and there is no such folder"
        raise DataError(f"{message}; correct the name, or run `hf auth login` if it is private") from None
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        remedy = "check the name, and run `hf auth login`" if status in (401, 403, 404) else "launch again later"
        raise DataError(f"the hub refuses {name} with status {status}; {remedy}, {folder}") from None
    except (httpx2.HTTPError, errors.OfflineModeIsEnabled, errors.LocalEntryNotFoundError, json.JSONDecodeError):
        raise DataError(f"the hub cannot be reached for {name}; launch once with a network, {folder}") from None
