"""Finds the taxa of the source trees in a taxonomy."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from mlsupertree.errors import InputError, counted, listed
from mlsupertree.notes import Notes
from mlsupertree.reading.names import Naming
from mlsupertree.taxonomy.hierarchy import TOP, Taxonomy, key
from mlsupertree.taxonomy.ranks import HEIGHT, words
from mlsupertree.trees.tree import NULL


class Matching:
    """`node` is each taxon's place, or `NULL`. The taxonomy gains the species that it lacks, if it
    has their genus. Its names go through `--rename` and `--taxon-pattern` as those of tips do."""

    def __init__(
        self, taxonomy: Taxonomy, taxa: Sequence[str], naming: Naming, notes: Notes
    ) -> None:
        self.taxonomy, self.naming = taxonomy, naming
        self.spaced = 2 * sum(" " in name for name in taxa) > len(taxa)
        self.written: dict[str, list[int]] = defaultdict(list)
        self.derived: dict[str, list[int]] = defaultdict(list)
        for node, (name, label) in enumerate(zip(taxonomy.name, taxonomy.label, strict=True)):
            for text in {name, label} - {""}:
                self.written[key(text)].append(node)
                if len(new := naming(text)) == 1 and new[0] != text:
                    self.derived[key(new[0])].append(node)
        self.by_pattern = 2 * sum(key(name) not in self.written for name in taxa) > len(taxa)
        self.node = [self._find(name) for name in taxa]
        if all(node == NULL for node in self.node) and not any(map(self._holder, taxa)):
            known = listed([taxonomy.name[node] for node in taxonomy.species()][:3])
            raise InputError(
                "unmatched-taxonomy",
                f"--taxonomy has none of the source trees' taxa. They have {listed(taxa[-3:])}, "
                f"and it has {known or 'no names'}. See --rename and --taxon-pattern.",
            )
        self._add_missing(taxa, notes)

    def _candidates(self, name: str) -> list[int]:
        """A genus and its subgenus of the same name are one candidate, the higher."""
        nodes = {*(self.written.get(key(name)) or self.derived.get(key(name), []))}
        return sorted(node for node in nodes if nodes.isdisjoint(self.taxonomy.ancestors(node)))

    def _find(self, name: str) -> int:
        nodes, taxonomy = self._candidates(name), self.taxonomy
        places = {self._lineage(node) for node in nodes}
        if len(places) > 1 and key(name) in self.written:
            raise InputError(
                "ambiguous-taxon",
                f"The source trees have {name}, and --taxonomy has that name in "
                f"{len(places)} places: {listed(sorted(places))}. Remove those that are not meant.",
            )
        return min(nodes, key=taxonomy.label.__getitem__, default=NULL)

    def _lineage(self, node: int) -> str:
        names = (self.taxonomy.name[group] for group in self.taxonomy.ancestors(node))
        return " < ".join(filter(None, names)) or "the top"

    def _holder(self, name: str) -> int:
        """The species or genus that a name starts with, or `TOP`."""
        parts = words(name)
        for count in range(min(len(parts) - 1, 2), 0, -1):
            if len(nodes := self._candidates(" ".join(parts[:count]))) == 1:
                return nodes[0]
        return TOP

    def _add_missing(self, taxa: Sequence[str], notes: Notes) -> None:
        taxonomy, taken, guessed, unknown = self.taxonomy, set(), [], []
        for taxon, name in sorted(enumerate(taxa), key=lambda pair: len(pair[1])):
            node = self.node[taxon]
            if node in taken:  # Two names differ only in case.
                node = taxonomy.add(taxonomy.parent[node], name, taxonomy.rank[node])
            elif node == NULL and (holder := self._holder(name)):
                in_species = HEIGHT.get(taxonomy.rank[holder], 99) <= HEIGHT["species"]
                node = taxonomy.add(holder, name, "subspecies" if in_species else "species")
                self.written[key(name)].append(node)
                guessed.append(name)
            elif node == NULL:
                unknown += [name] * bool(name)
                continue
            self.node[taxon] = node
            taken.add(node)
        if guessed:
            notes.remark(
                f"The taxonomy lacks {counted(len(guessed), 'taxon', 'taxa')} whose names begin "
                "with a genus or species that it has, and they are classified by that: "
                f"{listed(sorted(guessed))}."
            )
        if unknown:
            notes.warn(
                f"The taxonomy lacks {counted(len(unknown), 'taxon', 'taxa')}, so only the source "
                f"trees place them: {listed(sorted(unknown))}."
            )

    def tip_name(self, node: int) -> str:
        """A node's name as the source trees would write it, or "" if `--rename` drops it."""
        name, label = self.taxonomy.name[node], self.taxonomy.label[node]
        names = self.naming(label) if self.by_pattern else ()
        names = names or self.naming.renamed(name)
        if len(names) != 1:
            return ""
        return names[0] if self.spaced else names[0].replace(" ", "_")
