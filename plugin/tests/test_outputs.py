"""Every output of every command is an artifact of its own, or is in the run's record."""

import pandas as pd
import pytest
from helpers import EXAMPLES, WRAPPERS, column, exported, phylogeny, run, tree_set
from qiime2 import Artifact, Metadata

from mlsupertree.commands import COMMANDS, declared_command
from q2_mlsupertree.declarations import files_of

# The outputs that stand in an artifact of another name. The main one is always the first artifact.
ELSEWHERE = {"column_weights": "matrix", "name_table": "matrix"}


def trees(name):
    return tree_set((WRAPPERS / name).read_text())


@pytest.fixture(scope="module")
def runs(markers, taxonomy):
    """For each command, the runs that between them can make all its outputs."""
    calibration = Metadata(pd.DataFrame({"age": [20]}, pd.Index(["One"], name="id")))
    shown = {"votes": True, "plots": True, "clades": column({"a": "pair", "b": "pair"})}
    dated = {"taxonomy": taxonomy, "root": "dates", **shown}
    searched = {"ties": True, "bootstrap": 2, "find_outliers": True}
    sampled = {"num_samples": 2, "find_rogues": True}
    flow = {"metric": "quartet", "find_gene_flow": True}
    spr = {"metric": "spr", "extend": True}
    tree = phylogeny("(((a,b),(c,d)),(e,f));", "Rooted")
    published = phylogeny((WRAPPERS / "published.nwk").read_text())
    genes = Artifact.import_data("AlignmentSet", EXAMPLES / "genes")
    chronograms = trees("dated.nwk")
    return {
        "infer": [
            ("infer", [chronograms], dated | searched | sampled),
            ("infer", [markers], flow),
            ("infer", [markers], spr),
        ],
        "species-tree": [
            (
                "species_tree",
                [chronograms],
                {**dated, **searched, "root": "inputs", "calibrations": calibration}
                | {"find_gene_flow": True},
            ),
            (
                "species_tree",
                [trees("families.nwk")],
                {"taxon_pattern": "(.)_", "copies": "paralogs"},
            ),
        ],
        "score": [("score", [chronograms, tree], dated | each) for each in (flow, spr)],
        "place": [("place", [trees("contaminated.nwk"), published], {})],
        "compare": [("compare", [chronograms], {"clade": ["a", "c"], "resamples": 100})],
        "check": [("clean", [markers], {"find_outliers": True})],
        "mrp-matrix": [("mrp_matrix", [markers], {})],
        "gene-trees": [("gene_trees", [], {"alignment_set": genes})],
        "simulate": [("simulate_alignments", [], {"taxa": 5, "model": "coalescent-cfn"})],
        "consistency": [
            ("consistency", [], {"experiment": "mrp", "sizes": ["5"], "replicates": 1})
        ],
    }


@pytest.mark.parametrize("name", COMMANDS)
def test_the_actions_give_every_output_of_their_command(runs, name):
    given = {"output"}
    for action, inputs, parameters in runs[name]:
        results = run(action, *inputs, **parameters)
        stems = {file.stem for file in exported(results.record).iterdir()}
        given |= {output for output, file in files_of(name).items() if file.stem in stems}
        given |= {*results._fields}
    declared = {output.name for output in declared_command(name).outputs}
    assert {ELSEWHERE.get(output, output) for output in declared} - given == set()
