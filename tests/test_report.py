"""The HTML reports, used in headless Chromium as a reader would use them."""

import os
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import browser
import strategies
from mlsupertree import Newick, check, infer, score
from mlsupertree.trees.newick import newick, quoted

EXAMPLE = Path(__file__).parents[1] / "examples" / "studies.nwk"
MARKUP = ["</script><script>document.title='x'</script>", "<img src=x onerror=alert(1)>", "<!--"]


class Page:
    def __init__(self, driver, path):
        self.driver, self.path = driver, path

    def open(self, result):
        result.write_report(self.path)
        self.driver.get(self.path.as_uri())

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def wait(self, condition):
        return WebDriverWait(self.driver, 30, 0.02).until(lambda _: condition())


@pytest.fixture(scope="module")
def driver():
    started = browser.start()
    if started is None:
        pytest.skip("needs chromium and chromedriver on PATH")
    yield started
    started.quit()


@pytest.fixture
def page(driver, tmp_path):
    """After each test: the page logged no error, and asked for no other file."""
    yield Page(driver, tmp_path / "report.html")
    assert driver.get_log("browser") == []
    assert driver.execute_script("return performance.getEntriesByType('resource')") == []


def test_each_branch_lists_the_inputs_of_the_votes_table(page):
    result = infer(EXAMPLE, outgroup="Outgroup")
    page.open(result)
    assert len(page.texts("#drawing .taxon")) == len(result.taxa)
    shown, heading = set(), ""
    for _ in range(len(result.branches)):
        page.find("#view").send_keys(Keys.ARROW_RIGHT)
        before = (heading, "Select a branch")
        page.wait(lambda before=before: page.texts("#details h3")[0] not in before)
        heading = page.texts("#details h3")[0]
        for verdict, vote in enumerate(["supporting", "rival_1", "rival_2", "conflicting"]):
            names = page.texts(f"[data-verdict='{verdict}'] button")
            shown |= {(heading.split()[1], name, vote) for name in names}
    assert shown == {tuple(row.values()) for row in result.votes.rows()}


def test_a_click_on_a_pie_selects_its_branch_and_an_input_shows_its_taxa(page):
    trees = {"yes": "((a,b),(c,d));", "also": "((a,b),(c,d));", "no": "((a,c),(b,d));"}
    page.open(infer({name: Newick(text) for name, text in trees.items()}))
    ActionChains(page.driver).click(page.find("#drawing .slice1")).perform()
    assert page.wait(lambda: page.texts("[data-verdict='0'] button")) == ["yes", "also"]
    assert page.texts("#details button")[2:] == page.texts("#worst button") == ["no"]

    result = infer(EXAMPLE)
    page.open(result)
    page.find("#worst button").click()
    page.wait(page.find("#shown").is_displayed)
    worst = result.profile.trees[result.worst_inputs[0]]
    held = {name.replace(" ", "_") for name in page.texts("#drawing .taxon:not(.faint)")}
    assert held == {worst.taxa[taxon] for taxon in worst.tips}
    before = page.find("#drawing .lines").get_attribute("d")
    page.find("#lengths").click()
    assert page.find("#drawing .lines").get_attribute("d") != before


def test_search_and_zoom_in_a_large_tree(page):
    tree = Newick(newick(strategies.ladder(2000)))
    page.open(score(tree, tree))
    assert "t1234" not in page.texts("#drawing .taxon")
    page.find("#search").send_keys("T123")
    assert page.find("#matches").text == "1 of 10"
    page.find("#search").send_keys(Keys.ENTER)
    assert page.find("#matches").text == "2 of 10"
    readable = page.texts("#drawing .taxon")
    assert "t1234" in readable
    assert float(page.find("#drawing").get_attribute("font-size")) > 12
    page.find("#zoom-in").click()
    assert set(page.texts("#drawing .taxon")) < set(readable)
    page.find("#zoom-fit").click()
    assert page.find("#sheet").size["height"] <= page.find("#view").size["height"] + 1
    page.find("#search").send_keys("x")
    assert page.find("#matches").text == "No such taxon"


@pytest.mark.parametrize("action", [infer, check])
def test_names_stay_text(page, action):
    a, b, c = map(quoted, MARKUP)
    texts = [f"(({a},{b}),{c},(d,e));"] * 2 + [f"(({a},d),{c},({b},(e,'{{{{7*7}}}}')));"]
    page.open(action({name: Newick(text) for name, text in zip(MARKUP, texts, strict=True)}))
    assert page.driver.title.endswith(("6 taxa", "3 trees"))
    assert len(page.texts("img")) == 1
    assert set(page.texts(".occupancy li")) == set(MARKUP)
    assert "{{7*7}}" in page.find("body").text
    if action is infer:
        assert set(MARKUP) < set(page.texts("#drawing .taxon"))
        page.find("#view").send_keys(Keys.ARROW_RIGHT)
        assert set(page.wait(lambda: page.texts("#details button"))) <= set(MARKUP)


def test_the_page_tells_the_run_and_not_the_machine(page):
    result = infer(EXAMPLE, seed=12345, min_support=5)
    page.open(result)
    text = page.find("body").text
    assert page.texts("#warnings li") == result.notes.warnings != []
    assert result.summary["inputs"][0]["sha256"] in text.replace("\n", "")
    for words in "seed 12345", "Steel & Rodrigo 2008", "Maximum likelihood supertrees", "start":
        assert words in text
    assert os.fspath(EXAMPLE.parent) not in page.path.read_text()
