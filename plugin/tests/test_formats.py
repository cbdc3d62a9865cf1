"""What can be imported, what is refused, and the views of each type."""

import gzip
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES, column, exported, frame, imported, run, summary, text, tree_set
from qiime2 import Artifact, Metadata
from qiime2.plugin import ValidationError

from q2_mlsupertree.formats import MATRIX_SUFFIXES, TreeFileFormat, TreeSetV1DirectoryFormat

QUARTET = "((a,b),(c,d));\n"


def names(trees):
    return list(frame(run("clean", trees).sources)["tree"])


def test_trees_are_named_as_the_command_names_them(tmp_path, studies):
    (tmp_path / "locus10.tre").write_text(QUARTET)
    (tmp_path / "locus2.nwk.gz").write_bytes(gzip.compress(2 * QUARTET.encode()))
    (tmp_path / "paper.nex").write_text(
        f"#NEXUS\nbegin trees; tree fig3 = {QUARTET} end;", "utf-16"
    )
    trees = Artifact.import_data("TreeSet", tmp_path)
    assert names(trees) == ["locus2_1", "locus2_2", "locus10", "fig3"]
    assert len(list(tmp_path.iterdir())) == 3
    assert names(studies) == [f"studies_{number}" for number in range(1, 13)]
    assert str(trees.view(TreeFileFormat).path.read_text()) == 4 * QUARTET


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no trees"),
        (">a\nACGT\n", "not a tree"),
        (QUARTET + "((a,b),(c,d);\n", "line 2"),
        (20_000 * QUARTET + "((a,),(c,d));\n", "line 20001: a tip has no name"),
    ],
    ids=["empty", "fasta", "unclosed", "late"],
)
def test_bad_trees_are_refused_at_import(tmp_path, content, cause):
    with pytest.raises(ValidationError, match=cause):
        tree_set(content)
    (tmp_path / "good.nwk").write_text(QUARTET)
    (tmp_path / "other.nwk").write_text(content)
    with pytest.raises(ValidationError, match=cause):
        Artifact.import_data("TreeSet", tmp_path)


def test_of_many_files_only_the_first_are_read_at_each_use_and_all_at_import(tmp_path):
    for number in range(30):
        (tmp_path / f"gene{number:02}.nwk").write_text(QUARTET)
    (tmp_path / "gene29.nwk").write_text("((a,),(c,d));")
    TreeSetV1DirectoryFormat(tmp_path, mode="r").validate("min")
    with pytest.raises(ValidationError, match="gene29"):
        Artifact.import_data("TreeSet", tmp_path)
    (tmp_path / "gene29.nwk").rename(tmp_path / "gene03.nwk")
    with pytest.raises(ValidationError, match="gene03"):
        TreeSetV1DirectoryFormat(tmp_path, mode="r").validate("min")


def test_a_subfolder_is_refused_and_not_skipped(tmp_path):
    shutil.copytree(EXAMPLES / "markers", tmp_path / "more")
    (tmp_path / "good.nwk").write_text(QUARTET)
    with pytest.raises(ValidationError, match="Unrecognized file"):
        Artifact.import_data("TreeSet", tmp_path)


def test_files_that_are_skipped_are_named(tmp_path):
    for name in "good.nwk", "good.nwk~", ".DS_Store":
        (tmp_path / name).write_text(QUARTET)
    with pytest.warns(UserWarning, match="hidden files and backups: .DS_Store, good.nwk~"):
        assert names(Artifact.import_data("TreeSet", tmp_path)) == ["good"]


def test_a_hidden_file_imports_under_a_visible_name():
    assert names(imported("TreeSet", QUARTET, "TreeFileFormat", ".draft.nwk")) == ["draft"]


def test_ragged_alignments_are_refused_at_import():
    with pytest.raises(ValidationError, match="rbcL"):
        imported("AlignmentSet", ">a\nACGT\n>b\nACG\n", "AlignmentFileFormat", "rbcL.fasta")


def test_tables_are_metadata_with_names_unchanged():
    tree = "((007,NA),('=1+1',d),e);\n"
    found = run("infer", tree_set("".join(f"'{n}' = {tree}" for n in ("01", "NA", "=A1"))))
    sources = found.sources.view(Metadata)
    assert sources.ids == ("01", "NA", "=A1")
    assert sources.get_column("rf_distance").to_series().tolist() == [0, 0, 0]
    branches = found.branches.view(Metadata)
    assert branches.columns["support"].type == "numeric"
    corners = branches.to_dataframe().filter(like="taxon_")
    assert set(corners.to_numpy().ravel()) == {"007", "NA", "=1+1", "d", "e"}
    assert "\n'=A1\t" in text(found.sources, "table.tsv")  # A spreadsheet must not run it.


def test_overlaps_have_names_as_text_and_counts_as_numbers():
    content = "tree_a\ttree_b\ttaxa_a\ttaxa_b\n01\t02\t5\t6\n"
    found = frame(imported("SupertreeTable", content, name="table.tsv"))
    assert found.to_numpy().tolist() == [["01", "02", 5, 6]]


def test_a_table_of_one_run_can_weigh_the_next(studies):
    weights = run("infer", studies).sources.view(Metadata).get_column("taxa")
    found = frame(run("infer", studies, weights=weights).sources)
    assert found["weight"].tolist() == found["taxa"].tolist()


def test_tables_without_ids_or_rows():
    def table(content):
        return imported("SupertreeTable", content, name="table.tsv")

    repeats = table("branch\tbeta\nb1\tinf\nb1\t2\n").view(Metadata).to_dataframe()
    assert repeats.to_dict("index") == {
        "1": {"branch": "b1", "beta": "inf"},
        "2": {"branch": "b1", "beta": "2.0"},
    }
    with pytest.raises(ValueError, match="no rows"):
        table("a\tb\n").view(Metadata)
    with pytest.raises(ValidationError, match="Line 3 has 1 cells for 2"):
        table("a\tb\n1\t2\n3\n")
    with pytest.raises(ValidationError, match="two or more"):
        table("a,b\n")


@pytest.mark.parametrize("rooted", [False, True])
@pytest.mark.parametrize("form", MATRIX_SUFFIXES)
def test_every_matrix_validates_and_has_one_view(form, rooted):
    trees = tree_set("((('it''s, a 1',10),01),(d,'=e')); (('it''s, a 1',01),(10,'=e'));")
    weights = column({"trees_1": 1, "trees_2": 2.5})
    found = run("mrp_matrix", trees, format=form, rooted=rooted, weights=weights)
    found.matrix.validate("max")
    cells = found.matrix.view(pd.DataFrame)
    assert list(cells.index) == ["MRP_outgroup"] * rooted + ["01", "10", "=e", "d", "it's, a 1"]
    assert cells.shape[1] == len(frame(found.columns)) == (5 if rooted else 3)
    for (_, values), clade in zip(cells.items(), frame(found.columns)["clade_size"], strict=True):
        assert values.sum() == clade
    assert np.isnan(cells.loc["d"]).sum() == 1 + rooted
    assert set(text(found.matrix, "column-weights.txt").split()) == {"2", "5"}


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("matrix.phy", "a  0", "a  00", "a has 2 cells for 1"),
        ("matrix.phy", "a  0", "a  2", "3 rows of 0, 1 and . for 4 names"),
        ("column-weights.txt", "1", "-1", "whole numbers"),
    ],
)
def test_a_damaged_matrix_is_refused(file, old, new, cause):
    folder = exported(run("mrp_matrix", tree_set(QUARTET), format="phylip").matrix)
    Artifact.import_data("MRPMatrix", folder)
    (folder / file).chmod(0o644)
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    with pytest.raises(ValidationError, match=cause):
        Artifact.import_data("MRPMatrix", folder)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format_version": ', '"format_version": 9', "later release"),
        ("mlsupertree-summary", "other", "not a summary"),
        ('"warnings"', '"other"', "lacks warnings"),
        ("{", "", "line"),
    ],
)
def test_a_damaged_record_is_refused(markers, old, new, cause):
    folder = exported(run("infer", markers).record)
    assert summary(Artifact.import_data("SupertreeRecord", folder))["num_taxa"] == 8
    (file := folder / "summary.json").chmod(0o644)
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(ValidationError, match=cause):
        Artifact.import_data("SupertreeRecord", folder)
