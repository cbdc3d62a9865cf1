"""How a taxonomy bears on the tree: as a tie-breaker, as a prior, and by its undisputed groups."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from mlsupertree.methods.rf.objective import RobinsonFoulds
from mlsupertree.monitor import Monitor
from mlsupertree.posterior.reliability import Prior
from mlsupertree.posterior.sampler import Posterior
from mlsupertree.search.engine import SearchOptions, search
from mlsupertree.search.joins import to_joins, to_tree
from mlsupertree.search.objective import Landscape, LocalObjective, Objective
from mlsupertree.search.sectorial import Improver
from mlsupertree.splits.distances import fitch_lengths
from mlsupertree.taxonomy.clades import broken, places
from mlsupertree.taxonomy.classification import Classification
from mlsupertree.taxonomy.grafting import grafted
from mlsupertree.taxonomy.tables import stances
from mlsupertree.trees import surgery
from mlsupertree.trees.overlap import unplaceable, with_taxonomy
from mlsupertree.trees.profile import Profile, single_copy
from mlsupertree.trees.tree import NULL, Forest, Tree

EFFORT = 0.2  # of the search: its start is already as good as the source trees can tell
SAMPLES_ASKED, LIKELY = 30, 0.6  # A group is probable if so large a share of them have it.
MOST_TAXA = 3000  # for a full search, which takes 30 s on 9,500 birds
MOST_TAXA_CONSTRAINED = 1000  # for fresh starts under a constraint, which take a minute there
# A group's rate is the log odds that a taxon of its rank is where the taxonomy says, against its
# being beside any one of the sister groups that share the strays. Those count as the square root of
# their number, which calibrates complete trees in simulations with 0 to 8% of species astray; but
# as at least this share of it, or a genus among hundreds could not hold its species.
SISTER_SHARE = 0.25
USUAL_ODDS = 30  # They count as so many taxa seen.
MOST_RATE = 14.0  # about that of two ranks, as a long chain of them is no surer
WHOLE_SHARE = 0.3  # of the rate, which is lost at the first stray. The rest is lost at each.


class _Guided(RobinsonFoulds):
    """A large tree is only improved, with no fresh starts."""

    def __init__(self, profile: Profile, start: Tree) -> None:
        super().__init__(profile)
        self.start = start

    def starts(self, threads: int, sketch: Callable[[Landscape], Tree]) -> Iterator[Tree]:
        return iter([self.start] if len(self.taxa) > MOST_TAXA else [])


def short_search(options: SearchOptions) -> SearchOptions:
    """The options of a search from the best tree. The run's time limit is already counting."""
    return options | {"effort": EFFORT * options["effort"], "time_limit": None}


def guided(
    tree: Tree,
    objective: Objective,
    classification: Classification,
    constraint: Tree | None,
    options: SearchOptions,
    monitor: Monitor,
) -> Tree:
    """A tree that scores no worse, and shows as many of the taxonomy's groups as a search finds.

    In a large tree, the taxa that only the taxonomy places are grafted on after the search.
    """
    quick = short_search(options)
    searched = ~unplaceable(objective.profile) | (len(tree.taxa) <= MOST_TAXA)
    if constraint is not None:
        searched[constraint.tips] = True
    taxa = tuple(compress(tree.taxa, searched))
    start, taxonomy = (surgery.with_taxa(each, taxa) for each in (tree, classification.tree()))
    bound = constraint and surgery.with_taxa(constraint, taxa)
    sources = single_copy(objective.profile)
    sources = replace(sources, trees=surgery.with_taxa(sources.trees, taxa))
    for profile in _stand_ins(sources, start):
        landscape = _Guided(with_taxonomy(profile, taxonomy), start)
        given = start if len(taxa) <= MOST_TAXA else None
        found = search(landscape, quick, start=given, constraint=bound, monitor=monitor).tree
        if not searched.all():
            found = grafted(classification, surgery.with_taxa(found, tree.taxa))
        if objective.first_best([found, tree]) is found:
            return found
    return tree


def _stand_ins(profile: Profile, tree: Tree) -> Iterator[Profile]:
    """The source trees; and for other criteria than RF, the tree pruned to the taxa of each. All
    trees that display those are equal under any criterion."""
    yield profile
    voters = profile.trees.take(np.flatnonzero(profile.weights > 0))
    bare = tree.stripped()
    yield Profile.of(surgery.canonical(surgery.induced(bare, voters).trees))


def undisputed(
    classification: Classification, tree: Tree, posterior: Posterior, profile: Profile
) -> NDArray[np.intp]:
    """The groups that a canonical tree breaks, though they are probable and no source tree is
    against them.

    If two studies hold different members of a group and disagree on its place, the best score
    splits the group, so that both get their way. Far more often, one of them has the place wrong.
    """
    groups = broken(classification, tree, rooted=False)
    if len(groups):
        samples = posterior.thinned(SAMPLES_ASKED)
        whole = [places(classification, each, True)[groups] != NULL for each in samples]
        groups = groups[np.mean(whole, axis=0) > LIKELY]
    disputed = [len(against) > 0 for against, _ in stances(classification, groups, profile)]
    return groups[~np.array(disputed, bool)]


def mended(
    tree: Tree,
    objective: Objective,
    classification: Classification,
    groups: NDArray[np.intp],
    options: SearchOptions,
    monitor: Monitor,
) -> tuple[Tree, NDArray[np.intp]]:
    """Makes whole those of the broken groups that moves of the tree can reach, and says which."""
    if not isinstance(objective, LocalObjective):
        return tree, groups[:0]
    bound = shown_groups(classification, tree, groups)
    improver = Improver(objective, bound, options["effort"], monitor)
    tree = to_tree(improver.settle(to_joins(tree), options["seed"], 1.0, None).joins, tree.taxa)
    return tree, groups[places(classification, tree, either_side=True)[groups] != NULL]


def shown_groups(
    classification: Classification, tree: Tree, also: NDArray[np.intp] | None = None
) -> Tree:
    """The taxonomy without the groups that a canonical tree breaks, but for those of `also`."""
    is_broken = places(classification, tree, either_side=True) == NULL
    if also is not None:
        is_broken[also] = False
    taxonomy = classification.tree(length=is_broken.astype(np.float64))
    return surgery.collapse(taxonomy, taxonomy.length > 0)


def prior(classification: Classification, tree: Tree, profile: Profile) -> Prior:
    """Each rank is trusted as far as `tree` bears it out, where the source trees have a say."""
    groups, ranks = classification.groups, classification.ranks
    studied = np.zeros(len(profile.taxa) + 1, bool)
    studied[profile.trees.taxon] = True
    studied[profile.rooted : -1] &= classification.classified[profile.rooted :]
    is_group, odds = groups.taxon == NULL, np.ones(groups.num_nodes)
    for rank in {*ranks[is_group]}:
        level = surgery.collapse(surgery.as_forest(groups), ranks != rank, keep_root=True)
        level = surgery.restrict(level, studied[:-1])
        strays = fitch_lengths(tree, level)[0] - level.is_split.sum()
        members = np.count_nonzero((level.taxon != NULL) & ~level.below_root)
        odds[ranks == rank] = (members + USUAL_ODDS) / (strays + 1)
    sisters = np.bincount(groups.parent + 1, classification.sizes > 0)[groups.parent + 1]
    rates = np.log(odds * np.maximum(np.sqrt(sisters), SISTER_SHARE * sisters).clip(1))
    # As lengths, the rates of groups with the same taxa add up.
    taxonomy = Forest.of([classification.tree(length=rates)])
    rates = np.minimum(taxonomy.length[taxonomy.is_split], MOST_RATE)
    return Prior(taxonomy, WHOLE_SHARE * rates, (1 - WHOLE_SHARE) * rates)
