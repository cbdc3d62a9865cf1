"""No evidence votes twice: samples, frequencies, repeated files and trees, and doubled names."""

import dendropy
import numpy as np
import pytest

import naive
from mlsupertree import InputError, Newick, OptionError, check, compare, infer, species_tree
from mlsupertree.notes import Notes
from mlsupertree.reading import read_profile

AB, AC = "(((a,b),c),d,e);", "(((a,c),b),d,e);"


def read(trees, **options):
    notes = Notes()
    trees = Newick(trees) if isinstance(trees, str) else trees
    return read_profile(trees, options, notes), " ".join(notes.warnings)


def chain(trees, name="STATE_{}", states=range(0, 10**6, 100)):
    lines = (f"tree {name.format(i)} = [&R] {t}\n" for i, t in zip(states, trees, strict=False))
    return f"#NEXUS\nbegin trees;\n{''.join(lines)}end;\n"


def log(trees):
    rows = "".join(f"{10 * i}\t-1.5\t{tree}\n" for i, tree in enumerate(trees))
    return "Iteration\tPosterior\tpsi\n" + rows


@pytest.mark.parametrize(
    "sample",
    [
        chain([AC] * 20),
        chain([AC] * 20, "gen.{}"),
        chain([AC] * 20, "rep.{}"),
        chain([AC] * 20, "gen.{}.{{0}}"),
        chain([AC] * 20, states=[*range(10), *range(8, 18)]),  # resumed from a checkpoint
        log([AC] * 20),
    ],
)
def test_an_mcmc_sample_has_one_vote(sample):
    profile, said = read(sample + AB * 2)
    assert profile.weights.tolist() == [0] * 5 + [1 / 15] * 15 + [1, 1]
    assert profile.studies.tolist() == [0] * 20 + [20, 21]
    assert not said
    assert naive.nested(infer(Newick(sample + AB * 2)).topology) == naive.canonical(AB)
    assert set(read(sample + AB, one_vote_per="tree", burnin=0)[0].weights) == {1}


def test_a_sample_as_objects_or_under_a_key_has_one_vote():
    objects = dendropy.TreeList.get(data=chain([AC] * 4), schema="nexus")
    for sample in objects, {"locus": Newick(chain([AC] * 4))}:
        assert read([sample, Newick(AB)])[0].weights.tolist() == [0] + [1 / 3] * 3 + [1]


def test_a_run_that_has_lost_its_start_loses_no_more():
    assert read(chain([AC] * 4, states=range(5000, 9000, 1000)))[0].weights.tolist() == [0.25] * 4


def test_a_min_support_that_looks_like_a_share_is_an_error():
    with pytest.raises(OptionError, match="give 70"):
        read("(((a,b)0.6,c)0.9,d,e);", min_support=0.7)
    assert read("(((a,b)0,c)0.9,d,e);", min_support=0.01)[0].trees.is_split.sum() == 1


def test_joined_chains_are_several_studies():
    assert read(chain([AC] * 2) * 2 + log([AB] * 2) * 2)[0].studies.tolist() == [
        0, 0, 2, 2, 4, 4, 6, 6
    ]  # fmt: skip
    assert read([Newick(chain([AC] * 2))] * 2)[0].studies.tolist() == [0, 0, 2, 2]
    assert read(chain([AC, AB.replace("e", "f")]))[0].study is None


def test_the_runs_of_one_analysis_share_a_vote_and_each_has_its_burnin(tmp_path):
    for name in "x.run1.t", "x.run2.t", "y.run1.t":
        (tmp_path / name).write_text(chain([AC, AB, AB], "gen.{}") + f"[{name}]")
    profile, said = read(tmp_path, burnin=0.4)
    assert profile.studies.tolist() == [0] * 6 + [6] * 3
    assert profile.weights.tolist() == [0, 0.25, 0.25] * 2 + [0, 0.5, 0.5]
    assert not said


@pytest.mark.parametrize("burnin", [0.29, 29])
def test_burnin_is_a_share_or_a_percentage(burnin):
    profile, _ = read(chain([AC] * 100), burnin=burnin, weights=[3] * 100)
    np.testing.assert_allclose(profile.weights, [0] * 29 + [3 / 71] * 71)
    assert "dropped no tree" in read(AB * 9, burnin=burnin)[1]


def test_files_of_replicates(tmp_path):
    (tmp_path / "a.ufboot").write_text(AC * 4)
    (tmp_path / "b.tre").write_text("[&W 2]" + AB)
    assert "--one-vote-per file" in read(tmp_path)[1]
    profile, said = read(tmp_path, one_vote_per="file")
    assert (profile.weights.tolist(), said) == ([0.25] * 4 + [2], "")
    assert profile.take(np.array([4, 1, 2])).studies.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    "form",
    [
        "[&count=8,probability={0},cumulative_probability=1]",
        "[&U] [&W {0}] [&frequency={0},cumulative_frequency=1.0]",
        "[p = 0.5, P = 1.000] [&W {0}]",
    ],
)
def test_frequencies_are_weights_within_one_study(form):
    shares = [1.0, 0.75, 0.25, 0.5, 0.45]
    profile, _ = read("".join(f"{form.format(share)} {AB}\n" for share in shares), burnin=50)
    assert profile.weights.tolist() == shares
    assert profile.studies.tolist() == [0, 1, 1, 3, 3]


@pytest.mark.parametrize("labels", ["", "90"])
def test_a_longer_sample_gives_no_more_certainty(labels):
    ab, ac = (tree.replace(")", f"){labels}") for tree in (AB, AC))
    sampled = species_tree(Newick(chain([ab] * 50) + chain([ab] * 9) + ac))
    plain = species_tree(Newick(ab + ab + ac))
    np.testing.assert_allclose(sampled.topology.support, plain.topology.support)


def test_resampling_and_counts_take_a_sample_as_one_study():
    sampled, plain = Newick(chain([AC] * 8) + AB * 2), Newick(AC + AB * 2)
    results = [infer(trees, bootstrap=400, threads=1) for trees in (sampled, plain)]
    for column in "gN", "gCF", "supporting", "cannot_tell":
        np.testing.assert_allclose(*(result.branches[column] for result in results))
    # Two or three of three draws are the same one of three studies in 7 of 27 cases.
    assert min(results[0].branches["bootstrap"]) == pytest.approx(20 / 27, abs=0.07)
    tests = [compare(t, candidates=Newick(AB + AC), criterion="mrp") for t in (sampled, plain)]
    assert list(tests[0].table) == list(tests[1].table)


@pytest.mark.parametrize("exact", [False, True])
def test_the_likelihood_of_a_sample_is_the_mean_of_its_trees(exact):
    others = AC + AB * 3 + "((a,b),c,d,e);"
    sampled, plain = (
        infer(Newick(first + others), exact_likelihood=exact, bootstrap=5, threads=1).summary
        for first in (chain([AB] * 30), AB)
    )
    for key in "score", "log_likelihood", "beta":
        assert sampled[key] == pytest.approx(plain[key])


def test_the_bootstrap_ignores_the_order_of_samples():
    parts = [chain([AB, AC, AC]), chain([AB, AB, AC]), chain([AB, AC]), AB, AC]
    first, second = (infer(Newick("".join(p)), bootstrap=30) for p in (parts, parts[::-1]))
    assert first.newick == second.newick


def test_a_file_given_twice_counts_once(tmp_path):
    folder = tmp_path / "trees"
    folder.mkdir()
    (folder / "a.tre").write_text(AB + AC)
    (tmp_path / "link").symlink_to(folder / "a.tre")
    (tmp_path / "list").write_text("other\ttrees/a.tre\n")
    profile, said = read([folder, folder / "a.tre", tmp_path / "link"], manifest=tmp_path / "list")
    assert profile.names == ("a_1", "a_2")
    assert "count once: a.tre, link, other" in said
    (folder / "b.tre").write_text(AB + AC)
    assert "b.tre = a.tre" in read(folder)[1]


def test_a_repeated_tree_is_named():
    tree = "((a:1,b:2){}:3,c:4,(d:5,e:{})80:7);"
    text = tree.format(90, 6) + tree.format(90, 9) + "(e:6,d:5,(c:4,(b:2,a:1):3):7);" + AB * 2
    assert "vote: text_3 = text_1." in read(text)[1]
    assert "again" not in read(chain([tree.format(90, 6)] * 3))[1]


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("Avora_primus", "Avora_primus / Avora_prima"),
        ("NA", "not be taxa: NA"),
        ("95", "not be taxa: 95"),
    ],
)
def test_a_search_warns_of_doubtful_names(name, warning):
    trees = [AB.replace("e", tip) for tip in ("Avora_prima", "Avora_prima", name)]
    (said,) = infer(Newick("".join(trees))).notes.warnings
    assert warning in said


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("_R_Avora_prima", "marked-name"),
        ("Avora_prima%1", "marked-name"),
        ("ROOT", "root-tip"),
        ("MRP_Outgroup", "root-tip"),
    ],
)
def test_a_programs_mark_never_becomes_a_taxon(name, code):
    trees = Newick("".join(AB.replace("e", tip) for tip in ("'Avora prima'", name)))
    with pytest.raises(InputError, match=name) as error:
        infer(trees)
    assert error.value.code == code
    assert error.value.message.startswith(check(trees).notes.warnings[0][:-1])


def test_marks_that_do_no_harm_are_kept():
    assert "_R_e" in infer(Newick(2 * AB.replace("e", "_R_e"))).taxa
    rooted = AB.replace("e", "ROOT")
    assert "ROOT" in infer(Newick(2 * rooted)).taxa
    assert "ROOT" in infer(Newick(rooted + AB), outgroup="ROOT").taxa


def test_marks_can_be_removed():
    assert read("((a%1,b),(a%2,c),(d,e));" + AB, multi_copy=True)[0].taxa == tuple("abcde")
    assert read(AB.replace("a", "_R_a") + AB, taxon_pattern="^(?:_R_)?(.+)")[0].taxa == tuple(
        "abcde"
    )
    assert not read("((1,2),3,(4,outgroup));")[1]
