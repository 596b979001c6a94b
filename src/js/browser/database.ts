// IndexedDB with promises, for databases of one object store.

/** Runs `work` in one transaction, and resolves to its result once that is stored. */
export async function runTransaction<T>(
  databaseName: string,
  storeName: string,
  work: (store: IDBObjectStore) => T | Promise<T>,
): Promise<T> {
  // It is opened each time, since an app may clear its site's data at any moment.
  const opening = indexedDB.open(databaseName, 1);
  opening.addEventListener("upgradeneeded", () => opening.result.createObjectStore(storeName));
  const database = await getResult(opening);
  try {
    const transaction = database.transaction(storeName, "readwrite");
    const completed = waitForEvent(transaction, "complete", "abort");
    return (await Promise.all([work(transaction.objectStore(storeName)), completed]))[0];
  } finally {
    database.close();
  }
}

export async function getResult<T>(request: IDBRequest<T>): Promise<T> {
  await waitForEvent(request, "success", "error");
  return request.result;
}

function waitForEvent(target: IDBRequest | IDBTransaction, success: string, failure: string): Promise<unknown> {
  return new Promise((resolve, reject) => {
    target.addEventListener(success, resolve);
    target.addEventListener(failure, () => reject(target.error));
  });
}
