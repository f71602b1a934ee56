"""The kinds of experiment, by the name that a grid gives them."""

from orchestrator.kinds.base import Experiment
from orchestrator.kinds.children.embeddings import Embeddings
from orchestrator.kinds.children.ensemble import Ensemble
from orchestrator.kinds.children.fewshot import Fewshot
from orchestrator.kinds.children.script_switch import ScriptSwitch
from orchestrator.kinds.children.students import BackTranslation, Distillation
from orchestrator.kinds.copy import Copy
from orchestrator.kinds.from_scratch import Bilingual, Multilingual
from orchestrator.kinds.outputs import Outputs
from orchestrator.kinds.pretrained import AsPublished
from results_store.report.kinds import PRESENTATIONS

KINDS: dict[str, type[Experiment]] = {
    "bilingual": Bilingual,
    "multilingual": Multilingual,
    "pretrained": AsPublished,
    "fewshot": Fewshot,
    "back_translation": BackTranslation,
    "distillation": Distillation,
    "ensemble": Ensemble,
    "script_switch": ScriptSwitch,
    "embeddings": Embeddings,
    "outputs": Outputs,
    "copy": Copy,
}
PRESENTATIONS.update({name: kind.presentation for name, kind in KINDS.items() if kind.presentation})
