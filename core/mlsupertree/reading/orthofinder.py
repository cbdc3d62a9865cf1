"""The species of the genes in OrthoFinder's trees, whose tips are named SPECIES_GENE.

Both parts may hold underscores, so the cut between them has to be found.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from mlsupertree.errors import InputError, listed
from mlsupertree.reading import files
from mlsupertree.reading.batch import ORTHOGROUP, Batch
from mlsupertree.trees.tree import NULL, Forest

_LISTED = re.compile(r"(?m)^[0-9]+: (.+)\.[^.\n]*$")
_REFSEQ = re.compile(r"[ANWXY][MP]")

Genes = list[tuple[str, int]]  # what is left of each gene's name, and its tree


def species_pattern(batch: Batch, forest: Forest, names: Sequence[str]) -> re.Pattern[str] | None:
    """A taxon pattern, if the trees are named for orthogroups and no tip's name recurs."""
    if not all(map(ORTHOGROUP.fullmatch, names)):
        return None
    labels = [batch.labels[label] for label in forest.taxon[forest.taxon != NULL].tolist()]
    if len(names) < 2 or len(set(labels)) < len(labels) or not all("_" in one for one in labels):
        return None
    if not (species := _listed_species(batch, labels)):
        trees = np.repeat(np.arange(len(forest)), forest.num_tips).tolist()
        genera = _by_next_word(list(zip(labels, trees, strict=True)))
        species = [name for genus, genes in genera.items() for name in _species(genus, genes)]
    batch.notes.remark(
        f"These are read as OrthoFinder's gene trees of {len(species):,} species: "
        f"{listed(sorted(species))}. If the species are wrong, name them with --taxon-pattern or "
        "--map."
    )
    batch.notes.step("Each gene's species was read from its name, as OrthoFinder writes it.")
    return _pattern(species)


def _pattern(species: list[str]) -> re.Pattern[str]:
    return re.compile(f"^({'|'.join(map(re.escape, sorted(species, key=len, reverse=True)))})_")


def _listed_species(batch: Batch, labels: list[str]) -> list[str]:
    """From the run's own list, if the trees are still in its folder and it names every tip."""
    path = Path(batch.entries[0].path).absolute().parent.parent / "WorkingDirectory/SpeciesIDs.txt"
    if not path.is_file():
        return []
    loaded = files.load(path, "species")
    pattern = _pattern([re.sub(r"[. ]", "_", name) for name in _LISTED.findall(loaded.text)])
    found = {match and match[1] for match in map(pattern.match, labels)}
    if not all(found):
        return []
    batch.sources.append(loaded.source)
    return [name for name in found if name]


def _by_next_word(genes: Genes) -> dict[str, Genes]:
    groups = defaultdict(list)
    for name, tree in genes:
        word, _, rest = name.partition("_")
        groups[word].append((rest, tree))
    return groups


def _species(prefix: str, genes: Genes) -> Iterator[str]:
    """The species whose names begin with `prefix`. Species meet in most trees, and the kinds of
    one species' gene names, such as its chromosomes, seldom do."""
    groups = _by_next_word(genes)
    trees = sorted(({tree for _, tree in group} for group in groups.values()), key=len)
    all_trees = len({tree for _, tree in genes})
    numbered = all(map(re.compile("[0-9]").search, groups)) and 2 * len(trees[-1]) <= all_trees
    ends = not all("_" in name for name, _ in genes)  # Some name has no more words to give.
    rare = len(trees[-1]) < 2 or (ends and 2 * len(trees[-1]) <= all_trees)
    if numbered or rare or any(map(_REFSEQ.fullmatch, groups)):
        yield prefix
    elif not ends and all(len(one) > 1 and 2 * len(one & trees[-1]) > len(one) for one in trees):
        for word, group in groups.items():
            yield from _species(f"{prefix}_{word}", group)
    else:
        raise InputError(
            "orthofinder-species",
            "These look like OrthoFinder's trees, but the tips' names do not show whether "
            f"{listed(sorted(f'{prefix}_{word}' for word in groups))} are one species or several. "
            "Leave the trees in OrthoFinder's folder of results, or give --taxon-pattern or --map.",
        )
