"""Runs the manual's tutorial through the `qiime` command."""

import re
import runpy
import subprocess

import pytest
import skbio
from helpers import ACTIONS, EXAMPLES, IS_CURRENT, PROJECT, command, plain, text
from qiime2 import Artifact, Visualization
from skbio.diversity import beta_diversity

from q2_mlsupertree.declarations import options_of

PAGE = (PROJECT / "docs" / "reference" / "qiime2.md").read_text()
TUTORIAL = (PROJECT / "docs" / "tutorials" / "unifrac.md").read_text()
SCRIPT = runpy.run_path(str(PROJECT / "scripts" / "tutorials.py"))


def shell(line, folder):
    return subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    # Only Debian's stack has q2-diversity-lib.
    steps = TUTORIAL.partition("## 4. Compute UniFrac")[0] if IS_CURRENT else TUTORIAL
    shown = steps + PAGE
    assert SCRIPT["as_shown"](shown, SCRIPT["followed"](shown, folder)).split() == shown.split()
    assert SCRIPT["pictures"](shown, folder)
    return folder


def load(folder, name):
    return Artifact.load(str(folder / name))


def test_the_trees_are_those_of_the_command(folder):
    markers = EXAMPLES / "markers"
    weights = folder / "weights.tsv"
    weights.write_text((EXAMPLES / "markers.tsv").read_text().replace("kilobases", "weight"))
    weighted = command("species-tree", markers, "--auto-root", "--weights", weights)
    assert plain(load(folder, "genomes/tree.qza")) == weighted
    rooted = command("infer", markers, "--outgroup=MAG_8", "--bootstrap=100", "--ties")
    assert plain(load(folder, "supertree/tree.qza")) == rooted
    assert str(load(folder, "supertree/tree.qza").type) == "Phylogeny[Rooted]"
    assert len(list(load(folder, "species/tree.qza").view(skbio.TreeNode).tips())) == 20
    assert len((folder / "replicates.nwk").read_text().splitlines()) == 100
    assert "8 taxa" in text(Visualization.load(str(folder / "check.qzv")), "index.html")


@pytest.mark.skipif(IS_CURRENT, reason="only Debian's stack has q2-diversity-lib")
def test_unifrac_of_q2_diversity_lib_is_that_of_scikit_bio(folder):
    import pandas as pd

    counts = load(folder, "table.qza").view(pd.DataFrame)
    tree = load(folder, "genomes/tree.qza").view(skbio.TreeNode)
    expected = beta_diversity("weighted_unifrac", counts.values, otu_ids=counts.columns, tree=tree)
    found = load(folder, "unifrac.qza").view(skbio.DistanceMatrix)
    assert found.data == pytest.approx(expected.data, abs=1e-6)
    assert found["gut_1", "gut_2"] == found.condensed_form().min() > 0


def test_lists_of_artifacts_and_refusals(folder):
    for name in "rpoB", "recA":
        path = EXAMPLES / "markers" / f"{name}.nwk"
        Artifact.import_data("Phylogeny[Unrooted]", path).save(str(folder / f"{name}.qza"))
    done = shell(
        "qiime mlsupertree diversity-tree --i-phylogenies rpoB.qza recA.qza --p-names rpoB recA "
        "--p-root outgroup --p-outgroup MAG_9 --output-dir refused",
        folder,
    )
    assert done.returncode == 1 and "Did you mean MAG_" in " ".join(done.stderr.split())
    assert not (folder / "refused").exists()


def test_every_action_has_help_with_its_example():
    from click.testing import CliRunner
    from q2cli.__main__ import qiime

    for name in ACTIONS:
        spelling = name.replace("_", "-")
        result = CliRunner().invoke(qiime, ["mlsupertree", spelling, "--help"])
        assert result.exit_code == 0, result.output
        assert f"  qiime mlsupertree {spelling} \\" in result.output
        assert f"`{spelling}`" in PAGE


def test_the_reference_says_which_options_have_other_names():
    page = (PROJECT / "docs" / "reference" / "options.md").read_text()
    entries = re.findall(r"(?ms)^### `--([a-z-]+)`(.*?)(?=^#|\Z)", page)
    noted = {name.replace("-", "_") for name, text in entries if re.search(r"QIIME\s2:", text)}
    lacking = set()
    for name in ACTIONS.keys() & {
        "infer",
        "species_tree",
        "score",
        "compare",
        "place",
        "gene_trees",
    }:
        signature = ACTIONS[name].signature
        lacking |= options_of(name.replace("_", "-")).keys() - {
            *signature.inputs,
            *signature.parameters,
        }
    assert lacking == noted
