"""An analysis of a parent model's embeddings."""

from collections.abc import Iterator

from pydantic import Field

from orchestrator.grid.schema import Several
from orchestrator.kinds.children.child import Child
from orchestrator.kinds.expansion import Expansion
from orchestrator.kinds.sweep import Point
from orchestrator.kinds.trial import PlannedTrial
from preprocess.text.scripts import ScriptName
from preprocess.text.transliteration import transliterate
from trainables.steps import Analysing

_CONSONANTS = "पमदकफ"


class Embeddings(Child, frozen=True):
    scripts: Several[ScriptName] = Field(
        min_length=2,
        max_length=2,
        description="The two scripts to compare. The first labels the rows of the table of cosines, and the second "
        "its columns.",
    )
    tokens: Several[str] | None = Field(
        None,
        description="The tokens to show in that table, written in either script. Without it, they are the letters pa, "
        "ma, da, ka and pha.",
    )

    def children(self, expansion: Expansion, parent: PlannedTrial, point: Point) -> Iterator[PlannedTrial]:
        if parent.pretrained:
            message = f'embeddings are analysed for models trained from scratch, and "{self.parent}" is pretrained'
            raise expansion.document.error(expansion.keys("parent"), f"{message}; choose another parent")
        first, second = self.scripts
        tokens = self.tokens or tuple(
            _CONSONANTS if "devanagari" in self.scripts else transliterate(_CONSONANTS, "devanagari", second)
        )
        analysis = Analysing(parent.training, (first, second), tokens)
        known = (parent.languages, parent.training, parent.script, parent.corpora)
        yield expansion.trial(point, *known, parent=parent, evaluations=(), analysis=analysis)
