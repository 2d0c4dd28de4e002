"""`nearkin page`."""

import sys
from pathlib import Path

from tqdm import tqdm

from nearkin.cli.batch import find_input_files
from nearkin.cli.context import open_client
from nearkin.cli.drawings import exclude_drawings, save_drawing
from nearkin.cli.output import print_notice
from nearkin.cli.output_paths import validate_output_path
from nearkin.documents.document import Document, get_output_format
from nearkin.documents.options import PageOptions
from nearkin.documents.overlay import draw_overlay
from nearkin.documents.results import PageReading
from nearkin.errors import catch_bad_input
from nearkin.imaging.preview import render_page_preview
from nearkin.ocr.numbers.constraints import DecimalMark


def extract_tables(
    paths: list[Path],
    output_path: Path | None,
    drawing_directory: Path | None,
    decimal: DecimalMark | None,
    rotation: int | None,
    stack: bool,
) -> int:
    """Return the exit status: 1 if a file or a page was unreadable, or there was no table. The rest is written."""
    output_format = get_output_format(output_path) if output_path else "csv"
    validate_output_path(output_path)
    PageOptions(decimal=decimal, rotation=rotation)  # an invalid option is one error, not one per file
    files = exclude_drawings(find_input_files(paths), paths, output_path)
    pages: list[PageReading] = []
    with open_client() as client, tqdm(total=len(files), unit="page", disable=None, delay=0.5) as progress:

        def read_file(path: Path) -> None:
            sources = client.decoder.open_pages(path, client.settings.max_pages) if drawing_directory else ()
            for page in client.each_page(
                path, decimal=decimal, rotation=rotation, cell_pictures=output_format == "xlsx"
            ):
                progress.total = (progress.total or 0) + (page.page == 1) * (page.page_count - 1)
                pages.append(page)
                if drawing_directory and page.reason != "damaged_page":
                    pixels = render_page_preview(sources[page.page - 1], page.rotation)
                    save_drawing(drawing_directory, len(pages), path, draw_overlay(page, pixels))
                progress.update()

        errors = [error for path in files if (error := catch_bad_input(read_file, path))]
    document = Document(pages)
    for error in errors:
        print_notice(f"skipped: {error}")
    for page in pages:
        if page.reason == "no_table":
            print_notice(f"no table: {page.file}, page {page.page}")
    for warning in document.describe_warnings():
        print_notice(f"warning: {warning}")
    if not any(page.tables for page in pages):
        return 1
    if output_path:
        document.save(output_path, stack=stack)
    else:
        sys.stdout.buffer.write(document.to_csv(stack=stack))
    print_notice(_summarize_pages(pages))
    return int(bool(errors) or any(page.reason == "damaged_page" for page in pages))


def _summarize_pages(pages: list[PageReading]) -> str:
    tables = [table for page in pages for table in page.tables]
    cells = [cell for table in tables for cell in table.cells]
    number_count = sum(cell.number is not None for cell in cells)
    review_count = sum(cell.needs_review for cell in cells)
    return f"Pages: {len(pages)}. Tables: {len(tables)}. Numbers: {number_count}. Cells to check: {review_count}."
