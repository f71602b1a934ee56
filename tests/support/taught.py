"""A toy project with monolingual text, a teacher and its students."""

from results_store.storage.workspace import Workspace
from results_store.studies.sentences import corpus_tables
from results_store.studies.synthetic import synthetic_corpora
from tests.support.project import Project
from tests.support.toy import toy_pairs

TEACHER = "  base: {kind: bilingual, languages: [gu], grid: {vocab: [100], direction: [from-en]}}\n"
STUDENT = "  back: {kind: back_translation, parent: base, train: {max_updates: 10}}\n"


def taught_project(folder, experiments=TEACHER + STUDENT, lines=300, texts=("en",)):
    """Its monolingual files have so many distinct sentences, none of which is in a dev or test set."""
    written = ", ".join(f"{code}: mono.{code}" for code in texts)
    project = Project(folder, f"monolingual: {{{written}}}\nexperiments:\n{experiments}")
    pairs = toy_pairs(lines + 60, seed=7, language="gu")[60:]
    for code, side in zip(("gu", "en"), zip(*pairs, strict=True), strict=True):
        (folder / f"mono.{code}").write_text("".join(f"{line}\n" for line in side), encoding="utf-8")
    return project


def synthetic_rows(project, trial):
    """The trial's synthetic pairs, as a list of rows for each direction."""
    view = Workspace(project.workspace).view()
    tables = (corpus_tables(view.get(corpus)) for corpus in synthetic_corpora(trial))
    return [[row for table in own for row in table.to_pylist()] for own in tables]
