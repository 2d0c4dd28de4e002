"""The body that a route takes (BodySpec) and the body that a request has (Form)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from nearkin.api.responses import BINARY_SCHEMA
from nearkin.errors import BadInput
from nearkin.imaging.decoder import EncodedFile

type JsonSchema = Mapping[str, object]

BASE64_SCHEMA = {"type": "string", "description": "Base64, or a data URL"}


@dataclass(frozen=True, slots=True)
class BodySpec:
    """The parts of a route's request body.

    Attributes:
        images: The number of images, or None for none.
        fields: The JSON schema of each short text field, by name. A field with a `default` is optional.
        attachments: The JSON schema of each optional part that is not an image, by name. It may be sent as text
            or as a file, and only the upload limit bounds its size.
        file_field: The name that OpenAPI gives to the image part.
        json_model: If set, the whole body is this type's JSON, and the form's only file.
        ignore_unknown_fields: Accept other fields, for clients of other servers' APIs.
    """

    images: Literal["one", "many"] | None = None
    fields: Mapping[str, JsonSchema] = field(default_factory=dict)
    attachments: Mapping[str, JsonSchema] = field(default_factory=dict)
    file_field: str = "file"
    json_model: type | None = None
    ignore_unknown_fields: bool = False

    @property
    def takes_files(self) -> bool:
        return self.images is not None or self.json_model is not None

    def list_part_names(self) -> list[str]:
        return [*self.fields, *self.attachments, *(["file", "image"] if self.images else [])]

    def to_openapi(self) -> dict[str, object]:
        """Return the route's `openapi_extra`, since FastAPI cannot see a body that it does not parse."""
        schemas: dict[str, JsonSchema] = {}
        if self.json_model:
            schemas["application/json"] = {"$ref": f"#/components/schemas/{self.json_model.__name__}"}
        else:
            if self.images:
                schemas["multipart/form-data"] = self._build_form_schema(self.file_field, BINARY_SCHEMA)
            schemas["application/json"] = self._build_form_schema("image", BASE64_SCHEMA)
            if self.images == "one" and not self.fields:
                schemas["application/octet-stream"] = BINARY_SCHEMA
        content = {media_type: {"schema": schema} for media_type, schema in schemas.items()}
        return {"requestBody": {"required": True, "content": content}}

    def _build_form_schema(self, image_field: str, image_schema: JsonSchema) -> JsonSchema:
        properties = dict(self.fields)
        if self.images:
            properties[image_field] = (
                image_schema if self.images == "one" else {"type": "array", "items": image_schema}
            )
        required = [name for name, schema in properties.items() if "default" not in schema]
        return {"type": "object", "properties": {**self.attachments, **properties}, "required": required}


NO_BODY = BodySpec()
ONE_IMAGE = BodySpec("one")
MANY_IMAGES = BodySpec("many")


@dataclass(slots=True)
class Form:
    """A parsed body: the images in order, and the text fields and attachments by part name."""

    files: list[EncodedFile] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    attachments: dict[str, EncodedFile] = field(default_factory=dict)

    def get_image(self) -> EncodedFile:
        if len(self.files) > 1:
            raise BadInput(
                "one_file_only",
                f"This route takes one image, got {len(self.files)}. Use a batch route for several.",
            )
        return self.get_images()[0]

    def get_images(self) -> list[EncodedFile]:
        if not self.files:
            raise BadInput(
                "no_image",
                "The request has no image. Send a multipart field `file`, the image's bytes as the body, "
                'or JSON {"image": "<base64>"}.',
            )
        return self.files

    def get_image_pair(self) -> tuple[EncodedFile, EncodedFile]:
        if len(self.files) != 2:
            raise BadInput("two_files_needed", f"This route takes two images, got {len(self.files)}.")
        return self.files[0], self.files[1]

    def get_field(self, name: str) -> str:
        if name not in self.fields:
            raise BadInput(
                "missing_field", f"The field `{name}` is missing from the request body.", field=name
            )
        return self.fields[name]
