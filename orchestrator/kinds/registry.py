"""The kinds of experiment, by the name that a grid gives them."""

from orchestrator.kinds.base import Experiment
from orchestrator.kinds.from_scratch import Bilingual, Multilingual

KINDS: dict[str, type[Experiment]] = {"bilingual": Bilingual, "multilingual": Multilingual}
