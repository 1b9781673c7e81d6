"""Kernel ridge regression on category membership, with exact leave-one-group-out scores.

One factorisation serves every category. It also gives each group the scores of a model fitted
without it (An, Liu and Venkatesh, 2007), so weighing the evidence needs no further fits.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

ROWS_A_BLOCK = 512
# Terms in more than this share of the rows multiply faster as a dense matrix.
DENSE_SHARE = 0.03
# A constant in the kernel stands for the intercept.
INTERCEPT = 0.05


class View(NamedTuple):
    """One way of saying how alike datasets are: by shared terms, close vectors, or both."""

    terms: sparse.csr_array
    penalty: float
    vectors: np.ndarray | None = None


class _Kernel:
    def __init__(self, view: View, known: np.ndarray) -> None:
        holders = np.bincount(view.terms[known].indices, minlength=view.terms.shape[1])
        common = holders > max(DENSE_SHARE * len(known), 1)
        self.common, self.rare = view.terms[:, common], view.terms[:, ~common & (holders > 0)]
        self.known_common, self.known_rare = self.common[known].toarray(), self.rare[known]
        self.vectors = view.vectors
        self.known_vectors = None if view.vectors is None else view.vectors[known]

    def block(self, rows: np.ndarray, n_known: int) -> np.ndarray:
        """The likeness of each of the first so many known rows to each of these."""
        block = self.known_common[:n_known] @ self.common[rows].toarray().T
        block += (self.known_rare[:n_known] @ self.rare[rows].T.tocsr()).toarray()
        if self.vectors is not None and self.known_vectors is not None:
            block += np.exp(3 * (self.known_vectors[:n_known] @ self.vectors[rows].T) - 3)
        block += INTERCEPT
        return block


def _slices(size: int) -> Iterator[slice]:
    return (slice(at, min(at + ROWS_A_BLOCK, size)) for at in range(0, size, ROWS_A_BLOCK))


def ridge_scores(
    view: View,
    known: np.ndarray,
    truth: np.ndarray,
    groups: np.ndarray,
    n_checked: int,
    unknown: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each category, the regression's score and the likeness of its nearest member.

    `truth` and `groups` describe the rows `known`, whose groups lie together. The results cover
    the last `n_checked` of those, each without its own group, and then the rows `unknown`.
    """
    size, first = len(known), len(known) - n_checked
    kernel = _Kernel(view, known)
    members = [np.flatnonzero(column) for column in truth.T]
    scores = np.empty((size + len(unknown), truth.shape[1]), dtype=np.float32)
    nearest = np.empty_like(scores)

    def closest(block: np.ndarray) -> np.ndarray:
        return np.column_stack([block[each].max(axis=0, initial=0) for each in members])

    gram = np.empty((size, size), dtype=np.float32)
    for rows in _slices(size):
        gram[: rows.stop, rows] = block = kernel.block(known[rows], rows.stop)
        gram[rows, : rows.start] = block[: rows.start].T
    for rows in _slices(size):
        if rows.stop > first:
            nearest[rows] = closest(gram[:, rows] * (groups[:, None] != groups[rows]))
    gram[np.diag_indices(size)] += view.penalty
    targets = truth.astype(np.float32)
    # Transposed, the symmetric matrix is in the order in which LAPACK can overwrite it.
    factor = linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
    duals = linalg.cho_solve((factor, True), targets, check_finite=False)

    # The inverse is root.T @ root, of which only each checked group's own block is needed.
    root, _ = linalg.lapack.strtri(factor[first:, first:], lower=True, overwrite_c=True)
    diagonal = np.einsum("ij,ij->j", root, root)
    scores[first:size] = targets[first:] - duals[first:] / diagonal[:, None]
    edges = np.flatnonzero(np.diff(groups[first:], prepend=-1, append=-1))
    for start, stop in pairwise(edges.tolist()):
        if stop - start > 1:
            rows, own = slice(first + start, first + stop), root[start:, start:stop]
            scores[rows] = targets[rows] - np.linalg.solve(own.T @ own, duals[rows])

    for rows in _slices(len(unknown)):
        block = kernel.block(unknown[rows], size)
        scores[size:][rows], nearest[size:][rows] = block.T @ duals, closest(block)
    return scores[first:], nearest[first:]
