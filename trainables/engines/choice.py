"""Which engine runs a model."""

import logging
from importlib import import_module

import torch

from trainables.engines.engine import Blueprint, Log, ScratchEngine
from trainables.errors import TrialError
from trainables.hardware.device import Device
from trainables.registry import ENGINES, Listing


def open_engine(blueprint: Blueprint, device: Device, seed: int, log: Log) -> ScratchEngine:
    """Build the model, with the engine that the device asks for or else the fastest that can run it."""
    problem: str | None = f"it builds no {blueprint.architecture} model"
    for name, listing in ENGINES.items():
        if listing.architecture == blueprint.architecture and device.engine in ("auto", name):
            engine = engine_class(listing)
            if not (problem := engine.problem(blueprint, device)):
                with torch.random.fork_rng(devices=[]):  # a program that loads a model keeps its own random numbers
                    torch.default_generator.manual_seed(seed)
                    return engine(name, blueprint, device, log)
    raise TrialError(f"resources.engine is {device.engine}, but {problem}; choose another engine")


def engine_class(listing: Listing) -> type[ScratchEngine]:
    """Unless the root logger has a handler, importing fairseq makes a program log every library's debug messages."""
    logging.root.addHandler(stand_in := logging.NullHandler())
    try:
        return getattr(import_module(listing.module), listing.engine)
    finally:
        logging.root.removeHandler(stand_in)
