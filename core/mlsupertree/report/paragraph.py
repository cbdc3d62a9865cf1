"""The paragraph that tells a paper's readers how a result was made.

Each step enters its own sentence when it acts: those on the source trees with `Notes.step`, and
those on the finished tree in `Annotation.methods`. So the paragraph tells of nothing that did not
happen. It ends with every option that differs from its default, so none can be forgotten.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mlsupertree.citations import Paper, papers
from mlsupertree.errors import counted
from mlsupertree.options import flag
from mlsupertree.trees.profile import Profile
from mlsupertree.writing.summary import Record

if TYPE_CHECKING:
    from mlsupertree.commands.supertree import Supertree

Summary = Mapping[str, Any]
NO_EFFECT = "threads", "fold", "bar_branches"  # on any number or tree; only on speed or pictures


@dataclass(frozen=True)
class Paragraph:
    text: str
    papers: list[Paper]

    @classmethod
    def of(cls, sentences: Iterable[str], record: Record) -> Paragraph:
        """The sentences must hold none of the user's text, for "@key" cites a paper."""
        text = " ".join(sentences)
        cited = [papers()[key] for key in sorted(set(re.findall(r"@(\w+)", text)))]
        text = re.sub(r"@(\w+)", lambda key: papers()[key[1]].in_text, text)
        return cls(f"{text} {_settings(record)}", cited)


def _settings(record: Record) -> str:
    names = [name for name in record.changed if name not in NO_EFFECT]
    if not names:
        return "All options that affect the result had their defaults."
    typed = " ".join(_typed(name, record.parameters[name]) for name in names)
    return f"The options were {typed}, and otherwise the defaults."


def _typed(name: str, value: Any) -> str:
    """As on the command line. A table or tree that was given in Python has no file to name."""
    if value is True:
        return flag(name)
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = ",".join(value)
    if isinstance(value, list | dict) or re.fullmatch(r"<[\w ]+>", str(value)):
        return f"{flag(name)} (given in Python)"
    return (
        f"{flag(name)} {shlex.quote(f'{value:.12g}' if isinstance(value, float) else str(value))}"
    )


def tree_methods(result: Supertree, summary: Summary) -> Paragraph:
    own, profile = dict(result.methods), result.profile
    rooting = "rooted" if profile.rooted else "unrooted"
    trees = counted(profile.num_trees, f"{rooting} {result.SOURCE_NOUN}")
    taxa = counted(summary["num_taxa"], "taxon", "taxa")
    if "exact" in summary:
        sentences = [f"A {result.NOUN} of {taxa} was inferred from {trees} {_with(summary)}."]
    else:
        sentences = [f"A given tree of {taxa} was scored against {trees} {_with(summary)}."]
    choice = own.pop("choice", "")
    sentences += [
        *_preparation(result.record, summary),
        *_votes(profile),
        own.pop("criterion").replace("source tree", result.SOURCE_NOUN),
        *_search(result, summary, own.pop("score")),
        choice * ("ranked" not in summary),
        *_ties(summary),
        own.pop("support"),
        "Concordance and conflict were counted over the trees that can decide each branch "
        "(@minh2020).",
        *own.values(),
        *_extras(result),
    ]
    return Paragraph.of(filter(None, sentences), result.record)


def _with(summary: Summary) -> str:
    return f"with mlsupertree {summary['software']['mlsupertree']}"


def _preparation(record: Record, summary: Summary) -> Iterator[str]:
    if record.parameters["map"] is not None:
        yield "A table assigned their tips to species."
    if record.parameters["taxon_pattern"]:
        yield "A regular expression took each tip's taxon from its name."
    yield from dict.fromkeys(record.notes.steps)
    if "outliers" in summary:
        from mlsupertree.diagnostics.outliers import methods_sentence

        yield methods_sentence(summary["outliers"])


def _votes(profile: Profile) -> Iterator[str]:
    if profile.unmerged is not None:
        yield (
            "Sister copies of a taxon were merged, and any branch with a taxon on both sides was "
            "collapsed."
        )
    weights = np.bincount(profile.studies, profile.weights)[np.unique(profile.studies)].round(9)
    if profile.study is not None:
        yield f"The trees had {counted(len(weights), 'independent vote')} in all."
    if weights.min() < weights.max():
        yield f"The votes had weights from {weights.min():g} to {weights.max():g}."


def _search(result: Supertree, summary: Summary, value: str) -> Iterator[str]:
    options = result.options
    if "exact" not in summary:
        yield f"The score was {value}."
        return
    if options["constraint"] is not None:
        yield "The tree was constrained to have the branches of a given tree."
    search = f"A heuristic search with seed {summary['seed']}"
    if runs := summary.get("run_scores"):
        search = f"The best of {len(runs):,} heuristic searches with seed {summary['seed']}"
    if options["start"] is not None:
        search += " and a given starting tree"
    if summary["cut_short"]:
        search += ", which was stopped early,"
    if not result.method.optimises_score or options.get("ranked"):
        yield f"{search} gave a tree of score {value}."
    elif summary["exact"]:
        yield f"An exact search found the best possible score, {value}."
    else:
        yield f"{search} reached a score of {value}."


def _ties(summary: Summary) -> Iterator[str]:
    if ties := summary.get("ties"):
        if ties["count"]:
            yield f"Exactly {counted(ties['count'], 'tree has', 'trees have')} that score."
        else:
            early = "" if ties["finished"] else ", which was stopped early,"
            others = counted(ties["listed"] - 1, "other tree") if ties["listed"] > 1 else "no other"
            yield f"A heuristic walk{early} met {others} of that score."
    if "majority_minus" in summary:
        yield "The consensus is the majority-rule(-) supertree (@cotton2007)."
    elif ties and ties["listed"] > 1:
        yield "Their strict consensus was taken."


def _extras(result: Supertree) -> Iterator[str]:
    if result.options.get("keep_lengths") and (result.topology.length > 0).any():
        yield "The tree kept its own branch lengths." * (result.dating is None)
    if result.known_likelihood is not None and not result.options.get("exact_likelihood"):
        beta = result.known_likelihood.beta
        yield f"The tree's likelihood was computed at a given beta of {beta:g}."
    if result.samples is not None:
        yield f"From the posterior, {counted(len(result.samples), 'tree was', 'trees were')} kept."
    if result.extended_trees is not None:
        yield "Each source tree was completed to all taxa, at its distance from the tree."


def search_record(summary: Summary) -> list[str]:
    """How sure the search is of its score."""
    if summary["command"] == "score":
        return ["The tree was given, so there was no search."]
    if "ranked" in summary:
        return ["The ranks of the source trees chose the tree, so another may score better."]
    if summary.get("exact"):
        return ["The search was exact: no binary tree that it was allowed scores better."]
    starts, at_best = summary.get("starts", 0), summary.get("starts_at_best", 0)
    record = []
    if starts == 1:
        record.append("The search made one start, so this score was reached once.")
    elif at_best:
        record.append(f"{at_best:,} of {counted(starts, 'start')} reached this score.")
    elif starts:
        record.append(
            f"The search made {counted(starts, 'start')}. None reached this score alone: it came "
            "from combining or polishing their trees."
        )
    if summary.get("cut_short"):
        record.append(f"The search was cut short ({summary['cut_short']}).")
    advice = "" if at_best > 1 else " To test this one, raise --effort or try another --seed."
    return [*record, "The search is heuristic, so a better tree may exist." + advice]


def check_methods(record: Record, summary: Summary) -> Paragraph:
    sentences = [
        f"The overlap of {counted(summary['num_trees'], 'tree')} on "
        f"{counted(summary['num_taxa'], 'taxon', 'taxa')} was checked {_with(summary)}.",
        *_preparation(record, summary),
    ]
    if found := summary["coverage"]:
        held, resolved = (
            f"estimated from {found[key]:,} samples" if found[key] else "counted exactly"
            for key in ("samples", "resolved_samples")
        )
        sentences.append(
            f"The share of the {found['unit']}s of taxa that occur together in at least one tree "
            f"(@steel2008) was {held}. The share that at least one tree resolves was {resolved}."
        )
    return Paragraph.of(sentences, record)


def placement_methods(record: Record, summary: Summary) -> Paragraph:
    unit = "rooted triplets" if record.parameters["rooted"] else "quartets"
    added, published = summary["num_samples"], summary["num_taxa"] - summary["num_samples"]
    sentences = [
        f"A given tree of {counted(published, 'taxon', 'taxa')} was extended by "
        f"{counted(added, 'sample')} from {counted(summary['num_trees'], 'source tree')} "
        f"{_with(summary)}.",
        *_preparation(record, summary),
        f"Each sample joined the branch that the source trees' {unit} made likeliest, with seed "
        f"{summary['seed']}. The given tree kept its relationships, its root and its distances.",
    ]
    return Paragraph.of(sentences, record)
