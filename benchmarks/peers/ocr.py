"""PP-OCRv6 from the rapidocr package: its recognizer alone for a line, and under img2table for a page."""

import os
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from fastapi import FastAPI, UploadFile
from img2table.document import Image
from img2table.ocr import RapidOCR

ocr = RapidOCR({f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")})
app = FastAPI()


@app.get("/status")
async def get_status() -> str:
    return "ok"


@app.post("/predict/number")
async def predict_number(file: UploadFile) -> dict[str, Any]:
    return {"number": ocr.engine.recognize_txt([ocr.engine.load_img(await file.read())]).txts[0]}


@app.post("/predict/page")
async def predict_page(file: UploadFile) -> dict[str, Any]:
    tables = Image(await file.read()).extract_tables(ocr=ocr)
    table_cells = [
        [
            {"row": row, "column": column, "number": cell.value}
            for row, row_cells in enumerate(table.content.values())
            for column, cell in enumerate(row_cells)
        ]
        for table in tables
    ]
    return {"pages": [{"tables": [{"cells": cells} for cells in table_cells]}]}
