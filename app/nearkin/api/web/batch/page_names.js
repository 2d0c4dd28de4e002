// Names of pages for the user, such as "scan.pdf, pages 3–7, 9".

import { formatList } from "../common/messages.js";

/** @param {number[]} sortedNumbers */
function formatRanges(sortedNumbers) {
  const starts = sortedNumbers.filter((number, index) => sortedNumbers[index - 1] !== number - 1);
  const ends = sortedNumbers.filter((number, index) => sortedNumbers[index + 1] !== number + 1);
  return starts.map((start, index) => (start === ends[index] ? start : `${start}–${ends[index]}`)).join(", ");
}

/** @param {PageRecord[]} pages Pages of one file. */
function formatPagesOfFile(pages) {
  const { fileName, pageCount, pageNumber } = pages[0];
  if (pages.length === 1 && (pageCount ?? pageNumber) === 1) return fileName;
  return `${fileName}, ${pages.length > 1 ? "pages" : "page"} ${formatRanges(pages.map((page) => page.pageNumber))}`;
}

/** @param {PageRecord[]} pages */
export function formatPageNames(pages) {
  const names = [...Map.groupBy(pages, (page) => page.fileId ?? page.fileName).values()].map(formatPagesOfFile);
  return formatList(names);
}
