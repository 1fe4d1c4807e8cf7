// Captures in the browser's own database, from the moment they are made until the server has them.

const STORES = ["captures", "pieces"];

const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("umbo");
  opening.onupgradeneeded = () => {
    for (const name of STORES) opening.result.createObjectStore(name);
  };
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

async function transact(mode, job) {
  const transaction = (await database).transaction(STORES, mode);
  const request = job(...STORES.map((name) => transaction.objectStore(name)));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

const piecesOf = (id) => IDBKeyRange.bound([id, 0], [id, Infinity]);

export const put = (capture) => transact("readwrite", (captures) => captures.put(capture, capture.id));

/** A recording is kept piece by piece while it is made, so that it outlives a reload. */
export const putPiece = (id, piece, number) => transact("readwrite", (_, pieces) => pieces.put(piece, [id, number]));

export const remove = (id) =>
  transact("readwrite", (captures, pieces) => {
    pieces.delete(piecesOf(id));
    return captures.delete(id);
  });

/** Earlier releases had no drafts: a capture named its page, and no visit until one had begun. */
function upgraded({ sitting, pageId = sitting, stays, ...capture }) {
  const { visit, version } = capture.visit;
  return pageId ? { segments: stays, ...capture, visit: { visit: visit || pageId, version, key: pageId } } : capture;
}

/** Oldest first. An interrupted recording gets its pieces as its file. */
export async function all() {
  const kept = (await transact("readonly", (captures) => captures.getAll())).map(upgraded);
  for (const capture of kept.filter(({ recordingName, file }) => recordingName && !file)) {
    const pieces = await transact("readonly", (_, store) => store.getAll(piecesOf(capture.id)));
    capture.file = new File(pieces, capture.recordingName);
  }
  return kept.sort((one, other) => one.made - other.made);
}
