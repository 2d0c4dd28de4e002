"""Selection of the face to enroll from a photo."""

from dataclasses import asdict

from nearkin.errors import BadInput
from nearkin.faces.backend import AlignedFace, FaceDetector
from nearkin.faces.parameters import Pick
from nearkin.imaging.types import ImageSource

MIN_FOREGROUND_FRACTION = 0.1  # of the largest face's width; nobody means to enroll a smaller, distant face


def select_face(
    detector: FaceDetector, source: ImageSource, pick: Pick | None, position: int | None
) -> AlignedFace:
    """Return the face at the 1-based `position` from the left, else the main face if `pick`, else the only face."""
    if pick == "main" and position is None:
        main_face, _ = detector.detect_main_face(source)
        faces = [main_face] if main_face else []
    else:
        faces = detector.detect_all_faces(source)
    if not faces:
        raise BadInput("no_face", f"{source.name} shows no face. {detector.no_face_hint}", source=source.name)
    max_width = max(face.box.width for face in faces)
    foreground_faces = [face for face in faces if face.box.width >= MIN_FOREGROUND_FRACTION * max_width]
    if position is None and len(foreground_faces) > 1:
        code, overrides = "several_faces", ["pick", "face"]
        detail = f"shows {len(faces)} faces. Crop it to one face, or select one with pick=main or face=N."
    elif position is not None and position > len(faces):
        code, overrides = "no_such_face", ["face"]
        detail = f"has faces 1 to {len(faces)}, counted from the left, got face={position}."
    else:
        return faces[position - 1] if position else foreground_faces[0]
    raise BadInput(
        code,
        f"{source.name} {detail}",
        source=source.name,
        face_count=len(faces),
        boxes=[asdict(face.box) for face in faces],
        overrides=overrides,
    )
