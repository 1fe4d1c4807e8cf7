"""The requests that the room's page makes."""

import json
from base64 import b64encode
from itertools import count
from uuid import uuid4


def after(answer):
    assert answer.status_code == 200, answer.text
    return answer.json()


def reference(visit=None):
    """Of a new page's draft."""
    return {"visit": visit.id if visit else uuid4().hex, "version": visit.version if visit else 0, "key": uuid4().hex}


def upload(client, content, side="left", name="ear.jpg", **change):
    change = reference() | {"id": uuid4().hex, "side": side} | change
    return client.post("/captures/file", data={"change": json.dumps(change)}, files={"file": (name, content)})


def send_live(client, segments, frames, side="left", **change):
    change = reference() | {"id": uuid4().hex, "side": side, "segments": segments} | change
    files = [("frames", ("blob", frame)) for frame in frames]
    return client.post("/captures/live", data={"change": json.dumps(change)}, files=files)


def stream(client, url):
    """The function that sends each next frame or piece of sound."""
    name, numbers = uuid4().hex, count()
    return lambda content: client.post(url, params={"stream": name, "number": next(numbers)}, content=content)


def curve_file(name, content, **form):
    return {"tympanogram": {"file": json.dumps({"name": name, "content": b64encode(content).decode()}), **form}}


class Tab:
    """A page's draft. It never hears an answer, as if each were lost."""

    def __init__(self, client, visit=None):
        self.client, self.reference = client, reference(visit)
        self.visit = self.reference["visit"]
        self.draft = self.reference | {"edit": 0}
        if visit:
            self.draft |= visit.entries.model_dump(mode="json", exclude={"left", "right", "answers", "overrule"})
            self.draft |= {ear.side: {"findings": ear.findings.model_dump(mode="json")} for ear in visit.ears}

    def upload(self, content, side="left", **more):
        return after(upload(self.client, content, side, **self.reference, **more))

    def enter(self, **edits):
        return self._send("/room/draft", edits)

    def save(self, **edits):
        return self._send("/room/save", edits)

    def _send(self, url, edits):
        self.draft |= edits | {"edit": self.draft["edit"] + bool(edits or not self.draft["edit"])}
        return self.client.post(url, json=self.draft)
