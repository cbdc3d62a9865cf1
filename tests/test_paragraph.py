"""The methods paragraph says what was done, and nothing else."""

import html
import random
import re
from pathlib import Path

import pytest

import naive
import strategies
from mlsupertree import Newick, check, infer, place, score, species_tree
from mlsupertree.citations import BIBTEX, papers
from mlsupertree.commands.declaration import Run
from mlsupertree.methods.registry import METHODS
from mlsupertree.options import checked, flag
from mlsupertree.report import paragraph as methods

EXAMPLES = Path(__file__).parents[1] / "examples"
TREES = Newick("((a,b)90,c,(d,e)60); ((a,b)100,d,(e,f)80); ((a,c)55,b,(e,f)70);")


def text_of(result, folder):
    result.write_report(folder / "r.html")
    return html.unescape(re.search('"paragraph">(.*)</p>', (folder / "r.html").read_text())[1])


def another_value(option):
    if option.kind == "choice":
        return next(choice for choice in option.choices if choice != option.default)
    if option.kind in ("int", "float"):
        return next(
            n for n in (2, 3, option.maximum) if n != option.default and n <= (option.maximum or n)
        )
    return {"flag": True, "names": ["a", "b"]}.get(option.kind, "mine")


@pytest.mark.parametrize("action", [infer, score, species_tree, place, check])
def test_every_declared_option_is_stated_when_it_is_changed(action):
    options = action.command.options
    defaults = checked(options, {})
    for name in options.keys() - {*methods.NO_EFFECT, "scheduler", "resume"}:
        run = Run("", checked(options, {name: another_value(options[name])}), defaults=defaults)
        assert re.findall(r"--[\w-]+", methods.Paragraph.of([], run.record()).text) == [flag(name)]


@pytest.mark.parametrize("action", [infer, score, species_tree, place, check])
def test_each_report_states_the_options_and_steps_of_its_run(tmp_path, action):
    given = {score: "((a,b),c,(d,(e,F)));", place: "((a,b),c,(d,e));"}.get(action)
    given = {"tree": Newick(given)} if given else {}
    result = action(TREES, min_support=65, rename={"f": "F"}, seed=7, rooted=False, **given)
    text = text_of(result, tmp_path)
    assert "2 branches were collapsed for support below 65%" in text and "changed 1 name" in text
    assert {*re.findall(r"--[\w-]+", text)} == {
        *map(flag, ["min_support", "rename", "seed", *given])
    }


@pytest.mark.parametrize(
    ("options", "absent"),
    [
        ({"min_support": 10}, "collapsed"),
        ({"collapse": 0.001}, "collapsed"),
        ({"burnin": 0.5}, "burn-in"),
        ({"largest_group": True}, "largest set"),
        ({"rename": {"zz": "y"}}, "changed"),
        ({"one_vote_per": "tree"}, "shared one vote"),
        ({"threads": 1}, "--"),
        ({"find_outliers": True}, "Outliers were"),
        ({"metric": "quartet", "weighting": "nearby"}, "relative length"),
    ],
)
def test_what_did_not_happen_is_not_told(tmp_path, options, absent):
    assert absent not in text_of(infer(TREES, **options), tmp_path)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"bootstrap": 3, "support": "probability"}, "resampled in 3 bootstrap replicates"),
        ({"runs": 2}, "The best of 2 heuristic searches"),
        ({"start": EXAMPLES / "true.nwk"}, "a given starting tree"),
        ({"ties": True}, "that score."),
        ({"find_rogues": True, "num_samples": 5}, "5 trees were kept"),
        ({"beta": 2}, "at a given beta of 2"),
        ({"outgroup": "Outgroup", "effort": 0.5}, "--outgroup Outgroup --effort 0.5,"),
        ({"weights": [1] * 11 + [2]}, "--weights (given in Python)"),
    ],
)
def test_further_steps_are_told(tmp_path, options, words):
    assert words in text_of(infer(EXAMPLES / "studies.nwk", **options), tmp_path)


def test_merged_copies_are_told(tmp_path):
    result = infer(Newick("(((a,a),b),(c,d));"), multi_copy=True)
    assert "Sister copies of a taxon were merged" in text_of(result, tmp_path)


def test_a_users_text_cites_nothing(tmp_path):
    result = infer(Newick("((a,b),(c,'x@steel2008 y'));"), outgroup="x@steel2008 y")
    assert "--outgroup 'x@steel2008 y'" in text_of(result, tmp_path)


@pytest.mark.parametrize("method", METHODS)
def test_every_criterion_is_described_and_cited(method):
    choice = {"criterion": method.criterion, "metric": method.metric}
    result = infer(Newick("((a,b),(c,d)); ((a,b),(c,e));"), **choice)
    paragraph = methods.tree_methods(result, result.summary)
    assert len(paragraph.papers) > 1
    assert all(paper.in_text in paragraph.text for paper in paragraph.papers)


@pytest.mark.parametrize(
    ("counts", "options", "words"),
    [
        ((10, 11), {"beta": 0.5}, "-59.645 (the log-likelihood, at the given beta of 0.5)"),
        ((2, 0), {}, "0.000 (the log-likelihood, at an infinite beta"),
        ((2, 1), {"bootstrap": 3}, "resampled in 3 bootstrap replicates"),
        ((2, 1), {"bootstrap": 3, "time_limit": 0}, "weighted share of agreement"),
    ],
)
def test_the_exact_likelihood_and_the_bootstrap_are_described(counts, options, words):
    trees = counts[0] * "((a,b),c,(d,(e,f)));" + counts[1] * "((a,b),(c,d),(e,f));"
    result = infer(Newick(trees), exact_likelihood=True, **options)
    text = methods.tree_methods(result, result.summary).text
    assert "including the normalising constant" in text and words in text


def test_a_bound_is_not_reported_as_the_score(tmp_path):
    rng, taxa = random.Random(1), strategies.names(30)
    source, tree = (Newick(naive.text(strategies.random_tree(rng, taxa))) for _ in range(2))
    result = score(source, tree, metric="spr", distance_effort=0)
    result.write_report(tmp_path / "r.html")
    text = (tmp_path / "r.html").read_text()
    assert f"The score is at most {result.score:g}" in text
    assert f"between {result.summary['score_lower']:g} and {result.score:g}" in text


def test_every_entry_of_the_bibliography_is_read():
    assert len(papers()) == BIBTEX.read_text().count("@")
    assert papers()["minh2020"].in_text == "Minh et al. 2020"
    assert papers()["steel2008"].reference == (
        "Steel M, Rodrigo A (2008). Maximum likelihood supertrees. "
        "Systematic Biology 57:243\N{EN DASH}250."
    )
