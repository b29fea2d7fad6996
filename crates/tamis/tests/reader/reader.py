"""A slow, plain reader of .tamis files that follows docs/format.md and the pages it names.

It shares no code with the library, so the golden files check the documents as well as the code.
Of the threshold filter's layouts it reads `inline` and `plain`.
"""

import ipaddress
import re
import struct
import unicodedata
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import reduce
from urllib.parse import urlsplit

from xxhash import xxh3_64_intdigest as xxh3

MAGIC = bytes.fromhex("89 54 41 4D 49 53 0D 0A")
KEY_TYPES = [None, "text", "int", "hex", "hash", "domain"]
KEY_TYPES += ["uuid", "decimal", "date", "timestamp", "timestamptz", "int128", "tuple", None, "ip"]
TRIM, IGNORE_CASE, UNICODE_RULES = 1, 2, 4
REQUIRED = 2**63
NOTE, KEY_LENGTHS, EXCEPTIONS, KEY_PARTS = 1, 2, REQUIRED + 3, REQUIRED + 4
REACH, BLOCKS, EXCEPTED_BLOCKS = REQUIRED + 6, REQUIRED + 7, REQUIRED + 8
VALUES, OWNERS = REQUIRED + 10, REQUIRED + 11
REQUIRED_SECTIONS = (EXCEPTIONS, KEY_PARTS, REACH, BLOCKS, EXCEPTED_BLOCKS, VALUES, OWNERS)
MAPPED = 0xFFFF << 32
WHITE_SPACE = b"\x09\x0a\x0c\x0d\x20"
GOLDEN_RATIO = 0x9E3779B97F4A7C15
BLOOM_SALTS = struct.unpack(
    ">8I", bytes.fromhex("47B6137B 44974D91 8824AD5B A2B7289D 705495C7 2DF1424B 9EFC4947 5C6BFB31")
)


@dataclass(frozen=True)
class Filter:
    kind: int
    key_type: str | None
    flags: int
    seed: int
    key_count: int
    geometry: tuple[int, ...]
    payload: bytes
    sections: dict[int, bytes]

    @property
    def note(self) -> str | None:
        return self.sections[NOTE].decode() if NOTE in self.sections else None

    @property
    def key_lengths(self) -> list[int] | None:
        if KEY_LENGTHS not in self.sections:
            return None
        return [bit + 1 for bit in range(64) if field(self.sections[KEY_LENGTHS], bit, 1)]

    @property
    def key_types(self) -> str | None:
        codes = self.sections.get(KEY_PARTS, b"")
        return ",".join(str(KEY_TYPES[code]) for code in codes) or self.key_type

    def hash(self, key: str) -> int:
        """The hash of a key in writing; an int or a hash is in decimal, and tabs separate parts."""
        if self.key_type != "tuple":
            return self.hash_part(self.key_type, key)
        parts = zip(self.sections[KEY_PARTS], key.split("\t"), strict=True)
        return reduce(join, (self.hash_part(KEY_TYPES[code], part) for code, part in parts))

    def hash_int(self, k: int) -> int:
        return mix((k + remix(self.seed, 1)) % 2**64)

    def hash_number(self, number: int | Decimal) -> int:
        c, denominator = number.as_integer_ratio()
        if denominator == 1 and -(2**63) <= c < 2**63:
            return self.hash_int(c)
        e = -denominator.bit_length()
        c = c * 10**-e // denominator
        while c % 10 == 0:
            c, e = c // 10, e + 1
        digits = self.hash_int(c) if abs(c) < 2**63 else xxh3(str(c).encode(), self.seed)
        return join(digits, self.hash_int(e))

    def hash_part(self, key_type: str | None, key: str) -> int:
        match key_type:
            case "hash":
                return int(key)
            case "int":
                return self.hash_int(int(key))
            case "hex":
                return xxh3(bytes.fromhex(key), self.seed)
            case "domain":
                return xxh3(self.name(key), self.seed)
            case "ip":
                return xxh3(address(key).to_bytes(16, "big"), self.seed)
            case "uuid":
                return xxh3(uuid.UUID(key).bytes, self.seed)
            case "decimal" | "int128":
                return self.hash_number(Decimal(key))
            case "date":
                return self.hash_int((date.fromisoformat(key) - date(1970, 1, 1)).days)
            case "timestamp" | "timestamptz":
                return self.hash_number(nanoseconds(key))
        text = key.encode()
        if self.flags & TRIM:
            text = text.strip(WHITE_SPACE)
        if self.flags & IGNORE_CASE and self.flags & UNICODE_RULES:
            folded = unicodedata.normalize("NFD", text.decode()).casefold()
            text = unicodedata.normalize("NFC", folded).encode()
        elif self.flags & IGNORE_CASE:
            text = text.lower()
        return xxh3(text, self.seed)

    def name(self, key: str) -> bytes:
        """Python has an older IDNA, which is the same for most names."""
        text = key.encode().strip(WHITE_SPACE)
        if self.flags & UNICODE_RULES:
            url = text.decode() if b"://" in text else "//" + text.decode()
            text = str(urlsplit(url).hostname).encode("idna")
        return text.removesuffix(b".").lower()

    def __contains__(self, key: str) -> bool:
        return self.entry_of(key) is not None

    def entry_of(self, key: str) -> int | None:
        """The hash of the entry through which a key matches."""
        if self.key_type == "domain":
            return self.nearest(key, all_cover=False)
        h = self.hash(key)
        passes = LOOKUPS[self.kind](self, h) and not self.is_exception(h)
        if self.key_type == "ip":
            if self.has_block_of(EXCEPTED_BLOCKS, address(key)):
                return None
            if not passes and self.has_block_of(BLOCKS, address(key)):
                return self.owner_of(address(key)) if OWNERS in self.sections else h
        return h if passes else None

    def get(self, key: str) -> int | str | None:
        h = self.entry_of(key)
        code = None if h is None else line_code(self, h)
        if code is None:
            return None
        form, rest = field(self.sections[VALUES], 0, 32), self.sections[VALUES][4:]
        if form == 2:
            labels = rest.split(b"\xff")[:-1]
            return labels[min(code, len(labels) - 1)].decode()
        ints = struct.unpack(f"<{len(rest) // 4}I", rest)
        return ints[min(code, len(ints) - 1)] if form == 1 else min(ints[0] + code, ints[1])

    def owner_of(self, a: int) -> int:
        contents = self.sections[OWNERS]
        v6_start = 8 + 12 * field(contents, 0, 64)
        if a >> 32 << 32 == MAPPED:
            family, layout, a = contents[8:v6_start], "<4sQ", a - MAPPED
        else:
            family, layout = contents[v6_start:], "<16sQ"
        stretches = struct.iter_unpack(layout, family)
        return [h for first, h in stretches if int.from_bytes(first, "little") <= a][-1]

    def is_exception(self, h: int) -> bool:
        return (h,) in struct.iter_unpack("<Q", self.sections.get(EXCEPTIONS, b""))

    def has_block_of(self, section: int, a: int) -> bool:
        contents = self.sections.get(section, bytes(8))
        v6_start = 8 + 8 * field(contents, 0, 64)
        if a >> 32 << 32 == MAPPED:
            ends, width, a = contents[8:v6_start], 32, a - MAPPED
        else:
            ends, width = contents[v6_start:], 128
        starts = range(0, 8 * len(ends), 2 * width)
        return any(field(ends, at, width) <= a <= field(ends, at + width, width) for at in starts)

    def covers(self, key: str) -> bool:
        return self.nearest(key, all_cover=True) is not None

    def nearest(self, key: str, all_cover: bool) -> int | None:
        """The entry through which a domain name matches: its own, or a parent's."""
        (reach,), labels = self.sections.get(REACH, b"\0"), self.name(key).split(b".")
        for first in range(len(labels)):
            name = b".".join(labels[first:])
            is_top_level = first > 0 and b"." not in name
            if first > 0 and len(name) > 253:
                continue
            h = xxh3(name, self.seed)
            alone = [h] if first == 0 or (all_cover and not is_top_level) else []
            covering = [join(h, 1)] if reach > is_top_level else []
            if any(map(self.is_exception, [*alone, join(h, 1)])):
                return None
            for entry in alone + covering:
                if LOOKUPS[self.kind](self, entry):
                    return entry
        return None


def join(so_far: int, part: int) -> int:
    return remix(part, so_far)


def nanoseconds(key: str) -> int:
    """Python's timestamps stop at microseconds, so the fraction is read apart."""
    moment = datetime.fromisoformat(key)
    since = moment - datetime(1970, 1, 1, tzinfo=UTC if moment.tzinfo else None)
    fraction = "".join(re.findall(r"\.(\d+)", key))
    return since // timedelta(seconds=1) * 10**9 + int(fraction.ljust(9, "0"))


def address(key: str) -> int:
    parsed = ipaddress.ip_address(key)
    return int(parsed) + (MAPPED if parsed.version == 4 else 0)


def read(file: bytes) -> Filter:
    """Checks the header and every checksum. The geometry is taken on trust."""
    magic, version, kind, hash_function, key_type = struct.unpack_from("<8sHBBB", file)
    flags = field(file, 8 * 13, 24)
    seed, key_count, payload_length, checksum, words = struct.unpack_from("<5Q", file, 16)
    geometry_start = 72 if version == 2 else 56
    header_length = pad(geometry_start + 8 * words + 8)
    header, body = file[:header_length], file[header_length:]
    payload, sections = body[:payload_length], body[payload_length:]

    if magic != MAGIC or version not in (1, 2):
        raise ValueError("not a filter of version 1 or 2")
    if xxh3(header[:-8]) != int.from_bytes(header[-8:], "little"):
        raise ValueError("damaged header")
    if kind not in LOOKUPS or hash_function != 1 or key_type >= len(KEY_TYPES) or flags > 7:
        raise ValueError("needs a newer reader")
    if len(payload) != payload_length or xxh3(payload) != checksum:
        raise ValueError("damaged payload")
    extent = struct.unpack_from("<2Q", header, 56) if version == 2 else (0, xxh3(b""))
    if extent != (len(sections), xxh3(sections)):
        raise ValueError("damaged sections")
    geometry = struct.unpack_from(f"<{words}Q", header, geometry_start)
    return Filter(
        kind, KEY_TYPES[key_type], flags, seed, key_count, geometry, payload, by_type(sections)
    )


def by_type(sections: bytes) -> dict[int, bytes]:
    found, start = {}, 0
    while start < len(sections) and field(sections, 8 * start, 64) != 0:
        section_type, length = struct.unpack_from("<2Q", sections, start)
        if section_type & REQUIRED and section_type not in REQUIRED_SECTIONS:
            raise ValueError("needs a newer reader")
        found[section_type] = sections[start + 16 : start + 16 + length]
        start += 16 + (length + 7) // 8 * 8
    return found


def pad(length: int) -> int:
    return (length + 63) // 64 * 64


def field(data: bytes, position: int, width: int) -> int:
    covering = data[position // 8 : (position + width + 7) // 8]
    return (int.from_bytes(covering, "little") >> position % 8) % 2**width


def mix(x: int) -> int:
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def remix(x: int, i: int) -> int:
    return mix((x + i * GOLDEN_RATIO) % 2**64)


def pick(h: int, n: int) -> int:
    return (h >> 32) * n >> 32 if n <= 2**26 else h * n >> 64


def block_has(payload: bytes, block: int, g: int) -> bool:
    lanes = struct.unpack_from("<8I", payload, 32 * block)
    return all(
        lane >> (g * salt % 2**32 >> 27) & 1 for lane, salt in zip(lanes, BLOOM_SALTS, strict=True)
    )


def regions_have(payload: bytes, start: int, regions: int, blocks: int, h: int) -> bool:
    hashes = [h] + [remix(h, region) for region in range(1, regions)]
    return all(
        block_has(payload, start + region * blocks + pick(g, blocks), g)
        for region, g in enumerate(hashes)
    )


def bloom_has(f: Filter, h: int) -> bool:
    regions, blocks, _capacity, _rate = f.geometry
    return regions_have(f.payload, 0, regions, blocks, h)


def prefix_has(f: Filter, h: int) -> bool:
    _capacity, bins, spare_blocks = f.geometry
    b = pick(h, bins)
    x = h % 2**32 * 6400 >> 32
    bin_ = f.payload[32 * b : 32 * (b + 1)]
    if x > 256 * field(bin_, 50, 6) + bin_[31]:
        g = remix(6400 * b + x, 1)
        return block_has(f.payload, bins + pick(g, spare_blocks), g)
    ones = [position for position in range(50) if field(bin_, position, 1)]
    # The zeros before a 1 are its quotient.
    return any(256 * (position - i) + bin_[7 + i] == x for i, position in enumerate(ones))


def growing_has(f: Filter, h: int) -> bool:
    start = 0
    for regions, blocks in zip(f.geometry[1::3], f.geometry[2::3], strict=True):
        if regions_have(f.payload, start, regions, blocks, h):
            return True
        start += pad(32 * regions * blocks) // 32
    return False


def fuse_has(f: Filter, h: int) -> bool:
    bits, length, segments, multiplier = f.geometry
    if f.key_count == 0:
        return False
    g = h * multiplier % 2**64
    p0 = g * (segments - 2) * length >> 64
    p1 = (p0 + length) ^ (g >> 18) % length
    p2 = (p0 + 2 * length) ^ g % length
    a, b, c = (field(f.payload, slot * bits, bits) for slot in (p0, p1, p2))
    return a ^ b ^ c == (g ^ g >> 32) % 2**bits


def threshold_has(f: Filter, h: int) -> bool:
    layout, block_bits, threshold_bits, probes, _capacity, blocks = f.geometry[:6]
    if layout > 1:
        raise NotImplementedError("a compressed layout")
    inline = layout == 0

    def stir(x: int, multiplier: int) -> int:
        return (x ^ x >> 32) * multiplier % 2**64

    def start_of(block: int) -> int:
        return 8 * len(f.payload) - (blocks - block) * block_bits

    word = stir(h, 0xBF58476D1CE4E5B9)
    first = h * blocks >> 64
    second = stir(word, 0x94D049BB133111EB) * blocks >> 64
    position = start_of(first) + 508 if inline else first * threshold_bits
    threshold = field(f.payload, position, threshold_bits)
    block = first if h % 2**threshold_bits <= threshold else second

    width = 508 if inline else block_bits
    for j in range(probes):
        half = word >> 32 if j % 2 else word % 2**32
        salt = remix(0, j + 1) >> 32 | 1
        position = (half * salt % 2**32 >> 16) * width >> 16
        if not field(f.payload, start_of(block) + position, 1):
            return False
    return True


def line_has(f: Filter, h: int) -> bool:
    return line_code(f, h) is not None


def line_code(f: Filter, h: int) -> int | None:
    bits, value_bits, buckets, blocks, stashed = f.geometry
    head = min(bits + value_bits, 8)
    tail = bits + value_bits - head
    stash_words = 2 if value_bits else 1
    tails = pad(4 * blocks * head)
    stash = tails + pad(4 * blocks * tail)
    table = stash + pad(8 * stash_words * stashed)

    bucket, cell = divmod(h * buckets >> 55, 512)
    multiplier, windows = struct.unpack_from("<HB", f.payload, table + 8 * bucket)
    first = struct.unpack_from("<Q", f.payload, table + 8 * bucket)[0] >> 24
    block = first + cell * multiplier % 512 * windows // 512
    if block + 1 >= blocks:
        words = struct.unpack_from(f"<{stash_words * stashed}Q", f.payload, stash)
        codes = words[1::2] if value_bits else (0,) * stashed
        return dict(zip(words[::stash_words], codes, strict=True)).get(h)

    def planes(block: int) -> tuple[int, ...]:
        own_head = struct.unpack_from(f"<{head}I", f.payload, 4 * block * head)
        return own_head + struct.unpack_from(f"<{tail}I", f.payload, tails + 4 * block * tail)

    row = ((h ^ h >> 32) * 0xBF58476D1CE4E5B9 + 1) % 2**64
    window = enumerate(zip(planes(block), planes(block + 1), strict=True))
    parities = sum(((low | high << 32) & row).bit_count() % 2 << i for i, (low, high) in window)
    return parities >> bits if parities % 2**bits == h % 2**bits else None


def old_line_has(f: Filter, h: int) -> bool:
    bits, shard_bits, first_lines, *directory = f.geometry
    head = min(bits, 8)
    tail = bits - head
    numbers = [half for word in directory for half in (word % 2**32, word >> 32)]
    shard = h >> (64 - shard_bits)

    def size_of(lines: int) -> int:
        return pad(8 * lines * head) + pad(8 * lines * tail)

    def words_at(offset: int, count: int) -> tuple[int, ...]:
        return struct.unpack_from(f"<{count}Q", f.payload, offset)

    layers = [(shard * size_of(first_lines), first_lines)]
    offset = 2**shard_bits * size_of(first_lines)
    for other in range(shard):
        *later, stashed = numbers[8 * other : 8 * other + 8]
        offset += sum(map(size_of, later)) + pad(8 * stashed)
    *later, stashed = numbers[8 * shard : 8 * shard + 8]
    for lines in later:
        layers.append((offset, lines))
        offset += size_of(lines)

    g = h
    for depth, (start, lines) in enumerate(layers):
        if lines == 0:
            return False
        position = (g << shard_bits) % 2**64 >> 32 if depth == 0 else g >> 32
        line, fraction = divmod(position * lines, 2**32)
        words = words_at(start + 8 * line * head, head)
        words += words_at(start + pad(8 * lines * head) + 8 * line * tail, tail)
        order = fraction * (2**head - 1) >> 32
        threshold = sum(words[i] >> 63 << i for i in range(head))
        following = remix(g, 1)
        if order < threshold:
            row = following % 2**63
            return all((word & row).bit_count() % 2 == g >> i & 1 for i, word in enumerate(words))
        g = following
    return g in words_at(offset, stashed)


def shard_words(f: Filter) -> tuple[int, ...]:
    """The three words of each shard of a quotient or window filter."""
    own_words = 1 if f.kind == 7 else 4 if f.geometry[0] == 2 else 3
    return f.geometry[own_words + 2 :]


def quotient_run(f: Filter, h: int) -> Iterator[tuple[int, int]]:
    """The shard and the label of each entry that has the fingerprint of `h`."""
    label_bits, words = 3 if f.kind == 8 else 0, shard_words(f)
    shard, position = divmod(h * GOLDEN_RATIO % 2**64 * (len(words) // 3), 2**64)
    end = 0
    for fingerprints, bits in zip(words[: 3 * shard + 1 : 3], words[1::3], strict=False):
        homes = (fingerprints - 1 >> bits) // 63 + 1
        blocks, tail_words = homes + min(homes - 1, 5), bits - 6 + label_bits
        start, end = end, end + 64 * blocks + pad(8 * blocks * tail_words)
    quotient, remainder = divmod(position * fingerprints >> 64, 2**bits)
    home, own = divmod(quotient, 63)

    def head(block: int) -> tuple[int, ...]:
        return struct.unpack_from("<8Q", f.payload, start + 64 * block)

    def tail(block: int) -> tuple[int, ...]:
        offset = start + 64 * blocks + 8 * tail_words * block
        return struct.unpack_from(f"<{tail_words}Q", f.payload, offset)

    def column(planes: tuple[int, ...], bit: int) -> int:
        return sum((plane >> bit & 1) << i for i, plane in enumerate(planes))

    occupied = head(home)[0]
    runs_before = (occupied % 2**own).bit_count()
    slot = 63 * home + column(head(home), 63)
    while occupied >> own & 1 and runs_before >= 0:
        block, bit = divmod(slot, 63)
        stored, label = divmod(column(tail(block) + head(block)[2:], bit), 2**label_bits)
        if runs_before == 0 and stored == remainder:
            yield shard, label
        runs_before -= head(block)[1] >> bit & 1
        slot += 1


def quotient_has(f: Filter, h: int) -> bool:
    return any(quotient_run(f, h))


def window_has_at(f: Filter, h: int, later: int) -> bool:
    """Whether the key is still there once the window's time has moved on to `later`."""
    _unit, length, now = f.geometry[:3]
    shards = len(shard_words(f)) // 3

    def generation(shard: int, time: int) -> int:
        return (7 * shards * time // length + shard) // shards

    return any(
        (generation(shard, now) - label) % 8 + generation(shard, later) - generation(shard, now) < 8
        for shard, label in quotient_run(f, h)
    )


LOOKUPS: dict[int, Callable[[Filter, int], bool]] = {
    1: bloom_has,
    2: prefix_has,
    3: growing_has,
    4: fuse_has,
    5: threshold_has,
    6: old_line_has,
    7: quotient_has,
    8: quotient_has,
    9: line_has,
}
