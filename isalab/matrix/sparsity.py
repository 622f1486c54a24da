"""2:4 sparsity: a matrix as its kept values and their indices, and back."""

import numpy as np

from isalab.errors import IsalabError
from isalab.matrix.placement import GROUP
from isalab.numerics.arrays import Array


def compress(matrix: Array) -> tuple[Array, Array]:
    """Two values of each group of four, and their rising indices. Spare slots take the first zeros."""
    groups = matrix.reshape(*matrix.shape[:-1], -1, GROUP)
    crowded = np.argwhere(np.count_nonzero(groups, axis=-1) > 2)
    if len(crowded):
        *_, row, group = crowded[0]
        raise IsalabError(
            f"A is not 2:4 sparse: row {row} has more than two nonzeros in columns {GROUP * group} to "
            f"{GROUP * group + GROUP - 1}. Such groups in all: {len(crowded)}."
        )
    indices = np.sort(np.argsort(groups == 0, axis=-1, kind="stable")[..., :2], axis=-1)
    shape = (*matrix.shape[:-1], -1)
    return np.take_along_axis(groups, indices, axis=-1).reshape(shape), indices.reshape(shape)


def columns(indices: Array) -> Array:
    """The column of the whole matrix that each kept value belongs in."""
    return np.asarray(np.arange(indices.shape[-1]) // 2 * GROUP + indices)


def expand(values: Array, indices: Array) -> Array:
    matrix = np.zeros((*values.shape[:-1], 2 * values.shape[-1]), values.dtype)
    np.put_along_axis(matrix, columns(indices), values, axis=-1)
    return matrix
