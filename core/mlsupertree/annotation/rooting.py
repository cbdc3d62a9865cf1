"""Where to root an unrooted result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, NamedTuple, TypedDict, cast

import numpy as np

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.arrays import Mask
from mlsupertree.errors import InputError, OptionError, counted, listed
from mlsupertree.notes import Notes
from mlsupertree.options import Option
from mlsupertree.reading.names import name_key
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.spans import clade_mask, first_nodes
from mlsupertree.trees.sums import clade_sizes, root_sums, subtree_sums
from mlsupertree.trees.tree import NULL, Tree

SURE = 0.95
MOST_CANDIDATES, LEAST_PROBABILITY = 10, 0.01
_WAYS = {
    "clock": "where its branch lengths deviate least from a clock",
    "duplications": "by the duplications and losses that the gene families imply",
    "taxonomy": "where it breaks the fewest groups of the taxonomy",
}


class RootingOptions(TypedDict, total=False):
    """Rooting"""

    outgroup: Annotated[
        Sequence[str],
        Option(
            (),
            "Root the tree on this taxon. For several, repeat the option or use commas.",
            kind="names",
        ),
    ]
    midpoint: Annotated[
        bool, Option(False, "Root the tree midway along its longest path. Needs branch lengths.")
    ]
    auto_root: Annotated[
        bool,
        Option(
            False,
            "Root the tree without an outgroup: by gene duplications if there are any, and else "
            "where its branch lengths are nearest to a clock. A taxonomy's groups count too.",
        ),
    ]


class RootPlace(NamedTuple):
    node: int  # below the branch
    share: float  # of the branch's length on the node's side


def roots_asked(profile: Profile, options: Mapping[str, Any]) -> list[str]:
    ways = {
        "--rooted": profile.rooted,
        "--outgroup": options["outgroup"],
        "--midpoint": options["midpoint"],
        "--auto-root": options["auto_root"],
    }
    return [way for way, given in ways.items() if given]


def check_rooting(profile: Profile, options: RootingOptions, *, has_lengths: bool = False) -> None:
    """Refuses, before any search, a rooting that cannot be done.

    `has_lengths` says that the tree will have lengths even if the source trees have none.
    """
    if len(asked := roots_asked(profile, options)) > 1:
        message = f"{' and '.join(asked)} each decide where the root is. Give only one."
        raise OptionError("two-rootings", message)
    named_taxa(profile.taxa, options["outgroup"], "outgroup")
    if (profile.trees.length > 0).any():
        return
    if options["midpoint"] and not has_lengths:
        raise _no_lengths()
    keeps_lengths = has_lengths and options.get("keep_lengths")
    has_clues = profile.multi_copy or profile.unmerged or keeps_lengths
    if options["auto_root"] and not has_clues and options.get("taxonomy") is None:
        raise _nothing_to_root_by()


def named_taxa(taxa: Sequence[str], names: Sequence[str], role: str) -> list[int]:
    if not names:
        return []
    position = {name_key(name): index for index, name in enumerate(taxa) if name}
    wanted = []
    for name in names:
        parts = [name] if name_key(name) in position else name.split(",")
        wanted += [part.strip() for part in parts if part.strip()]
    if unknown := [name for name in wanted or names if name_key(name) not in position]:
        from difflib import get_close_matches

        near = [match for name in unknown[:3] for match in get_close_matches(name, taxa, 1)]
        hint = f" Did you mean {listed(near)}?" if near else ""
        message = (
            f"The {role} has names that are not taxa of the tree: {listed(map(repr, unknown))}."
        )
        raise OptionError(f"unknown-{role}", message + hint)
    found = sorted({position[name_key(name)] for name in wanted})
    if len(found) == len(taxa):
        raise OptionError(f"bad-{role}", f"The {role} holds every taxon.")
    return found


def add_root(annotation: Annotation) -> None:
    """Places the root that the options ask for, unless the tree has one."""
    options = cast(RootingOptions, annotation.options)
    if annotation.root is not None:
        return
    if options["auto_root"]:
        _add_auto_root(annotation)
    elif (root := place_root(annotation.topology, options, annotation.notes)) is not None:
        way = "on an outgroup" if options["outgroup"] else "at its midpoint"
        annotation.root, annotation.methods["rooting"] = root, f"The tree was rooted {way}."


def _add_auto_root(annotation: Annotation) -> None:
    from mlsupertree.annotation.auto_root import likely_roots, with_taxonomy

    tree, guessed = annotation.topology, None
    if annotation.fitted is not None:
        tree, guessed = replace(tree, length=annotation.fitted.length), annotation.fitted.guessed
    elif annotation.fields.get("length_units") == "coalescent":  # These keep no clock.
        tree = replace(tree, length=np.full(tree.num_nodes, np.nan))
    roots = alone = likely_roots(tree, guessed, annotation.families, annotation.profile)
    if annotation.broken_by_root is not None:
        roots = with_taxonomy(roots, annotation.broken_by_root)
    if roots is None:
        raise _nothing_to_root_by()
    probability = np.round(roots.probability, 6)
    best, *others = np.argsort(-probability, kind="stable")[:MOST_CANDIDATES].tolist()
    nodes = [best, *(node for node in others if probability[node] >= LEAST_PROBABILITY)]
    sides = [_smaller_side(tree, node) for node in nodes]
    annotation.root = RootPlace(best, float(roots.share[best]))
    annotation.branch_columns["root_probability"] = np.append(probability, np.nan)
    annotation.fields.update(
        root_evidence=roots.evidence,
        root_candidates=[
            {"clade": side, "probability": float(probability[node])}
            for node, side in zip(nodes, sides, strict=True)
        ],
    )
    way = _WAYS[roots.evidence]
    if alone is not None and roots is not alone:
        way += ", with the taxonomy's groups as a prior"
    sure = f"{min(probability[best], 0.999):.3g}"
    annotation.methods["rooting"] = f"The tree was rooted {way}, with probability {sure}."
    text = f"The tree is rooted {way}. "
    text += f"With probability {sure}, the root lies between {listed(sides[0])} and the other taxa."
    if probability[best] < SURE and len(nodes) > 1:
        text += (
            f" The next best root, with probability {probability[nodes[1]]:.2g}, sets apart "
            f"{listed(sides[1])}."
        )
    annotation.notes.remark(text)


def _smaller_side(tree: Tree, node: int) -> list[str]:
    inside = clade_mask(tree, node)
    sides = (tree.taxon[(inside == side) & (tree.taxon != NULL)] for side in (True, False))
    return [tree.taxa[taxon] for taxon in np.sort(min(sides, key=len))]


def place_root(tree: Tree, options: RootingOptions, notes: Notes) -> RootPlace | None:
    """The root on the outgroup or at the midpoint of a canonical tree, if the options ask."""
    if options["outgroup"]:
        return _outgroup_branch(tree, named_taxa(tree.taxa, options["outgroup"], "outgroup"), notes)
    return _midpoint(tree) if options["midpoint"] else None


def parting_branch(tree: Tree, marked: Mask) -> tuple[int, bool]:
    """The branch that leaves the fewest tips on the wrong side of the marked ones.

    Gives the node below it, and whether the marked side is the lower one.
    """
    below = subtree_sums(tree, marked)
    wrong = (below[-1] + clade_sizes(tree) - 2 * below)[:-1]
    node = int(np.argmin(np.minimum(wrong, len(tree.tips) - wrong)))
    return node, bool(2 * wrong[node] <= len(tree.tips))


def _outgroup_branch(tree: Tree, outgroup: list[int], notes: Notes) -> RootPlace:
    is_out = np.isin(tree.taxon, outgroup)
    node, is_below = parting_branch(tree, is_out)
    astray = (clade_mask(tree, node) == is_below) != is_out
    if len(strays := tree.taxon[astray & (tree.taxon != NULL)]):
        notes.warn(
            "The outgroup is not a clade of the tree. The root is on the branch that best "
            f"separates it, with {counted(len(strays), 'taxon', 'taxa')} on the wrong side: "
            f"{listed(tree.taxa[taxon] for taxon in strays)}."
        )
    return RootPlace(node, 0.5)


def _midpoint(tree: Tree) -> RootPlace:
    if not np.isfinite(tree.length[:-1]).all():
        raise _no_lengths()
    height, first = root_sums(tree, tree.length), first_nodes(tree.parent)
    is_tip, nodes = tree.taxon != NULL, np.arange(tree.num_nodes)
    # The highest tip ends a longest path, and the midpoint is on its way to the root.
    far = int(np.argmax(np.where(is_tip, height, -np.inf)))
    on_way = (first <= far) & (far <= nodes)
    distance = root_sums(tree, np.where(on_way, -tree.length, tree.length)) + height[far]
    half = distance[is_tip].max() / 2
    way = np.flatnonzero(on_way)[:-1]
    node = int(way[max(np.searchsorted(distance[way], half) - 1, 0)])
    share = (half - distance[node]) / tree.length[node] if tree.length[node] > 0 else 0.5
    return RootPlace(node, float(np.clip(share, 0, 1)))


def _no_lengths() -> InputError:
    return InputError(
        "no-lengths", "--midpoint needs branch lengths, and the trees given lack them."
    )


def _nothing_to_root_by() -> InputError:
    return InputError(
        "no-lengths",
        "--auto-root needs branch lengths, gene duplications or a taxonomy to tell one root from "
        "another, and nothing here does. Give an --outgroup.",
    )
