// Discards the results of asynchronous work that newer work has superseded.

/** Return `startRequest`. Each call of it returns `isLatest`, which is true until the next call. */
export function createRequestSequence() {
  let latestId = 0;
  return () => {
    const requestId = ++latestId;
    return () => requestId === latestId;
  };
}
