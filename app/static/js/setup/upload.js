// Sends a file to the service.

import { get, request } from "../api.js";

// The upload that got no answer, if the latest did. The table may be stored all the same.
let unanswered = null;

/** Upload with the given reader options, and go to the new dataset. */
export async function upload(file, options, { signal, onupload }) {
  const attempt = JSON.stringify([file.name, file.size, file.lastModified, options]);
  const { items } = await get("datasets", { limit: 1 }, { signal });
  const [newest] = items;
  const hasArrived =
    unanswered?.attempt === attempt &&
    newest?.id !== unanswered.newestId &&
    newest?.name === file.name &&
    newest.bytes === file.size;
  unanswered = { attempt, newestId: newest?.id };
  const dataset = hasArrived
    ? newest
    : await request("POST", "datasets", {
        query: { ...options, name: file.name },
        body: file,
        headers: { "Content-Type": "application/octet-stream" },
        signal,
        onupload,
      });
  unanswered = null;
  location.hash = `#/datasets/${dataset.id}`;
}
