"""Each action gives what the library and the command give."""

import pandas as pd
import pytest
import skbio
from helpers import (
    EXAMPLES,
    PLUGINS,
    PROJECT,
    WRAPPERS,
    column,
    command,
    exported,
    frame,
    imported,
    phylogeny,
    plain,
    run,
    summary,
    text,
    tree_set,
    unlabelled,
)
from qiime2 import Artifact, Metadata

import mlsupertree
from mlsupertree import InputError, OptionError
from mlsupertree.options import flag
from q2_mlsupertree.formats import TreeFileFormat

STUDIES = EXAMPLES / "studies.nwk"
TIED = "((a:1,b:1):1,c:1,(d:1,e:9):1); ((a:1,x:1):1,c:1,(d:1,e:9):1);"


def flags(options):
    return [flag(name) + ("" if v is True else f"={v}") for name, v in options.items()]


def lines(trees):
    return trees.view(TreeFileFormat).path.read_text().splitlines()


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    """Sparse enough that the seed decides which of the best trees is found."""
    path = tmp_path_factory.mktemp("noisy") / "noisy.nwk"
    mlsupertree.simulate(taxa=40, count=8, missing=0.6, scale=0.3).write(path)
    return path, Artifact.import_data("TreeSet", path, "TreeFileFormat")


@pytest.mark.parametrize(
    ("action", "options"),
    [
        ("infer", {}),
        ("infer", {"seed": 7, "criterion": "mrp", "threads": 1}),
        ("infer", {"seed": 7, "exact_likelihood": True, "beta": 0.5}),
        ("infer", {"seed": 7, "bootstrap": 5, "runs": 2}),
        ("infer", {"metric": "spr", "effort": 0.01, "distance_effort": 100}),
        ("infer", {"criterion": "bayes", "effort": 0.05}),
        ("infer", {"support": "agreement", "collapse": 0.6, "effort": 0.05}),
        ("species_tree", {"seed": 7, "lengths": "coalescent"}),
    ],
)
def test_plugin_library_and_command_agree(noisy, tmp_path, action, options):
    path, trees = noisy
    found = run(action, trees, **options)
    tables = flags({name: tmp_path / name for name in ("branches", "sources")})
    assert plain(found.tree) == command(action.replace("_", "-"), path, *flags(options), *tables)
    assert text(found.branches, "table.tsv") == (tmp_path / "branches").read_text()
    assert text(found.sources, "table.tsv") == (tmp_path / "sources").read_text()
    assert summary(found.record) | {"software": 0} == (
        getattr(mlsupertree, action)(path, **options).summary | {"software": 0}
    )


def test_the_seed_reaches_the_search(noisy):
    assert len({text(run("infer", noisy[1], seed=seed, effort=0).tree) for seed in range(4)}) > 1


@pytest.mark.parametrize("action", ["infer", "species_tree"])
@pytest.mark.parametrize(
    ("parameters", "options"),
    [
        ({}, {}),
        ({"root": "inputs"}, {"rooted": True}),
        ({"root": "midpoint"}, {"midpoint": True}),
        ({"root": "auto"}, {"auto_root": True}),
        ({"root": "outgroup", "outgroup": ["Outgroup"]}, {"outgroup": "Outgroup"}),
    ],
)
def test_the_type_tells_the_truth_about_the_root(studies, action, parameters, options):
    tree = run(action, studies, **parameters).tree
    assert plain(tree) == getattr(mlsupertree, action)(STUDIES, **options).newick + "\n"
    expected = ("Phylogeny[Rooted]", 2) if parameters else ("Phylogeny[Unrooted]", 3)
    assert (str(tree.type), len(tree.view(skbio.TreeNode).children)) == expected


@pytest.mark.parametrize(
    "parameters", [{"outgroup": ["Outgroup"]}, {"root": "outgroup"}, {"metric": "triplet"}]
)
def test_a_root_that_the_type_would_not_tell_is_refused(studies, parameters):
    with pytest.raises(OptionError, match="`root`"):
        run("infer", studies, **parameters)


def test_the_supertree_goes_into_q2_phylogeny(studies):
    actions = PLUGINS["phylogeny"].actions
    tree = run("infer", studies).tree
    (rooted,) = actions["midpoint_root"](tree)
    ours = run("infer", studies, root="midpoint").tree.view(skbio.TreeNode)
    assert rooted.view(skbio.TreeNode).subsets() == ours.subsets()
    assert rooted.view(skbio.TreeNode).find("Avora_prima").is_tip()

    trees = ["((a_1,b),c,(d,e));", "((a_1,c),b,(d,e));", "((a_1,b),c,(d,e));"]
    supertrees = [run("infer", tree_set(each)).tree for each in trees]
    (distances,) = actions["robinson_foulds"](supertrees, labels=["x", "y", "z"])
    distances = distances.view(skbio.DistanceMatrix)
    assert distances["x", "z"] == 0 < distances["x", "y"]


def test_collect_keeps_every_tree_and_name():
    # q2-types looks only at the start of a file, so a second tree passes after a long first one.
    many = [f"t{number}" for number in range(99)]
    two = phylogeny(f"((a_1,b),(c,d),({','.join(many)}));\n((a_1,b),(c,e));\n")
    one = phylogeny("[a remark](('a_1',b),(d,e));", "Rooted")
    found = run("infer", run("collect", [two, one], names=["16S.v4", "rpo B"]).trees)
    assert list(frame(found.sources)["tree"]) == ["16S.v4_1", "16S.v4_2", "rpo B"]
    assert {tip.name for tip in found.tree.view(skbio.TreeNode).tips()} == {"a_1", *"bcde", *many}
    with pytest.raises(InputError, match="`tree` takes one tree, not 2"):
        run("score", run("collect", [one]).trees, two)


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["a"], "each tree: 2, not 1"), (["a", "x/y"], "'x/y'"), (["a b", "A_b"], "alike")],
)
def test_collect_refuses_names_that_would_lose_a_tree(names, cause):
    with pytest.raises(OptionError, match=cause):
        run("collect", [phylogeny("((a,b),(c,d));"), phylogeny("((a,c),(b,d));")], names=names)


def test_weights_come_from_metadata_that_may_list_more_trees():
    trees = tree_set("x = ((a,b),(c,d));\ny = ((a,b),(c,d));\nz = ((a,c),(b,d));")
    weights = {"x": 1, "y": 1, "z": 3, "elsewhere": 9}
    assert unlabelled(run("infer", trees, weights=column(weights)).tree) == "(a,(b,d),c);\n"
    with pytest.raises(InputError, match="no weight is given for z"):
        run("infer", trees, weights=column({"x": 1, "y": 1, "z": float("nan")}))


def test_a_sample_has_one_vote_without_its_burnin(tmp_path):
    tree = "((a,b),(c,d));\n"
    (tmp_path / "base.nwk").write_text(5 * tree)
    sampled = "".join(f"tree gen.{500 * number} = {tree}" for number in range(5))
    (tmp_path / "run.t").write_text(f"#NEXUS\nbegin trees;\n{sampled}end;\n")
    trees = Artifact.import_data("TreeSet", tmp_path)

    def weights(**options):
        return list(frame(run("infer", trees, burnin=25, **options).sources)["weight"])

    sample = [0, 0.25, 0.25, 0.25, 0.25]
    assert weights() == [1] * 5 + sample
    assert weights(one_vote_per="file") == sample + sample
    by_file = column({"base": 1, "run": 4, "elsewhere": 9})
    assert weights(weights=by_file) == [1] * 5 + [0, 1, 1, 1, 1]


def test_species_and_new_names_come_from_metadata():
    trees = tree_set("(((a1,a2),b1),(c1,(d1,junk)),e1);")
    species = column({"a1": "A", "a2": "A", "b1": "B", "c1": "C", "d1": "D", "e1": "E"})
    rename = column({"B": "B_new", "C": float("nan")})
    found = run("infer", trees, map=species, rename=rename, drop=["junk"])
    assert unlabelled(found.tree) == "(A,'B_new',((C,D),E));\n"


def test_drop_takes_labels_or_taxa_and_refuses_other_names():
    trees = tree_set("((a_1,b_1),(c_1,d_1),(e_1,f_1));")
    found = run("infer", trees, taxon_pattern="(.)_", drop=["e", "f_1"])
    assert unlabelled(found.tree) == "(a,b,(c,d));\n"
    with pytest.raises(OptionError, match="no tree has: e\\."):
        run("infer", trees, drop=["e", "f_1"])


def test_guides_and_score(studies):
    true = Artifact.import_data("Phylogeny[Rooted]", EXAMPLES / "true.nwk")
    scored = run("score", studies, true, root="inputs")
    assert plain(scored.scored_tree) == command(
        "score", STUDIES, "--tree", EXAMPLES / "true.nwk", "--rooted"
    )
    odd = phylogeny("((Outgroup,Avora_prima),(Avora_secunda,Golpa_lata));")
    found = summary(run("infer", studies, start=true, constraint=odd).record)
    assert found["score"] > summary(run("infer", studies).record)["score"]
    assert {file["role"] for file in found["inputs"]} == {"trees", "start", "constraint"}


def test_dated_source_trees_give_a_table_of_ages():
    dated = tree_set((WRAPPERS / "dated.nwk").read_text())
    found = run("infer", dated, root="inputs")
    assert unlabelled(found.tree) == "(((a:10,b:10):20,c:30):30,(d:20,(e:5,f:5):15):40);\n"
    ages = run("get_table", found.record, "ages").table.view(Metadata).get_column("age")
    assert sorted(ages.to_series()) == pytest.approx([5, 10, 20, 30, 60])
    with pytest.raises(InputError, match="no table of ages"):
        run("get_table", run("infer", dated, dates="no").record, "ages")


@pytest.mark.parametrize(
    "table",
    [
        {"id": ["Avora_prima,Outgroup"], "age": [50]},
        {"id": ["all"], "taxon_1": ["Avora_prima"], "taxon_2": ["Outgroup"], "age": [50]},
        {"id": ["Avora_prima,Outgroup", "Corvel"], "min": [50, 1], "max": [50, float("nan")]},
    ],
)
def test_calibrations_come_from_metadata(studies, table):
    calibrations = Metadata(pd.DataFrame(table).set_index("id"))
    found = run("infer", studies, root="outgroup", outgroup=["Outgroup"], calibrations=calibrations)
    tree = found.tree.view(skbio.TreeNode)
    assert [tree.distance(tip) for tip in tree.tips()] == pytest.approx([50] * 20)


def test_the_type_is_rooted_by_dates_only_on_request(markers):
    dated = tree_set((WRAPPERS / "dated.nwk").read_text())
    with pytest.warns(UserWarning, match="give `root` 'dates'"):
        plainly = run("infer", dated).tree
    rooted = run("infer", dated, root="dates").tree
    assert (text(plainly), str(rooted.type)) == (text(rooted), "Phylogeny[Rooted]")
    with pytest.raises(InputError, match="needs dated source trees"):
        run("infer", markers, root="dates")


def test_ranked_studies_on_genera_share_votes_by_metadata(taxonomy):
    dated = tree_set((WRAPPERS / "dated.nwk").read_text())
    groups = column({"trees_1": "x", "trees_2": "x", "elsewhere": "x"})
    options = {"root": "inputs", "rank": "genus", "ranked": True, "largest_group": True}
    found = run("infer", dated, taxonomy=taxonomy, groups=groups, **options)
    assert unlabelled(found.tree) == "((Four:20,Three:20):40,(One:30,Two:30):30);\n"
    assert list(frame(found.sources)["weight"]) == [0.5, 0.5, 1]
    assert summary(found.record)["ranked"]["accepted"] > 0
    folded = run("infer", dated, taxonomy=taxonomy, root="dates", fold="genus", plots=True).record
    assert "One (2)" in text(folded, "plot.svg")


def test_simulated_families_are_the_commands():
    options = {"taxa": 6, "count": 20, "duplication": 0.5, "loss": 0.1, "transfer": 0.2}
    drawn = text(run("simulate_trees", **options).trees, "trees.nwk")
    assert drawn == command("simulate", *flags(options))
    assert max(line.count(",") for line in drawn.splitlines()) > 5


def test_gene_flow_and_votes_on_clades_come_out_of_the_record():
    genes = tree_set((WRAPPERS / "hybrid.nwk").read_text())
    clades = column({"b": "pair", "c": "pair", "e": "far", "f": "far", "a": float("nan")})
    options = {"find_gene_flow": True, "gene_flow_fdr": 0.01, "strong_support": 90}
    record = run(
        "species_tree", genes, clades=clades, plots=True, bar_branches=["b2"], **options
    ).record
    (event,) = frame(run("get_table", record, "gene-flow").table).to_dict("records")
    assert {event["taxa_1"], event["taxa_2"]} == {"b", "c"}
    votes = frame(run("get_table", record, "clade-votes").table).set_index("clade")
    assert dict(votes["share_for"]) == pytest.approx({"pair": 0.3, "far": 1})
    assert "b2" in text(record, "quartet-bars.svg") and "pair" in text(record, "clade-bars.svg")


def test_outlying_tips_are_named_and_pruned():
    genes = tree_set((WRAPPERS / "contaminated.nwk").read_text())
    found = run("species_tree", genes, prune_outliers=True)
    table = frame(run("get_table", found.record, "outliers").table)
    assert table[["tree", "taxon"]].to_numpy().tolist() == [["trees_7", "c"]]
    assert list(frame(found.sources)["taxa"]) == [8] * 6 + [7] + [8] * 13
    assert "trees_7\tc\t" in text(run("clean", genes, find_outliers=True).record, "outliers.tsv")


@pytest.mark.parametrize("root", ["Rooted", "Unrooted"])
def test_placing_keeps_the_type_of_the_published_tree(root):
    genes, published = WRAPPERS / "contaminated.nwk", WRAPPERS / "published.nwk"
    found = run("place", tree_set(genes.read_text()), phylogeny(published.read_text(), root))
    assert text(found.extended_tree) == command("place", genes, "--tree", published)
    assert str(found.extended_tree.type) == f"Phylogeny[{root}]"
    assert frame(found.placements).loc[0, ["sample", "taxon_1"]].tolist() == ["d", "c"]


def test_gene_families_give_a_table_of_duplications():
    families = tree_set((WRAPPERS / "families.nwk").read_text())
    record = run("species_tree", families, taxon_pattern="(.)_", copies="paralogs").record
    table = frame(run("get_table", record, "duplications").table)
    assert table[table["duplications"] > 0][["clade", "duplications"]].values.tolist() == [
        ["a,b,c", 3]
    ]


def test_messages_name_the_parameters():
    with pytest.raises(InputError, match=r" trees\.nwk, line 1: a\n.*add `multi_copy`"):
        run("infer", tree_set("((a,a),(b,c),d);"))
    with pytest.warns(UserWarning, match="`min_support` has no effect") as caught:
        found = run("infer", tree_set("((a,b),(c,d));"), min_support=50)
    assert len(caught) == len(summary(found.record)["warnings"]) == 1


@pytest.mark.parametrize("action", ["infer", "species_tree"])
@pytest.mark.parametrize(
    "rooting", [{}, {"root": "midpoint"}, {"root": "auto"}, {"root": "outgroup", "outgroup": ["e"]}]
)
def test_ties_and_bootstrap_come_out_of_the_record(action, rooting):
    record = run(action, tree_set(TIED), ties=True, bootstrap=4, **rooting).record
    tied = lines(run("get_trees", record, "tied-trees").trees)
    assert len(set(tied)) == summary(record)["ties"]["count"] == 3
    assert len(lines(run("get_trees", record, "replicates").trees)) == 4
    assert set(run("get_table", record, "unstable").table.view(Metadata).ids) < set("abx")
    (consensus,) = run("get_consensus", record)
    expected = ("Phylogeny[Rooted]", 2) if rooting else ("Phylogeny[Unrooted]", 4)
    assert (str(consensus.type), len(consensus.view(skbio.TreeNode).children)) == expected


def test_samples_and_rogues_come_out_of_the_record(tmp_path):
    path = PROJECT / "test-data" / "inputs" / "iqtree_ufboot.treefile"
    options = {"weighting": "support", "num_samples": 7, "find_rogues": True}
    record = run("infer", tree_set(path.read_text()), root="midpoint", **options).record
    names = "samples", "rogues", "sample-consensus", "pruned-consensus"
    command("infer", path, "--midpoint", *flags(options), *flags({n: tmp_path / n for n in names}))
    samples, rogues, *trees = ((tmp_path / name).read_text() for name in names)
    assert text(run("get_trees", record, "samples").trees, "trees.nwk") == samples
    assert samples.count(";") == 7
    assert text(run("get_table", record, "rogues").table, "table.tsv") == rogues
    for name, expected in zip(names[2:], trees, strict=True):
        (tree,) = run("get_tree", record, name)
        assert (plain(tree), str(tree.type)) == (expected, "Phylogeny[Rooted]")
        assert len(tree.view(skbio.TreeNode).children) == 2


def test_what_a_run_did_not_make_is_refused_with_the_remedy(markers):
    record = run("infer", markers).record
    with pytest.raises(InputError, match="`bootstrap`"):
        run("get_trees", record, "replicates")
    with pytest.raises(InputError, match="`votes`"):
        run("get_table", record, "votes")
    with pytest.raises(InputError, match="`ties`"):
        run("get_consensus", record)


def test_extended_trees_keep_their_names(markers):
    record = run("infer", markers, metric="spr", extend=True).record
    sources = frame(run("clean", run("get_trees", record, "extended-trees").trees).sources)
    assert list(sources["tree"]) == sorted(path.stem for path in (EXAMPLES / "markers").iterdir())
    assert set(sources["taxa"]) == {8}


def test_the_report_offers_all_that_the_record_holds(markers):
    record = run("species_tree", markers, votes=True, plots=True).record
    folder = exported(run("report", record).visualization)
    page = (folder / "index.html").read_text()
    assert "Species tree of 8 taxa" in page
    pictures = [
        f"{name}.{kind}" for name in ("plot", "phylogram") for kind in ("png", "svg", "pdf")
    ]
    for name in "summary.json", "votes.tsv", *pictures:
        assert f'href="{name}"' in page and (folder / name).stat().st_size
    assert len(run("get_table", record, "votes").table.view(Metadata).ids) == 5 * 6


def test_the_drawings_come_in_the_formats_asked_for(markers):
    record = run("species_tree", markers, plot_formats=["pdf"]).record
    held = {file.name for file in exported(record).iterdir()} - {"summary.json", "report.html"}
    assert held == {"plot.pdf", "phylogram.pdf", "quartet-bars.pdf"}


def test_a_record_holds_no_large_output_unasked(markers):
    assert {file.name for file in exported(run("infer", markers).record).iterdir()} == {
        "summary.json",
        "report.html",
    }


def test_check_shows_what_a_search_would_refuse():
    trees = tree_set("((a,b),(c,d)); ((w,x),(y,'<b>z'));")
    folder = exported(run("check", trees).visualization)
    page = (folder / "index.html").read_text()
    assert "2 groups" in page and "<b>z" not in page
    assert {"taxa.tsv", "sources.tsv", "overlap.tsv", "similar-names.tsv"} < {
        file.name for file in folder.iterdir()
    }


def test_cleaned_trees_keep_names_and_weights():
    trees = tree_set("'a/b' = ((a,b),(c,d),z);\nempty = (y,z);\n'it''s' = ((a,b),(c,e));")
    weights = column({"a/b": 2, "empty": 1, "it's": 0.5})
    cleaned = run("clean", trees, weights=weights, drop=["y", "z"]).cleaned_trees
    sources = frame(run("infer", cleaned).sources)
    assert sources[["tree", "weight"]].to_numpy().tolist() == [["a/b", 2], ["it's", 0.5]]


def test_mrp_matrix_is_the_commands(studies):
    assert text(run("mrp_matrix", studies).matrix, "matrix.nex") == command("mrp-matrix", STUDIES)


def test_compare_is_the_commands(studies, tmp_path):
    rivals = tmp_path / "rivals.nwk"
    wrong = (EXAMPLES / "true.nwk").read_text().replace("Avora_prima", "X")
    wrong = wrong.replace("Golpa_lata", "Avora_prima").replace("X", "Golpa_lata")
    rivals.write_text(f"true = {(EXAMPLES / 'true.nwk').read_text()}wrong = {wrong}")
    found = run("compare", studies, candidates=tree_set(rivals.read_text()), resamples=500)
    consel = tmp_path / "consel"
    expected = command(
        "compare", STUDIES, *flags({"candidates": rivals, "consel": consel}), "--resamples=500"
    )
    assert text(found.tests, "table.tsv") == expected
    assert text(found.record, "consel.mt") == consel.read_text()
    assert found.tests.view(Metadata).ids == ("true", "wrong")
    assert len(found.scores.view(Metadata).ids) == 12
    assert list(frame(run("clean", found.compared_trees).sources)["tree"]) == ["true", "wrong"]
    assert "<th>p_au</th>" in text(run("report", found.record).visualization, "index.html")


def test_gene_trees_are_the_commands_from_either_input():
    files = sorted((EXAMPLES / "genes").iterdir())
    names = [file.stem for file in files]
    typed = [Artifact.import_data("FeatureData[AlignedSequence]", file) for file in files]
    whole = Artifact.import_data("AlignmentSet", EXAMPLES / "genes")
    trees = command("gene-trees", *files).splitlines(keepends=True)
    expected = "".join(f"'{name}' = {tree}" for name, tree in zip(names, trees, strict=True))
    for inputs in {"alignments": typed, "names": names}, {"alignment_set": whole}:
        assert text(run("gene_trees", **inputs).gene_trees, "trees.nwk") == expected
    with pytest.raises(OptionError, match="`alignments` or `alignment_set`"):
        run("gene_trees")


def test_the_type_of_an_alignment_gives_its_alphabet():
    def aligned(kind, letters):
        rows = "".join(f">s{i} note\n{letters * 9}{letters[i]}\n" for i in range(4))
        return imported(f"FeatureData[Aligned{kind}Sequence]", rows, name="gene.fasta")

    def alphabets(*alignments):
        return list(frame(run("gene_trees", list(alignments)).table)["data_type"])

    assert alphabets(aligned("Protein", "ACGT")) == ["protein"]
    assert alphabets(aligned("RNA", "ACGU"), aligned("Protein", "ACGT")) == ["dna", "protein"]


def test_simulated_trees_are_the_commands():
    options = {"taxa": 6, "count": 5, "model": "exponential", "beta": 1.5, "seed": 3}
    found = run("simulate_trees", **options)
    assert text(found.trees, "trees.nwk") == command("simulate", *flags(options))
    assert str(found.true_tree.type) == "Phylogeny[Rooted]"

    true = phylogeny("((a,b),c,(d,e));")
    options = {"model": "exponential", "beta": 50, "count": 2, "subsets": ["a,b,c,d", "b, c, d, e"]}
    found = run("simulate_trees", tree=true, **options)
    assert lines(found.trees) == ["(a,b,(c,d));", "(b,c,(d,e));"]
    assert str(found.true_tree.type) == "Phylogeny[Unrooted]"


def test_simulated_alignments_go_into_gene_trees():
    options = {"taxa": 6, "count": 3, "model": "coalescent-cfn", "sites": 300}
    found = run("simulate_alignments", **options)
    assert text(found.alignments, "genes.phy") == command("simulate", *flags(options))
    assert len(lines(found.true_gene_trees)) == 3
    trees = run("gene_trees", alignment_set=found.alignments, method="cfn-ml").gene_trees
    assert list(frame(run("clean", trees).sources)["tree"]) == ["genes_1", "genes_2", "genes_3"]


def test_consistency_is_the_commands():
    found = run("consistency", experiment="mrp", sizes=["5", "20"], replicates=3)
    expected = command("consistency", "--experiment=mrp", "--sizes=5,20", "--replicates=3")
    assert text(found.table, "table.tsv") == expected
    assert found.table.view(Metadata).columns["share"].type == "numeric"
    assert "data:image/png" in text(run("report", found.record).visualization, "index.html")
