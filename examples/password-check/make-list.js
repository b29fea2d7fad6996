// Prints a made-up list of `SHA-1:count` lines: common words with the endings that people give them.
//
// `npm run filter` gives it to the command line. Its options, in package.json, suit a real list too.

import { createHash } from "node:crypto";

const WORDS = `password welcome letmein qwerty admin secret hello login spring summer autumn winter
  dragon monkey tiger kitten puppy coffee cookie cheese football soccer guitar sunshine`.split(
  /\s+/,
);

/** @returns {Generator<string>} */
function* passwords() {
  const numbers = ["", ...Array(2030).keys()];
  for (let length = 6; length <= 10; length++) yield "1234567890".slice(0, length);
  for (const number of numbers) {
    for (const word of WORDS) {
      for (const spelling of [word, word[0].toUpperCase() + word.slice(1)]) {
        yield* [`${spelling}${number}`, `${spelling}${number}!`];
      }
    }
  }
}

// As in real lists, the nth most common password is about n times as rare as the first.
const lines = Array.from(passwords(), (password, index) => {
  const digest = createHash("sha1").update(password).digest("hex");
  return `${digest}:${Math.ceil(3_000_000 / (index + 1))}`;
});
console.log(lines.join("\n"));
