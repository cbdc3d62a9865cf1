"""`gene-trees`: the files that it reads, what it refuses, and what it reports."""

import csv
import gzip
import json
from concurrent.futures import ProcessPoolExecutor
from io import StringIO
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from Bio import AlignIO

import naive
from mlsupertree import Newick, gene_trees, simulate, species_tree
from mlsupertree.errors import SupertreeError
from mlsupertree.monitor import Monitor
from mlsupertree.notes import Notes
from mlsupertree.sequences.reading import read_alignments
from mlsupertree.simulation.characters import cfn_characters
from mlsupertree.trees.newick import newick_lines
from naive_cfn import simulated

METHODS = ["logdet-nj", "logdet-quartets", "parsimony", "cfn-ml"]
ROWS = {"a": "ACGTACGTACGT", "b": "ACGTACGTAC-T", "c": "ACTTACCTACGN", "d": "GCTTACCTAAGT"}
BITS = {"a": "010101010111", "b": "0101010101?1", "c": "110101110110", "d": "111101110110"}


def lines(pattern, rows=ROWS):
    return "".join(pattern.format(n=n, s=s, x=s[:10], y=s[10:]) for n, s in rows.items())


def nexus(settings, matrix, extra=""):
    head = "#nexus\n[by hand]\nBEGIN DATA;\nDIMENSIONS NTAX=4 NCHAR=12;\n"
    return f"{head}FORMAT {settings};\nMATRIX\n{matrix};\nEND;\n{extra}"


def dna(seed, num_taxa=8, num_sites=1500):
    truth, _ = simulated(1, num_taxa, 1)
    truth.length[:-1] = 0.05
    rng = np.random.default_rng(seed)
    states = cfn_characters(truth, num_sites, rng) + 2 * cfn_characters(truth, num_sites, rng)
    rows = ["".join(row) for row in np.array(list("ACGT"))[states]]
    return truth, dict(zip(truth.taxa, rows, strict=True))


def fasta(rows):
    return lines(">{n}\n{s}\n", rows)


def read(tmp_path, content, **options):
    path = tmp_path / "gene.dat"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_alignments(path, Notes(), **options)[0]


def table(path):
    return list(csv.DictReader(StringIO(Path(path).read_text()), delimiter="\t"))


SAME_DNA = {
    "wrapped, lower case": lines(">{n}\n{x} \n{y}\n\n").lower(),
    "described RNA": ";old comment\n" + lines("> {n} 12 bp\n{s}\n").replace("T", "U"),
    "windows": "\ufeff" + fasta(ROWS).replace("\n", "\r\n"),
    "old mac": fasta(ROWS).replace("\n", "\r"),
    "utf-16": fasta(ROWS).encode("utf-16"),
    "gzip": gzip.compress(fasta(ROWS).encode()),
    "relaxed": "4 12\n" + lines("{n} {s}\n"),
    "tabs": "4\t12\n\n" + lines("{n}\t{x}\t{y}\n"),
    "interleaved": " 4 12 I\n" + lines("{n:10}{x}\n") + "\n" + lines("          {y}\n"),
    "sequential": "4 12\n" + lines("{n:10}{x}\n{y}\n"),
    "nexus wrapped": nexus(
        "datatype=dna",
        lines("{n}\n{x[0]} {x[1]}\n" + "".join(f"{{s[{i}]}}" for i in range(2, 10)) + " {y}\n"),
    ),
    "paml": "  4  12\n\n" + lines("{n}\n{s}\n"),
    "nexus": nexus("DATATYPE=DNA MISSING=? GAP=-", lines("'{n}' {x} [10] {y}\n"), "begin trees;("),
    "nexus interleaved": nexus("datatype=dna interleave", lines("{n} {x}\n") + lines("{n} {y}\n")),
    "nexus dots": nexus(
        "datatype=dna matchchar=.",
        "a ACGTACGTACGT\nb ..........-.\nc ..T...C....{AC}\nd G.T...C..A..\n",
    ),
    "mesquite": "#NEXUS\nBEGIN TAXA;\nTITLE Taxa;\nDIMENSIONS NTAX=4;\nTAXLABELS d c b a;\nEND;\n"
    "BEGIN CHARACTERS;\nTITLE 'A gene';\nLINK TAXA = Taxa;\nDIMENSIONS NCHAR=12;\n"
    "FORMAT DATATYPE = DNA GAP = - MISSING = ?;\nMATRIX\n" + lines("\t{n}  {s}\n") + ";\nEND;\n",
    "clustal": "CLUSTAL W (1.83) multiple sequence alignment\n\n\n" + lines("{n:16}{s}\n"),
    "stockholm": "# STOCKHOLM 1.0\n" + lines("{n} {s}\n") + "//\n",
}
SAME_BITS = {
    "interleaved": "4 12\n" + lines("{n} {x}\n", BITS) + lines("{y[0]} {y[1]}\n", BITS),
    "purines": lines(">{n}\n{s}\n", BITS).translate({48: "R", 49: "Y"}),
    "standard": nexus('datatype=standard symbols="0 1"', lines("{n} {s}\n", BITS)),
    "no type": nexus('symbols="01" missing=?', lines("{n} {s}\n", BITS)),
    "no format": nexus("", lines("{n} {s}\n", BITS)).replace("FORMAT ;", ""),
    "restriction": nexus("datatype=restriction", lines("{n} {s}\n", BITS).replace("?", "(01)")),
}


@pytest.mark.parametrize(
    ("rows", "content"),
    [pytest.param(ROWS, text, id=name) for name, text in SAME_DNA.items()]
    + [pytest.param(BITS, text, id=f"binary {name}") for name, text in SAME_BITS.items()],
)
def test_each_way_of_saving_gives_the_same_alignment(tmp_path, rows, content):
    (found,), ((expected,), _) = read(tmp_path, content), read_alignments(rows, Notes())
    assert (found.taxa, found.data_type) == (expected.taxa, expected.data_type)
    assert np.array_equal(found.states, expected.states)


def test_strict_phylip_names_and_several_alignments_in_a_file(tmp_path):
    text = "4 12\n" + lines("Homo sap {n}{s}\n")
    first, second = read(tmp_path, text + "\n" + text)
    assert first.taxa == second.taxa == tuple(f"Homo sap {name}" for name in ROWS)
    assert second.name.endswith("gene.dat#2")


@pytest.mark.parametrize(
    "text",
    [
        "4 12\n" + lines("sp-{n}|COI/a_long_name {x}\n{y}\n"),
        "4 12\n" + lines("sp-{n}|COI/a_long_name {x}\n") + "\n" + lines("{y}\n"),
        nexus("datatype=dna", lines("sp-{n}|COI/a_long_name {x}\n{y}\n")),
        nexus("datatype=dna interleave=yes", 2 * lines("sp-{n}|COI/a_long_name {y} {y}{y}\n")),
    ],
)
def test_long_names_with_punctuation(tmp_path, text):
    (alignment,) = read(tmp_path, text)
    assert alignment.taxa == tuple(f"sp-{name}|COI/a_long_name" for name in ROWS)
    assert alignment.states.shape == (4, 12)


def test_sequential_phylip_that_also_fits_the_interleaved_layout(tmp_path):
    rows = {"Ma": "ACGTACGTACGT", "Pe": "ACGTACGTACCA", "Qi": "TCGTACGTACTT"}
    text = "3 12\n" + "".join(f"{name} {row[:10]}\n{row[10:]}\n" for name, row in rows.items())
    (alignment,) = read(tmp_path, text)
    assert (alignment.taxa, alignment.data_type) == (tuple(rows), "dna")


def test_full_names(tmp_path):
    text = lines(">Homo {n}\n{s}\n")
    assert read(tmp_path, text, full_names=True)[0].taxa[0] == "Homo a"
    with pytest.raises(SupertreeError, match=r"named Homo.*`full_names`"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        ("", "empty-alignment", "is empty"),
        (">a\n>b\n", "empty-alignment", "no sequences"),
        (">a\n--\n>b\nNN\n", "empty-alignment", "only gaps"),
        ("((a,b),c,d);", "unknown-format", "species-tree"),
        (fasta(ROWS) + ">e\nACG\n", "not-aligned", r"e \(3\)"),
        (fasta(ROWS) + ">\nACGTACGTACGT\n", "unnamed-sequence", "without a name"),
        (fasta(ROWS).replace("AAGT", "AAGE"), "bad-character", "d has 'E' at site 12"),
        (fasta(ROWS).replace("-", "\u2013"), "bad-character", "b has '\u2013' at site 11"),
        (">a\n0120\n>b\n0110\n", "bad-character", "not binary"),
        (">a\nACGT\n>b\n..T.\n>c\n.A..\n", "ambiguous-dots", "dots"),
        ("3 12\n" + lines("{n:10}{s}\n"), "bad-alignment", "promises 3"),
        ("5 12\n" + lines("{n:10}{s}\n"), "bad-alignment", "promises 5"),
        ("4 13\n" + lines("{n:10}{s}\n"), "bad-alignment", "13 sites"),
        (nexus("datatype=dna", lines("{n} {x}\n")), "bad-alignment", "NEXUS"),
        (nexus("datatype=dna", lines("a {s}\n")), "repeated-name", "named a"),
        (nexus("datatype=dna transpose", lines("{n} {s}\n")), "bad-alignment", "transposed"),
        ("#NEXUS\nbegin trees; tree t = (a,b,c); end;", "bad-alignment", "matrix"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, code, words):
    with pytest.raises(SupertreeError, match=words) as refusal:
        read(tmp_path, content)
    assert refusal.value.code == code
    assert "gene.dat" in str(refusal.value)


@pytest.mark.parametrize("method", METHODS)
def test_the_command_gives_a_tree_for_each_file(run, method):
    Path("genes").mkdir()
    for number in range(3):
        truth, rows = dna(number)
        del rows[truth.taxa[number]]
        Path(f"genes/{number}.fasta").write_text(fasta(rows))
    result = run("gene-trees", "genes", "--method", method, "--table", "t", "--summary", "s")
    trees = result.stdout.split()
    assert [naive.rf(truth, tree) for tree in trees] == [0, 0, 0]
    assert [set(truth.taxa) - naive.leaves(tree) for tree in trees] == [{"t0"}, {"t1"}, {"t2"}]
    assert ("purines" in result.stderr) == (method in METHODS[2:])
    assert [row["splits"] for row in table("t")] == ["4"] * 3
    assert len(json.loads(Path("s").read_text())["inputs"]) == 3


def test_a_manifest_names_the_alignments(run):
    Path("dataset_1.dat").write_text(fasta(ROWS))
    Path("list").write_text("COI\tdataset_1.dat\n")
    run("gene-trees", "--manifest", "list", "--table", "t")
    assert [row["alignment"] for row in table("t")] == ["COI"]


def test_the_trees_are_ready_for_a_supertree(run):
    truth, rows = dna(1)
    trees = run("gene-trees", "-", stdin=fasta(rows)).stdout
    assert naive.rf(truth, run("species-tree", "-", stdin=trees).stdout) == 0


def test_unmeasured_pairs_and_blank_sequences_are_reported(run):
    _, rows = dna(1, 6, 400)
    rows["t0"], rows["t1"] = rows["t0"][:200] + "-" * 200, "-" * 200 + rows["t1"][200:]
    rows["t5"] = rows["t4"].translate(str.maketrans("AC", "CA"))
    Path("g.fa").write_text(fasta(rows | {"blank": "N" * 400}))
    result = run("gene-trees", "g.fa", "--pairs", "p")
    assert all(words in result.stderr for words in ["saturated", "too few shared", "blank in g.fa"])
    assert naive.leaves(result.stdout) == set(rows)
    problems = {(row["taxon_1"], row["taxon_2"]): row["problem"] for row in table("p")}
    assert (problems["t0", "t1"], problems["t4", "t5"]) == ("imputed", "saturated")
    assert all(0 < float(row["distance"]) < 9 for row in table("p"))


def test_protein_suits_only_the_distance_methods():
    rows = {"a": "MKVLEEW*", "b": "MKVLEDW*", "c": "MRILEDFX", "d": "MRILQDF-"}
    assert naive.rf(gene_trees(rows).trees[0], "((a,b),(c,d))") == 0
    with pytest.raises(SupertreeError, match="is protein"):
        gene_trees(rows, method="cfn-ml")


@pytest.mark.parametrize("method", METHODS)
def test_a_tree_depends_only_on_its_alignment(method):
    genes = [dna(seed, 12, 100)[1] for seed in range(3)]
    expected = gene_trees(genes, method=method, threads=1).newick.split()
    shuffled = [dict(reversed(rows.items())) for rows in reversed(genes)]
    objects = [AlignIO.read(StringIO(fasta(rows)), "fasta") for rows in shuffled]
    assert gene_trees(objects, method=method, threads=2).newick.split() == expected[::-1]


def test_other_processes_and_resuming_give_the_same_trees(tmp_path):
    genes = [dna(seed, 8, 100)[1] for seed in range(3)]
    expected = gene_trees(genes).newick
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        gene_trees(genes[:2], executor=pool, resume=tmp_path / "done")
    resumed = gene_trees(genes, resume=tmp_path / "done")
    assert resumed.newick == expected
    assert "held 2 of 3" in resumed.notes.remarks[0]


def test_a_stopped_run_gives_no_partial_result():
    monitor = Monitor()
    monitor.stop()
    with pytest.raises(SupertreeError, match="Stopped after 0 of 2"):
        gene_trees([ROWS, ROWS], monitor=monitor)


def test_heterozygous_snps_are_dna():
    rows = {"a": "ARYKCSWMAG", "b": "ARYKCSWMAC", "c": "GGTTCRYKTT", "d": "GGTTCRYKTA"}
    assert gene_trees(rows).newick == gene_trees(rows, data_type="dna").newick


@pytest.mark.parametrize("interleave", ["", "interleave"])
def test_unquoted_nexus_names_may_hold_punctuation(tmp_path, interleave):
    rows = dict(zip(["A-C", "sp-1|COI", "x/2+", "'y z'"], ROWS.values(), strict=True))
    matrix = lines("{n} {x}\n", rows) + lines("{n} {y}\n", rows)
    text = nexus(f"datatype=dna {interleave}", matrix if interleave else lines(" {n} {s}\n", rows))
    (found,), ((expected,), _) = read(tmp_path, text), read_alignments(ROWS, Notes())
    assert found.taxa == ("A-C", "sp-1|COI", "x/2+", "y z")
    assert np.array_equal(found.states, expected.states)


def test_ignored_character_sets_are_reported(run):
    sets = "begin sets; charset one = 1-6; charset two = 7-12; end;"
    result = run("gene-trees", "-", stdin=nexus("datatype=dna", lines("{n} {s}\n"), sets))
    assert result.stdout.count(";") == 1 and "character sets" in result.stderr


def test_a_result_of_many_trees_is_an_input():
    for result in gene_trees([dna(seed)[1] for seed in range(3)]), simulate(taxa=6, count=9):
        text = Newick("".join(newick_lines(result.trees)))
        assert species_tree(result).newick == species_tree(text).newick


@pytest.mark.parametrize("method", METHODS)
def test_fragments_that_overlap_nothing_else_form_no_clade(method):
    _, rows = dna(1, 6, 100)
    apart = dict.fromkeys(("a", "z"), "-" * 100 + "ACGT" * 10)
    result = gene_trees({n: s + "-" * 40 for n, s in rows.items()} | apart, method=method)
    assert naive.splits(result.trees[0]) == naive.splits(gene_trees(rows, method=method).trees[0])
    assert "a in alignment1, z in alignment1" in result.notes.warnings[0].replace(" and", ",")
