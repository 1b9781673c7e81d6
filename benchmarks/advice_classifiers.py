"""How far each classifier's 10-fold accuracy lies from Weka's, the paper's example, and how
often a verdict holds on rows that advice never saw."""

from collections import Counter, defaultdict
from functools import partial

import numpy as np
import polars as pl

import statloom
from benchmarks.harness import SHARED_DATA, print_table
from statloom.advice.trials import try_fold
from statloom.advice.verification import Bench
from statloom.formats.tables import read_table
from statloom.jobs.advise.problem import pose

TABLES = SHARED_DATA / "tables" / "classification"
WEKA = {
    "naive-bayes": "NaiveBayes",
    "logistic": "Logistic",
    "ibk": "IBk",
    "j48": "J48",
    "part": "PART",
}
# Columns 1 and 9 to 13 of autos.
PAPERS_COLUMNS = "normalized-losses,wheel-base,length,width,height,curb-weight"


def against_weka():
    reference = pl.read_csv(TABLES.parent / "weka-reference.csv")
    gaps = {name: [] for name in WEKA}
    for (file,), rows in reference.group_by("file"):
        table = read_table(TABLES / file)
        posed = pose(table, table.frame.columns[-1], ())
        for name, weka in WEKA.items():
            expected = rows.filter(pl.col("classifier").str.ends_with(weka))["accuracy"].item()
            bench = Bench(posed.problem, name, copies=posed.copies)
            gaps[name].append(100 * (bench.scores([()])[0] - expected))
    print_table(
        ["Classifier", "Tables", "Mean gap (points)", "Bias (points)", "Its standard error"],
        [
            [name, len(g), np.abs(g).mean(), np.mean(g), np.std(g, ddof=1) / len(g) ** 0.5]
            for name, g in gaps.items()
        ],
    )


def papers_example():
    rows = []
    for name, options in {
        "The paper's columns": {"apply": f"unsupervised-discretisation:{PAPERS_COLUMNS}"},
        "Top five verified": {},
        "Search": {"search": True, "budget": 600},
    }.items():
        result = statloom.advise(
            TABLES / "autos.arff.gz", target="symboling", model="logistic", jobs=1, **options
        )
        found = result.advice.confirmation
        before, after = found.before["accuracy"], found.after["accuracy"]
        rows.append([name, result.baseline, before, after, found.gain / before])
    print_table(["autos", "Baseline", "Fresh folds: before", "After", "Relative gain"], rows)


def on_noise(n_tables=30):
    verdicts = Counter()
    for seed in range(n_tables):
        random = np.random.default_rng(1000 + seed)
        numbers = {f"n{j}": random.lognormal(size=200) for j in range(4)}
        labels = {f"l{j}": random.choice(list("abcd"), 200) for j in range(2)}
        table = pl.DataFrame(numbers | labels | {"y": np.arange(200) % 2})
        for model in ("naive-bayes", "ibk", "j48"):
            verdicts[statloom.advise(table, target="y", model=model, jobs=1).verdict] += 1
    print_table(["Verdict on noise", "Runs"], verdicts.most_common())


def on_new_rows(n_given=200):
    """Advise on a few rows of each large table, and measure the advice on up to 2,800 others."""
    index = pl.read_csv(TABLES / "index.csv")
    large = index.filter(pl.col("rows") >= 1200, pl.col("columns") <= 40, pl.col("classes") <= 6)
    gains, shuffled = defaultdict(list), Counter()
    for seed, entry in enumerate(large.unique("family", maintain_order=True).to_dicts()):
        ignored = entry["ignore"].split(";") if entry["ignore"] else []
        posed = pose(read_table(TABLES / entry["file"]), entry["target"], ignored)
        frame = posed.typed[posed.labelled].with_columns(_class=posed.problem.target.y)
        for at, model in enumerate(WEKA):
            order = np.random.default_rng([seed, at]).permutation(frame.height)
            given, others = order[:n_given], order[n_given:3000]
            advise = partial(statloom.advise, target="_class", model=model, jobs=1)
            result = advise(frame[given])
            if found := result.advice.confirmation:
                place = posed.typed.get_column_index
                plan = [
                    step._replace(columns=tuple(map(place, result.columns(step))))
                    for step in result.advice.winner
                ]
                before, after = (
                    try_fold(posed.problem, steps, [model], (given, others))[0].argmax(axis=1)
                    == posed.problem.target.y[others]
                    for steps in ([], plan)
                )
                gains[result.verdict].append((found.gain, after.mean() - before.mean()))
            shuffled[advise(frame[given].with_columns(pl.col("_class").shuffle(seed))).verdict] += 1
    print_table(
        [
            "Verdict",
            "Runs with a winner",
            "Its gain, as stated",
            "On new rows",
            "Share that gained",
        ],
        [
            [verdict, len(g), *(100 * np.mean(g, axis=0)), f"{np.mean(np.array(g)[:, 1] > 0):.0%}"]
            for verdict, g in sorted(gains.items())
        ],
    )
    print_table(["Verdict with the classes shuffled", "Runs"], shuffled.most_common())


if __name__ == "__main__":
    against_weka()
    papers_example()
    on_noise()
    on_new_rows()
