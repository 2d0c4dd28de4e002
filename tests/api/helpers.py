def parse_problem(response):
    """Assert that `response` is an RFC 9457 problem, and return its (status, code)."""
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert {"type", "title", "status", "code", "detail"} <= set(body)
    assert body["status"] == response.status_code
    return response.status_code, body["code"]


def enroll_photos(client, name, *photos, gallery="g", force=False, **options):
    client.put(f"/galleries/{gallery}?features=classic", **options)
    files = [("file", (f"photo-{position}.png", photo)) for position, photo in enumerate(photos, 1)]
    return client.post(
        f"/galleries/{gallery}/faces?force={force}", files=files, data={"name": name}, **options
    )
