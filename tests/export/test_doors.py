"""The command, the server's routes, and the client that takes either a server or an export."""

import io
import json
import subprocess
import zipfile

import pytest

from benchmarks.exported import in_node, segments_of, stream_of
from motionwire import simulate
from motionwire_service.jobs import processes
from tests import commands
from tests.export.streams import IMU, WORKOUT, assert_nearly_all, nearly
from tests.service.harness import KEY, bearer, local
from tests.typescript import ROOT

BOTH_PLACES = """
import { readFileSync } from "node:fs";
const { index, url, token, options, frames } = JSON.parse(readFileSync(0, "utf8"));
const { connect, loadModel } = await import(index);
const address = `${url}/v1/models/${options.model}/export`;
const said = { refusal: await loadModel(address).catch((error) => error.code) };
for (const [name, place] of [["server", url], ["here", await loadModel(address, { token })]]) {
  const stream = await connect(place, { ...options, token });
  const [updates, heard] = [[], []];
  stream.on("segment", (segment) => heard.push(segment));
  for (let at = 0; at < frames.length; at += 25) {
    updates.push({ ...(await stream.push(frames.slice(at, at + 25))), signatures: [] });
  }
  const summary = { ...(await stream.end()), session: "" };
  said[name] = { updates, heard, summary, segments: stream.segments, status: stream.status };
}
console.log(JSON.stringify(said));
"""
TYPED = """
import { connect, loadModel, type Update } from "motionwire-client";
import { load, ONE_HAND, type Segment } from "./export/index.mjs";

const last: Segment[] = (await load()).session({ rate: 50 }).end();
const stream = await connect(await loadModel(new URL("export", import.meta.url)));
const update: Update = await stream.push([[0, 0, 9.8, 0, 0, 0]]);
// @ts-expect-error: the types are real
const wrong: Segment = { label: 7 };
console.log(update.ack, last.length, ONE_HAND.channels.length);
"""


@pytest.fixture(scope="module")
def server(artifacts, exported, imu_model, tmp_path_factory):
    exported(imu_model)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(processes, "LONG_NICENESS", 0)  # or the other worker could starve an export
        with local(artifacts, tmp_path_factory.mktemp("store"), api_keys=(KEY,)) as running:
            yield running


@pytest.mark.slow
def test_the_command_needs_no_other_program_and_may_be_run_again(
    artifacts, exported, imu_model, tmp_path, monkeypatch
):
    exported(imu_model)
    with monkeypatch.context() as bare:
        bare.setenv("PATH", "")
        for _ in range(2):
            done = commands.run("export", artifacts / "imu", "--out", tmp_path, "--units", "acc=mg")
            assert done.status == 0 and "index.mjs" in done.out
    frames = IMU.frames * [102, 102, 102, 1, 1, 1]
    (found,) = in_node(tmp_path, [stream_of(frames, size=50)])
    assert [each["label"] for each in segments_of(found)] == [each.label for each in IMU.intervals]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("{}/clips", "classifies clips cannot be exported"),
        ("{}/imu --channels left,right", "needs channels that are not there"),
        ("{}/imu --layout nonesuch", "nonesuch"),
        ("repetitions --units acc=g", "name yours (--channels)"),
        ("repetitions --target host", "name yours (--channels)"),
    ],
)
def test_what_cannot_be_exported_is_refused_at_once(artifacts, tmp_path, words, cause):
    given = [word.format(artifacts) for word in words.split()]
    done = commands.run("export", *given, "--out", tmp_path / "out")
    assert done.status == 1 and cause in done.err and not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["index.mjs", "model.bin"])
def test_a_users_own_file_is_not_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    done = commands.run("export", "repetitions", "--out", tmp_path)
    assert done.status == 1 and "not an export's" in done.err
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.slow
def test_a_server_gives_an_export_only_for_a_key(server, exported, imu_model):
    http, route = server.http, "/v1/models/imu/export"
    token = http.post("/v1/tokens", json={}, headers=bearer(KEY)).json()["token"]
    for path in (route, f"{route}/model.bin"):
        assert http.get(path).status_code == 401
        assert http.get(path, headers=bearer(token)).status_code == 403
    for path in ("/v1/models/clips/export", f"{route}/manifest.json"):
        assert http.get(path, headers=bearer(KEY)).status_code == 422
    expected = {file.name: file.read_bytes() for file in exported(imu_model).iterdir()}
    with zipfile.ZipFile(
        io.BytesIO(http.get(route, headers=bearer(KEY), timeout=300).content)
    ) as zipped:
        assert {name: zipped.read(name) for name in zipped.namelist()} == expected
    for name, content in expected.items():
        assert http.get(f"{route}/{name}", headers=bearer(KEY)).content == content


@pytest.mark.slow
@pytest.mark.parametrize("name", ["imu", "repetitions"])
def test_one_client_gives_the_same_from_a_server_and_from_its_export(
    server, exported, built_in, name
):
    done = IMU if name == "imu" else simulate.perform("imu", WORKOUT, 11)
    given = {
        "index": (exported(built_in) / "index.mjs").as_uri(),
        "url": server.url,
        "token": KEY,
        "options": {"model": name, "channels": done.channels, "rate": done.rate},
        "frames": done.frames.tolist(),
    }
    command = ["node", "--experimental-websocket", "--input-type=module", "--eval", BOTH_PLACES]
    said = json.loads(subprocess.check_output(command, input=json.dumps(given), text=True))
    assert said["refusal"] == "unauthorized"
    updates = (said[place].pop("updates") for place in ("here", "server"))
    assert_nearly_all(list(zip(*updates, strict=True)))
    assert said["here"] == nearly(said["server"]) and len(said["here"]["heard"]) > 10


@pytest.mark.slow
def test_the_packed_package_installs_and_it_and_an_export_have_types(
    needs, exported, imu_model, tmp_path
):
    compiler = needs(ROOT / "node_modules/.bin/tsc")  # from `npm install`

    def run(*command, cwd=tmp_path):
        return subprocess.check_output(command, cwd=cwd, text=True)

    npm, packing = needs("npm"), ["--workspace", "clients/js", "--pack-destination", tmp_path]
    run(npm, "pack", "--silent", *packing, cwd=ROOT)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    run(npm, "install", "--offline", "--no-audit", "--no-fund", *tmp_path.glob("*.tgz"))
    (tmp_path / "export").symlink_to(exported(imu_model))
    (tmp_path / "app.ts").write_text(TYPED)
    run(compiler, "--strict", "--module", "nodenext", "--target", "es2022", "app.ts")
    assert run("node", "app.js") == "1 0 63\n"
