"""Finding a pretrained model's files, on the hub or in a folder."""

import errno
import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from huggingface_hub import HfApi, constants, errors, hf_hub_download, try_to_load_from_cache
from huggingface_hub.utils import disable_progress_bars

from preprocess.errors import DataError

CONFIG = "config.json"
_SMALL = re.compile(
    r"(generation_|tokenizer_)?config\.json|(tokenizer|special_tokens_map|added_tokens|(target_)?vocab)\.json"
    r"|(spiece|sentencepiece\.bpe)\.model|(source|target)\.spm"
)
_WEIGHTS = (
    re.compile(r"model\.safetensors"),
    re.compile(r"model(-\d+-of-\d+\.safetensors|\.safetensors\.index\.json)"),
    re.compile(r"pytorch_model\.bin"),
    re.compile(r"pytorch_model(-\d+-of-\d+\.bin|\.bin\.index\.json)"),
)
"""The first form that a model has is taken, as transformers would. NLLB and most of OPUS-MT come only as `.bin`."""
_OR_A_FOLDER = "or give a folder with the model's files"


class _UnreachableError(DataError):
    """The hub has not said whether it has the model."""


def small_files(names: Iterable[str]) -> list[str]:
    """The configuration and the tokeniser. No file of code is among them."""
    return sorted(filter(_SMALL.fullmatch, names))


def weight_files(names: Iterable[str]) -> list[str]:
    names = sorted(names)
    return next(filter(None, ([*filter(form.fullmatch, names)] for form in _WEIGHTS)), [])


def listing(name: str, revision: str | None) -> tuple[str, list[str]]:
    """The commit that a revision stands for now, and the names of its files. Without the hub, its cache must say."""
    try:
        with _plain_errors(name, revision):
            info = HfApi().model_info(name, revision=revision, timeout=30)
            if CONFIG in (names := [each.rfilename for each in info.siblings or ()]):
                hf_hub_download(name, CONFIG, revision=revision)  # the cache thereby learns the revision's commit
        return str(info.sha), names
    except _UnreachableError:
        if isinstance(config := try_to_load_from_cache(name, CONFIG, revision=revision), str):
            snapshot = Path(config).parent
            if weight_files(names := [each.name for each in snapshot.iterdir() if each.is_file()]):
                return snapshot.name, names
        raise


def download(name: str, commit: str, file: str, *, afresh: bool = False) -> Path:
    """Fetch a file into the hub's own cache, unless it is there."""
    with _plain_errors(name, commit):
        return Path(str(hf_hub_download(name, file, revision=commit, force_download=afresh)))


@contextmanager
def _plain_errors(name: str, revision: str | None) -> Iterator[None]:
    """The library's own messages and warnings have addresses and headers, and so are not shown."""
    level = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings(action="ignore"), disable_progress_bars():
            yield
    except (OSError, ValueError, RuntimeError, httpx2.HTTPError) as error:
        raise _explained(error, name, revision) from None
    finally:
        logging.disable(level)


def _explained(error: BaseException, name: str, revision: str | None) -> DataError:
    match error:
        case errors.GatedRepoError():
            return DataError(f"{name} is gated; accept its terms on the hub, and run `hf auth login`")
        case errors.RevisionNotFoundError():
            return DataError(f'{name} has no revision "{revision}"; give one of its branches, tags or commits')
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            message = f"the hub has no model {name}, and there is no such folder"
            return DataError(f"{message}; correct the name, or run `hf auth login` if it is private")
        case errors.HfHubHTTPError():
            message = f"the hub refuses {name} with status {(status := error.response.status_code)}"
            if status in (401, 403, 404):
                return DataError(f"{message}; check the name, and run `hf auth login`, {_OR_A_FOLDER}")
            return _UnreachableError(f"{message}; launch again later, {_OR_A_FOLDER}")
        case errors.LocalEntryNotFoundError() | ValueError() if isinstance(error.__cause__, OSError | httpx2.HTTPError):
            return _explained(error.__cause__, name, revision)
        case errors.OfflineModeIsEnabled():
            message = f"HF_HUB_OFFLINE is set, and the hub's cache lacks {name}"
            return _UnreachableError(f"{message}; launch once without it, {_OR_A_FOLDER}")
        case httpx2.LocalProtocolError() | UnicodeEncodeError():
            return DataError("the hub token has characters that no token has; check HF_TOKEN, or run `hf auth login`")
        case httpx2.ConnectError() | httpx2.ConnectTimeout() | httpx2.ProxyError() | ValueError():
            return _UnreachableError(
                f"the hub cannot be reached for {name}; launch once with a network, {_OR_A_FOLDER}"
            )
        case OSError() if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS, errno.ENOTDIR):
            message = f"{name} cannot be saved in {constants.HF_HUB_CACHE} ({error.strerror})"
            return DataError(f"{message}; make room there, or set HF_HOME to another folder")
    return _UnreachableError(f"the download of {name} broke off; launch again, {_OR_A_FOLDER}")
