"""The source trees of a command, with what a taxonomy or their ranks add to an analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypedDict

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.commands.declaration import Run
from mlsupertree.errors import OptionError, counted, listed
from mlsupertree.methods.method import Method
from mlsupertree.options import Option, flag
from mlsupertree.reading import TreeInput
from mlsupertree.reading.tables import TableInput
from mlsupertree.search.engine import Found
from mlsupertree.search.objective import Objective
from mlsupertree.trees.overlap import unplaceable
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import Tree

if TYPE_CHECKING:
    from mlsupertree.posterior.sampler import Chains, Posterior
    from mlsupertree.search.ranked import Synthesis


class TaxonomyOptions(TypedDict, total=False):
    """Taxonomy"""

    taxonomy: Annotated[
        TableInput | None,
        Option(
            None,
            "A table of ranks, lineage strings or a tree with named clades. It names the clades, "
            "and decides what the source trees leave open.",
            kind="file",
        ),
    ]
    rank: Annotated[
        str | None,
        Option(
            None,
            "Merge the tips up to this rank of the taxonomy. For example, species merges "
            "subspecies.",
            metavar="RANK",
        ),
    ]
    fold: Annotated[
        str | None,
        Option(
            None,
            "Draw each group of this rank as one tip, in the plots and the report.",
            metavar="RANK",
        ),
    ]


class SynthesisOptions(TypedDict, total=False):
    """Taxonomy"""

    complete: Annotated[bool, Option(False, "Add the species that only the taxonomy has.")]
    ranked: Annotated[
        bool,
        Option(
            False,
            "Let each source tree beat all later ones together, as Open Tree does. Needs --rooted.",
        ),
    ]


def read_studies(run: Run, method: Method, trees: TreeInput, lenient: bool = False) -> Profile:
    """Also sets `run.classification` and `run.merged`."""
    options, notes = run.options, run.notes
    _check(options)
    profile = method.read(trees, options, notes, lenient or options["taxonomy"] is not None)
    if options.get("ranked") and not profile.rooted:
        raise OptionError("ranked-unrooted", "--ranked needs rooted source trees, and --rooted.")
    if options["taxonomy"] is None:
        _point_out_genera(run, profile)
        return profile
    from mlsupertree.taxonomy.studies import classified, with_groups

    given = profile.taxa
    profile, run.classification = classified(profile, options, notes, method.multi_copy, lenient)
    if options["rank"] and profile.taxon_of:
        changes = map(profile.taxon_of, {*given} - {*profile.taxa})
        run.merged = {taxa[0] for taxa in changes if len(taxa) == 1}
    if options["outgroup"]:
        options["outgroup"] = with_groups(profile, options["outgroup"])
    return profile


def _check(options: Mapping[str, Any]) -> None:
    for name in "rank", "fold", "complete":
        if options.get(name) and options["taxonomy"] is None:
            raise OptionError("no-taxonomy", f"{flag(name)} needs --taxonomy.")
    for name, others, why in (
        ("ranked", ("bootstrap", "ties", "max_ties"), "which takes no account of ranks"),
        (
            "complete",
            ("ties", "max_ties"),
            "because every place of an added species is equally good",
        ),
    ):
        for other in filter(options.get, others if options.get(name) else ()):
            raise OptionError("bad-option", f"{flag(name)} does not go with {flag(other)}, {why}.")


def _point_out_genera(run: Run, profile: Profile) -> None:
    genera = {name for name in profile.taxa if name[1:].isalpha() and name.istitle()}
    examples: dict[str, str] = {}
    for name in profile.taxa if genera else ():
        genus, epithet, *_ = *name.replace(" ", "_").split("_"), ""
        if genus in genera and epithet.isalpha() and epithet.islower():
            examples.setdefault(genus, f"{genus} beside {name}")
    if examples:
        run.notes.warn(
            "Some tips name a genus whose species are also tips, and count as taxa apart from "
            f"them: {listed(examples.values())}. Give a --taxonomy to let each genus stand for "
            "its species."
        )


def guided(run: Run, found: Found, objective: Objective, constraint: Tree | None) -> Found:
    """Among the trees that score as well, one that follows the taxonomy."""
    if run.classification is None:
        return found
    from mlsupertree.taxonomy import guidance

    known, options = run.classification, run.options
    tree = guidance.guided(found.tree, objective, known, constraint, options, run.monitor)
    return replace(found, tree=tree)


def with_prior(run: Run, chains: "Chains", profile: Profile) -> "Chains":
    if run.classification is None:
        return chains
    from mlsupertree.taxonomy.guidance import prior

    return replace(chains, prior=prior(run.classification, chains.start, profile))


def mostly_grafted(run: Run, profile: Profile) -> bool:
    """Among the ties of so many taxa that no tree places, a search would take minutes."""
    if run.classification is None:
        return False
    from mlsupertree.taxonomy.guidance import MOST_TAXA

    return bool(unplaceable(profile).sum() > MOST_TAXA)


def keeping_groups(run: Run, chains: "Chains") -> "Chains":
    """For the choice among equally good trees, which must break no more groups than their start."""
    if run.classification is None or chains.constraint is not None:
        return chains
    from mlsupertree.taxonomy.guidance import shown_groups

    return replace(chains, constraint=shown_groups(run.classification, chains.start))


class Kept(NamedTuple):
    """Groups of the taxonomy that the tree must keep, though the best score breaks them."""

    names: tuple[str, ...]
    constraint: Tree  # of them, and of the groups that the best tree has anyway
    found: Found  # under that constraint


def with_groups_kept(
    run: Run, method: Method, objective: Objective, tree: Tree, posterior: "Posterior"
) -> Kept | None:
    """A start or a constraint of the user's, like ranks, goes before the taxonomy."""
    known, options = run.classification, run.options
    overruled = options["start"] is not None or options["constraint"] is not None
    if known is None or overruled or options.get("ranked"):
        return None
    from mlsupertree.taxonomy import guidance

    if not len(groups := guidance.undisputed(known, tree, posterior, objective.profile)):
        return None
    bound, quick = guidance.shown_groups(known, tree, groups), guidance.short_search(options)
    if len(tree.taxa) <= guidance.MOST_TAXA_CONSTRAINED:
        found = method.search(objective, quick, tree, bound, run.monitor)
        return Kept(tuple(known.names[groups]), bound, found)
    tree, groups = guidance.mended(tree, objective, known, groups, quick, run.monitor)
    if not len(groups):
        return None
    found = Found(tree, cut_short=run.monitor.reason, starts=1, starts_at_best=1)
    return Kept(tuple(known.names[groups]), guidance.shown_groups(known, tree), found)


@dataclass(frozen=True)
class Ranking:
    """What --ranked does to an analysis, whose own tree then only fills in what is left open."""

    synthesis: "Synthesis"

    @classmethod
    def of(cls, run: Run, profile: Profile, constraint: Tree | None) -> "Ranking | None":
        if not run.options.get("ranked"):
            return None
        from mlsupertree.search.ranked import synthesis

        taxonomy = run.classification.tree() if run.classification else None
        return cls(synthesis(profile, constraint, taxonomy))

    def overruling(self, found: Found) -> Found:
        return Found(self.synthesis.resolved(found.tree), cut_short=found.cut_short)

    def describe(self, annotation: Annotation) -> None:
        _, offered, accepted = self.synthesis
        annotation.fields["ranked"] = {"clades": offered, "accepted": accepted}
        annotation.notes.remark(
            f"Taken in rank order, {accepted:,} of the source trees' {counted(offered, 'clade')} "
            "fit with all before them. The score and the labels take no account of rank."
        )
        annotation.methods["criterion"] = (
            "The trees were ranked, and each of their clades was accepted if it was compatible "
            "with all those accepted before it (@redelings2017). Where that left the tree "
            f"unresolved, it followed an unranked analysis. {annotation.methods['criterion']}"
        )
