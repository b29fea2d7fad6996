"""Hashes with their values, as the steps of a build on a cluster sort, cut and join them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Entries(NamedTuple):
    """`numbers` is empty if there are no values. If there are `labels`, it has their indexes."""

    hashes: NDArray[np.uint64]
    numbers: NDArray[np.int64]
    labels: list[str]

    @classmethod
    def joined(cls, parts: Sequence["Entries"]) -> "Entries":
        if len({bool(part.labels) for part in parts if len(part.numbers)}) > 1:
            raise ValueError("the values mix integers and texts")
        indexes: dict[str, int] = {}
        hashes, numbers = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
        for part in parts:
            new = [indexes.setdefault(label, len(indexes)) for label in part.labels]
            hashes.append(part.hashes)
            numbers.append(np.array(new, np.int64)[part.numbers] if new else part.numbers)
        return cls(np.concatenate(hashes), np.concatenate(numbers), list(indexes))

    def sorted_distinct(self) -> "Entries":
        """A hash stays once for each of its values."""
        # From NumPy 2.3 `unique` goes through a hash table, which is far slower than this.
        if not len(self.numbers):
            self.hashes.sort()
            return self._replace(hashes=self.hashes[_is_new(self.hashes)])
        order = np.lexsort((self.numbers, self.hashes))
        hashes, numbers = self.hashes[order], self.numbers[order]
        is_new = _is_new(hashes) | _is_new(numbers)
        return Entries(hashes[is_new], numbers[is_new], self.labels)

    def part(self, start: int, end: int) -> "Entries":
        """These entries, with only the labels that they use."""
        hashes, numbers = self.hashes[start:end], self.numbers[start:end]
        if not self.labels:
            return Entries(hashes, numbers, [])
        used, indexes = np.unique(numbers, return_inverse=True)
        return Entries(hashes, indexes.astype(np.int64), [self.labels[n] for n in used.tolist()])

    def cut(self, first: int, count: int, total: int) -> list["Entries"]:
        """Cut sorted entries into `count` of `total` equal ranges of hashes, from `first` on."""
        least = [(part << 64) // total for part in range(first + 1, first + count)]
        starts = np.searchsorted(self.hashes, np.array(least, np.uint64)).tolist()
        return list(map(self.part, [0, *starts], [*starts, len(self.hashes)]))


def _is_new(items: NDArray[np.uint64] | NDArray[np.int64]) -> NDArray[np.bool_]:
    is_new = np.ones(len(items), np.bool_)
    np.not_equal(items[1:], items[:-1], out=is_new[1:])
    return is_new
