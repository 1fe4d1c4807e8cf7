// Send a camera's frames or a microphone's sound as plain requests, each after the answer to the last: see web/streams.py.

import { request } from "./api.js";

/** Makes the function that sends the next piece, a Blob. After a failure the server has forgotten the stream. */
export function openStream(url, patience_s) {
  const name = crypto.randomUUID();
  let number = 0;
  return (piece) => request(`${url}?stream=${name}&number=${number++}`, piece, { patience_s });
}
