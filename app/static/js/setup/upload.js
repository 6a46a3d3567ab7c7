// Sends a file to the service, and holds on to it so that it can be read again in another way.

import { request } from "../api.js";

let latest = null;

/** Upload with the given reader options, and go to the new dataset. */
export async function upload(file, options, { signal, onupload }) {
  const query = { ...options, name: file.name };
  const headers = { "Content-Type": "application/octet-stream" };
  const dataset = await request("POST", "datasets", {
    query,
    body: file,
    headers,
    signal,
    onupload,
  });
  latest = { id: dataset.id, file };
  location.hash = `#/datasets/${dataset.id}`;
}

/** The file behind a dataset, if the page still has it and no job has used the dataset. */
export function heldFile(datasetId) {
  return latest?.id === datasetId ? latest.file : null;
}

export function releaseFile() {
  latest = null;
}
