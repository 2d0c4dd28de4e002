// The IndexedDB database that holds uploaded files, page results and form templates across reloads.

import { showNotice } from "../common/dialogs.js";

const DATABASE_NAME = "nearkin";
/** Version 1, from release 0.2.0, has only the "pages" store. */
const DATABASE_VERSION = 2;
const STORE_NAMES = /** @type {const} */ (["pages", "forms", "files", "templates"]);

/** @typedef {(typeof STORE_NAMES)[number]} StoreName */

/** @type {Promise<IDBDatabase> | null} */
let connection = null;

export function reportStorageFailure() {
  showNotice("This browser cannot store your work, so download it before you reload.", { isError: true });
}

function openDatabase() {
  connection ??= new Promise((resolve, reject) => {
    const request = indexedDB.open(DATABASE_NAME, DATABASE_VERSION);
    request.onupgradeneeded = () => {
      const missingNames = STORE_NAMES.filter((name) => !request.result.objectStoreNames.contains(name));
      for (const name of missingNames) request.result.createObjectStore(name, { keyPath: "id" });
    };
    request.onerror = () => reject(request.error);
    request.onsuccess = () => {
      request.result.onversionchange = () => {
        request.result.close();
        connection = null;
      };
      resolve(request.result);
    };
  });
  return connection;
}

/**
 * Run the requests of `operation` in one transaction, and resolve to their results once it has committed.
 * @param {StoreName} storeName
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => IDBRequest[]} operation
 * @returns {Promise<any[]>}
 */
async function runTransaction(storeName, mode, operation) {
  const transaction = (await openDatabase()).transaction(storeName, mode);
  const requests = operation(transaction.objectStore(storeName));
  // An explicit commit completes even if the tab is reloaded before the requests return.
  transaction.commit();
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(requests.map((request) => request.result));
    transaction.onabort = () => reject(transaction.error);
  });
}

/** @type {(storeName: StoreName) => Promise<any[]>} */
export const getAllRecords = async (storeName) =>
  (await runTransaction(storeName, "readonly", (store) => [store.getAll()]))[0];

/** A missing record is undefined. @type {(storeName: StoreName, ids: IDBValidKey[]) => Promise<any[]>} */
export const getRecords = (storeName, ids) =>
  runTransaction(storeName, "readonly", (store) => ids.map((id) => store.get(id)));

/** @type {<T extends { id: IDBValidKey }>(storeName: StoreName, records: T[]) => Promise<unknown>} */
export const putRecords = (storeName, records) =>
  runTransaction(storeName, "readwrite", (store) => records.map((record) => store.put(record)));

/** @type {(storeName: StoreName, ids: IDBValidKey[]) => Promise<unknown>} */
export const deleteRecords = (storeName, ids) =>
  runTransaction(storeName, "readwrite", (store) => ids.map((id) => store.delete(id)));
