"""What the service's benchmarks share: models of simulated motion, and new versions of them."""

import hashlib
import json

import motionwire
from motionwire import simulate
from motionwire.artifacts import folder

KEY = "benchmark-key-0123456789"
WITH_KEY = {"MOTIONWIRE_API_KEYS": KEY}
BEARER = {"Authorization": f"Bearer {KEY}"}


def stream_model(seed=0):
    return motionwire.train(simulate.recordings("imu", people=4, seconds=60.0, seed=seed))


def clip_model():
    return motionwire.train(simulate.clips("imu", people=4, each=2))


def publish(source, target, number, without=None):
    """Write the model in `source` over `target` as a new version, as training would. Returns it.

    `without` leaves a field out of the manifest, as a release that did not have it would.
    """
    fields = json.loads((source / folder.MANIFEST).read_bytes())
    packed = next(source.glob("*.safetensors")).read_bytes()
    fields = {name: value for name, value in fields.items() if name != without}
    fields |= {"warnings": [f"copy {number}"], "content_hash": ""}
    digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode() + packed).hexdigest()
    target.mkdir(parents=True, exist_ok=True)
    stale = list(target.glob("*.safetensors"))
    (target / f"arrays-{digest[:16]}.safetensors").write_bytes(packed)
    (target / "draft").write_text(json.dumps(fields | {"content_hash": digest}))
    (target / "draft").replace(target / folder.MANIFEST)
    for file in stale:
        file.unlink()
    return digest[:16]
