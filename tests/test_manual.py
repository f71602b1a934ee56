"""Every grid, command and Python example of the manual is run as it is written, on toy text and with tiny models."""

import re
import shutil
from contextlib import chdir, nullcontext
from pathlib import Path

import pytest
from openpyxl import Workbook
from typer.main import get_command
from typer.testing import CliRunner

import lexgrid
from orchestrator import launch as launching
from orchestrator.commands.cli import app
from orchestrator.data.raw_files import KnownDigests
from orchestrator.execution.loop import Loop
from orchestrator.grid.document import read_grid
from orchestrator.kinds.registry import KINDS
from orchestrator.planning.plan import make_plan
from orchestrator.planning.selection import confined
from preprocess.text.sizes import parse_size
from results_store.storage.workspace import Workspace
from tests import manual
from tests.support import in_process
from tests.support.project import write_pairs
from tests.support.toy import toy_pairs

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
GRIDS = {name: text for page in PAGES.values() for name, text in manual.grids(page).items()}
NOT_RUN = {
    r"(prepare|launch) (grids/)?(paper|table2|table4|seed|americasnlp-2021)\b": "It downloads corpora.",
    r"launch .*--address": "It needs a cluster.",
    r"(launch|status) .*--workspace s3://": "It needs a bucket.",
    r"--install-completion": "It edits the user's shell.",
}
"""These commands only have their flags parsed and their grid planned."""
TINY = {
    "model": {"dim": 16, "ffn": 16, "layers": 1},
    "train": {"max_updates": 2, "warmup": 1, "validate_every": 2},
    "decode": {"beam": 1, "max_length_ratio": 0, "max_length_extra": 4},
}
FINE_TUNING = {"lr": 1e-2, "warmup": 5, "batch_tokens": 256, "accumulate": 1, "max_updates": 120}
"""Those of a pretrained model must learn enough to differ, or none is the best."""


def shrunk(value, key=""):
    """A grid with less to compute, and the same keys. A shorter training stays another model than a longer one."""
    if isinstance(value, dict):
        small = TINY.get(key, {}) | {"holdout": {"dev": 5, "test": 5}, "halving": {"first": 1}}.get(key, {})
        if key == "train" and parse_size(value.get("max_updates", 1000)) <= 500:
            small["max_updates"] = 1
        return {name: small.get(name) or shrunk(each, name) for name, each in value.items()}
    return ["auto"] if (key, value) == ("vocab", ["16k"]) else 3 if key == "mbr" else value


def planned(document):
    return make_plan(document, KnownDigests(Workspace("lexgrid-workspace"))).study


def tiny_grid(grid, overrides):
    planned(document := read_grid(grid, overrides))  # shrinking must not hide a wrong value
    data = shrunk(document.data)
    for experiment in data["experiments"].values():
        if "checkpoint" in data["experiments"].get(experiment.get("parent"), {}).get("grid", {}):
            experiment["train"] = FINE_TUNING
    document.data = data | {section: small | data.get(section, {}) for section, small in TINY.items()}
    return document


@pytest.fixture(scope="module", autouse=True)
def tiny_and_without_ray():
    def loop(plan, workspace, display, options, start_ray):
        return Loop(plan, workspace, display, options, in_process.workers_of(plan, workspace))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("orchestrator.queries.studies.read_grid", tiny_grid)
        patch.setattr(launching, "Loop", loop)
        patch.setattr(launching, "ray_cluster", lambda *_, **__: nullcontext())
        patch.setattr("preprocess.ray_data.run_on_ray", lambda jobs, **_: in_process.run_jobs(jobs))
        patch.setattr(lexgrid, "launch_apart", launching.launch)
        yield


def write_table(path, pairs):
    Path(path).write_text("".join(f"{first}\t{second}\n" for first, second in pairs))


@pytest.fixture(scope="module")
def own_files(tmp_path_factory):
    """A folder with a stand-in for each file that the manual names."""
    with chdir(folder := tmp_path_factory.mktemp("own")):
        gu, hi, bn = (toy_pairs(count, language=code) for code, count in (("gu", 3100), ("hi", 300), ("bn", 1100)))
        Path("data").mkdir()
        tables = {"bible.gu-en": gu[:3000], "wiki.gu-en": gu[3000:], "hi-en": hi[200:], "bn-en": bn, "pairs": hi[:80]}
        tables |= {"data/stories.gu-en": gu[:100], "en_mag": [pair[::-1] for pair in hi[190:200]]}
        for name, pairs in tables.items():
            write_table(f"{name}.tsv", pairs)
        write_pairs("data/news.hi-en", "hi", hi[:100])
        for name, pairs in {"dev": hi[:5], "devtest": hi[5:10], "seed": hi[60:190]}.items():
            write_pairs(name, "mag", pairs)
        write_pairs("news", "gu", toy_pairs(80, seed=5, language="gu")[60:])
        for name in ("notes.txt", "article.txt", "test.txt"):
            Path(name).write_text("ભારત\nજાપાન\n")
        book = Workbook()
        for row in [("Gujarati", "English"), *gu[:100]]:
            book.active.append(row)
        book.save("pairs.xlsx")
        for name, text in GRIDS.items():
            Path(name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def quick_start(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("quick")):
        run(["launch", "quickstart"])
    return folder


def clone_the_shared_task():
    pairs = [(target.upper()[::-1], target) for _, target in toy_pairs(100)]
    for code, name in {"aym": "aymara", "gn": "guarani", "quy": "quechua"}.items():
        (folder := Path(f"americasnlp2021/data/{name}-spanish")).mkdir(parents=True)
        for split, part in {"train": pairs[20:], "dev": pairs[:10], "test": pairs[10:20]}.items():
            for language, side in zip((code, "es"), zip(*part, strict=True), strict=True):
                (folder / f"{split}.{language}").write_text("\n".join(side) + "\n")
        (folder / f"test.{code}").unlink()
    shutil.copy("americasnlp2021/data/aymara-spanish/dev.aym", "rival.dev.aym")


def score_as_comet():
    for path in Path().glob("*/*/*.hyp"):
        path.with_suffix(".comet").write_text("0.5\n" * path.read_text().count("\n"))


OTHER_PROGRAMS = {"git clone .*americasnlp2021": clone_the_shared_task, "comet-score ": score_as_comet}


def run(arguments, text=""):
    grid = read_grid(arguments[1]).data if arguments[0] in ("launch", "prepare") else {}
    assert not re.search("://|opus|--address", f"{arguments} {grid}"), f"{arguments} needs a network; see NOT_RUN"
    done = CliRunner().invoke(app, arguments, input=text, catch_exceptions=False)
    assert done.exit_code == 0, f"lexgrid {' '.join(arguments)}\n{done.stderr}"


def parse_and_plan(arguments):
    program, (name, *rest) = get_command(app), arguments
    if name not in program.commands:
        assert set(arguments) <= {flag for option in program.params for flag in option.opts}
        return
    given = program.commands[name].make_context(name, rest).params
    if grid := given.get("grid"):
        grid = "quickstart" if Path(grid).name == "grid.yaml" else re.sub("^grids/", f"{ROOT}/grids/", grid)
        study = planned(read_grid(grid, given["overrides"] or ()))
        assert confined(study, given.get("only") or ()).selected_trials()


def follow(page):
    """Type the page's commands. Then launch those of its grids that nothing has used, and run its Python."""
    for command in manual.commands(page):
        if not (arguments := command.arguments):
            for program, stand_in in OTHER_PROGRAMS.items():
                if re.match(program, " ".join(command.words)):
                    stand_in()
        elif any(re.match(pattern, " ".join(arguments)) for pattern in NOT_RUN):
            parse_and_plan(arguments)
        else:
            run(arguments, Path(command.input_file).read_text() if command.input_file else command.piped)
    for name in manual.grids(page):
        if not re.search(f"(extends:|launch) {name}", page):
            run(["launch", name, *([] if "ensemble" in GRIDS[name] else ["--set", "seeds=[1]"])])
    for example in manual.blocks(page, "python"):
        exec(example, {})
    for name in re.findall(r"\\input\{(.*?)\}", "".join(manual.blocks(page, "latex"))):
        assert Path(f"report/{name}.tex").exists()


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if re.search("```(sh|python|yaml\n#)", page)])
def test_all_that_a_page_shows_runs(name, own_files, tmp_path, monkeypatch, request):
    """A page with no study of its own follows the quick start."""
    page = PAGES[name]
    monkeypatch.chdir(shutil.copytree(own_files, tmp_path / "study"))
    if not (manual.grids(page) or name == "starting.md"):
        shutil.copytree(request.getfixturevalue("quick_start"), ".", dirs_exist_ok=True)
    if not [command for command in manual.commands(page) if command.arguments[:1] == ["init"]]:
        Path("grid.yaml").write_text("extends: quickstart")
    for model in re.findall(r"checkpoint: \[(.*?)\]", "".join(manual.grids(page).values())):
        request.getfixturevalue("hub").publish(model, request.getfixturevalue("tiny_nllb"))
    follow(page)


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("lexgrid report --outt report", "No such option"),
        ("lexgrid plan quickstart \\\n  --set train.max_update=5", "unknown key"),
        ("lexgrid plan quickstart --set model.dim=wide", "integer"),
        ("echo ભારત | lexgrid translate bilingal,seed=1  # a comment", "no trial fits"),
        ("lexgrid launch table2 --only bilingal", "did you mean"),
        ("ray job submit -- lexgrid launch grid.yaml --address HOST --wait", "No such option"),
    ],
)
def test_a_wrong_flag_key_or_selection_fails(command, complaint, quick_start, monkeypatch):
    monkeypatch.chdir(quick_start)
    with pytest.raises(Exception, match=complaint):
        follow(f"```sh\n{command}\n```")


def test_every_exemption_is_needed_and_every_kind_has_a_recipe():
    typed = [" ".join(command.arguments) for page in PAGES.values() for command in manual.commands(page)]
    assert [pattern for pattern in NOT_RUN if not any(re.match(pattern, each) for each in typed)] == []
    assert set(re.findall(r"kind: (\w+)", "".join(GRIDS.values()))) == set(KINDS)
