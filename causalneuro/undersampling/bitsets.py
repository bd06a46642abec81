"""Square Boolean matrices with each row packed into 64-bit words."""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

ONE = np.uint64(1)


def pack(matrix: np.ndarray) -> np.ndarray:
    padding = [(0, 0)] * (matrix.ndim - 1) + [(0, -matrix.shape[-1] % 64)]
    return np.packbits(np.pad(matrix, padding), axis=-1, bitorder="little").view(np.uint64)


def unpack(words: np.ndarray) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=-1, count=words.shape[-2], bitorder="little").view(bool)


def _lowest_bit(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), generate


def _count_bits(typing_context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


# One processor instruction each.
lowest_bit: Any = intrinsic(_lowest_bit)
count_bits: Any = intrinsic(_count_bits)


@njit(cache=True)
def put(matrix: np.ndarray, row: int, column: int) -> None:
    matrix[row, column >> 6] |= ONE << np.uint64(column & 63)


@njit(cache=True)
def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The cost is that of the left matrix's ones."""
    size, words = left.shape
    result = np.zeros((size, words), np.uint64)
    for row in range(size):
        for word in range(words):
            bits = left[row, word]
            while bits:
                middle = 64 * word + lowest_bit(bits)
                bits &= bits - ONE
                for other in range(words):
                    result[row, other] |= right[middle, other]
    return result


@njit(cache=True)
def transpose(matrix: np.ndarray) -> np.ndarray:
    size, words = matrix.shape
    result = np.zeros((size, words), np.uint64)
    for row in range(size):
        for word in range(words):
            bits = matrix[row, word]
            while bits:
                put(result, 64 * word + lowest_bit(bits), row)
                bits &= bits - ONE
    return result


@njit(cache=True)
def escapes(sets: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """[i, j] is set where row j of `sets` has a one that row i of `bounds` lacks."""
    size, words = sets.shape
    result = np.zeros((size, words), np.uint64)
    for row in range(size):
        for column in range(size):
            outside = np.uint64(0)
            for word in range(words):
                outside |= sets[column, word] & ~bounds[row, word]
            result[row, column >> 6] |= np.uint64(outside != 0) << np.uint64(column & 63)
    return result


@njit(cache=True)
def add(matrix: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The union, in place."""
    for row in range(matrix.shape[0]):
        for word in range(matrix.shape[1]):
            matrix[row, word] |= other[row, word]
    return matrix


@njit(cache=True)
def remove(matrix: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The difference, in place."""
    for row in range(matrix.shape[0]):
        for word in range(matrix.shape[1]):
            matrix[row, word] &= ~other[row, word]
    return matrix


@njit(cache=True)
def ones_outside(matrix: np.ndarray, other: np.ndarray) -> int:
    """How many ones `matrix` has that `other` lacks."""
    total = 0
    for row in range(matrix.shape[0]):
        for word in range(matrix.shape[1]):
            total += count_bits(matrix[row, word] & ~other[row, word])
    return total
