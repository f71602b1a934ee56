"""Making a trial's model steps on a device."""

from collections.abc import Generator, Iterable
from contextlib import closing
from functools import cache

from results_store.storage.records import PinRecord
from results_store.storage.runs import Progress, Run
from results_store.storage.step import Step
from results_store.storage.workspace import View
from trainables.assignment import Assignment
from trainables.decoding.translator import Translator
from trainables.engines.engine import Engine
from trainables.finished.embeddings import analyse_model
from trainables.finished.evaluation import evaluate
from trainables.finished.synthesis import translate_shard
from trainables.finished.trained import load_engine, load_translator
from trainables.hardware.device import Device
from trainables.pretrained.steps import Pretrained
from trainables.steps import Analysing, ModelStep, Training, Translating
from trainables.stopping import Check
from trainables.teaching import TranslatingShard
from trainables.training.curves import write_curves
from trainables.training.trainer import Trainer


def make_model_steps(
    steps: Iterable[ModelStep], assignment: Assignment, view: View, device: Device, run: Run, check: Check
) -> Generator[Progress, None, None]:
    trial = assignment.trial

    def train(step: Training) -> Generator[Progress, None, None]:
        is_resumable, has_curves, written = trial.keep == "resumable", bool(view.find(step)), 0
        trainer = Trainer(step, view, device, run.log, is_resumable, check, assignment.was_lost, assignment.rung)
        with closing(trainer.run()) as training:
            for progress in training:
                if progress.validations > written and not has_curves:
                    written = progress.validations
                    write_curves(view.workspace, trial.name, run.record.fingerprint, trainer.curve)
                yield progress

    @cache
    def loaded(model: Step) -> Engine:
        return load_engine(view, model, device.torch, device.engine)

    def translator(step: Translating) -> Translator:
        return load_translator(view, step.model, [step.output], loaded, check)

    for step in steps:
        run.note(fingerprint=view.fingerprint(step))
        match step:
            case Training():
                loaded.cache_clear()  # another model's weights would stay on the device
                yield from train(step)
                if assignment.rung:
                    return
            case Pretrained(files):
                with view.attempt(step) as attempt:
                    attempt.commit(view.get(files).digest, view.facts(files, PinRecord))
            case Translating():
                yield run.record.progress.model_copy(update={"activity": "evaluating"})
                evaluate(step, view, translator(step), run.log)
            case TranslatingShard(whole):
                yield Progress(activity="translating")
                translate_shard(step, view, translator(whole))
            case Analysing():
                analyse_model(step, view)
        view.get(step)  # a store that lost it would keep this loop going for ever
