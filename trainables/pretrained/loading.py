"""A pretrained or fine-tuned model, from the workspace."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from results_store.storage.records import FILES, ModelRecord
from results_store.storage.step import PRETRAINED, Step, members
from results_store.storage.workspace import View
from results_store.studies.trial import files_of, lora_rank, parent_of, root_of
from trainables.engines.engine import Log
from trainables.engines.weights import set_weights
from trainables.hardware.device import CPU, Device
from trainables.hardware.node_cache import open_locally
from trainables.pretrained.adaptation import Adaptation
from trainables.pretrained.engine import PretrainedEngine
from trainables.pretrained.hub import small_files
from trainables.pretrained.naming import Naming
from trainables.pretrained.network import Network
from trainables.pretrained.steps import FineTuning
from trainables.pretrained.tokeniser import read_tokeniser, tokens_of
from trainables.pretrained.tokens import PretrainedTokens
from trainables.stored import load_weights


def load_tokens(view: View, model: Step, marks: Sequence[str] = ()) -> PretrainedTokens:
    naming = _naming(view, model)
    with _folder(view, model, small_files(naming.pin.files)) as folder:
        return PretrainedTokens(read_tokeniser(folder), naming, marks)


def load_pretrained(view: View, model: Step, device: Device) -> PretrainedEngine:
    """It has its adapters merged, and no rows for marks."""
    network = _finished(view, model, tokens := load_tokens(view, model), dropout=None)
    if model.kind != PRETRAINED:
        _rearrange(network, tokens)
    return PretrainedEngine(network, None, tokens, device, print)


def start_fine_tuning(step: FineTuning, view: View, marks: Sequence[str], device: Device, log: Log) -> PretrainedEngine:
    network = _finished(view, step.parent, tokens := load_tokens(view, step, marks), step.dropout)
    _rearrange(network, tokens)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(step.seed)
        return PretrainedEngine(network, Adaptation(network, step.rank, device.torch), tokens, device, log)


def _finished(view: View, model: Step, tokens: PretrainedTokens, dropout: float | None) -> Network:
    """`tokens` are this model's or a descendant's."""
    if model.kind == PRETRAINED:
        with _folder(view, model, tokens.naming.pin.files) as folder:
            return Network(folder, tokens_of(tokens.original), dropout)
    stored, rank = view.get(model), lora_rank(model)
    network = _finished(view, parent_of(model) if rank else root_of(model), tokens, dropout)
    naming, marks = _naming(view, model), stored.facts(ModelRecord).marks
    is_same = (naming, marks) == (tokens.naming, list(tokens.marks))
    _rearrange(network, tokens if is_same else PretrainedTokens(tokens.original, naming, marks))
    with torch.random.fork_rng(devices=[]):  # a program that loads a model keeps its own random numbers
        adaptation = Adaptation(network, rank, CPU)
    set_weights(adaptation.weights, load_weights(stored))
    adaptation.merge()
    return network


def _rearrange(network: Network, tokens: PretrainedTokens) -> None:
    token, codes = tokens.naming.family.token.format, tokens.naming.added.codes
    network.rearrange(tokens.names, {token(new): token(start) for new, start in codes.items() if start})


def _naming(view: View, model: Step) -> Naming:
    return Naming.of(view, model, next(iter(members(model.inputs().get("vocabulary", ()))), None))


@contextmanager
def _folder(view: View, model: Step, names: Iterable[str]) -> Iterator[Path]:
    """A folder on this node with checked copies of these files, and no others."""
    stored = view.get(files_of(model))
    with TemporaryDirectory() as folder:
        for name in names:
            if stored.folder.is_local:
                Path(folder, name).symlink_to(stored.checked_path(FILES + name))
                continue
            with open_locally(stored, FILES + name) as cached, Path(folder, name).open("wb") as copy:
                cached.seek(0)
                shutil.copyfileobj(cached, copy)
        yield Path(folder)
