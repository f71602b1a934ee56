"""index.html in Chromium: on a desk, on a phone and on paper, with its script and without."""

import base64
import io
import json
import re
import shutil
import subprocess
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from babel import Locale
from matplotlib.image import imread

import lexgrid
from results_store.analysis.corpus_counts import Counts
from results_store.report.conclusions.sentences import p_text
from results_store.report.formats import html
from results_store.report.methods import citations
from results_store.report.methods.references import references
from results_store.report.table import Cell, Line, Section, Table
from results_store.report.tables.corpora import _cells as dropped_cells
from tests.support.once import made_once
from tests.support.programs import browser_page, program
from tests.support.project import MARKUP, Project

LANGUAGES = ("gu", "ur", "ar", "fa", "he", "hi")
NAMED = ("bez", "it", "en", "fr", "de", "ja", "ko", "ru", "sw", "ta", "tr", "vi")
WIDE = """\
metrics: [bleu, chrf, chrf++, ter]
bleu: {tokenize: char}
experiments:
  right: {kind: outputs, files: {%s}}
  misspelt: {kind: outputs, files: {%s}}
  right-back: {kind: outputs, direction: from-en, files: {ur: test.ur}}
  misspelt-back: {kind: outputs, direction: from-en, files: {ur: misspelt.ur}}
tables:
  main: {baseline: Right, rows: {Right: right, Misspelt: misspelt}}
  back: {baseline: Right, rows: {Right: right-back, Misspelt: misspelt-back}}
"""
PHONE, DESK = {"width": 390, "height": 800}, {"width": 1280, "height": 900}


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """The report of two systems' names of languages, whose main table has 28 columns."""

    def make(folder):
        project, texts = Project(folder, languages=()), {}
        for code in ("en", *LANGUAGES):
            texts[f"test.{code}"] = [Locale(code).languages[each] for each in NAMED]
        texts["test.en"][0], texts["test.gu"][0] = "Beza", "ઍલન ઑસ્ટ્રિયા"
        texts["test.ur"][1] = "BBC اکادی زبان"
        texts["misspelt.ur"] = [name.replace("اکادی", "اکیدی") for name in texts["test.ur"]]
        for count, code in enumerate(LANGUAGES, 4):
            names = texts["test.en"]
            texts[f"misspelt-{code}.en"] = ["Beja", *(f"{name[:-1]}x" for name in names[1:count]), *names[count:]]
        for name, lines in texts.items():
            (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        sets = "  {0}: {{dev: &{0} {{source: test.{0}, target: test.en}}, test: *{0}}}\n"
        corpora = "".join(map(sets.format, LANGUAGES))
        files = (
            ", ".join(f"{code}: {name.format(code)}" for code in LANGUAGES) for name in ("test.en", "misspelt-{}.en")
        )
        (folder / "grid.yaml").write_text(f"corpora:\n{corpora}{WIDE % tuple(files)}")
        project.work()
        project.run("report", "grid.yaml", "--out", "out")
        return folder / "out"

    return made_once("wide", tmp_path_factory, make)


@pytest.fixture(scope="module")
def tabs():
    """One browser's tabs, by whether they run scripts, and the errors that they have shown."""
    with browser_page() as page:
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        yield {True: page, False: page.context.browser.new_page(java_script_enabled=False)}, problems


@pytest.fixture
def visit(tabs):
    """Opens a folder's page. Unless it is to stay `folded`, its sections are opened."""
    by_script, problems = tabs
    problems.clear()

    def opened(folder, folded=False, has_script=True, viewport=DESK, color_scheme="light"):
        page = by_script[has_script]
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=color_scheme)
        page.goto((folder / "index.html").as_uri())
        if not folded:
            unfold(page, "body > details")
        return page

    yield opened
    assert problems == []


@pytest.fixture
def page(visit, extended):
    return visit(extended.folder / "out")


def unfold(page, which):
    page.locator(which).evaluate_all("all => all.forEach(each => each.open = true)")


def squeezed(text):
    """Without spaces, ligatures or hyphens in words, which paper changes."""
    return "".join(re.sub(r"(?<=\w)-", "", unicodedata.normalize("NFKC", text)).split())


def printed(page, file):
    """The text of the page on A4, which leaves out what falls beyond the paper's edge."""
    page.pdf(path=file, format="A4")
    within = ["-x", "0", "-y", "0", "-W", "595", "-H", "842"]
    return subprocess.check_output([program("pdftotext"), "-raw", *within, file, "-"], text=True)


def brightness(locator, style):
    return np.mean(
        [*map(float, re.findall(r"[\d.]+", locator.evaluate(f"each => getComputedStyle(each).{style}"))[:3])]
    )


def test_it_opens_with_the_main_table_and_a_line_for_each_question_and_folds_the_rest(visit, extended):
    page = visit(extended.folder / "out", folded=True)
    report = lexgrid.report(workspace=extended.workspace)._report
    assert page.locator("table:visible tbody th").all_inner_texts() == ["Bilingual", MARKUP, "Theirs", "Poor"]
    assert page.locator(".findings summary").all_inner_texts() == [each.headline for each in report.leading] != []
    assert page.locator("img:visible").first.get_attribute("alt").startswith("The effect of each choice")
    number, finding = next((n, each) for n, each in enumerate(report.leading) if each.advice)
    beneath = [*finding.sentences, *finding.advice, "95% interval\tp"]
    assert not any(each in page.locator("body").inner_text() for each in beneath)
    page.locator(".findings summary").nth(number).click()
    assert all(squeezed(each) in squeezed(page.locator("#findings").inner_text()) for each in beneath)


def test_it_states_each_caveat_once(page):
    text = page.locator("body").text_content()
    caveats = ("stopped at max_updates", "that the vocabulary lacks", "sacreBLEU signature (bleu)", "is not known")
    assert [text.count(caveat) for caveat in caveats] == [1] * 4


@pytest.mark.parametrize("has_script", [True, False])
def test_paper_has_every_column_and_all_that_is_folded(visit, wide, tmp_path, has_script):
    page = visit(wide, folded=True, has_script=has_script)
    assert page.locator("#results table").first.bounding_box()["width"] > 3 * 794  # A4, in pixels
    folds = page.locator("details:not([open])").count()
    text = squeezed(printed(page, tmp_path / "page.pdf"))
    assert page.locator("details:not([open])").count() == folds > 16
    main = json.loads((wide / "report.json").read_text())["tables"][0]
    assert all(cell["text"] + cell.get("mark", "") in text for row in main["rows"] for cell in row["cells"])
    cells = page.locator(".table > .scroll td").all_text_contents()
    assert [cell for cell, count in Counter(map(squeezed, cells)).items() if text.count(cell) < count] == []
    assert text.count("Misspelt") > 4  # every part has the rows' names
    prose = page.locator("details :is(summary, h3, h4, li, p:not(.files, .controls))").all_text_contents()
    assert [each for each in prose if squeezed(each) not in text] == []
    assert text.count("Beja") >= len(LANGUAGES) * 2  # in Differences, and in the last column of Translations


def test_paper_is_light_under_a_dark_theme_and_keeps_the_marks_and_the_sorted_order(visit, wide, tmp_path):
    page = visit(wide, folded=True, color_scheme="dark")
    page.locator("#results thead button").nth(4).click()  # the highest TER first
    sheets = printed(page, file := tmp_path / "page.pdf").split("\f")
    assert re.findall(r"(?m)^(Right|Misspelt) \d", sheets[0])[:8] == ["Misspelt", "Right"] * 4
    number = str(next(n for n, sheet in enumerate(sheets, 1) if "lacks is marked" in sheet and "Beja" in sheet))
    only = ["-f", number, "-l", number, "-singlefile"]
    subprocess.run([program("pdftoppm"), "-png", *only, file, tmp_path / "sheet"], check=True)
    red, green, blue = imread(tmp_path / "sheet.png")[..., :3].T
    assert np.median(green) == 1
    assert (green < 0.2).sum() > 1000  # ink
    assert ((red == 1) & (green > 0.8) & (blue < 0.6)).sum() > 200  # the marks' yellow


def test_the_dark_theme_has_light_text_and_figures_on_a_light_ground(visit, extended):
    page = visit(extended.folder / "out", color_scheme="dark")
    for each in (page.locator(name).first for name in ("body", "tbody th", "mark", "[scope=rowgroup]")):
        assert brightness(each, "backgroundColor") < 80 < 180 < brightness(each, "color")
    assert min(brightness(page.locator(name).first, "color") for name in (".note", ".files a")) > 150
    figure = imread(io.BytesIO(page.locator("img").first.screenshot()))[..., :3]
    assert (np.median(figure) > 0.8, figure.min() < 0.2) == (True, True)


def test_on_a_phone_the_rows_names_stay_in_sight_beside_the_last_column(visit, extended):
    unfold(page := visit(extended.folder / "out", viewport=PHONE), "details")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    for section, count in (("#results", 1), ("#findings", 2), ("#translations", 1)):
        box = page.locator(f"{section} .scroll").first
        box.scroll_into_view_if_needed()
        assert box.evaluate("box => (box.scrollLeft = 9999, box.scrollLeft)") > 0
        row = box.locator("tbody tr:has(td)").first
        cells = [each.bounding_box() for each in (*row.locator("th").all(), row.locator("td").last)]
        edges = [round(edge) for each in cells for edge in (each["x"], each["x"] + each["width"])]
        assert (len(cells), edges) == (count + 1, sorted(edges))
        assert 0 <= edges[0] < edges[-1] <= PHONE["width"]


def test_on_a_phone_no_other_columns_heading_slides_over_the_rows_names(visit, wide):
    box = visit(wide, viewport=PHONE).locator("#results .scroll").first
    on_top = """box => [300, 350, 400, 450, 500].map(left => {
        box.scrollLeft = left;
        const corner = box.querySelector("thead .name").getBoundingClientRect();
        return document.elementFromPoint(corner.right - 20, corner.y + corner.height / 2).className;
    })"""
    assert set(box.evaluate(on_top)) == {"name"}


def test_a_page_that_is_sent_alone_gives_the_latex_and_the_pdfs(visit, extended, tmp_path):
    out = extended.folder / "out"
    page = visit(Path(shutil.copy(out / "index.html", tmp_path)).parent)
    links = page.locator("a").evaluate_all("all => all.map(each => [each.download, each.href])")
    held = {name: base64.b64decode(address.partition(",")[2]) for name, address in links}
    assert len(held) == len(links) == page.locator(".table").count() + 2 * page.locator("img").count() + 2
    written = {path.name: path.read_bytes() for path in out.rglob("*.*")}
    assert {"main.tex", "methods.tex", "refs.bib", *(path.name for path in out.glob("figures/*.pdf"))} <= held.keys()
    for name, content in held.items():
        assert content == written[name] if name in written else f"{{tab:{Path(name).stem}}}".encode() in content
    for section, link, name in (("#results", "LaTeX", "main.tex"), ("#findings", "PDF", "effects.pdf")):
        with page.expect_download() as saved:
            page.locator(section).get_by_role("link", name=link).first.click()
        assert (saved.value.suggested_filename, saved.value.path().read_bytes()) == (name, written[name])


def test_it_lists_the_works_that_it_cites(page):
    cited = set(re.findall(r"[(;] ?(\w+)(?: et al\.| and \w+)?, (\d{4})", page.locator("#methods").inner_text()))
    works = page.locator("#methods li").all_inner_texts()
    assert len(works) == len(cited) > 5
    assert all(any(name in work and f" {year}. " in work for work in works) for name, year in cited)
    assert any(work.startswith("Matt Post. 2018. A Call for Clarity in Reporting BLEU Scores. Proc") for work in works)


def test_every_work_that_can_be_cited_is_listed_without_latex():
    entries = Path(citations.__file__).with_name("refs.bib").read_text(encoding="utf-8")
    text = "\n".join(works := references(entries))
    assert (len(works), re.findall(r"[\\{}]|others", text)) == (entries.count("\n@") + 1, [])
    assert all(name in text for name in ("Maja Popović", "Ondřej Bojar", "Łukasz Kaiser", "Jörg Tiedemann"))


def dropped(**reasons):
    return dropped_cells(Counts(read=0, kept=0, dropped=reasons, dropped_lines={}))[-1]


@pytest.mark.parametrize(
    "rising",
    [
        [dropped(), dropped(leaked=14), dropped(leaked=2, duplicate=126), dropped(empty=1, duplicate=1200)],
        [p_text(0.0002), p_text(0.0011), p_text(0.05), p_text(1)],
        ["-10.50", "−2.00", "+0.00", "9.99 ± 30.00 (1/2)", "10.00 [max 87.5]", "1,200"],
        ["-3.00 to -1.00", "-3.00 to +0.50", "-3.00 to +10.00", "+1.00 to +2.00"],
        ["bytes", "characters", "500", "4k", "32k", "1M", "all"],
        ["none", "1e-05", "0.0003", "0.3"],
        ["chosen", "stopped at 200", "stopped at 1,000"],
        ["12 / 9", "12 / 40", "100 / 1"],
        ["run-2", "run-10"],
    ],
)
def test_a_column_sorts_by_what_its_cells_mean(tabs, rising):
    cells = [each if isinstance(each, Cell) else Cell(each) for each in rising]
    page, script = tabs[0][True], Path(html.__file__).with_name("page.js").read_text(encoding="utf-8")
    lines = [Line(["none"], [Cell("(0/2)")]), *(Line([str(n)], [cell]) for n, cell in enumerate(cells))]
    table = Table(name="", title="", label_headings=["row"], columns=[("value",)], sections=[Section("", lines)])
    page.goto("about:blank")
    page.set_content(f"{html.tables_as_html([table])}<script>{{{script}}}</script>")
    for order in (-1, 1):
        page.get_by_role("button", name="value").dispatch_event("click")
        assert page.locator("tbody th").all_inner_texts() == [*map(str, range(len(cells))[::order]), "none"]


def test_a_heading_sorts_its_column_down_and_up_and_back_with_the_dashes_last(page):
    table = page.locator("#results .scroll table")
    button, orders = table.locator("thead button").nth(3), []  # BLEU for Hindi
    for _ in range(3):
        button.click()
        orders.append(table.locator("tbody th").all_inner_texts())
    assert [order[-2:] for order in orders[::2]] == [["Poor", "Bilingual"], ["Theirs", "Poor"]]
    assert (orders[1][0], orders[1][-1]) == ("Poor", "Bilingual")


def test_rows_stay_in_their_sections_when_sorted_from_the_keyboard(page):
    table = page.locator("#tables .scroll table", has_text="Devanagari script").first
    table.locator("thead button").nth(1).press("Enter")
    assert table.locator("[aria-sort=descending]").inner_text() == "gu→en"
    labels = table.locator("tbody th").all_inner_texts()
    assert labels[::3] == ["original script", "Devanagari script"]
    assert {*labels[1:3]} == {*labels[4:]} == {"120", "characters"}
    for order in (1, -1):
        cells = table.locator("tbody td:nth-of-type(1)").all_inner_texts()
        scores = [float(cell.split()[0]) for cell in cells][::order]
        assert (len(scores), scores[0] > scores[1], scores[2] > scores[3]) == (4, True, True)
        table.locator("thead button").nth(1).press("Enter")


def test_translations_can_be_paged_searched_and_hidden(studied, page):
    browser = page.locator("#translations details").first
    lines, status = browser.locator("tbody th"), browser.locator("output")
    assert (status.inner_text(), browser.get_by_role("button", name="Previous").is_disabled()) == ("1–10 of 40", True)
    for _ in range(3):
        browser.get_by_role("button", name="Next").click()
    assert (lines.first.inner_text(), browser.get_by_role("button", name="Next").is_disabled()) == ("31", True)
    sources = (studied.folder / "test.gu-en.gu").read_text().splitlines()
    browser.get_by_role("searchbox").fill(sources[17])
    assert lines.all_inner_texts() == [str(n) for n, line in enumerate(sources, 1) if sources[17] in line]
    browser.get_by_label("source").uncheck()
    assert (status.inner_text(), browser.locator("thead th:visible").nth(1).inner_text()) == (
        "No sentence fits",
        "reference",
    )


def test_differences_unfold_with_their_marks(page):
    last = page.locator("#differences details", has_text="A is Poor").first
    assert not last.locator("mark").first.is_visible()
    last.locator("summary").click()
    assert [each[:12] for each in last.locator("h4").all_inner_texts()] == [
        "BLEU by sent",
        "Word F-measu",
        "The sentence",
    ]
    assert "no such words" in last.locator("mark").all_inner_texts()


def test_a_search_forgives_spaces_case_and_invisible_characters(visit, wide):
    found = visit(wide).locator("#translations details").first
    for typed, line in (
        (" beza ", "1"),
        ("\u200fBeza\u00a0", "1"),
        ("ઍલન  ઑસ્ટ્રિયા\t", "1"),
        ("elana", "1"),
        (" ", None),
    ):
        found.get_by_role("searchbox").fill(typed)
        assert found.locator("tbody th").all_inner_texts() == ([line] if line else [*map(str, range(1, 11))])


def test_the_controls_agree_with_their_table_after_back_and_reload(visit, wide):
    page = visit(wide, folded=True)
    page.goto(f"{page.url}#translations")
    found = page.locator("#translations details").first

    def back():
        page.goto("about:blank")
        page.go_back()

    for leave in (back, page.reload):
        found.get_by_role("searchbox").fill("Beza")
        found.get_by_label("source").uncheck()
        leave()
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        unfold(page, "body > details")
        assert found.locator("tbody tr").count() == (1 if found.get_by_role("searchbox").input_value() else 10)
        assert found.locator("th", has_text="source").is_visible() == found.get_by_label("source").is_checked()


def test_translations_name_their_seed(page):
    headings = page.locator("#translations details").first.locator("thead th").all_inner_texts()[3:]
    assert {each for each in headings if not each.endswith(", seed 1")} == {"theirs", "poor"} != set(headings)


def test_gujarati_is_spelt_out_and_urdu_runs_from_the_right_even_after_a_latin_word(visit, wide):
    page = visit(wide)
    assert page.locator("#translations small").first.inner_text() == "elana osttriyaa"
    assert "[U+" not in page.content()
    cell = page.locator("#translations td", has_text="BBC").first
    assert cell.evaluate("each => getComputedStyle(each).direction") == "rtl"


def test_a_character_metric_marks_only_the_characters_that_differ_and_so_does_compare(visit, wide):
    cells = visit(wide).locator("#differences td:has(mark)")
    assert {"Be<mark>z</mark>a", "Be<mark>j</mark>a"} <= set(cells.evaluate_all("all => all.map(td => td.innerHTML)"))
    assert "BBC ا<mark>کید</mark>ی زبان" in cells.filter(has_text="BBC").evaluate_all(
        "all => all.map(td => td.innerHTML)"
    )
    for metric, expected in (("bleu", "Be⟦j⟧a"), ("chrf", "Be⟦j⟧a"), ("ter", "⟦Beja⟧")):
        where = {"grid": wide.parent / "grid.yaml", "workspace": wide.parent / "lexgrid-workspace"}
        assert expected in str(lexgrid.compare("right,gu", "misspelt,gu", metric=metric, examples=9, **where))


def test_it_reads_without_scripts(visit, extended):
    page = visit(extended.folder / "out", folded=True, has_script=False)
    assert (page.locator("button, input").count(), page.locator("#results tbody tr:visible").count()) == (0, 4)
    page.get_by_role("heading", name="Translations").click()
    assert page.locator("#translations details").first.locator("tbody tr:visible").count() == 40
