"""Times each feature of the command and the API on generated inputs, as a tab-separated table."""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import generate
import sized_inputs
from harness import PRODUCT, USAGE_COLUMNS, add_run_arguments, fastest, print_row

TABLES = "--summary s.json --branches b.tsv --sources s.tsv --votes v.tsv"
SCORE = "--tree genes-true.nwk"
LIMIT = "ladders.nwk --time-limit 2"

# The command's arguments. Any word that `generate.INPUTS` names is made on demand.
CASES = {
    "start-up": "--version",
    # reading
    "read-newick": f"score genes.nwk {SCORE}",
    "read-gzip": f"score genes.nwk.gz {SCORE}",
    "read-bzip2": f"score genes.nwk.bz2 {SCORE}",
    "read-xz": f"score genes.nwk.xz {SCORE}",
    "read-utf16": f"score genes-utf16.nwk {SCORE}",
    "read-nexus": f"score genes.nex {SCORE}",
    "read-nexus-many": "score many.nex --tree many-true.nwk",
    "read-tnt": f"score genes.tnt {SCORE}",
    "read-phyloxml": f"score genes.phyloxml {SCORE}",
    "read-nexml": f"score genes.nexml {SCORE}",
    "read-x10": f"score genes-x10.nwk {SCORE}",
    "read-folder": f"score genes/ {SCORE}",
    "read-manifest": f"score --manifest genes-manifest.tsv {SCORE}",
    "read-collapse": f"score genes-supported.nwk {SCORE} --min-support 90",
    "read-outgroup": f"score genes.nwk {SCORE} --outgroup t0",
    "read-pattern": f"score individuals.nwk {SCORE} --taxon-pattern '(.*)_'",
    "read-map": f"score individuals.nwk {SCORE} --map individuals-map.tsv",
    "read-rename": f"score individuals.nwk {SCORE} --rename individuals-rename.txt",
    "read-weights": "score many.nex --tree many-true.nwk --weights many-weights.csv",
    # supertrees
    "infer-small": "infer small.nwk",
    "infer-genes": "infer genes.nwk",
    "infer-genes-x10": "infer genes-x10.nwk",
    "infer-tables": f"infer genes.nwk --midpoint {TABLES}",
    "infer-rooted": "infer genes.nwk --rooted",
    "infer-weights": "infer genes.nwk --weights genes-weights.txt",
    "infer-start": "infer genes.nwk --start genes-true.nwk",
    "infer-constraint": "infer genes.nwk --constraint genes-backbone.nwk",
    "infer-polytomies": "infer polytomies.nwk",
    "infer-random": "infer random.nwk",
    "infer-sparse": "infer sparse.nwk",
    "infer-sparse-x10": "infer sparse-x10.nwk",
    "infer-balanced": "infer balanced.nwk",
    "infer-many": "infer many.nwk",
    "infer-mrp": "infer sparse.nwk --criterion mrp",
    "score-many": f"score many.nwk --tree many-true.nwk {TABLES}",
    "score-wide": f"score wide.nwk --tree wide-true.nwk --midpoint {TABLES}",
    "score-ladder": f"score ladders.nwk --tree ladder.nwk --midpoint {TABLES}",
    # species trees
    "species-small": "species-tree small.nwk",
    "species-genes": "species-tree genes.nwk",
    "species-genes-x10": "species-tree genes-x10.nwk",
    "species-support": "species-tree genes-supported.nwk",
    "species-tables": f"species-tree genes.nwk --midpoint {TABLES}",
    "species-length": "species-tree genes.nwk --weighting length --lengths coalescent",
    "species-rooted": "species-tree genes.nwk --rooted",
    "species-constraint": "species-tree genes.nwk --constraint genes-backbone.nwk",
    "species-copies": "species-tree genes.nwk --taxon-pattern '(.*).'",
    "species-polytomies": "species-tree polytomies.nwk",
    "species-random": "species-tree random.nwk",
    "species-sparse": "species-tree sparse.nwk",
    "species-sparse-x10": "species-tree sparse-x10.nwk",
    "species-balanced": "species-tree balanced.nwk",
    "species-many": "species-tree many.nwk",
    "score-quartet-wide": "score wide.nwk --tree wide-true.nwk --metric quartet",
    "score-quartet-ladder": "score ladders.nwk --tree ladder.nwk --metric quartet",
    # matrices, checks and pictures
    "matrix-wide": "mrp-matrix wide.nwk -o /dev/null --columns c.tsv",
    "matrix-many": "mrp-matrix many.nwk --format tnt",
    "matrix-ladder": "mrp-matrix ladders.nwk --rooted --coding purvis -o /dev/null",
    "check-genes": "check genes.nwk --report r.html",
    "check-many": "check many.nwk --sources s.tsv --report r.html",
    "check-wide": "check wide.nwk --taxa t.tsv --overlap o.tsv --report r.html",
    "plot-genes": "score genes.nwk --tree genes-true.nwk --plot p.pdf",
    "plot-phylogram": f"score genes.nwk {SCORE} --phylogram p.png",
    "plot-pages": "score wide.nwk --tree wide-true.nwk --plot p.pdf",
    "plot-wide": "score wide.nwk --tree wide-true.nwk --plot p.png",
    "plot-ladder": "score ladders.nwk --tree ladder.nwk --plot p.svg",
    "report-many": "score many.nwk --tree many-true.nwk --report r.html",
    "report-wide": "score wide.nwk --tree wide-true.nwk --report r.html",
    # likelihood and resampling
    "likelihood-genes": "infer genes.nwk --exact-likelihood",
    "likelihood-sparse": "infer sparse.nwk --exact-likelihood",
    "likelihood-polytomies": "infer polytomies.nwk --exact-likelihood",
    "ties-sparse": "infer sparse.nwk --tied-trees t.nwk --consensus c.nwk --unstable u.tsv",
    "majority-sparse": "infer sparse.nwk --consensus-method majority-minus",
    "bootstrap-genes": "infer genes.nwk --bootstrap 20",
    "bootstrap-species": "species-tree genes.nwk --bootstrap 20",
    "compare-genes": "compare genes.nwk --candidates genes-true.nwk --clade t1,t2",
    "compare-rivals": "compare genes.nwk --candidates genes-rivals.nwk --consel c.mt",
    "compare-many": "compare many.nwk --candidates many-true.nwk --clade t1,t2",
    "runs-sparse": "infer sparse.nwk --runs 4",
    # rearrangement distances
    "spr-rooted": "infer small.nwk --metric spr --rooted",
    "spr-extended": "infer small.nwk --metric spr --extended-trees x.nwk",
    "spr-shuffled": "score ladder-shuffled.nwk --tree ladder.nwk --metric spr",
    "tbr-many": "score many.nwk --tree many-true.nwk --metric tbr",
    "nni-ladder": "score ladders.nwk --tree ladder.nwk --metric nni",
    # sequences and simulation
    "infer-mrl": "infer sparse.nwk --criterion mrl",
    "gene-trees-many": "gene-trees genes.phy",
    "gene-trees-folder": "gene-trees alignments/",
    "gene-trees-wide": "gene-trees wide.phy",
    "gene-trees-protein": "gene-trees protein.phy",
    "gene-trees-quartets": "gene-trees gene.phy --method logdet-quartets",
    "gene-trees-parsimony": "gene-trees gene.phy --method parsimony",
    "gene-trees-cfn": "gene-trees gene.phy --method cfn-ml",
    "consistency-mrp": "consistency --experiment mrp",
    "consistency-lineage-sorting": "consistency --experiment lineage-sorting",
    "consistency-long-branch": "consistency --experiment long-branch",
    "simulate-coalescent": "simulate --taxa 1000 --count 10000",
    "simulate-exponential": "simulate --taxa 200 --count 10000 --model exponential --beta 3",
    "simulate-sites": "simulate --taxa 100 --count 1000 --model coalescent-cfn --sites 500",
    # Each of these should end soon after its time limit.
    "limit-rf": f"infer {LIMIT}",
    "limit-mrp": f"infer {LIMIT} --criterion mrp",
    "limit-mrl": "infer balanced.nwk --time-limit 2 --criterion mrl",
    "limit-likelihood": f"infer {LIMIT} --exact-likelihood",
    "limit-nni": f"infer {LIMIT} --metric nni",
    "limit-spr": f"infer {LIMIT} --metric spr",
    "limit-tbr": f"infer {LIMIT} --metric tbr",
    "limit-spr-genes": "infer genes-x10.nwk --time-limit 2 --metric spr",
    "limit-majority": "infer wide.nwk --time-limit 2 --consensus-method majority-minus",
    "limit-triplet": f"infer {LIMIT} --metric triplet --rooted",
    "limit-species": f"species-tree {LIMIT}",
    "limit-ties": f"infer {LIMIT} --ties",
    "limit-bootstrap": f"infer {LIMIT} --bootstrap 10",
}

# Each of these runs on every size of `sized_inputs.py`, which takes the place of N. Most are
# given the true tree, and `score-studies`, `infer-quick` or `score-genes` is then the baseline.
STUDIES = "score studies-N.nwk --tree true-N.nwk"
GENES = "score genes-N.nwk --tree true-N.nwk --metric quartet"
FROM_TRUTH = "--start true-N.nwk --effort 0"
TAXONOMY = "--taxonomy taxonomy-N.tsv"
SIZED_CASES = {
    "score-studies": f"{STUDIES} --support agreement",
    "probabilities": STUDIES,
    "infer-studies": "infer studies-N.nwk",
    "infer-quick": f"infer studies-N.nwk {FROM_TRUTH}",
    "bayes": f"infer studies-N.nwk {FROM_TRUTH} --criterion bayes",
    "samples": f"infer studies-N.nwk {FROM_TRUTH} --samples s.nwk --num-samples 20",
    "rogues": f"infer studies-N.nwk {FROM_TRUTH} --rogues r.tsv --pruned-consensus p.nwk",
    "ranked": f"infer studies-N.nwk {FROM_TRUTH} --rooted --ranked",
    "by-support": f"infer studies-N.nwk {FROM_TRUTH} --weighting support",
    "taxonomy-names": f"{STUDIES} --support agreement {TAXONOMY} --named-tree n.nwk "
    "--broken-taxa b.tsv --placements p.tsv",
    "taxonomy": f"infer studies-N.nwk {FROM_TRUTH} {TAXONOMY}",
    "complete": f"infer studies-N.nwk --effort 0 {TAXONOMY} --complete",
    "rank": f"infer studies-N.nwk --effort 0 {TAXONOMY} --rank genus",
    "dates": "score dated-N.nwk --tree true-N.nwk --support agreement",
    "ages": "score dated-N.nwk --tree true-N.nwk --support agreement --ages a.tsv",
    "calibrations": f"{STUDIES} --support agreement --rooted --calibrations calibrations-N.tsv",
    "auto-root": f"{STUDIES} --support agreement --auto-root",
    "score-genes": GENES,
    "species-tree": "species-tree genes-N.nwk",
    "gene-flow": f"{GENES} --gene-flow f.tsv",
    "quartet-bars": f"{GENES} --quartet-bars b.pdf",
    "clade-votes": f"{GENES} --clades clades-N.tsv --clade-votes v.tsv",
    "families": f"species-tree families-N.nwk {FROM_TRUTH} --multi-copy --auto-root "
    "--duplications d.tsv",
    "outliers": "check genes-N.nwk --outliers o.tsv",
    "place": "place genes-N.nwk --tree published-N.nwk --placements p.tsv",
    "simulate-families": "simulate --tree true-N.nwk --count 20 --duplication 0.05 --loss 0.05 "
    "--transfer 0.02",
}
CASES |= {
    f"{name}-{size}": line.replace("-N.", f"-{size}.")
    for size in sized_inputs.SIZES
    for name, line in SIZED_CASES.items()
}

del CASES["simulate-families-100k"]  # It is past that model's limit.
CASES |= {
    "star": "infer star.nwk",
    "star-species": "species-tree star.nwk",
    "star-ties": "infer star-1000.nwk --ties --unstable u.tsv",
    "limit-million": "species-tree million.nwk --time-limit 2",
}

# Python statements, run after `import mlsupertree`. Each `load` case is the baseline of the next.
DENDROPY = "import dendropy; trees = dendropy.TreeList.get(path='genes.nwk', schema='newick')"
BIOPYTHON = "from Bio import Phylo; trees = list(Phylo.parse('genes.nwk', 'newick'))"
API_CASES = {
    "api-load-numpy": "import numpy",
    "api-small": "mlsupertree.infer('small.nwk')",
    "api-100-small": "[mlsupertree.infer('small.nwk', seed=seed) for seed in range(100)]",
    "api-load-dendropy": DENDROPY,
    "api-dendropy": f"{DENDROPY}; mlsupertree.score(trees, tree='genes-true.nwk')",
    "api-load-biopython": BIOPYTHON,
    "api-biopython": f"{BIOPYTHON}; mlsupertree.score(trees, tree='genes-true.nwk')",
    "api-place-10k": "mlsupertree.place('genes-10k.nwk', 'published-10k.nwk', threads=1).newick",
    "api-outliers-200": "mlsupertree.check('genes-200.nwk', find_outliers=True)",
    "api-ages-200": "mlsupertree.infer('dated-200.nwk', threads=1).ages",
    "api-trees-10k": "trees = mlsupertree.read_trees('genes-10k.nwk'); "
    "mlsupertree.write_trees(trees, 'copy.nwk')",
    "api-texts": "mlsupertree.check(map(mlsupertree.Newick, open('many.nwk')))",
}

THREADED = (
    "infer",
    "species-tree",
    "score",
    "compare",
    "place",
    "gene-trees",
    "consistency",
)
COMMANDS = {name: [*PRODUCT, *shlex.split(line)] for name, line in CASES.items()} | {
    name: [sys.executable, "-c", f"import mlsupertree; {code}"] for name, code in API_CASES.items()
}


def make_inputs(words, folder):
    """Writes each input that the words name, unless the folder has it."""
    for script in generate, sized_inputs:
        absent = {
            word for word in words if word in script.INPUTS and not Path(folder, word).exists()
        }
        if absent:
            subprocess.run([sys.executable, script.__file__, *absent], cwd=folder, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="run the cases whose names match any of these patterns"
    )
    parser.add_argument("--folder", help="keep the generated inputs here, for later runs")
    parser.add_argument("--threads", help="for each command that has the option")
    add_run_arguments(parser)
    arguments = parser.parse_args()
    print_row(["case", *USAGE_COLUMNS, "note"])
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or scratch
        Path(folder).mkdir(exist_ok=True)
        for name, command in COMMANDS.items():
            if arguments.words and not any(re.search(word, name) for word in arguments.words):
                continue
            make_inputs(re.split("[ ']", " ".join(command)), folder)
            if arguments.threads and CASES.get(name, "").startswith(THREADED):
                command = [*command, "--threads", arguments.threads]
            usage = fastest(command, folder, arguments.timeout, arguments.repeats)
            print_row([name, *usage.cells(), usage.failure])
            failed |= bool(usage.failure)
    sys.exit(failed)


if __name__ == "__main__":
    main()
