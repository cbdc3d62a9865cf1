"""A search with all that may go with it: further runs, equally good trees, and the bootstrap."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from mlsupertree.annotation.annotated import Annotation
from mlsupertree.annotation.rooting import add_root
from mlsupertree.annotation.same_root import rooted_like
from mlsupertree.commands.annotate import Made, annotate, dater_for, frozen, read_named_clades
from mlsupertree.commands.declaration import Run
from mlsupertree.commands.samples import add_samples
from mlsupertree.commands.studies import (
    Kept,
    Ranking,
    guided,
    keeping_groups,
    mostly_grafted,
    with_groups_kept,
    with_prior,
)
from mlsupertree.commands.uncertainty import RUNS, add_bootstrap, add_ties
from mlsupertree.errors import OptionError
from mlsupertree.jobs import job_seed, run_jobs
from mlsupertree.methods.method import Method
from mlsupertree.options import Option
from mlsupertree.reading import TreeInput, read_tree
from mlsupertree.search.engine import Found, SearchOptions
from mlsupertree.trees import surgery
from mlsupertree.trees.profile import Profile
from mlsupertree.trees.tree import Tree

if TYPE_CHECKING:
    from mlsupertree.methods.estimator import Estimator
    from mlsupertree.posterior.sampler import Chains, Posterior
    from mlsupertree.uncertainty.ties import Ties


class TreeSearchOptions(SearchOptions, total=False):
    """Search"""

    start: Annotated[
        TreeInput | None,
        Option(
            None,
            "A tree to start the search from. It is first made binary, complete and true to any "
            "constraint, and the result is never worse than that.",
            kind="file",
        ),
    ]
    constraint: Annotated[
        TreeInput | None,
        Option(
            None,
            "A tree whose branches the result must have. It may be unresolved, and the taxa that "
            "it lacks may go anywhere, even inside its clades.",
            kind="file",
        ),
    ]
    runs: Annotated[
        int, Option(1, "Search so many times independently, and keep the best tree.", 1, 100_000)
    ]


class Analysis:
    """One analysis, from its first search to its last replicate."""

    def __init__(self, run: Run, method: Method, profile: Profile) -> None:
        self.run, self.options, self.notes, self.monitor = run, run.options, run.notes, run.monitor
        run.files += profile.sources
        self.dater = dater_for(run, profile)
        read_named_clades(run, profile)
        self.start, self.constraint = (
            self._given("start", profile),
            self._given("constraint", profile),
        )
        if self.constraint and self.constraint.num_nodes < len(self.constraint.tips) + 2:
            example = "((a,b),c);" if profile.rooted else "((a,b),c,d);"
            self.notes.warn(
                "--constraint has no interior branch, so it has no effect. A clade holds only "
                f"against the taxa that the constraint puts outside it, as in {example}"
            )
        self.method = method.prepared(profile, self.notes)
        self.objective = self.method.objective(profile)
        self.ties: Ties | None = None
        self.posterior: Posterior | None = None
        self.kept: Kept | None = None
        self.run_scores: list[float] = []
        self.methods: dict[str, str] = {}

    def _given(self, role: str, profile: Profile) -> Tree | None:
        if self.options[role] is None:
            return None
        given = read_tree(self.options[role], profile, self.notes, role=role)
        self.run.files += given.sources
        return given.tree

    def result(self, kind: type[Made]) -> Made:
        found, options = self.best(), self.options
        if ranking := Ranking.of(self.run, self.objective.profile, self.constraint):
            found = ranking.overruling(found)
        tree = found.tree.stripped()
        annotation = annotate(
            self.run, self.method, self.objective, tree, self.posterior, self.dater
        )
        add_root(annotation)
        self._add_search(annotation, found)
        if ranking:
            ranking.describe(annotation)
        if self.ties is not None:
            add_ties(annotation, self.ties, self.monitor.reason)
        with self.monitor.limited(options["time_limit"]):
            best = self.ties.trees if self.ties else surgery.as_forest(tree)
            if consensus := self.method.consensus(annotation, best, self.monitor):
                annotation.parts["consensus"] = rooted_like(annotation, consensus)
            if options["bootstrap"]:
                add_bootstrap(annotation, self._estimator, self._jobs)
            if self.posterior and (options.get("num_samples") or options.get("find_rogues")):
                add_samples(annotation, self.posterior, self._drawn)
        return frozen(kind, self.run, self.method, annotation)

    def best(self) -> Found:
        """The best tree of all the runs, and of any walk among its ties."""
        options = self.options
        self.objective.check_weights()
        has_jobs = self.method.sampled or options["bootstrap"] or options["runs"] > 1
        for name in "scheduler", "resume":
            if options[name] is not None and not has_jobs:
                raise OptionError("no-jobs", f"--{name} needs --bootstrap, or --runs above 1.")
        if options["scheduler"] is not None or options["resume"] is not None:
            self._jobs(lambda job, seed: None, [], "jobs")  # Fails before the search, if at all.
        found = self._search(self.start)
        with self.monitor.limited(options["time_limit"]):
            if options["runs"] > 1 and not found.exact:
                found = self._best_of_runs(found)
            found = guided(self.run, found, self.objective, self.constraint)
            if self.method.sampled:
                found = self._likeliest(found)
            if options["ties"] or options["max_ties"]:
                found = self._with_ties(found)
        return found

    def _search(self, start: Tree | None) -> Found:
        return self.method.search(self.objective, self.options, start, self._bound, self.monitor)

    @property
    def _bound(self) -> Tree | None:
        """What the tree must display. The probabilities and the bootstrap know no kept groups."""
        return self.constraint if self.kept is None else self.kept.constraint

    @cached_property
    def _estimator(self) -> "Estimator":
        from mlsupertree.methods.estimator import Estimator

        (method, given), options = self.method.for_jobs(self.objective.profile), self.options
        # Names, files and ages change no tree, and so must not tie a resume file.
        nameless = ("",) * given.num_trees
        trees = replace(given.trees, node_columns={})
        profile = Profile(trees, given.weights, nameless, given.multi_copy, study=given.study)
        efforts = options["effort"], options["effort"] * options["bootstrap_effort"]
        guides = self.start, self.constraint
        return Estimator(
            profile, method, *guides, options["seed"], *efforts, self.monitor.for_jobs()
        )

    def _jobs(
        self, work: "Callable[[Estimator, int], Any]", seeds: list[int], label: str
    ) -> list[Any]:
        return run_jobs(
            work,
            self._estimator,
            seeds,
            self.options,
            executor=self.run.executor,
            identity=self._estimator.identity,
            notes=self.notes,
            label=label,
            monitor=self.monitor,
        )

    def _best_of_runs(self, found: Found) -> Found:
        from mlsupertree.methods.estimator import run_search, unpacked

        seeds = [job_seed(self.options["seed"], RUNS, i) for i in range(1, self.options["runs"])]
        runs = self._jobs(run_search, seeds, "runs")
        trees = [found.tree, *(unpacked(run["tree"], found.tree.taxa) for run in runs)]
        self.run_scores = [self.objective.score(found.tree), *(run["score"] for run in runs)]
        top = max(self.run_scores) if self.objective.maximise else min(self.run_scores)
        is_best = np.isclose(self.run_scores, top, rtol=1e-6, atol=0)  # These need a closer look.
        is_best[is_best] = self.objective.are_best(list(compress(trees, is_best)))
        starts = found.starts + sum(run["starts"] for run in runs)
        hits = int(np.dot(is_best, [found.starts_at_best, *(r["starts_at_best"] for r in runs)]))
        self.notes.remark(f"{is_best.sum():,} of {len(trees):,} runs reached the best score.")
        tree = trees[is_best.argmax()]
        return Found(tree, cut_short=self.monitor.reason, starts=starts, starts_at_best=hits)

    def _chains(self, start: Tree) -> "Chains":
        from mlsupertree.posterior.sampler import Chains

        options = self.options
        run = partial(
            run_jobs,
            options=options,
            executor=self.run.executor,
            identity=options["resume"] and self._estimator.identity,
            notes=self.notes,
            label="chains",
            monitor=self.monitor,
        )
        seed, effort = options["seed"], options["effort"]
        chains = Chains(start, self.constraint, seed, effort, monitor=self.monitor, run=run)
        return with_prior(self.run, chains, self.objective.profile)

    def _drawn(self, start: Tree, count: int) -> "Posterior | None":
        """A larger sample than the one behind the labels, which therefore stay as they are."""
        return self.method.posterior(
            self.objective, replace(self._chains(start), min_samples=count)
        )

    def _likeliest(self, found: Found) -> Found:
        chains = self._chains(found.tree)
        self.posterior = self.method.posterior(self.objective, chains)
        if self.posterior is None:
            return found
        likeliest = partial(self.method.likeliest, self.objective, self.posterior)
        if not self.method.optimises_score:
            return Found(likeliest(chains))
        if mostly_grafted(self.run, self.objective.profile):
            return found
        tree = likeliest(keeping_groups(self.run, chains))
        if tree.key != found.tree.key:
            self.methods["choice"] = "The probabilities chose among the trees of that score."
        kept = with_groups_kept(self.run, self.method, self.objective, tree, self.posterior)
        if kept is None:
            return replace(found, tree=tree)
        self.kept = kept
        tree = likeliest(replace(chains, start=kept.found.tree, constraint=kept.constraint))
        return replace(kept.found, tree=tree, exact=False)

    def _with_ties(self, found: Found) -> Found:
        from mlsupertree.uncertainty.ties import find_ties

        limit, seed = self.options["max_ties"], self.options["seed"]
        while True:
            outcome = find_ties(self.objective, found, self._bound, limit, seed, self.monitor)
            if not isinstance(outcome, Tree):
                self.ties = outcome
                exact = (found.exact or outcome.count is not None) and self.kept is None
                return replace(found, exact=exact, cut_short=self.monitor.reason)
            # The search rounds its weights, so it might undo a slight gain, again and again.
            best = self.objective.first_best([self._search(outcome).tree, outcome])
            found = replace(found, tree=best, starts_at_best=0)

    def _add_search(self, annotation: Annotation, found: Found) -> None:
        exact = found.exact and not found.cut_short
        annotation.fields.update(exact=exact, cut_short=found.cut_short or False)
        annotation.fields.update(starts=found.starts, starts_at_best=found.starts_at_best)
        if self.kept:
            annotation.kept_groups = self.kept.names
        annotation.methods.update(self.methods)
        if self.run_scores:
            annotation.fields["run_scores"] = self.run_scores
        if found.cut_short:
            reason = found.cut_short
            self.notes.warn(f"The search was cut short ({reason}). This is its best tree so far.")
        elif exact:
            allowed = " that fits the constraint" * (self.constraint is not None)
            self.notes.remark(f"The search was exact: no binary tree{allowed} scores better.")
