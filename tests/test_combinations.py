"""Where features meet."""

from pathlib import Path

import pytest

from mlsupertree import InputError, Newick, OptionError, infer, score, species_tree
from mlsupertree.report.paragraph import tree_methods

EXAMPLES = Path(__file__).parents[1] / "examples"
STUDIES = EXAMPLES / "studies.nwk"


def test_one_genus_and_its_outgroup_are_completed(tmp_path):
    species = [f"Avora {name}" for name in ("prima", "secunda", "tertia", "nova")]
    rows = [f"{name.split()[0]}\t{name}\n" for name in [*species, "Belmix minor"]]
    (taxonomy := tmp_path / "taxonomy.tsv").write_text("genus\tspecies\n" + "".join(rows))
    study = Newick("((Avora_prima,Avora_secunda),Avora_tertia,Belmix_minor);")
    result = infer(study, taxonomy=taxonomy, complete=True, outgroup="Belmix_minor")
    assert "Avora_nova" in result.taxa
    assert (result.score, result.summary["taxonomy"]["broken"]) == (0, [])


def test_clades_may_each_name_a_taxon_that_the_trees_lack(tmp_path):
    (clades := tmp_path / "clades.tsv").write_text(
        "clade\ttaxa\nX\tAvora_prima,Avora_secunda,Avora_nova\nY\tGolpa_nova,Golpa_lata,Golpa_parva\n"
    )
    result = species_tree(STUDIES, clades=clades)
    assert list(result.clade_votes["clade"]) == ["X", "Y"]
    assert any(text.endswith(": Avora_nova, Golpa_nova.") for text in result.notes.warnings)


def test_a_stopped_run_says_why_it_has_no_samples(tmp_path):
    result = infer(STUDIES, criterion="bayes", num_samples=5, time_limit=0)
    with pytest.raises(OptionError, match="cut short"):
        result.write_samples(tmp_path / "samples.nwk")
    with pytest.raises(OptionError, match="run with `find_rogues`"):
        result.write_rogues(tmp_path / "rogues.tsv")
    assert "stopped early" in tree_methods(result, result.summary).text


def test_calibrations_exclude_coalescent_units():
    calibrations = EXAMPLES / "calibrations.tsv"
    with pytest.raises(OptionError, match="lengths in time"):
        species_tree(STUDIES, lengths="coalescent", outgroup="Outgroup", calibrations=calibrations)


def test_the_calibration_of_a_merged_clade_makes_no_fossil():
    calibrations = [("Avora,Outgroup", 60), ("Dunmar", 12), ("Golpa_lata,Golpa_parva", 5)]
    result = infer(
        STUDIES,
        taxonomy=EXAMPLES / "taxonomy.tsv",
        rank="genus",
        outgroup="Outgroup",
        calibrations=calibrations,
    )
    dating = result.summary["dating"]
    assert (dating["root_age"], dating["extinct_taxa"]) == (pytest.approx(60), [])
    assert any("one tip: Dunmar, Golpa" in text for text in result.notes.warnings)


@pytest.mark.parametrize(("outgroup", "warned"), [("Outgroup", False), ("Avora_prima", True)])
def test_an_outgroup_that_the_dates_contradict_is_pointed_out(outgroup, warned):
    warnings = infer(EXAMPLES / "dated.nwk", outgroup=outgroup).notes.warnings
    assert any("not rooted on the --outgroup" in text for text in warnings) == warned


def test_the_methods_name_the_constraint_and_the_shared_votes():
    constraint = Newick("((Avora_prima,Outgroup),Golpa_lata,Belmix_major);")
    result = infer(STUDIES, constraint=constraint, groups={"studies_1": "x", "studies_2": "x"})
    text = tree_methods(result, result.summary).text
    assert "posterior probability, given the constraint, under" in text
    assert "had 11 independent votes" in text


def test_the_score_is_not_blamed_for_a_group_that_the_root_breaks():
    result = infer(STUDIES, taxonomy=EXAMPLES / "taxonomy.tsv", outgroup="Avora_prima")
    assert "Avora" in result.summary["taxonomy"]["broken"]
    assert not any("best score breaks" in text for text in result.notes.warnings)


def test_a_contracted_group_is_not_broken():
    taxonomy = EXAMPLES / "taxonomy.tsv"
    result = infer(STUDIES, taxonomy=taxonomy, outgroup="Outgroup", support="agreement", collapse=1)
    assert "Avoriformes" not in result.named_tree.node_columns["name"]
    assert list(result.broken_taxa["taxon"]) == result.summary["taxonomy"]["broken"]


def test_a_tree_is_not_scored_against_no_weight():
    with pytest.raises(InputError, match="weight 0"):
        score(STUDIES, tree=EXAMPLES / "true.nwk", weights=[0] * 12)
