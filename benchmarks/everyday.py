"""The columns that people have, simulated and real."""

import json
from itertools import combinations, product
from statistics import geometric_mean

import polars as pl

from benchmarks.claims import by_flop, by_nocurl, class_arrows, nearly_exact, record
from benchmarks.report import Table, Target
from nocurl_core import learn_dag
from nocurl_core.simulate import dependent, hidden
from nocurl_core.simulate.everyday import EVERYDAY, assorted

_CLAIMS = "wrong pairs / right arrows / wrong arrows"


def everyday(setup):
    rows, targets = [], []
    by_nocurl(assorted(0))
    for kind in setup.cases(EVERYDAY):
        tables = [kind(seed) for seed in setup.seeds()]
        ours, flop, arrows = (
            record(by_nocurl, tables),
            record(by_flop, tables),
            class_arrows(tables),
        )
        rows.append([kind.__name__, f"{arrows:.1f}", ours, flop])
        if kind is assorted:
            is_met = 2 * ours.wrong_pairs <= flop.wrong_pairs
            is_met &= 2 * ours.wrong_arrows <= flop.wrong_arrows
            goal = "assorted: half of FLOP's wrong pairs and arrows, and as many right arrows"
            is_met &= ours.right_arrows >= flop.right_arrows
            targets.append(Target(goal, f"{ours} against {flop}", is_met))
        else:
            targets.append(nearly_exact(kind.__name__, ours, arrows))
    header = ["columns", "arrows of the true class", "nocurl", "FLOP, 20 restarts"]
    yield Table(f"20 columns and 2000 rows, as {_CLAIMS}:", header, rows)
    yield from targets


def pace(setup):
    """Speed on every kind of table."""
    kinds = [kind for kind in EVERYDAY if kind is not assorted]
    kinds += [dependent.panel, dependent.seasonal, dependent.sluggish]
    kinds += [hidden.factors, hidden.confounded]
    rows, ratios = [], {}
    for kind in setup.cases(kinds):
        by_nocurl(kind(0, d=60))
        tables = [kind(seed, d=60) for seed in setup.seeds(3)]
        ours, flop = record(by_nocurl, tables), record(by_flop, tables)
        ratios[kind.__name__] = flop.seconds / ours.seconds
        alone = record(by_flop, tables, restarts=0)
        rows.append([kind.__name__, ours, flop, alone, f"{ratios[kind.__name__]:.1f}×"])
    header = ["kind", "nocurl", "FLOP, 20 restarts", "FLOP, no restarts", "speed, 20 restarts"]
    yield Table(f"60 columns and 2000 rows, as {_CLAIMS}:", header, rows)
    mean, slowest = geometric_mean(ratios.values()), min(ratios, key=ratios.get)
    yield Target("10× FLOP with 20 restarts, in geometric mean", f"{mean:.1f}×", mean >= 10)
    yield Target("3× on each kind", f"{ratios[slowest]:.1f}× on {slowest}", ratios[slowest] >= 3)


def tiers(setup):
    """Real tables whose curators put the columns in causal tiers. The search is not told those."""
    rows = []
    for folder in setup.cases(sorted(setup.data.glob("tiers_*"))):
        groups = json.loads((folder / "tiers.json").read_text(encoding="utf-8"))["tiers"]
        table = pl.read_csv(folder / "data.csv", infer_schema_length=None)
        onward = [pair for a, b in combinations(groups, 2) for pair in product(a, b)]
        whole = learn_dag(table)
        apart = [edge for pair in onward for edge in learn_dag(table.select(pair)).edges]
        name, edges = folder.name.removeprefix("tiers_"), len(whole.edges)
        rows.append([name, edges, *_agreement(whole.edges, onward), *_agreement(apart, onward)])
    rows.append(["all", *(sum(column) for column in list(zip(*rows, strict=True))[1:])])
    header = ["table", "edges", "arrows with the tiers", "against", "pairs alone: with", "against"]
    yield Table("Arrows between tiers, from the whole table and from each pair:", header, rows)
    right, wrong, pair_right, pair_wrong = rows[-1][2:]
    goal = "At least 15 arrows with the tiers, and two for each against"
    yield Target(goal, f"{right} and {wrong}", right >= max(15, 2 * wrong))
    goal = "Pairs alone: three right arrows for each wrong one"
    yield Target(goal, f"{pair_right} and {pair_wrong}", pair_right >= 3 * pair_wrong)


def _agreement(edges, onward):
    arrows = [(edge.source, edge.target) for edge in edges if edge.oriented]
    return sum((a, b) in onward for a, b in arrows), sum((b, a) in onward for a, b in arrows)
