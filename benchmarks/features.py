"""Times each feature of the command on generated inputs. The output is tab-separated."""

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import generate
from harness import PRODUCT, USAGE_COLUMNS, add_run_arguments, fastest, print_row

TABLES = "--summary s.json --branches b.tsv --sources s.tsv --votes v.tsv"

# The command's arguments. Any word that `generate.INPUTS` names is made on demand.
CASES = {
    "start-up": "--version",
    # supertrees
    "infer-small": "infer small.nwk",
    "infer-genes": "infer genes.nwk",
    "infer-tables": f"infer genes.nwk --midpoint {TABLES}",
    "infer-rooted": "infer genes.nwk --rooted",
    "infer-weights": "infer genes.nwk --weights genes-weights.txt",
    "infer-start": "infer genes.nwk --start genes-true.nwk",
    "infer-constraint": "infer genes.nwk --constraint genes-backbone.nwk",
    "infer-polytomies": "infer polytomies.nwk",
    "infer-random": "infer random.nwk",
    "infer-sparse": "infer sparse.nwk",
    "infer-balanced": "infer balanced.nwk",
    "infer-many": "infer many.nwk",
    "infer-mrp": "infer sparse.nwk --criterion mrp",
    "score-many": f"score many.nwk --tree many-true.nwk {TABLES}",
    "score-wide": f"score wide.nwk --tree wide-true.nwk --midpoint {TABLES}",
    "score-ladder": f"score ladders.nwk --tree ladder.nwk --midpoint {TABLES}",
    # species trees
    "species-small": "species-tree small.nwk",
    "species-genes": "species-tree genes.nwk",
    "species-tables": f"species-tree genes.nwk --midpoint {TABLES}",
    "species-length": "species-tree genes.nwk --weighting length --lengths coalescent",
    "species-rooted": "species-tree genes.nwk --rooted",
    "species-constraint": "species-tree genes.nwk --constraint genes-backbone.nwk",
    "species-copies": "species-tree genes.nwk --taxon-pattern '(.*).'",
    "species-polytomies": "species-tree polytomies.nwk",
    "species-random": "species-tree random.nwk",
    "species-sparse": "species-tree sparse.nwk",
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
    # rearrangement distances
    "spr-rooted": "infer small.nwk --metric spr --rooted",
    "spr-extended": "infer small.nwk --metric spr --extended-trees x.nwk",
    "tbr-many": "score many.nwk --tree many-true.nwk --metric tbr",
    "nni-ladder": "score ladders.nwk --tree ladder.nwk --metric nni",
    # sequences and simulation
    "infer-mrl": "infer sparse.nwk --criterion mrl",
    "gene-trees-many": "gene-trees genes.phy",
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
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run the cases whose names hold any of these")
    add_run_arguments(parser)
    arguments = parser.parse_args()
    print_row(["case", *USAGE_COLUMNS, "note"])
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        for name, line in CASES.items():
            if arguments.words and not any(word in name for word in arguments.words):
                continue
            words = shlex.split(line)
            absent = [w for w in words if w in generate.INPUTS and not Path(folder, w).exists()]
            subprocess.run([sys.executable, generate.__file__, *absent], cwd=folder, check=True)
            usage = fastest([*PRODUCT, *words], folder, arguments.timeout, arguments.repeats)
            print_row([name, *usage.cells(), usage.failure])
            failed |= bool(usage.failure)
    sys.exit(failed)


if __name__ == "__main__":
    main()
