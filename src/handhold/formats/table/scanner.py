"""A compiled reader for the plain rows of a large table. It gives up on anything unusual.

A number w·10^q is rounded as in Lemire, "Number Parsing at a Gigabyte per Second" (2021): multiply
w by the leading 64 bits of 10^q. The few products too near a tie to round are left to Python, as
are dates and words, so every value equals that of `float`.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros
from numba.extending import register_jitable
from numpy.typing import NDArray

from handhold.numerics import Array, Indices
from handhold.numerics.jit import kernel

Bytes = NDArray[np.uint8]

TAB, NEWLINE, RETURN, SPACE, QUOTE, PLUS, MINUS, ZERO, LOWER_E = b'\t\n\r "+-0e'
HASH, PERCENT, SLASH = b"#%/"
MOST_DIGITS = 10**18  # One more digit still fits in 64 bits.
LARGEST_POWER = 100

# A call for each cell, with its counting of references, would cost as much as the parsing.
_inlined = register_jitable(_nrt=False, forceinline=True)

_DECIMAL_POWERS = range(-LARGEST_POWER, LARGEST_POWER + 1)
_BINARY_POWERS = [math.floor(power * math.log2(10)) for power in _DECIMAL_POWERS]
_LEADING_BITS = np.array(
    [
        int(Fraction(10) ** decimal * Fraction(2) ** (63 - binary))
        for decimal, binary in zip(_DECIMAL_POWERS, _BINARY_POWERS, strict=True)
    ],
    dtype=np.uint64,
)
_SCALES = np.ldexp(1.0, np.array(_BINARY_POWERS) + 1)
_SHIFTS = np.ldexp(1.0, np.arange(-64, 64))


def scan(
    body: memoryview,
    lines: int,
    separator: str,
    mark: str,
    columns: Sequence[int],
    widths: range,
    read_cell: Callable[[str, int], float],
) -> Array | None:
    """These columns of at most `lines` rows, each with one of `widths`; `None` if it gave up."""
    data = np.frombuffer(body if body[-1] == NEWLINE else bytes(body) + b"\n", np.uint8)
    slots = np.full(widths[-1], -1)
    slots[list(columns)] = range(len(columns))
    table = np.empty((lines, len(columns)))
    odd = np.empty((2 * lines + len(columns), 4), np.intp)
    rows, count = _scan(data, ord(separator), ord(mark), slots, widths[0], table, odd)
    if rows < 0:
        return None
    table[odd[:count, 0], slots[odd[:count, 1]]] = [
        read_cell(str(body[start:stop], "utf-8").replace('"', ""), column)
        for _, column, start, stop in odd[:count].tolist()
    ]
    return table[:rows]


@kernel
def _scan(
    data: Bytes, separator: int, mark: int, slots: Indices, fewest: int, table: Array, odd: Indices
) -> tuple[int, int]:
    """Fill `table`, and list in `odd` each cell left to Python: row, column, start and stop."""
    at = row = column = count = 0
    filled = False
    blank = TAB if separator == SPACE else SPACE
    while at < len(data):
        while _byte(data, at) == SPACE or _byte(data, at) == blank:
            at += 1
        start = at
        quoted = _byte(data, at) == QUOTE
        value, at = _number(data, at + quoted, mark)
        if quoted:
            if _byte(data, at) != QUOTE or at == start + 1 or mark == separator:
                return -1, 0
            at += 1
        byte = _byte(data, at)
        while byte != separator and byte != NEWLINE and byte != RETURN:
            if byte == blank and separator == SPACE:
                break
            if byte == QUOTE or (at == start and not column and byte in (HASH, PERCENT, SLASH)):
                return -1, 0
            value = value if byte == SPACE else np.nan
            at += 1
            byte = _byte(data, at)
        if at > start:
            filled = True
            if column >= len(slots) or row == len(table) or count == len(odd):
                return -1, 0
        if column < len(slots) and slots[column] >= 0 and row < len(table):
            table[row, slots[column]] = value
            if at > start and math.isnan(value):
                odd[count, 0], odd[count, 1], odd[count, 2], odd[count, 3] = row, column, start, at
                count += 1
        column += at > start or separator != SPACE
        at += 1
        if byte == NEWLINE or byte == RETURN:  # noqa: SIM109 - a tuple is slower here.
            if filled and column < fewest:
                return -1, 0
            row, column, filled = row + filled, 0, False
    return row, count


@_inlined
def _byte(data: Bytes, at: int) -> int:
    return data[np.uint64(at)]  # An unsigned index needs no check for counting from the end.


@_inlined
def _number(data: Bytes, at: int, mark: int) -> tuple[float, int]:
    """The number that starts at `at`, or NaN, and where it stops."""
    negative = _byte(data, at) == MINUS
    at += negative
    start, point = at, -1
    digits, power = np.uint64(0), 0
    while True:
        digit = np.uint64(_byte(data, at) - ZERO)
        if digit < np.uint64(10):
            if digits < np.uint64(MOST_DIGITS):
                digits = digits * np.uint64(10) + digit
            else:
                power += 1
        elif _byte(data, at) == mark and point < 0:
            point = at
        else:
            break
        at += 1
    if at - start == (point >= 0):
        return np.nan, at
    cut = power > 0
    if point >= 0:
        power -= at - point - 1
    if _byte(data, at) | 32 == LOWER_E:
        sign = -1 if _byte(data, at + 1) == MINUS else 1
        at += 1 + (sign < 0 or _byte(data, at + 1) == PLUS)
        start, exponent = at, 0
        while ZERO <= _byte(data, at) < ZERO + 10 and exponent < LARGEST_POWER:
            exponent = 10 * exponent + _byte(data, at) - ZERO
            at += 1
        if at == start:
            return np.nan, at
        power += sign * exponent
    return _rounded(digits, power, cut) * (1 - 2 * negative), at


@_inlined
def _rounded(digits: np.uint64, power: int, cut: bool) -> float:
    """The float nearest to digits·10^power, or NaN where 64 bits cannot tell."""
    if digits == 0:
        return 0.0
    if abs(power) > LARGEST_POWER:
        return np.nan
    zeros: np.uint64 = leading_zeros(digits)  # type: ignore[call-arg]
    left, right = digits << zeros, _LEADING_BITS[power + LARGEST_POWER]
    half, low = np.uint64(32), np.uint64(0xFFFFFFFF)
    middle = (left >> half) * (right & low) + ((left & low) * (right & low) >> half)
    carry = (left & low) * (right >> half) + (middle & low)
    product = (left >> half) * (right >> half) + (middle >> half) + (carry >> half)
    spare = 10 + np.int64(product >> np.uint64(63))  # The bits below a float's 53.
    past_tie = np.int64(product & np.uint64((1 << spare) - 1)) - (1 << (spare - 1))
    # The product is short by under 2, or 20 if cut. One unsigned test is a branch that predicts.
    if np.uint64(-past_tie) <= np.uint64(20 if cut else 1):
        return np.nan
    mantissa = np.int64(product >> np.uint64(spare)) + (past_tie > 0)
    return mantissa * _SCALES[power + LARGEST_POWER] * _SHIFTS[64 + spare - np.int64(zeros)]
