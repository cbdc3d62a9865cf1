"""Completing a tree to all of a supertree's taxa, at no greater SPR or TBR distance from it.

This is Proposition 3 of Steel & Rodrigo (2008). Each missing subtree joins the block of the
agreement forest that it hangs from in the supertree, and moves with it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mlsupertree.methods.rearrangements.distances import Ruler, pruned_to
from mlsupertree.methods.rearrangements.method import DEFAULT_EFFORT
from mlsupertree.trees import surgery
from mlsupertree.trees.tree import NULL, Forest, Tree


def completed_trees(
    tree: Tree, inputs: Forest, metric: Literal["spr", "tbr"], effort: int = DEFAULT_EFFORT
) -> Iterator[Tree]:
    """Each canonical source tree with the other taxa of the canonical binary `tree` added.

    Pruning a result gives back the source, polytomies included. Its distance from `tree` is that of
    the source tree, or if that is only bounded, within the same bounds.
    """
    (kernel,) = Ruler(metric, inputs, effort).kernels
    for pruned, source in zip(pruned_to(tree, inputs), inputs, strict=True):
        if len(source.tips) < 4:
            yield tree.stripped()
            continue
        stages = kernel.explain(pruned.parent, pruned.taxon, source.parent, source.taxon)
        goals = [_Graph(parent, taxon) for parent, taxon, _, _ in stages[1:]]
        goals.append(_Graph(source.parent, source.taxon))
        whole = tree
        for goal, (_, _, root, links) in zip(goals, stages, strict=True):
            blocks = _blocks(source.tips, links)
            carried = _Carrier(_Graph(whole.parent, whole.taxon), goal, blocks, int(root))
            whole = carried.complete(tree.taxa, rooted=metric == "spr")
        yield whole


def _blocks(taxa: NDArray[np.int32], links: NDArray[np.int32]) -> dict[int, int]:
    """Each taxon's block, named by the taxon where its chain of links ends."""
    while np.any(links[links[taxa]] != links[taxa]):
        links[taxa] = links[links[taxa]]
    return dict(zip(taxa.tolist(), links[taxa].tolist(), strict=True))


class _Graph:
    """A tree that can be walked from any node."""

    def __init__(self, parent: NDArray[np.int32], taxon: NDArray[np.int32]) -> None:
        self.taxon: list[int] = taxon.tolist()
        self.tip = {name: node for node, name in enumerate(self.taxon) if name != NULL}
        self.neighbours: list[list[int]] = [[] for _ in self.taxon]
        for node, above in enumerate(parent[:-1].tolist()):
            self.link(node, above)

    def link(self, node: int, other: int) -> None:
        self.neighbours[node].append(other)
        self.neighbours[other].append(node)

    def walk(
        self, start: int, behind: int = NULL, passable: Callable[[int, int], bool] | None = None
    ) -> dict[int, int]:
        """Each node that can be reached, in preorder, and the node that it is reached from."""
        reached, stack = {}, [(start, behind)]
        while stack:
            node, behind = stack.pop()
            reached[node] = behind
            for other in self.neighbours[node]:
                if other != behind and (passable is None or passable(node, other)):
                    stack.append((other, node))
        return reached

    def spans(
        self, above: dict[int, int], blocks: dict[int, int]
    ) -> tuple[dict[int, int], dict[int, int]]:
        """The block that uses the branch above each node, if any, and each block's top node."""
        sizes = Counter(blocks.values())
        passing, tops = {}, {}
        arrived: dict[int, Counter[int]] = defaultdict(Counter)
        for node in reversed(above):
            if self.taxon[node] in blocks:
                arrived[node][blocks[self.taxon[node]]] += 1
            for block, count in arrived.pop(node, Counter()).items():
                if count == sizes[block]:
                    tops[block] = node
                else:
                    passing[node] = block
                    arrived[above[node]][block] += count
        return passing, tops


class _Carrier:
    """Carries the taxa that only `whole` has over to `goal`, along one agreement forest."""

    def __init__(self, whole: _Graph, goal: _Graph, blocks: dict[int, int], root: int) -> None:
        self.whole, self.goal, self.blocks, self.root = whole, goal, blocks, root
        self.whole_above, self.goal_above = whole.walk(whole.tip[root]), goal.walk(goal.tip[root])
        self.goal_passing, self.goal_tops = goal.spans(self.goal_above, blocks)
        self.region = self._regions()
        # What to add to the goal, with the whole tree's nodes numbered on from its own.
        self.offset = len(goal.taxon)
        self.links: list[tuple[int, int]] = []
        self.grafts: dict[tuple[int, int], list[int]] = defaultdict(list)

    def _regions(self) -> dict[int, int]:
        """Shares out the whole tree's nodes among the blocks, in connected regions."""
        passing, tops = self.whole.spans(self.whole_above, self.blocks)
        region = passing | {node: block for block, node in tops.items()}
        for node, above in reversed(self.whole_above.items()):
            if node in region and above != NULL:
                region.setdefault(above, region[node])
        for node, above in self.whole_above.items():
            if node not in region:
                region[node] = region[above]
        return region

    def complete(self, taxa: tuple[str, ...], rooted: bool) -> Tree:
        summits = {self.region[node]: node for node in reversed(self.whole_above)}
        for block, summit in summits.items():
            if rooted and block != self.blocks[self.root]:
                top = self.goal_tops[block]
                self._carry(block, (summit, NULL), (top, self.goal_above[top]))
            else:
                taxon = self.root if block == self.blocks[self.root] else block
                self._carry(block, (self.whole.tip[taxon], NULL), (self.goal.tip[taxon], NULL))
        return self._assembled(taxa)

    def _carry(self, block: int, start: tuple[int, int], goal_start: tuple[int, int]) -> None:
        """Walks a block in both trees from matching ends, and places what hangs from it."""

        def in_span(node: int, other: int) -> bool:
            return self.goal_passing.get(node if self.goal_above[node] == other else other) == block

        behind = self.goal.walk(*goal_start, in_span)
        rank = {node: index for index, node in enumerate(behind)}
        images: dict[int, list[int]] = defaultdict(list)
        loose: dict[int, list[int]] = defaultdict(list)
        walk = self.whole.walk(*start, lambda _, other: self.region[other] == block)
        for node, before in reversed(walk.items()):
            taxon, places = self.whole.taxon[node], images[node]
            if taxon in self.blocks:
                places = [self.goal.tip[taxon]]
            if not places:
                self.links += [(self.offset + node, self.offset + child) for child in loose[node]]
                if loose[node] or taxon != NULL:
                    loose[before].append(node)
                continue
            place, other = places[0], places[-1]
            while place != other:
                earlier, later = sorted((place, other), key=rank.__getitem__)
                place, other = earlier, behind[later]
            images[before].append(place)
            neighbours = self.goal.neighbours[place]
            for child in loose[node]:
                if len(neighbours) > 3:
                    self.links.append((place, self.offset + child))
                else:
                    onwards = neighbours[0] if len(neighbours) == 1 else behind[place]
                    self.grafts[place, onwards].append(self.offset + child)

    def _assembled(self, taxa: tuple[str, ...]) -> Tree:
        graph = self.goal
        graph.taxon += self.whole.taxon
        graph.neighbours += [[] for _ in self.whole.taxon]
        for node, other in self.links:
            graph.link(node, other)
        for (node, onwards), subtrees in self.grafts.items():
            graph.neighbours[node].remove(onwards)
            graph.neighbours[onwards].remove(node)
            joints = range(len(graph.taxon), len(graph.taxon) + len(subtrees))
            graph.taxon += [NULL] * len(joints)
            graph.neighbours += [[] for _ in joints]
            for pair in [*pairwise([node, *joints, onwards]), *zip(joints, subtrees, strict=True)]:
                graph.link(*pair)
        above = graph.walk(graph.neighbours[graph.tip[self.root]][0])
        position = {NULL: NULL} | {node: index for index, node in enumerate(reversed(above))}
        parent = np.array([position[node] for node in reversed(above.values())], np.int32)
        taxon = np.array([graph.taxon[node] for node in reversed(above)], np.int32)
        return surgery.canonical(Tree.bare(taxa, parent, taxon))
