// The keys of the golden files, as crates/tamis/tests/golden/record.rs defines them.

const FIRST_ABSENT = 1n << 40n;

const wrap = (value) => BigInt.asUintN(64, value);
const rotate = (value, count) => wrap(value << count) | (value >> (64n - count));

/** XXH3 of the number's eight bytes. */
export function bitsOf(number) {
  const multiplier = 0x9fb21c651e98df25n;
  let hash = rotate(number, 32n) ^ 0x1cad21f72c81017cn ^ 0xdb979083e96dd4den;
  hash = wrap((hash ^ rotate(hash, 49n) ^ rotate(hash, 24n)) * multiplier);
  hash = wrap((hash ^ ((hash >> 35n) + 8n)) * multiplier);
  return hash ^ (hash >> 28n);
}

const padded = (value, digits, radix = 10) => value.toString(radix).padStart(digits, "0");

function part(type, number) {
  const bits = bitsOf(number);
  const [wide, isOdd] = [(bits << 64n) | number, number % 2n === 1n];
  switch (type) {
    case "int":
      return isOdd ? BigInt.asIntN(64, bits) : bits;
    case "int128":
      return (isOdd ? BigInt.asIntN(128, wide) : wide) >> (number % 128n);
    case "hex":
      return padded(bits, 16, 16).toUpperCase();
    case "domain":
      return number < FIRST_ABSENT
        ? `H${number}.Example.`
        : `www.h${number - FIRST_ABSENT}.example`;
    case "uuid":
      return padded(wide, 32, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
    case "decimal": {
      const fraction = number % 5n < 3n ? 0n : wide >> (number % 128n);
      const sign = ["-", "", "+"][number % 3n];
      return `${sign}${bits >> (number % 64n)}.${fraction}0e${(number % 7n) - 3n}`;
    }
    case "date": {
      const [year, month, day] = [2n + (bits % 9997n), 1n + (number % 12n), 1n + (number % 28n)];
      return `${padded(year, 4)}-${padded(month, 2)}-${padded(day, 2)}`;
    }
    case "timestamp": {
      const nanos = padded(bits % 10n ** (number % 10n), 9);
      return `${part("date", number)} ${padded(number % 24n, 2)}:30:59.${nanos}`;
    }
    case "timestamptz":
      return part("timestamp", number) + ["Z", "+01", "-05:30"][number % 3n];
    default:
      return ` É${number}${"K".repeat(Number(number % 300n))}\t`;
  }
}

/** The key with a given number, in a filter whose key type is `keyType`. */
export function keyOf(keyType, number) {
  if (!keyType?.includes(",")) return part(keyType, BigInt(number));
  const parts = keyType.split(",").map((type) => part(type, BigInt(number)));
  return parts.map((key) => (typeof key === "string" ? key.replace("\t", " ") : key));
}
