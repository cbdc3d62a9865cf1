"""OrthoFinder's folder of gene trees runs as it is."""

import itertools

import pytest

from mlsupertree import species_tree
from mlsupertree.errors import InputError

SPECIES = ["Mus_musculus", "Mus_caroli", "Homo_sapiens", "Danio", "Gallus_gallus_v6"]


def results(tmp_path, gene, species=SPECIES, count=12):
    """`gene(species, tree, number)` names a gene. Every third family has a duplication."""
    folder, numbers = tmp_path / "Gene_Trees", itertools.count()
    folder.mkdir()
    for tree in range(count):
        a, b, c, d, e, a2, b2 = (
            f"{species[i]}_{gene(i, tree, next(numbers))}:0.1" for i in (0, 1, 2, 3, 4, 0, 1)
        )
        mice = f"({a},{b})n3:0.1" if tree % 3 else f"(({a},{b})n4:0.1,({a2},{b2})n5:0.1)n3:0.1"
        text = f"(({mice},{c})n2:0.1,({d},{e})n1:0.1)n0;"
        (folder / f"OG{tree:07}_tree.txt").write_text(text)
    return folder


@pytest.mark.parametrize(
    "gene",
    [
        lambda species, tree, number: f"ENSP{number:06}",
        lambda species, tree, number: f"gi|{number}|gb|AAC{number}.1|",
        lambda species, tree, number: f"{'XNX'[number % 3]}P_{number}.1",
        lambda species, tree, number: f"scaffold{number % 9}_g{number}_t1",
        lambda species, tree, number: f"Q{number}_ANIMAL",
    ],
)
def test_species_are_found_in_the_names(tmp_path, gene):
    result = species_tree(results(tmp_path, gene))
    assert result.taxa == tuple(sorted(SPECIES))
    assert result.summary["copies"] == "paralogs"
    assert any("gene trees of 5 species" in line for line in result.notes.remarks)


def unclear(species, tree, number):
    return f"{'ab'[tree % 2]}_{number}"


def test_names_that_leave_the_species_unclear_are_an_error(tmp_path):
    with pytest.raises(InputError, match="one species or several"):
        species_tree(results(tmp_path, unclear))


def test_a_species_whose_name_begins_another_is_not_merged_with_it(tmp_path):
    folder = results(tmp_path, lambda *place: f"g{place[2]}", ["Mus", *SPECIES[1:]])
    with pytest.raises(InputError, match="one species or several"):
        species_tree(folder)


def test_the_list_of_the_run_names_the_species(tmp_path):
    (tmp_path / "WorkingDirectory").mkdir()
    files = [name.replace("_v6", ".v6") + ".faa" for name in [*SPECIES, "Mus"]]
    lines = "".join(f"{number}: {name}\n" for number, name in enumerate(files))
    (tmp_path / "WorkingDirectory" / "SpeciesIDs.txt").write_text(lines)
    assert species_tree(results(tmp_path, unclear)).taxa == tuple(sorted(SPECIES))


def test_orthogroups_whose_tips_are_species_keep_their_names(tmp_path):
    for tree in range(3):
        (tmp_path / f"OG000000{tree}_tree.txt").write_text("((A_a,A_b),B_a,B_b);")
    assert species_tree(tmp_path).taxa == ("A_a", "A_b", "B_a", "B_b")
