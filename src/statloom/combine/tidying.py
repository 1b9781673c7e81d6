"""Drop the features that add nothing, and give the rest distinct names."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from hashlib import sha256

import numpy as np

from statloom.combine.criteria import LEAST_COVERAGE
from statloom.combine.feature import Feature
from statloom.combine.meaning import Members


def useless(features: Sequence[Feature], needed: np.ndarray) -> dict[Feature, str]:
    """Each feature that is mostly empty, constant or a duplicate, with that word."""
    found = {}
    seen: set[bytes] = set()
    for feature in features:
        values = feature.values[needed]
        known = values[~np.isnan(values)]
        fingerprint = sha256(np.nan_to_num(values.astype(np.float32), nan=-np.pi).data).digest()
        if len(known) < LEAST_COVERAGE * len(values):
            found[feature] = "mostly empty"
        elif np.ptp(known) <= 1e-12 * np.abs(known).max():
            found[feature] = "constant"
        elif fingerprint in seen:
            found[feature] = "duplicate"
        seen.add(fingerprint)
    return found


def describe_dropped(reasons: Sequence[str]) -> str:
    """
    >>> describe_dropped(["constant", "duplicate", "constant"])
    '3 features are dropped: 2 constant, 1 duplicate.'
    """
    counted = ", ".join(f"{n:,} {reason}" for reason, n in Counter(reasons).most_common())
    subject = "1 feature is" if len(reasons) == 1 else f"{len(reasons):,} features are"
    return f"{subject} dropped: {counted}."


def tell_apart(features: Sequence[Feature]) -> None:
    """Where different slices would share a name, add the members that differ."""
    members_of: dict[str, set[Members]] = defaultdict(set)
    for feature in features:
        members_of[feature.series].add(feature.slice.members)
    for feature in features:
        alike = members_of[feature.series]
        differing = [
            str(member)
            for at, member in enumerate(feature.slice.members)
            if any(other[at] != member for other in alike)
        ]
        if differing:
            feature.suffix = f" [{', '.join(differing)}]"
