// Fetches a filter of SHA-1 digests once, and then asks it for each password as it is typed.

const SHA_1_BYTES = 20;

const field = document.querySelector("#password");
const verdict = document.querySelector("#verdict");

function say(state, text) {
  verdict.dataset.state = state;
  verdict.textContent = text;
}

async function load() {
  const [{ fromBytes }, response] = await Promise.all([
    import("./node_modules/tamis/js/browser.js"),
    fetch("breached.tamis"),
  ]);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const filter = fromBytes(await response.arrayBuffer());
  // A filter of other digests would call every password absent.
  if (!filter.facts().keyLengths?.includes(SHA_1_BYTES)) {
    throw new Error("it is not a filter of SHA-1 digests");
  }
  if (!isSecureContext) throw new Error("browsers compute digests only on HTTPS or localhost");
  return filter;
}

function describe({ keys, bytes, fpr, note }) {
  const short = new Intl.NumberFormat("en", { notation: "compact", compactDisplay: "long" });
  const texts = {
    count: keys.toLocaleString("en"),
    size: `${Math.ceil(bytes / 1000).toLocaleString("en")} kB`,
    rate: fpr > 0 ? `1 in ${short.format(1 / fpr)}` : "None",
    note,
  };
  for (const [id, text] of Object.entries(texts)) document.getElementById(id).textContent = text;
  document.querySelector("#facts").hidden = false;
}

/** A number is how often the password was seen, perhaps rounded down. @param {number | string} [value] */
function detail(value) {
  if (typeof value === "string") return ` The list says of it: ${value}`;
  if (!value) return "";
  return ` It has been seen at least ${value === 1 ? "once" : `${value.toLocaleString("en")} times`}.`;
}

async function check(breached, hasValues) {
  const password = field.value;
  if (password === "") return say("ready", "Type a password. Try Summer2024!");
  const bytes = new TextEncoder().encode(password);
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-1", bytes));
  // Another key may have been pressed meanwhile.
  if (password !== field.value) return;
  if (breached.has(digest)) {
    const value = hasValues ? breached.get(digest) : undefined;
    say("listed", `It is almost certainly on the list, so choose another.${detail(value)}`);
  } else {
    say("absent", "It is not on the list. That alone does not make it strong.");
  }
}

document.querySelector("#reveal").addEventListener("change", ({ target }) => {
  field.type = target.checked ? "text" : "password";
});

try {
  const breached = await load();
  const facts = breached.facts();
  const update = () => check(breached, facts.valueType !== undefined);
  describe(facts);
  field.addEventListener("input", update);
  await update();
} catch (error) {
  say("failed", `The list cannot be used: ${error.message}.`);
}
