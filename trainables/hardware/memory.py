"""A shortage of memory: telling it from other errors, and what to do about it."""

import re

from results_store.storage.step import CANDIDATES, ENSEMBLE, Step, members
from results_store.studies.trial import is_pretrained, lora_rank

SMALLER_MODEL = "lower model.dim, model.ffn, model.layers or vocab"
_SHORTAGE = re.compile("out of memory|can't allocate memory|ALLOC_FAILED|CUBLAS_STATUS_NOT_INITIALIZED")


def is_shortage(error: BaseException) -> bool:
    """torch has a class for only one of the ways in which it reports one."""
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return True
    return isinstance(error, RuntimeError) and bool(_SHORTAGE.search(str(error)))


def pretrained_in(model: Step) -> list[Step]:
    """The pretrained models, as they are or fine-tuned, that may translate for a model or an ensemble."""
    if model.kind == ENSEMBLE:
        return [found for each in members(model.inputs()[CANDIDATES]) for found in pretrained_in(each)]
    return [model] if is_pretrained(model) else []


def way_to_fit(model: Step, *, trains: bool) -> str:
    """How to make a model need less memory to train, or to translate."""
    if not pretrained_in(model):
        return SMALLER_MODEL
    if trains and not lora_rank(model):
        return "set lora.rank, such as 16, or choose a smaller checkpoint"
    return "choose a smaller checkpoint" + (", or fewer members" if model.kind == ENSEMBLE else "")
