"""The HTML reports, used in headless browsers as a reader would use them."""

import os
import random
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import browser
import naive
import strategies
from mlsupertree import Newick, check, infer, place, score, species_tree
from mlsupertree.report import evidence
from mlsupertree.trees.newick import newick, quoted
from mlsupertree.trees.tree import ROOT

EXAMPLES = Path(__file__).parents[1] / "examples"
EXAMPLE = EXAMPLES / "studies.nwk"
MARKUP = ["</script><script>document.title='x'</script>", "<img src=x onerror=alert(1)>", "<!--"]
BOTH = pytest.mark.parametrize("page", ["chromium", "firefox"], indirect=True)


class Page:
    def __init__(self, driver, path, downloads):
        self.driver, self.path, self.downloads = driver, path, downloads

    def open(self, result):
        result.write_report(self.path)
        self.driver.get("about:blank")
        self.driver.get(self.path.as_uri())

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression):
        script = f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})"
        return self.driver.execute_script(script, selector)

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def wait(self, condition):
        return WebDriverWait(self.driver, 30, 0.02).until(lambda _: condition())

    def heading(self, text):
        self.wait(lambda: text in self.texts("#details h3"))

    def saved(self, button, name):
        (path := self.downloads / name).unlink(missing_ok=True)
        self.find(button).click()
        self.wait(lambda: path.exists() and path.stat().st_size)
        return path


@pytest.fixture(scope="module")
def drivers(tmp_path_factory):
    started = {}
    yield started, tmp_path_factory.mktemp("downloads")
    for driver in filter(None, started.values()):
        driver.quit()


@pytest.fixture
def page(request, drivers, tmp_path):
    """After each test: the page logged no error, and asked for no other file."""
    name, (started, downloads) = getattr(request, "param", "chromium"), drivers
    if name not in started:
        started[name] = browser.start(name, downloads)
    if (driver := started[name]) is None:
        pytest.skip(f"needs {name} and its driver on PATH")
    yield Page(driver, tmp_path / "report.html", downloads)
    assert name == "firefox" or driver.get_log("browser") == []
    assert driver.execute_script("return performance.getEntriesByType('resource')") == []


def test_each_branch_lists_the_source_trees_of_the_votes_table(page):
    result = infer(EXAMPLE, outgroup="Outgroup")
    page.open(result)
    assert len(page.texts("#drawing .taxon")) == len(result.taxa)
    shown, heading = set(), "Choose a branch"
    for _ in range(len(result.branches)):
        page.find("#view").send_keys(Keys.ARROW_DOWN)
        page.wait(lambda before=heading: page.texts("#details h3")[0] != before)
        heading = page.texts("#details h3")[0]
        for verdict, vote in enumerate(["supporting", "rival_1", "rival_2", "conflicting"]):
            names = page.texts(f"[data-verdict='{verdict}'] button")
            shown |= {(heading.split()[1], name, vote) for name in names}
    assert shown == {tuple(row.values()) for row in result.votes.rows()}


@BOTH
def test_doubtful_branches_are_counted_listed_drawn_and_linked(page):
    result = infer(EXAMPLE)
    doubtful = sorted((row["support"], row["branch"]) for row in result.branches)
    doubtful = [name for support, name in doubtful if support < 0.95]
    page.open(result)
    assert page.texts("#findings li")[0].startswith(f"{len(doubtful)} of 17 branches")
    assert page.texts("#doubtful td:first-child") == doubtful
    assert len(page.texts("#drawing .low")) == len(doubtful) > 0
    page.find("#findings a").click()
    page.heading(f"Branch {doubtful[0]}")
    assert page.driver.switch_to.active_element == page.find("#view")


def test_rogues_ties_outliers_flow_and_samples_lead_into_the_tree(page):
    ladder = "((a,b),(c,(d,(e,(f,(g,(h,(i,(j,(k,(l,m)))))))))));"
    loose = Newick(6 * ladder + "(x,a,(l,m));")
    torn = Newick(6 * ladder + ladder.replace("c", "(c,x)") + ladder.replace("k", "(k,x)"))
    for result, section in (
        (infer(loose, ties=True), "ties"),
        (infer(torn, find_rogues=True), "rogues"),
        (species_tree(EXAMPLES / "contaminated.nwk", find_outliers=True), "outliers"),
        (species_tree(EXAMPLES / "hybrid.nwk", find_gene_flow=True), "gene-flow"),
        (place(EXAMPLES / "markers", EXAMPLES / "published.nwk"), "sure"),
    ):
        page.open(result)
        link = page.find(f"#findings li:has([href='#{section}']) a")
        link.click()
        page.heading(link.text.split(" and ")[0])
        assert page.texts("#drawing .flow-name" if "flow" in section else "#drawing .tag")


def test_a_click_on_a_pie_lists_each_study_once(page):
    sample = Newick("((a,b),(c,d));" * 3 + "((a,c),(b,d));")
    page.open(infer({"run": sample, "also": Newick("((a,b),(c,d));")}, one_vote_per="file"))
    ActionChains(page.driver).click(page.find("#drawing .slice1")).perform()
    names = page.wait(lambda: page.texts("[data-verdict='0'] button"))
    assert names == ["run_1 and 3 more (75%)", "also"]
    assert page.texts("[data-verdict='0'] h4") == ["Support it: A with B (1.8)"]
    assert page.texts("#fit td a") == ["run_1 and 3 more"]


@pytest.mark.parametrize(("rooted", "polytomies"), [(False, 0), (True, 0.3), (False, 0.3)])
def test_a_source_tree_shows_its_taxa_and_every_conflict(page, rooted, polytomies):
    rng, taxa = random.Random(3), strategies.names(14)
    truth = strategies.random_tree(rng, taxa)
    sources = strategies.random_sources(rng, taxa, 6, polytomies=polytomies, truth=truth, moves=2)
    given = Newick(naive.text(strategies.collapsed(rng, truth, polytomies)))
    result = score(Newick("".join(map(naive.text, sources))), given, rooted=rooted)
    page.open(result)
    links = page.driver.find_elements(By.CSS_SELECTOR, "#fit td a")
    assert len(links) == (result.split_counts.contradicted > 0).sum() > 2
    for link in links:
        source = result.profile.trees[result.profile.names.index(link.text)]
        link.click()
        page.heading(link.text)
        held = naive.leaves(source)
        assert set(page.texts("#drawing .taxon:not(.faint)")) == held - {ROOT}
        pruned = naive.restrict(result.topology, held)
        own, theirs = naive.splits(pruned), naive.splits(source)
        conflicts = [a for a in own if not all(naive.compatible(a, b) for b in theirs)]
        assert len(page.texts("#disputes li")) == len(conflicts)
        assert page.texts("#drawing .against")
        for names in page.each("#disputes div", "[...e.children].map((b) => b.textContent)"):
            a, c, b, d = [*names, ROOT][:4]
            assert parts(theirs, {a, c}, {b, d}) and parts(own, {a, b}, {c, d})


def parts(splits, one, other):
    return any(one <= a and other <= b for split in splits for a, b in ([*split], [*split][::-1]))


def test_a_large_page_keeps_the_source_trees_that_fit_worst(page, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_NODES", 25)
    result = infer(EXAMPLE)
    page.open(result)
    page.find("#fit td a").click()
    page.heading(result.profile.names[result.worst_inputs[0]])
    page.find("#disputes button").click()
    page.wait(lambda: "names only the source trees that fit worst" in page.find("#details").text)


@BOTH
def test_search_keys_and_zoom_in_a_large_tree(page):
    tree = Newick(newick(strategies.ladder(2000)))
    page.open(score(tree, tree, metric="quartet"))
    assert "t1234" not in page.texts("#drawing .taxon")
    page.find("#search").send_keys("T123", Keys.ENTER)
    assert page.find("#matches").text == "2 of 10"
    page.wait(lambda: len(page.texts("#details h3")) == 2)
    branch = page.texts("#details h3")[1]
    page.find("#search").send_keys(Keys.ARROW_DOWN)
    page.driver.switch_to.active_element.send_keys(Keys.ARROW_LEFT)
    page.wait(lambda: page.texts("#details h3") == [branch])
    readable = page.texts("#drawing .taxon")
    assert "t1234" in readable
    page.find("#zoom-in").click()
    assert set(page.texts("#drawing .taxon")) < set(readable)
    page.find("#zoom-fit").click()
    assert page.find("#sheet").size["height"] <= page.find("#view").size["height"] + 1
    page.find("#search").send_keys("x")
    assert page.find("#matches").text == "No such name"


def test_print_and_a_narrow_screen_keep_whole_names(page):
    names = [f"Abcdefghijklmnop_qrstuvwxyz{at}" for at in range(130)]
    tree = Newick(naive.text(strategies.random_tree(random.Random(1), names)))
    page.open(score(tree, tree, metric="quartet"))
    page.driver.execute_script("dispatchEvent(new Event('beforeprint'))")
    assert sorted(page.texts("#printed .taxon")) == sorted(n.replace("_", " ") for n in names)
    phone = {"width": 390, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        page.driver.refresh()
        page.find("#findings a").click()
        page.wait(lambda: "Branch" in page.texts("#details h3")[0])
        assert page.each("html", "e.scrollWidth") == [390]
        assert max(page.each("#drawing .taxon", "e.getBoundingClientRect().right")) < 390
        assert "…" not in "".join(page.texts("#drawing .taxon"))
        tops = page.each("#drawing .chosen, #details h3", "e.getBoundingClientRect().top")
        assert 0 < tops[0] < tops[1] < 600
    finally:
        page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def marked_up(action):
    a, b, c = map(quoted, MARKUP)
    texts = [f"(({a},{b}),{c},(d,e));"] * 2 + [f"(({a},d),{c},({b},(e,'{{{{7*7}}}}')));"]
    given = {"tree": Newick(f"(({a},d),{c},e);")} if action is place else {}
    return action({name: Newick(text) for name, text in zip(MARKUP, texts, strict=True)}, **given)


@pytest.mark.parametrize("action", [infer, check, place])
def test_names_stay_text(page, action):
    page.open(marked_up(action))
    assert page.driver.title.endswith(("6 taxa", "3 trees", "2 samples"))
    assert len(page.texts("img")) == (action is not place)
    assert all(name in page.find("body").text for name in [*MARKUP, "{{7*7}}"])


@BOTH
def test_what_is_saved_is_whole_and_keeps_names_as_text(page):
    page.open(result := marked_up(infer))
    assert page.saved("#save-newick", "tree.nwk").read_text() == result.newick + "\n"
    page.find("#fit td a").click()
    page.heading(MARKUP[2])
    picture = ElementTree.parse(page.saved("#save-svg", "tree.svg"))
    assert {*MARKUP, f"Showing {MARKUP[2]}:"} < {node.text for node in picture.iter()}
    tags = {node.tag.partition("}")[2] for node in picture.iter()}
    assert tags == {"svg", "style", "rect", "path", "text"}
    assert Image.open(page.saved("#save-png", "tree.png")).width == 1800


def test_the_page_tells_the_run_and_not_the_machine(page):
    result = infer(EXAMPLE, seed=12345, min_support=5)
    page.open(result)
    text = page.find("body").text
    assert page.texts("#warnings li") == result.notes.warnings != []
    assert result.summary["inputs"][0]["sha256"] in text.replace("\n", "")
    for words in "seed 12345", "Steel & Rodrigo 2008", "Maximum likelihood supertrees", "start":
        assert words in text
    assert os.fspath(EXAMPLES) not in page.path.read_text()
    before = page.find("#drawing .lines").get_attribute("d")
    page.find("#lengths").click()
    assert page.find("#drawing .lines").get_attribute("d") != before
