// Drafts of visits in the browser's storage, by their keys. Once the server has all of one, only its reference is left.

import { PERSON } from "../api.js";

const PREFIX = "umbo.draft.";

/** What one person entered waits for that person, since the server records it under whoever sends it. */
export const isOwn = ({ person }) => !person || person === PERSON;

/** False when the browser has no room. */
export function put(draft) {
  try {
    localStorage.setItem(PREFIX + draft.key, JSON.stringify(draft));
    return true;
  } catch {
    return false;
  }
}

export const get = (key) => JSON.parse(localStorage.getItem(PREFIX + key));
export const remove = (key) => localStorage.removeItem(PREFIX + key);
export const keys = () => Object.keys(localStorage).filter((name) => name.startsWith(PREFIX)).map((name) => name.slice(PREFIX.length));

/** Hold a key's lock for as long as this page lives. False when another page holds it. */
export function hold(key) {
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload"; // the last page may still be letting go
  return new Promise((resolve) => {
    const options = isReload ? { signal: AbortSignal.timeout(1000) } : { ifAvailable: true };
    const keep = (lock) => {
      resolve(Boolean(lock));
      return lock && new Promise(() => {});
    };
    navigator.locks.request(key, options, keep).catch(() => resolve(false));
  });
}
