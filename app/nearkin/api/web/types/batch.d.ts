// The data model of a batch of sheets or forms. Only the type checker reads this file.

type Axis = "row" | "column";

/** A table cell, as /predict/page returns it, or a form field, which has a `label`. */
interface Cell {
  row: number;
  column: number;
  row_span: number;
  column_span: number;
  /** Null for an inserted cell, which is not on the page. */
  corners: Point[] | null;
  number: string | null;
  text: string | null;
  reason: string | null;
  picture?: string | null;
  needs_review?: boolean;
  label?: string;
  choices?: string[];
  isCorrected?: boolean;
  isInFailedCheck?: boolean;
}

interface Table {
  rows: number;
  columns: number;
  cells: Cell[];
}

interface PageWarning {
  code: string;
  detail: string;
  box?: Box | null;
}

/** The service's result for one page. A form has one table of one column, and a `layout`. */
interface PageResult extends Size {
  page_count: number;
  rotation: number;
  reason: string | null;
  detail?: string | null;
  picture: string | null;
  tables: Table[];
  warnings?: PageWarning[];
  layout?: FormLayout;
}

/** A stored page. Records are immutable, and sort by `id`. */
interface PageRecord {
  id: string | number;
  /** Null for a page stored by release 0.2.0, which did not keep the file. */
  fileId: string | null;
  fileName: string;
  pageNumber: number;
  /** Null until a page of the file has been read. */
  pageCount: number | null;
  status: "queued" | "paused" | "failed" | "read";
  /** The latest result, which is outdated unless `status` is "read". */
  result: PageResult | null;
  rotationOverride?: number;
  error?: { message: string; isTransient: boolean };
  areWarningsDismissed?: boolean;
}

interface CellAddress {
  tableIndex: number;
  row: number;
  column: number;
}

type Cursor = CellAddress & { pageId: PageRecord["id"] };

type EditAction =
  { type: "set"; text: string } | { type: "insertBefore" | "insertAfter" | "split" | "delete"; axis: Axis };
/** `timestamp` orders the edits of all pages for Undo, and identifies an edit while it is being typed. */
type Edit = CellAddress & EditAction & { timestamp: number };

/** What differs between sheets and forms. */
interface BatchAdapter {
  /** The IndexedDB object store, and the prefix of the localStorage keys of the edit logs. */
  storeName: "pages" | "forms";
  editKeyPrefix: string;
  /** "cell" or "field". */
  cellNoun: string;
  readPage(file: Blob, query: { page: number; pictures: true; rotation?: number }): Promise<PageResult>;
  /** Update which cells need review, after the edits have been applied. */
  updateReviewFlags(result: PageResult, tables: Table[]): Table[];
  /** The page's warnings, given its edited tables. */
  listWarnings(result: PageResult, tables: Table[]): PageWarning[];
  /** Why the text that the user typed into `cell` is suspect, or null. */
  validateCell(cell: Cell, table: Table, result: PageResult): string | null;
  buildExportRequest(pages: ExportedPage[], format: string): { path: string; json: unknown };
}

/** A page with its edits applied. Only the cells whose crop belongs in the file have a `picture`. */
interface ExportedPage {
  record: PageRecord;
  /** Null for an unread page. */
  result: PageResult | null;
  tables: Table[];
}
