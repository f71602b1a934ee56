"""A finished model, ready to translate or to be exported."""

import torch
from fairseq.models.transformer import TransformerModel

from preprocess.tokens.vocabulary import Vocabulary
from results_store.storage.frozen import as_recorded
from results_store.storage.records import ModelRecord
from results_store.storage.step import Step, members
from results_store.storage.workspace import View
from trainables.decoding.translator import Translator
from trainables.hardware.device import Device, open_device
from trainables.hardware.node import cuda_problem
from trainables.network.model import build_model, set_weights
from trainables.settings import Engine, ModelSettings
from trainables.stopping import Check, never_stop
from trainables.stored import load_vocabulary, load_weights


class TrainedModel:
    """A model that is loaded from the workspace alone, and so serves a recorded launch as well as a planned one."""

    def __init__(self, view: View, step: Step) -> None:
        stored, (vocabulary,) = view.get(step), members(step.inputs()["vocabulary"])
        recorded = stored.facts(ModelRecord).settings
        self.settings, self.tags = as_recorded(ModelSettings, recorded["model"]), tuple(recorded.get("tags", ()))
        self.vocabulary: Vocabulary = load_vocabulary(view.get(vocabulary))
        with torch.random.fork_rng(devices=[]):  # a program that loads a model keeps its own random numbers
            self.network: TransformerModel = build_model(self.settings, self.vocabulary, None, self.tags)
        set_weights(self.network, load_weights(stored))

    def translator(
        self, device: torch.device | None = None, check: Check = never_stop, engine: Engine = "auto"
    ) -> Translator:
        """Translate in fp32 whatever the training's precision, so that hypotheses hardly depend on the hardware."""
        device = device or open_device(cuda=not cuda_problem(), threads=torch.get_num_threads())
        return Translator(self.network.to(device), self.vocabulary, Device(device, "fp32", engine=engine), check)
