"""A grid's languages are the ones that it writes, in its own spelling and under its own names."""

import json
import subprocess
import sys

import pytest

from preprocess.text.romanisers import to_latin
from tests.support.project import Project, write_pairs
from tests.support.toy import toy_pairs

GRID = """\
target: eng
corpora:
  aym: {{{0}}}
  oto: {{name: Hñähñu, {1}}}
  pt-br: {{{2}}}
  pt_PT: {{{3}}}
model: {{layers: 1, dim: 8, ffn: 8, heads: 1}}
train: {{max_updates: 2, validate_every: 2, warmup: 1, batch_tokens: 256, accumulate: 1, precision: fp32}}
decode: {{beam: 1, max_length_ratio: 1}}
resources: {{device: cpu}}
experiments:
  a: {{kind: multilingual, languages: [aym, oto, pt_BR, pt-pt], grid: {{vocab: [char], direction: [from-eng]}}}}
tables:
  main: {{rows: {{Ours: "a,aym,direction=from-eng"}}}}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project, corpora = Project(tmp_path_factory.mktemp("varieties"), languages=()), []
    for code in ("hi", "mr", "ne", "gu"):
        pairs = [(" ".join(map(to_latin, source.split())), target) for source, target in toy_pairs(90, int(code, 36))]
        write_pairs(project.folder / code, "src", pairs)
        corpora.append(f"train: {{source: {code}.src, target: {code}.en}}, holdout: {{dev: 5, test: 5}}")
    (project.folder / "grid.yaml").write_text(GRID.format(*corpora))
    project.work()
    return project


def test_people_get_the_grids_spelling_and_names_and_programs_the_usual_codes(project):
    shown = " ".join(project.run("report", "--format=markdown").stdout.replace("\\", "").split())
    assert "into Aymara (aym), Hñähñu (oto), Brazilian Portuguese (pt-br) and European Portuguese (pt_PT)" in shown
    assert ("eng→aym" in shown, "en→ay " in shown) == (True, False)
    assert [row["language"] for row in project.rows()] == ["ay", "oto", "pt_BR", "pt_PT"]
    assert project.tables()[0]["columns"] == [["en→ay"]]


def test_another_spelling_or_name_retrains_nothing(project):
    (project.folder / "other.yaml").write_text((project.folder / "grid.yaml").read_text().replace("aym", "ay"))
    trials = json.loads(project.run("plan", "other.yaml", "--json", "--set=corpora.oto.name=Otomi").stdout)["trials"]
    assert [each["state"] for each in trials] == ["done"]


def test_a_plain_code_stands_for_the_only_variety_and_is_a_question_between_two(project):
    asked = ["plan", "grid.yaml", "--set=tables=null", "--set=experiments.a.languages=[pt]"]
    assert '"pt" could be pt_BR or pt_PT' in project.run(*asked, status=2).stderr
    assert "a/pt_BR/" in project.run(*asked, "--set=corpora.pt_PT=null").stdout
    assert "could be pt_BR or pt_PT" in project.run("translate", "a", "--into=pt", status=2).stderr


def test_translate_and_an_export_take_the_users_spelling_and_each_variety_has_its_tag(project, tmp_path):
    name = "a/aym+oto+pt-br+pt_PT/direction=from-eng"
    assert project.run("translate", name, "--into=aym", text="ant bee\n").stdout.count("\n") == 1
    project.run("export", name, tmp_path / "model")
    assert "tokenise.py eng --into aym" in (tmp_path / "model/README.md").read_text()

    def tag(code):
        command = [sys.executable, tmp_path / "model/tokenise.py", "eng", "--into", code]
        return subprocess.check_output(command, input="ant\n", text=True).split()[0]

    assert [*map(tag, ["aym", "ay", "pt-br", "pt_PT"])] == ["__ay__", "__ay__", "__pt_BR__", "__pt_PT__"]
