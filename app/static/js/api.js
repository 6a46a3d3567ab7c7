// Every request to the service.

import { currentKey, replaceKey } from "./shell/key.js";
import { plainly } from "./wording.js";

const LARGEST_PAGE = 50;

/** A refusal by the service, or with status 0 no answer at all. The message is in the page's words. */
export class ApiError extends Error {
  constructor(status, detail) {
    super(plainly(detail));
    Object.assign(this, { status, detail });
  }

  /** True if the same request may work later. */
  get passing() {
    return this.status === 0 || this.status >= 500;
  }
}

/**
 * Options: `query` (lists repeat the name), `json` or `body`, `headers`, `signal`, `onupload(share)`,
 * and `as: "blob"` for a reply that is a file. Asks for a key, and tries again, when one is needed.
 */
export async function request(method, path, options = {}) {
  for (;;) {
    const key = currentKey();
    const reply = await send(method, path, key, options);
    if (reply.status === 401 && (await replaceKey(key))) continue;
    if (reply.status === 401) throw new ApiError(401, "This service needs a key.");
    if (reply.status === 204) return null;
    const isJson = reply.response.type.includes("json");
    if (reply.status >= 400) {
      const problem = isJson ? JSON.parse(await reply.response.text()) : {};
      throw new ApiError(
        reply.status,
        problem.detail ?? `The service answered with status ${reply.status}.`,
      );
    }
    return options.as === "blob" ? reply.response : JSON.parse(await reply.response.text());
  }
}

export function get(path, query, options) {
  return request("GET", path, { query, ...options });
}

/** The newest `wanted` items of a list that comes in pages, and whether there are more. */
export async function getPages(path, wanted, signal) {
  const items = [];
  let cursor = null;
  do {
    const limit = Math.min(wanted - items.length, LARGEST_PAGE);
    const page = await get(path, { limit, cursor }, { signal });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor !== null && items.length < wanted);
  return { items, more: cursor !== null };
}

// XMLHttpRequest, because fetch does not report an upload's progress.
function send(method, path, key, { query = {}, json, body, headers, signal, onupload }) {
  // Relative, so that the page also works under a proxy's prefix.
  const url = new URL(`v1/${path}`, document.baseURI);
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) url.searchParams.append(name, value);
  }
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const xhr = new XMLHttpRequest();
    const abort = () => xhr.abort();
    xhr.open(method, url);
    xhr.responseType = "blob";
    if (key !== null) xhr.setRequestHeader("Authorization", `Bearer ${key}`);
    if (json) xhr.setRequestHeader("Content-Type", "application/json");
    for (const [name, value] of Object.entries(headers ?? {})) xhr.setRequestHeader(name, value);
    if (onupload) xhr.upload.onprogress = (event) => onupload(event.loaded / event.total);
    xhr.onload = () => resolve(xhr);
    xhr.onerror = () =>
      reject(new ApiError(0, "The service did not answer. Check that it is running."));
    xhr.onabort = () => reject(signal.reason);
    xhr.onloadend = () => signal?.removeEventListener("abort", abort);
    signal?.addEventListener("abort", abort);
    xhr.send(json ? JSON.stringify(json) : body);
  });
}
