"""A finished model, ready to translate or to be exported."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch

from preprocess.text.scripts import ORIGINAL, changes
from results_store.storage.frozen import as_recorded
from results_store.storage.records import EnsembleRecord, ModelRecord
from results_store.storage.step import CANDIDATES, ENSEMBLE, Step, members
from results_store.storage.workspace import View
from results_store.studies.trial import is_pretrained
from trainables.decoding.averaging import AveragingEngine
from trainables.decoding.engine_translator import EngineTranslator
from trainables.decoding.translator import Translator
from trainables.decoding.voting import Voter, VotingTranslator
from trainables.engines.choice import open_engine
from trainables.engines.engine import Blueprint, Engine, ScratchEngine
from trainables.engines.weights import set_weights
from trainables.hardware.device import Device, open_device
from trainables.hardware.node import cuda_problem
from trainables.registry import TRANSFORMER
from trainables.settings import ModelSettings
from trainables.steps import Output
from trainables.stopping import Check
from trainables.stored import load_vocabulary, load_weights


def load_blueprint(view: View, model: Step) -> Blueprint:
    """It needs the workspace alone, and so serves a recorded launch as well as a planned one."""
    recorded, (vocabulary,) = view.get(model).facts(ModelRecord).settings, members(model.inputs()["vocabulary"])
    return Blueprint(
        as_recorded(ModelSettings, recorded["model"]),
        load_vocabulary(view.get(vocabulary)),
        recorded.get("tags", ()),
        recorded.get("architecture", TRANSFORMER),
    )


def load_engine(view: View, model: Step, device: torch.device, engine: str = "auto") -> Engine:
    """It computes in fp32 whatever the training's precision, so that hypotheses hardly depend on the hardware."""
    if not is_pretrained(model):
        return load_scratch_engine(view, model, device, engine)
    from trainables.pretrained.loading import load_pretrained

    return load_pretrained(view, model, Device(device, "fp32"))


def load_scratch_engine(view: View, model: Step, device: torch.device, engine: str = "auto") -> ScratchEngine:
    """Only training reads marks, so their rows are left out, and not even an exported model can write one."""
    loaded = open_engine(load_blueprint(view, model), Device(device, "fp32", engine=engine), 0, print)
    weights, rows = load_weights(view.get(model)), loaded.blueprint.first_mark
    unmarked = {name: weights[name][:rows] for name in loaded.by_token if name in weights}
    set_weights(loaded.network, {**weights, **unmarked})
    return loaded


def load_translator(
    view: View, model: Step, outputs: Sequence[Output | None], load: Callable[[Step], Engine], check: Check
) -> Translator:
    """Make the translator of a trained model or of an ensemble. `load` gives the engine of each trained one."""
    if model.kind != ENSEMBLE:
        return EngineTranslator(load(model), outputs, check)
    settings, candidates = model.settings(), members(model.inputs()[CANDIDATES])
    places = view.facts(model, EnsembleRecord).members
    if settings["method"] == "average":
        return EngineTranslator(AveragingEngine([load(candidates[place]) for place in places]), outputs, check)

    def voter(member: Step, script: str, tags: dict[str, int]) -> Voter:
        own = [
            replace(each, script=script if changes(script, each.language) else ORIGINAL, tag=tags[each.language])
            for each in filter(None, outputs)
        ]
        translator = load_translator(view, member, own, load, check)
        return Voter(translator, ORIGINAL if script == settings["script"] else script)

    voters = [voter(candidates[place], **settings["members"][place]) for place in places]
    return VotingTranslator(voters, settings["languages"], settings["script"], check)


def best_device() -> torch.device:
    return open_device(gpu=0 if cuda_problem() else 1, threads=torch.get_num_threads())
