"""index.html in Chromium, with its script and without."""

import pytest

from tests.support.programs import browser_page
from tests.support.project import MARKUP


@pytest.fixture(scope="module")
def opened(extended):
    with browser_page() as page:
        yield page, (extended.folder / "out/index.html").as_uri()


@pytest.fixture
def page(opened):
    (page, address), problems = opened, []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.goto(address)
    yield page
    assert problems == []


def test_it_opens_with_the_main_table_and_the_forest_plot_and_states_each_caveat_once(page):
    first = page.locator("section").first
    assert first.locator("tbody th").all_inner_texts() == ["Bilingual", MARKUP, "Theirs", "Poor"]
    assert first.locator("img").get_attribute("alt").startswith("The effect of each choice")
    text = page.locator("body").text_content()
    caveats = (
        "stopped at max_updates",
        "that the vocabulary lacks",
        "sacreBLEU signature (bleu)",
        "is not known",
    )
    assert [text.count(caveat) for caveat in caveats] == [1] * 4


def test_a_heading_sorts_its_column_down_and_up_and_back_with_the_dashes_last(page):
    table = page.locator("#results table")
    button, orders = table.locator("thead button").nth(3), []  # BLEU for Hindi
    for _ in range(3):
        button.click()
        orders.append(table.locator("tbody th").all_inner_texts())
    assert [order[-2:] for order in orders[::2]] == [["Poor", "Bilingual"], ["Theirs", "Poor"]]
    assert (orders[1][0], orders[1][-1]) == ("Poor", "Bilingual")


def test_rows_stay_in_their_sections_when_sorted_from_the_keyboard(page):
    table = page.locator("#tables table", has_text="Devanagari script").first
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


def test_it_reads_without_scripts(opened):
    page = opened[0].context.browser.new_page(java_script_enabled=False)
    page.goto(opened[1])
    assert (page.locator("button, input").count(), page.locator("#results tbody tr").count()) == (0, 4)
    assert page.locator("#translations details").first.locator("tbody tr:visible").count() == 40
