"""The attendance list and its file formats."""

import csv
import io

import openpyxl

from tests.support.errors import raises_code
from tests.support.faces import ADA, BO, CY, DEE, compose_row, compose_scene


def test_rows_list_each_person_once_with_best_face_then_unidentified_faces(client):
    client.enroll("Dee", DEE)
    attendance = client.take_attendance([compose_row(CY, ADA.resize((20, 24))), compose_row(ADA, BO)])
    assert [(row.name, row.status, row.reason, row.file_index, row.face) for row in attendance.rows] == [
        ("Ada", "present", None, 1, 1),
        ("Bo", "present", None, 1, 2),
        ("Dee", "absent", None, None, None),
        (None, "unidentified", "unknown", 0, 1),
    ]
    assert [face.identity for face in attendance.photos[0].faces] == [None, "Ada"]


def test_names_stay_text_in_csv_and_xlsx(client, tmp_path):
    client.rename("Ada", "=1+1")
    client.rename("Bo", "007")
    attendance = client.take_attendance(ADA)
    rows = list(csv.DictReader(io.StringIO(attendance.export("csv").decode("utf-8-sig"))))
    assert [(row["name"], row["status"]) for row in rows] == [("'007", "absent"), ("'=1+1", "present")]
    attendance.save(tmp_path / "list.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "list.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [("007", "s"), ("=1+1", "s")]


def test_unreadable_and_faceless_photos_are_reported_in_export(client):
    attendance = client.take_attendance(ADA, b"text", compose_scene((200, 200)))
    assert [photo.error is not None for photo in attendance.photos] == [False, True, False]
    assert attendance.export("csv").count(b"# warning") == 2


def test_list_is_not_made_without_readable_photo_or_gallery(client):
    with raises_code("not_an_image"):
        client.take_attendance(b"text")
    with raises_code("gallery_not_found"):
        client.take_attendance(ADA, gallery="class-4b")
