"""The law of gene trees under the coalescent, on two species trees of the anomaly zone."""

from collections import defaultdict
from functools import cache
from itertools import combinations, product

import numpy as np
from scipy.linalg import expm

import naive

ANOMALOUS = "(((a,b):0.1,c):0.02,d);"
FIVE = "((((a,b):0.05,c):0.05,d):1,e);"
LENGTHS = {ANOMALOUS: {"ab": 0.1, "abc": 0.02}, FIVE: {"ab": 0.05, "abc": 0.05, "abcd": 1}}


@cache
def coalescent_law(text, rooted):
    """The probability of each gene tree's splits, summed over every order of coalescence."""

    def leaving(species):
        if isinstance(species, str):
            return {frozenset([species]): 1.0}
        level = defaultdict(float)
        for (left, p), (right, q) in product(*(leaving(child).items() for child in species)):
            level[left | right] += p * q
        length = LENGTHS[text].get("".join(sorted(naive.tips(species))), 100)
        rates = [k * (k - 1) / 2 for k in range(6)]
        survival = expm((np.diag(rates[1:], -1) - np.diag(rates)) * length)
        law = defaultdict(float)
        for entered, p in level.items():
            ways = {entered: p}
            for count in range(len(entered), 0, -1):
                fewer = defaultdict(float)
                for lineages, q in ways.items():
                    law[lineages] += q * survival[len(entered), count]
                    for pair in combinations(lineages, 2):
                        fewer[lineages - set(pair) | {pair}] += q / rates[count]
                ways = fewer
        return law

    law = defaultdict(float)
    for (gene, *others), p in leaving(naive.nested(text)).items():
        if not others:
            law[frozenset(naive.splits(naive.rooted(gene) if rooted else gene))] += p
    return law
