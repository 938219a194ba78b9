// The build's use of Pyodide, under Node.
//   pack STAGED RUNTIME: compiles the packages in the folder STAGED, and writes the archives to RUNTIME.
//   run RUNTIME REQUESTS OUTPUTS: carries out a JSON list of requests, and writes a list of outputs for each.

import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "pyodide";
import type { Output, Request } from "./protocol";
import { sitePackages, startWarpwise } from "./python";

async function pack(staged: string, runtime: string): Promise<void> {
  const pyodide = await loadPyodide();
  pyodide.mountNodeFS(sitePackages(pyodide), staged);
  pyodide.mountNodeFS("/runtime", runtime);
  pyodide.pyimport("warpwise.site.packing").pack(sitePackages(pyodide), "/runtime");
}

async function run(runtime: string, requestsFile: string, outputsFile: string): Promise<void> {
  const pyodide = await loadPyodide({ stdLibURL: `${runtime}/python_stdlib.zip` });
  const handle = startWarpwise(pyodide, readFileSync(`${runtime}/packages.zip`));
  const requests: Request[] = JSON.parse(readFileSync(requestsFile, "utf8"));
  const results = requests.map((request) => {
    const outputs: Output[] = [];
    handle(request, (output) => outputs.push(output));
    return outputs;
  });
  writeFileSync(outputsFile, JSON.stringify(results));
}

const [command, first = "", second = "", third = ""] = process.argv.slice(2);
try {
  await (command === "pack" ? pack(first, second) : run(first, second, third));
} catch (error) {
  console.error(String(error)); // Node would print the whole of Pyodide's one line of source first.
  process.exitCode = 1;
}
