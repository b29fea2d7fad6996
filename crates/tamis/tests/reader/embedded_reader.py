"""A slow, plain reader of embedded filters that follows docs/format-embedded.md.

It shares no code with the library, so the golden files check the document as well as the code.
"""

from reader import GOLDEN_RATIO, remix

LAYER, EMPTY = 5, 13


def contains(record: bytes, key_hash: int) -> bool:
    """Whether the key with this 64-bit hash may be in the filter."""
    g = remix(key_hash, 1)
    while len(record) >= 7 and record[0] == LAYER and number(record[1:3]) <= 32 * 256:
        line, fraction = divmod(g * number(record[3:7]), 2**64)
        start, end = line_start(record, line), line_start(record, line + 1)
        if start >= len(record):
            return True
        if fraction >> 56 < record[start]:
            words = record[start + 1 : end]
            planes = [number(words[at : at + 8]) for at in range(0, len(words) - 7, 8)]
            return agree(planes, row(g), g)
        record, g = record[line_start(record, number(record[3:7])) :], remix(g, 1)
    if len(record) >= 2 and record[0] % 8 == 1 and number(record[:2]) >> 7 > 0:
        return band_contains(record, g)
    return record[:1] != bytes([EMPTY])


def line_start(layer: bytes, line: int) -> int:
    return 7 + line + 8 * (line * number(layer[1:3]) // 256)


def band_contains(band: bytes, g: int) -> bool:
    seed, columns = (number(band[:2]) >> 3) % 16, number(band[:2]) >> 7
    count, spare = divmod(min(8 * (len(band) - 2), 32 * columns), columns)
    x = (g ^ seed * GOLDEN_RATIO % 2**64) * GOLDEN_RATIO % 2**64
    position = x * columns >> 64
    if position + 2 < spare - spare // 8:
        count += 1
    width = min(columns, 56)
    start = min(max(position - 28, 0), columns - width)
    bits = number(band[2:])
    planes = [(bits >> plane * columns + start) % 2**width for plane in range(count)]
    return agree(planes, row(x), x)


def row(x: int) -> int:
    high, low = divmod(x * 0xD6E8FEB86659FD93, 2**64)
    return high ^ low


def agree(planes: list[int], coefficients: int, fingerprint: int) -> bool:
    return all(
        (plane & coefficients).bit_count() % 2 == (fingerprint >> index) % 2
        for index, plane in enumerate(planes)
    )


def number(little_endian: bytes) -> int:
    return int.from_bytes(little_endian, "little")
