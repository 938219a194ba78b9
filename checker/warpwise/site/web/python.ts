// Starts Warpwise in Pyodide. The page's worker and the build both do it this way.

import { unzipSync } from "fflate";
import type { PyodideAPI } from "pyodide";
import type { Output, Request } from "./protocol";

export type Handle = (request: Request, send: (output: Output) => void) => void;

export function sitePackages(pyodide: PyodideAPI): string {
  return pyodide.runPython("import sys; sys.path[-1]");
}

export function startWarpwise(pyodide: PyodideAPI, packages: Uint8Array): Handle {
  const folder = sitePackages(pyodide);
  for (const [name, content] of Object.entries(unzipSync(packages))) {
    const path = `${folder}/${name}`;
    pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    pyodide.FS.writeFile(path, content);
  }
  const requests = pyodide.pyimport("warpwise.site.worker.requests");
  requests.start();
  return (request, send) =>
    requests.handle(JSON.stringify(request), (json: string) => send(JSON.parse(json)));
}
