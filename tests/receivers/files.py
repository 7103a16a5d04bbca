"""Reading a file as `ingest` does, without storing it."""

import base64
import io
import json

from skyloft.archive.upload import Upload
from skyloft.receivers.files import formats
from skyloft.receivers.files.context import Context, Options
from skyloft.receivers.sondehub import BadRecord


class Reader:
    def __init__(self, database, **defaults):
        self._database = database
        self._defaults = defaults

    def stream(self, content, name="file", saved=None, **given):
        data = content if isinstance(content, bytes) else content.encode()
        options = Options(**self._defaults | given)
        context = Context(name, saved, options, self._database)
        return formats.read(io.BufferedReader(io.BytesIO(data), 65_536), context)

    def records(self, content, **options):
        """Each line's number, and its message, `BadRecord` or None."""
        return [
            (line, json.loads(found.encoded)["body"] if isinstance(found, Upload) else found)
            for line, found in self.stream(content, **options)
        ]

    def messages(self, content, **options):
        return [found for _, found in self.records(content, **options) if found is not None]

    def points(self, content, **options):
        """Payload, time, latitude, longitude and altitude of each record, or its refusal."""
        return [point(found) for found in self.messages(content, **options)]


def point(message):
    if isinstance(message, BadRecord):
        return str(message)
    decoded = message.get("metadata", {}).get("decoded")
    return tuple(decoded or json.loads(text(message).removeprefix(b"RECORD")))


def text(message):
    return base64.b64decode(message["data"]["_raw"])


def readings(message):
    return message["metadata"]["readings"]
