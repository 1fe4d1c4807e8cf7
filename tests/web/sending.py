"""The requests that the room's page makes."""

import json
from uuid import uuid4


def after(answer):
    """What the next change names."""
    assert answer.status_code == 200, answer.text
    return {key: answer.json()[key] for key in ("visit", "version")}


def at(visit):
    return {"visit": visit.id, "version": visit.version}


def upload(client, content, side="left", name="ear.jpg", **change):
    change = {"id": uuid4().hex, "side": side} | change
    return client.post("/captures/file", data={"change": json.dumps(change)}, files={"file": (name, content)})


def send_live(client, segments, frames, side="left", **change):
    change = {"id": uuid4().hex, "side": side, "segments": segments} | change
    files = [("frames", ("blob", frame)) for frame in frames]
    return client.post("/captures/live", data={"change": json.dumps(change)}, files=files)
