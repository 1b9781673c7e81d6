"""What probabilities are worth to someone who must act on them."""

import numpy as np
import polars as pl

COST_RATIOS = (1.0, 2.0, 5.0, 10.0, 20.0, 50.0)


def calibration_table(happened: np.ndarray, probability: np.ndarray) -> pl.DataFrame:
    """For bands of rows, the mean probability given and how often the thing happened."""
    bands = int(np.clip(len(happened) // 30, 2, 10))
    edges = np.unique(np.quantile(probability, np.linspace(0, 1, bands + 1)[1:-1]))
    rows = pl.DataFrame(
        {"band": edges.searchsorted(probability), "predicted": probability, "observed": happened}
    )
    means = rows.group_by("band").agg(pl.all().mean(), rows=pl.len())
    return means.sort("band").drop("band")


def gains_table(happened: np.ndarray, probability: np.ndarray) -> pl.DataFrame:
    """What acting on the likeliest tenth, two tenths and so on would find.

    Rows with the same probability share their outcomes, so their order gives nothing away.
    """
    _, tie, sizes = np.unique(-probability, return_inverse=True, return_counts=True)
    rows = np.unique(np.ceil(np.arange(1, 11) * len(happened) / 10).astype(int))
    found = np.interp(rows, np.r_[0, sizes.cumsum()], np.r_[0, np.bincount(tie, happened).cumsum()])
    share, captured = rows / len(happened), found / max(happened.sum(), 1)
    columns = {"share": share, "rows": rows, "found": found, "captured": captured}
    return pl.DataFrame({**columns, "hit_rate": found / rows, "lift": captured / share})


def cost_threshold(miss_cost: float, false_alarm_cost: float = 1.0) -> float:
    """The probability above which saying yes costs less, on average, than saying no.

    It follows from the costs alone (Elkan 2001), so held-out rows can test it fairly.

    >>> cost_threshold(9, 1)
    0.1
    """
    return false_alarm_cost / (false_alarm_cost + miss_cost)


def cost_table(
    happened: np.ndarray, probability: np.ndarray, chosen_ratio: float = 1.0
) -> pl.DataFrame:
    """For several costs of a miss, in false alarms, the threshold and what it would have saved.

    The saving is against the cheaper of always saying yes and always saying no.
    """
    rows = []
    for ratio in sorted({*COST_RATIOS, chosen_ratio}):
        flagged = probability > cost_threshold(ratio)
        found, positives = int((flagged & happened).sum()), int(happened.sum())
        cost = ratio * (positives - found) + flagged.sum() - found
        without_model = min(ratio * positives, len(happened) - positives)
        rows.append(
            {
                "miss_cost": ratio,
                "threshold": cost_threshold(ratio),
                "flagged": float(flagged.mean()),
                "recall": found / max(positives, 1),
                "precision": found / flagged.sum() if flagged.any() else None,
                "saving": 1 - cost / without_model if without_model else None,
            }
        )
    return pl.DataFrame(rows)
