"""`nearkin enroll` and `nearkin audit`."""

from pathlib import Path

from nearkin.cli.context import open_client
from nearkin.cli.output import print_json, print_notice, print_table
from nearkin.errors import BadInput, Conflict, NearkinError
from nearkin.faces.galleries.names import normalize_name
from nearkin.faces.parameters import Pick
from nearkin.faces.results import Enrolment
from nearkin.imaging.discovery import find_person_files
from nearkin.runtime.parallel import map_parallel
from nearkin.store.records import FeatureType

# Replacements for the library's messages that name an HTTP parameter, formatted with the error's fields.
MESSAGES_BY_CODE = {
    "several_faces": "{source} shows {face_count} faces. Crop it to one face, or add --pick main.",
    "looks_like_another": (
        "{source} looks like {other_name}, who is already enrolled. If they are different people, add --force."
    ),
    "unlike_this_person": "{source} is unlike the other photos of this person. If it does show them, add --force.",
}


def enroll_directory(
    directory: Path, gallery: str, features: FeatureType | None, pick: Pick | None, force: bool
) -> int:
    """Store each photo separately and at most once, so that an interrupted run can be repeated."""
    albums, unassigned_paths = find_person_files(directory)
    with open_client() as client:
        is_new_gallery = features is not None and client.create_gallery(gallery, features=features)

        def enroll_person(name: str) -> list[Enrolment | BadInput | Conflict]:
            return client.enroll_album(name, albums[name], gallery=gallery, pick=pick, force=force)

        album_results = list(
            map_parallel(enroll_person, list(albums), client.settings.threads, unit="person")
        )
        enrollments = [
            result for results in album_results for result in results if isinstance(result, Enrolment)
        ]
        if is_new_gallery and not enrollments:
            client.erase_gallery(gallery)
    skip_reasons = [f"{path} is not in a person's subdirectory." for path in unassigned_paths]
    for (name, paths), results in zip(albums.items(), album_results, strict=True):
        for path, result in zip(paths, results, strict=True):
            if isinstance(result, NearkinError):
                skip_reasons.append(_format_error(path, result))
        stored_names = {result.name for result in results if isinstance(result, Enrolment)}
        for stored_name in stored_names - {name, normalize_name(name)}:
            print_notice(f"note: the photos of {name} are enrolled as {stored_name}.")
    for reason in skip_reasons:
        print_notice(f"skipped: {reason}")
    added_count = sum(enrollment.added for enrollment in enrollments)
    person_count = len({enrollment.name for enrollment in enrollments})
    print(
        f"Gallery {gallery}: {person_count} people; {added_count} photos added, "
        f"{len(enrollments) - added_count} already there, {len(skip_reasons)} skipped."
    )
    return 0 if enrollments else 1


def audit_gallery(gallery: str, as_json: bool) -> None:
    with open_client() as client:
        audit = client.audit(gallery=gallery)
    rows: list[list[object]] = [
        ["double", double.names[0], None, double.names[1]] for double in audit.doubles
    ]
    rows += [["misfiled", finding.name, finding.face, finding.looks_like] for finding in audit.misfiled]
    rows += [["poor", finding.name, finding.face, None] for finding in audit.poor]
    if as_json:
        print_json(audit)
    elif rows:
        print_table(["finding", "name", "face", "looks like"], rows)
    else:
        print(f"Gallery {gallery} has no doubles, misfiled photos or poor photos.")


def _format_error(path: Path, error: NearkinError) -> str:
    if template := MESSAGES_BY_CODE.get(error.code):
        return template.format_map(error.fields)
    return error.detail if "source" in error.fields else f"{path}: {error.detail}"
