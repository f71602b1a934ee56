"""What must not stand in the files that go into a paper."""

import re
import subprocess

from results_store.axes.registry import AXES
from tests.support.programs import program
from trainables.settings import DecodeSettings, ModelSettings, TrainSettings

_KEYS = [*AXES, *(key for each in (DecodeSettings, ModelSettings, TrainSettings) for key in each.model_fields)]
_UNFIT = re.compile(
    "|".join(
        [
            *(re.escape(key) for key in _KEYS if not key.isalpha()),
            r"\b[a-z.]{2,}=\w|\b(?:to|from)-en\b|\bthe grid\b",
            r"(?<!`)`[^`]+`(?!`)|\blexgrid (?:launch|report|scores|compare|status|prepare)|(?<!\S)--[a-z]",
            r"would take \w+ \d+ seeds|too small to detect|cannot tell how many|have been detected|may establish",
            r"; (?:use|check|see|give|run|launch|raise) |read them",
        ]
    )
)


def not_for_a_paper(folder):
    """Return each key of a grid, command and piece of advice in a report's LaTeX, methods and figures."""
    texts = {file: _as_typeset(file.read_text()) for file in (*folder.rglob("*.tex"), folder / "methods.md")}
    for file in folder.rglob("*.pdf"):
        texts[file] = subprocess.check_output([program("pdftotext"), file, "-"], text=True)
    return [
        f"{file.name}: {text[max(0, found.start() - 30) : found.end() + 30]}"
        for file, text in texts.items()
        for found in _UNFIT.finditer(text)
    ]


def _as_typeset(latex):
    shown = re.sub(r"\\(?:label|includegraphics|usepackage).*|\\allowbreak{}|window.hacked=1", "", latex)
    return re.sub(r"{([-`])}", r"\1", shown).replace("\\_", "_")
