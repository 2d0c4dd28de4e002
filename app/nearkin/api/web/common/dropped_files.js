// The files of a drop, including those in dropped directories.

const collator = new Intl.Collator(undefined, { numeric: true });

/** @type {(directory: FileSystemDirectoryEntry) => Promise<FileSystemEntry[]>} */
async function listEntries(directory) {
  const reader = directory.createReader();
  /** @type {FileSystemEntry[]} */
  const entries = [];
  // Each call returns at most 100 entries, and none at the end.
  for (let previousCount = -1; previousCount < entries.length;) {
    previousCount = entries.length;
    entries.push(...(await new Promise((resolve, reject) => reader.readEntries(resolve, reject))));
  }
  return entries;
}

/**
 * Return the files under `entry` in natural order, without hidden ones.
 * @type {(entry: FileSystemEntry) => Promise<File[]>}
 */
async function listFiles(entry) {
  if (entry.isFile) {
    return [await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject))];
  }
  const children = await listEntries(/** @type {FileSystemDirectoryEntry} */ (entry));
  const visibleChildren = children.filter(({ name }) => !name.startsWith("."));
  visibleChildren.sort((first, second) => collator.compare(first.name, second.name));
  return (await Promise.all(visibleChildren.map(listFiles))).flat();
}

/** Call it within the drop event, after which `dataTransfer` is empty. @param {DataTransfer} dataTransfer */
export async function readDroppedFiles(dataTransfer) {
  const fileLists = [...dataTransfer.items].map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? listFiles(entry) : Promise.resolve(item.getAsFile() ?? []);
  });
  const files = (await Promise.all(fileLists)).flat();
  if (!files.length) throw new Error("That directory has no files.");
  return files;
}
