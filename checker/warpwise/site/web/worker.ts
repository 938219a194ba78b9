// The worker: downloads Python and the checker, and then carries out the page's requests.

import { loadPyodide } from "pyodide";
// @ts-expect-error It has no types. It is bundled, since some hosts do not serve `.mjs` as JavaScript.
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import type { FromWorker, Request } from "./protocol";
import { startWarpwise } from "./python";

const tell = (message: FromWorker) => postMessage(message);
const fail = (error: unknown) => tell({ kind: "failed", reason: String(error) });
const plainFetch = fetch;
let bytes = 0;

async function download(address: string): Promise<ReadableStream<Uint8Array<ArrayBuffer>>> {
  const response = await plainFetch(address);
  if (!response.ok || !response.body)
    throw new Error(`the server answered ${response.status} for ${address}`);
  const counter = new TransformStream({
    transform(chunk, stream) {
      bytes += chunk.length;
      tell({ kind: "loading", bytes });
      stream.enqueue(chunk);
    },
  });
  response.body.pipeTo(counter.writable).catch(fail);
  return counter.readable;
}

/** The interpreter comes packed, and gets its type here, so that the host need know neither. */
async function fetchForPyodide(address: RequestInfo | URL): Promise<Response> {
  try {
    if (!String(address).endsWith(".wasm")) return new Response(await download(String(address)));
    const interpreter = (await download("interpreter.bin")).pipeThrough(new DecompressionStream("gzip"));
    return new Response(interpreter, { headers: { "Content-Type": "application/wasm" } });
  } catch (error) {
    fail(error); // Pyodide itself would only log it, and wait for ever.
    throw error;
  }
}

async function start(): Promise<void> {
  globalThis.fetch = fetchForPyodide;
  const indexURL = new URL(".", location.href).href;
  const [pyodide, packages] = await Promise.all([
    loadPyodide({ indexURL, createPyodideModule }),
    download("packages.zip").then((stream) => new Response(stream).arrayBuffer()),
  ]);
  globalThis.fetch = plainFetch;
  const handle = startWarpwise(pyodide, new Uint8Array(packages));
  self.onmessage = (event: MessageEvent<Request>) => {
    try {
      handle(event.data, (output) => tell({ kind: "output", output }));
      tell({ kind: "done" });
    } catch (error) {
      fail(error);
    }
  };
  tell({ kind: "ready" });
}

start().catch(fail);
