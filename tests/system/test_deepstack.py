import pytest
from deepstack.core import DeepstackException, DeepstackFace

from tests.support.servers import run_nearkin


@pytest.fixture(scope="module")
def server(weights):
    with run_nearkin(weights_dir=weights, api_key="sesame") as running:
        yield running


@pytest.fixture(scope="module")
def photos(data):
    return [(data / f"faces/orl/s5/{number}.pgm").read_bytes() for number in (1, 2, 3)]


def test_deepstack_client_registers_recognizes_and_deletes(server, photos, sample):
    client = DeepstackFace("127.0.0.1", server.port, "sesame", timeout=60, min_confidence=0)
    assert client.get_registered_faces() == []
    assert [face["userid"] for face in client.recognize(photos[0])] == ["unknown"]
    assert [client.register("Ada", photo) for photo in photos[:2]] == ["face added"] * 2
    assert client.get_registered_faces() == ["Ada"]

    (face,) = client.recognize(photos[2])
    assert (face["userid"], face["confidence"] > 0.6) == ("Ada", True)
    assert 0 <= face["x_min"] < face["x_max"] <= 92
    assert [face["userid"] for face in client.recognize(sample("stranger"))] == ["unknown"]
    assert set(client.detect(photos[0])[0]) == {"x_min", "y_min", "x_max", "y_max", "confidence"}
    assert client.detect(sample("digit")) == []

    with server.client() as http_client:
        people = http_client.get("/galleries/default/people", headers={"X-API-Key": "sesame"}).json()[
            "people"
        ]
        assert len(people[0]["faces"]) == 2
        for _ in range(2):
            response = http_client.post(
                "/v1/vision/face/delete/", data={"userid": "Ada", "api_key": "sesame"}
            )
            assert response.json() == {"success": True}
    assert client.get_registered_faces() == []


def test_wrong_key_is_rejected(server, photos):
    with pytest.raises(DeepstackException, match="401"):
        DeepstackFace("127.0.0.1", server.port, "guess").recognize(photos[0])


def test_match_returns_similarity_or_no_face(server, photos, sample):
    with server.client() as http_client:

        def match_photo(other_photo):
            return http_client.post(
                "/v1/vision/face/match", files={"image1": photos[0], "image2": other_photo}
            ).json()

        assert match_photo(photos[1])["similarity"] > 0.6 > match_photo(sample("stranger"))["similarity"]
        failed = match_photo(sample("digit"))
        assert (failed["success"], failed["code"], failed["error"]) == (False, "no_face", failed["detail"])


def test_photo_is_registrable_if_and_only_if_one_face_is_detected(server, data):
    client = DeepstackFace("127.0.0.1", server.port, "sesame", timeout=60, min_confidence=0)
    photo = (data / "faces/lfw/enrol/person047/2.jpg").read_bytes()
    if len(client.detect(photo)) == 1:
        assert client.register("Grace", photo) == "face added"
    else:
        with pytest.raises(DeepstackException):
            client.register("Grace", photo)
