import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, extname, join } from "node:path";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { build } from "tamis";
import { builtByCli, inCheckout } from "./support.js";

const SITE = "site";
const TYPES = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
};

const server = createServer((request, response) => {
  try {
    const path = join(SITE, new URL(request.url, "http://localhost").pathname);
    const body = readFileSync(path);
    response.writeHead(200, { "content-type": TYPES[extname(path)] ?? "application/octet-stream" });
    response.end(body);
  } catch {
    response.writeHead(404).end();
  }
});
let browser;

before(async () => {
  cpSync(inCheckout("examples/password-check"), SITE, { recursive: true });
  cpSync("node_modules/tamis", `${SITE}/node_modules/tamis`, { recursive: true });
  const PATH = dirname(process.env.TAMIS_BIN) + delimiter + process.env.PATH;
  execFileSync("npm", ["run", "filter"], {
    cwd: SITE,
    env: { ...process.env, PATH },
    stdio: "pipe",
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-quic"],
  });
});

after(async () => {
  await browser?.close();
  server.close();
});

/** The page once it has loaded. `reply` stands in for the server's answer about the filter. */
async function open(reply) {
  const page = await browser.newPage();
  if (reply) await page.route("**/breached.tamis", (route) => route.fulfill(reply));
  await page.goto(`http://127.0.0.1:${server.address().port}/index.html`);
  await page.locator("#verdict[data-state]").waitFor();
  return page;
}

test("the page checks a password as it is typed, and sends nothing", async () => {
  const page = await open();
  const events = [];
  page.on("request", (request) => events.push(request.url()));
  page.on("pageerror", (error) => events.push(error));
  const field = page.getByLabel("Password");
  const says = (text) => page.getByRole("status").filter({ hasText: text }).waitFor();

  await field.pressSequentially("Summer2024!");
  await says(/almost certainly on the list.* seen at least 10 times/);
  await field.pressSequentially(" plinth ôtter");
  await says("not on the list");
  await field.fill("123456");
  await says("seen at least 1,000,000 times");
  await page.getByLabel("Show").check();
  assert.equal(await field.getAttribute("type"), "text");
  await field.clear();
  await says("Type a password");
  assert.deepEqual(events, []);
});

test("a filter's note stays text", async () => {
  const note = "<b>Bold</b> & more";
  const page = await open({
    body: Buffer.from(build([new Uint8Array(20)], { keys: "hex", note }).toBytes()),
  });
  assert.equal(await page.locator("#note").textContent(), note);
});

test("a filter without values gives the verdict alone, and a label stays text", async () => {
  const digest = createHash("sha1").update("ash").digest("hex");
  const valued = (value) => builtByCli([[digest, value]], "--keys hex --field 1 --value 2");
  for (const [body, ending] of [
    [builtByCli([digest], "--keys hex"), ""],
    [valued(0), ""],
    [valued(1), " It has been seen at least once."],
    [valued("<b>Often</b> &amp;"), " The list says of it: <b>Often</b> &amp;"],
  ]) {
    const page = await open({ body });
    await page.getByLabel("Password").fill("ash");
    assert.equal(
      await page.locator("#verdict[data-state=listed]").textContent(),
      `It is almost certainly on the list, so choose another.${ending}`,
    );
  }
});

test("without a usable filter the page says so, and gives no verdict", async () => {
  for (const [reply, cause] of [
    [{ status: 404 }, /answered 404/],
    [{ body: "<!doctype html>".repeat(9) }, /not a tamis filter/],
    [{ body: Buffer.from(build(["Summer2024!"]).toBytes()) }, /not a filter of SHA-1 digests/],
    [{ body: Buffer.from(build([new Uint8Array(16)], { keys: "hex" }).toBytes()) }, /SHA-1/],
  ]) {
    const page = await open(reply);
    await page.getByLabel("Password").fill("Summer2024!");
    assert.match(await page.getByRole("status").textContent(), cause);
  }
});
