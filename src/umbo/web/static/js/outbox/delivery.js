// A capture's requests. Each can be repeated: the server knows a capture by its id.

import { request } from "../api.js";

const SLOWEST_BYTES_PER_S = 100_000;

function post(url, change, name, files) {
  const form = new FormData();
  form.append("change", JSON.stringify(change));
  for (const file of files) form.append(name, file);
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  return request(url, form, { patience_s: 60 + bytes / SLOWEST_BYTES_PER_S });
}

/** A live capture's best frames go first, so that its reading does not wait for the original. */
export function sendCapture({ id, side, segments, frames, file }, visit) {
  if (frames) return post("/captures/live", { ...visit, id, side, segments }, "frames", frames);
  return post("/captures/file", { ...visit, id, side }, "file", [file]);
}

export const sendOriginal = ({ id, file }, visit) => post(`/captures/${id}/original`, visit, "file", [file]);
