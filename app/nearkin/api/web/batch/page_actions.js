// Commands on whole pages. Each asks first if it would discard the user's corrections.

import { askQuestion } from "../common/dialogs.js";
import { formatCount } from "../common/messages.js";
import { findCell } from "./cells.js";
import { formatPageNames } from "./page_names.js";

/** @import { Batch } from "./batch.js" */

/**
 * Read `pages` again, rotated clockwise by `degrees`.
 * @type {(batch: Batch, pages: PageRecord[], degrees?: number) => Promise<void>}
 */
export async function rereadPages(batch, pages, degrees = 0) {
  if (pages.some(({ fileId }) => fileId === null)) {
    throw new Error("An earlier version stored this page without its file. Add the file again.");
  }
  const lostEdits = pages.flatMap((page) =>
    batch.editLog.getEdits(page).filter((edit) => !findCell(page.result?.tables ?? [], edit)?.label),
  );
  const title = `Read ${formatPageNames(pages)} again?`;
  const text = `This discards ${formatCount(lostEdits.length, "change")} of yours.`;
  if (lostEdits.length && !(await askQuestion({ title, text, answers: { erase: "Discard and read" } }))) return;
  /** @param {PageRecord} page */
  const rotatePage = (page) => ({
    ...page,
    rotationOverride: ((page.rotationOverride ?? page.result?.rotation ?? 0) + degrees) % 360,
  });
  batch.queuePages(degrees ? pages.map(rotatePage) : pages);
}

/**
 * Ask first, unless no page has a result or a correction to lose.
 * @type {(batch: Batch, pages: PageRecord[]) => Promise<void>}
 */
export async function removePages(batch, pages) {
  const title = `Remove ${formatPageNames(pages)}?`;
  const text = "What was read, and your changes to it, are removed from this browser.";
  const hasWork = pages.some(({ result }) => result);
  if (!hasWork || (await askQuestion({ title, text, answers: { erase: "Remove it" } }))) await batch.removePages(pages);
}

/** Resolve to whether the user agreed. @param {Batch} batch */
export async function removeAllPages(batch) {
  const text = "These pages and your corrections are removed from this browser.";
  if (!(await askQuestion({ title: "Start again?", text, answers: { erase: "Remove them" } }))) return false;
  await batch.removePages(batch.store.pages);
  return true;
}
