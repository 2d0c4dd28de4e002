"""Events as lists of frames, directories, animations and video files."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

from nearkin.faces import sequences
from tests.support.errors import raises_code
from tests.support.faces import ADA, BO, CY, blur_portrait, compose_scene
from tests.support.images import render_text

EMPTY_FRAME = compose_scene((480, 200))
FRAMES = [
    EMPTY_FRAME,
    compose_scene((480, 200), (blur_portrait(ADA), 10, 30, 130)),
    compose_scene((480, 200), (ADA, 50, 30, 130), (CY, 340, 40, 120)),
    compose_scene((480, 200), (ADA, 90, 30, 140), (CY, 320, 40, 120)),
]


def summarize_people(reading):
    return [person.identity or person.reason for person in reading.people]


def encode_animation(frames, image_format):
    frames[0].save(file := io.BytesIO(), image_format, save_all=True, append_images=frames[1:])
    return file.getvalue()


def write_video(path, frames, codec, fps=10):
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*codec), fps, frames[0].size)
    for frame in frames:
        writer.write(np.asarray(frame)[..., ::-1].copy())
    writer.release()
    return path


def test_each_person_is_reported_once_with_best_frame(client):
    reading = client.identify_sequence(FRAMES)
    assert (summarize_people(reading), reading.frame_count) == (["Ada", "unknown"], 4)
    ada = reading.people[0]
    assert ada.frame_count == 3
    assert ada.box == client.detect(FRAMES[ada.best_frame])[0].box
    assert ada.best_frame in (2, 3)
    assert client.identify_sequence(*FRAMES) == reading


@pytest.mark.parametrize("image_format", ["GIF", "PNG", "WEBP", "AVIF"])
def test_animation_is_read_as_frames(client, image_format):
    reading = client.identify_sequence(encode_animation(FRAMES[::2], image_format))
    assert (summarize_people(reading), reading.frame_count) == (["Ada", "unknown"], 2)


def test_open_animation_is_left_at_first_frame(open_client):
    animation = Image.open(io.BytesIO(encode_animation([render_text("7"), BO.resize((200, 200))], "GIF")))
    assert (open_client().identify_sequence(animation).frame_count, animation.tell()) == (2, 0)


@pytest.mark.parametrize(
    ("filename", "codec"), [("door.mp4", "mp4v"), ("door.avi", "MJPG"), ("door.mkv", "mp4v")]
)
def test_video_file_is_read_as_frames(client, tmp_path, filename, codec):
    reading = client.identify_sequence(write_video(tmp_path / filename, FRAMES[::2], codec))
    assert summarize_people(reading) == ["Ada", "unknown"]
    assert reading.people[0].best_frame == 1


def test_long_video_is_subsampled_and_keeps_original_frame_indices(open_client, tmp_path):
    frames = [render_text("", (92, 112))] * 200 + [BO] * 40
    reading = open_client().identify_sequence(write_video(tmp_path / "door.mp4", frames, "mp4v", fps=30))
    (person,) = reading.people
    assert (reading.gallery, reading.frame_count, person.identity) == ("demo", 40, "s5")
    assert person.best_frame >= 200


def test_directory_frames_are_in_natural_order(open_client, tmp_path):
    ADA.save(tmp_path / "frame10.png")
    BO.save(tmp_path / "frame2.png")
    assert summarize_people(open_client().identify_sequence(tmp_path)) == ["s5", "s1"]


def test_empty_gallery_and_empty_event(empty_client):
    empty_client.create_gallery("default")
    assert summarize_people(empty_client.identify_sequence(ADA)) == ["empty_gallery"]
    assert empty_client.identify_sequence(EMPTY_FRAME).people == []
    with raises_code("no_image"):
        empty_client.identify_sequence([])


def test_track_count_exceeds_limit(open_client, monkeypatch):
    monkeypatch.setattr(sequences, "MAX_TRACK_COUNT", 1)
    with raises_code("too_many_faces"):
        open_client().identify_sequence(ADA, BO)


def test_frame_count_exceeds_limit(open_client, tmp_path):
    client = open_client(max_files=3)
    for event in (
        FRAMES,
        encode_animation(FRAMES, "GIF"),
        write_video(tmp_path / "a.mp4", FRAMES * 10, "mp4v"),
    ):
        with raises_code("too_many_frames"):
            client.identify_sequence(event)


@pytest.mark.parametrize(("filename", "codec"), [("door.mp4", "mp4v"), ("door.avi", "MJPG")])
def test_truncated_video_is_rejected(open_client, tmp_path, filename, codec):
    path = write_video(tmp_path / filename, FRAMES * 5, codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with raises_code("damaged_video"):
        open_client().identify_sequence(path)


def test_playlist_is_not_opened_as_video(open_client, tmp_path):
    write_video(tmp_path / "door.mp4", FRAMES, "mp4v")
    (playlist := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile door.mp4\n")
    with raises_code("not_an_image"):
        open_client().identify_sequence(playlist)
