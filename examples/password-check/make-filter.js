// Writes breached.tamis from a made-up list: common words with the endings that people give them.
//
// The page works as it is with a real list of `SHA-1:count` lines, built by the command line:
// tamis build list.txt --keys hex --field 1 --delimiter : --fpr 1e-6 -o breached.tamis

import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { build } from "tamis";

const WORDS = `password welcome letmein qwerty admin secret hello login spring summer autumn winter
  dragon monkey tiger kitten puppy coffee cookie cheese football soccer guitar sunshine`.split(
  /\s+/,
);

function* passwords() {
  const numbers = ["", ...Array(2030).keys()];
  for (const word of WORDS) {
    for (const spelling of [word, word[0].toUpperCase() + word.slice(1)]) {
      for (const number of numbers) yield* [`${spelling}${number}`, `${spelling}${number}!`];
    }
  }
  for (let length = 4; length <= 10; length++) yield "1234567890".slice(0, length);
}

const digests = Array.from(passwords(), (password) => createHash("sha1").update(password).digest());
const filter = build(digests, { keys: "hex", fpr: 1e-6, note: "A made-up list, for this example" });
writeFileSync(new URL("breached.tamis", import.meta.url), filter.toBytes());
