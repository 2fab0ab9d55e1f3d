"""Each job on one input. A job yields (name, CPU seconds): its peers first, and then our doors."""

import json
import sys
from contextlib import ExitStack
from functools import cached_property, partial

import httpx
import polars as pl
import uvloop

import motionwire
from benchmarks import servers
from benchmarks.doors import inputs, sockets
from benchmarks.doors.rig import cli, cpu_of, echo_server, run, seconds
from benchmarks.doors.sockets import HOP
from benchmarks.peers import autocorrelation
from motionwire.artifacts.kinds import BUILT_IN


class Case(ExitStack):
    """One input, on disk and in memory, and the jobs that both kinds of model do."""

    def __init__(self, size, folder, rig):
        super().__init__()
        self.size, self.rig, self.name = size, rig, f"{type(self).__name__.lower()}-{size}"
        self.folder, self.path = folder / self.name, folder / "models" / self.name
        self.learn, self.test = self.made(size)
        self.learn_files = inputs.write(self.folder / "learn", self.learn)
        self.test_files = inputs.write(self.folder / "test", self.test)
        self.model, self.peers_trained = None, False
        self.served_as = self.name

    def ask(self, peer, job):
        half = "learn" if job == "train" else "test"
        return self.rig.peers.ask(peer, job, self.folder / f"{half}.npz")

    def peers(self, job):
        if self.rig.peers is None:
            return
        if job != "train" and not self.peers_trained:
            for peer in self.PEERS:
                self.ask(peer, "train")
        self.peers_trained = True
        for peer in self.PEERS:
            if self.size == self.rig.first_size and job == "train":
                self.ask(peer, job)  # loads its kernels
            yield peer, seconds(partial(self.ask, peer, job), self.rig.peers)

    def fit(self):
        self.model = motionwire.train(self.learn)

    @cached_property
    def trained(self):
        if self.model is None:
            self.fit()
        self.model.save(self.path)
        self.model.warm_up()
        return self.model

    @cached_property
    def server(self):
        assert self.trained
        return self.enter_context(servers.serving(self.path, self.folder))

    def rest(self, method, route, **request):
        url = f"{self.server.url}/v1/models/{self.served_as}/{route}"
        with httpx.Client(timeout=None, trust_env=False) as http:

            def call():
                http.request(method, url, **request).raise_for_status()

            call()
            return seconds(call, self.server.process)

    def posted(self, route, body):
        files = [("file", (path.name, path.read_bytes())) for path in self.test_files]
        headers = {"Content-Type": "application/json"}
        yield "REST, JSON", self.rest("POST", route, content=json.dumps(body), headers=headers)
        yield "REST, CSV", self.rest("POST", route, files=files)

    def command(self, name, *words):
        return "CLI", seconds(partial(cli, name, self.path, *words, "--json"))

    def read(self):
        yield "polars", seconds(lambda: [pl.read_csv(path) for path in self.learn_files])
        yield "Library", seconds(partial(motionwire.read, self.folder / "learn"))
        yield "CLI", seconds(partial(cli, "inspect", self.folder / "learn", "--json"))

    def train(self):
        yield from self.peers("train")
        if self.size == self.rig.first_size:
            self.fit()  # compiles or loads the kernels
            # The command adds only starting and reading, so one size is enough.
            out = self.folder / "again"
            yield "CLI", seconds(partial(cli, "train", self.folder / "learn", "--out", out))
        yield "Library", seconds(self.fit)

    def adapt(self):
        """To the test half, beside a peer that is trained again on the other."""
        yield from self.peers("train")
        job = partial(self.trained.adapt, self.test)
        job()  # compiles or loads the kernels
        yield "Library", seconds(job)
        words = self.path, self.folder / "test", "--out", self.folder / "adapted"
        yield "CLI", seconds(partial(cli, "adapt", *words))

    def evaluate(self):
        yield from self.peers("evaluate")
        for peer in self.PEERS if self.rig.peers else ():
            print(f"{peer} is right on {self.ask(peer, 'evaluate'):.0%}", file=sys.stderr)
        yield "Library", seconds(partial(motionwire.evaluate, self.trained, self.test))
        yield self.command("evaluate", self.folder / "test")


def as_body(recording):
    frames = recording.frames.astype(float).round(6).tolist()
    return {"channels": recording.channels, "rate": recording.rate, "frames": frames}


class Clips(Case):
    PEERS = ("MiniRocket",)
    JOBS = ("read", "train", "adapt", "evaluate", "classify", "explain")
    SIZES = inputs.SIZES
    made = staticmethod(inputs.clips)

    def classify(self):
        yield from self.peers("label")
        yield "Library", seconds(partial(self.trained.predict, self.test))
        yield self.command("classify", self.folder / "test")
        yield from self.posted("classify", {"clips": [as_body(clip) for clip in self.test]})

    def explain(self):
        yield "Library", seconds(partial(self.trained.explain, self.test[0]))
        yield self.command("explain", self.test_files[0])
        files = {"file": ("clip.csv", self.test_files[0].read_bytes())}
        yield "REST, CSV", self.rest("POST", "classify?explain=true", files=files)


class Recordings(Case):
    PEERS = ("LightGBM", "TCN", "hmmlearn")
    JOBS = (
        "read", "train", "adapt", "evaluate", "segment", "explain", "push", "stream", "resume",
        "start",
    )  # fmt: skip
    SIZES = tuple(size for size in inputs.SIZES if size != "clips")
    made = staticmethod(inputs.recordings)

    @property
    def opening(self):
        return {
            "model": self.served_as,
            "channels": self.test[0].channels,
            "rate": self.test[0].rate,
        }

    def segment(self):
        yield from self.peers("label")
        yield "Library", seconds(partial(self.trained.segment, self.test[0]))
        yield self.command("segment", self.test_files[0])
        yield from self.posted("segment", as_body(self.test[0]))

    def explain(self):
        yield "Library", seconds(self.trained.structure)
        yield self.command("explain")
        yield "REST, JSON", self.rest("GET", "explain")

    def push(self):
        yield from self.peers("live")
        model, frames = self.trained, self.test[0].frames
        yield "Library", seconds(lambda: sockets.push_all(model.session(), frames))

    def bare(self, server, start, encode=None):
        frames = self.test[0].frames
        firsts = range(0, len(frames), HOP) if encode else ()
        messages = [encode(first, frames[first : first + HOP]) for first in firsts]
        return seconds(
            lambda: uvloop.run(sockets.bare(server.socket_url, start, messages)), server.process
        )

    def javascript(self, start):
        if self.rig.node is None:
            return
        path = self.folder / "test.json"
        path.write_text(json.dumps(as_body(self.test[0])))
        job = partial(self.rig.node.ask, self.server.url, start, path, HOP)
        job()
        yield "JavaScript client", seconds(job, self.server.process, self.rig.node)

    def stream(self):
        server, start = self.server, self.opening
        yield "Echo server", self.bare(self.rig.echo, start, sockets.as_binary)
        uvloop.run(sockets.bare(server.socket_url, start))
        yield "WebSocket, binary", self.bare(server, start, sockets.as_binary)
        yield "WebSocket, JSON", self.bare(server, start, sockets.as_json)
        job = partial(sockets.python_client, server.url, start, self.test[0].frames)
        yield "Python client", seconds(job, server.process)
        yield from self.javascript(start)
        words = "stream", self.test_files[0], "--url", server.url, "--model", self.served_as
        words += "--speed", 0, "--json"
        yield "CLI", seconds(partial(cli, *words), server.process)

    def resume(self):
        server, frames = self.server, self.test[0].frames
        yield "Echo server", self.bare(self.rig.echo, self.opening)
        session = self.trained.session(self.test[0].channels, self.test[0].rate)
        session.push(frames)
        yield "Library", seconds(partial(self.trained.resume, session.to_bytes()))
        start = self.opening | {"session": sockets.left_open(server.url, self.opening, frames)}
        yield "WebSocket, JSON", self.bare(server, start)
        job = partial(sockets.left_open, server.url, start)
        yield "Python client", seconds(job, server.process)
        yield from self.javascript(start)

    def start(self):
        def until_it_listens(server):
            with server:
                return cpu_of(server.process.pid)

        assert self.trained
        python = partial(run, sys.executable, "-c")
        yield "Bare Python", seconds(partial(python, "pass"))
        yield "`--help`", seconds(partial(cli, "--help"))
        yield "Python client", seconds(partial(python, "import motionwire_client.blocking"))
        load = f"import motionwire; motionwire.load({str(self.path)!r}).warm_up()"
        yield "Library", seconds(partial(python, load))
        yield "Echo server", until_it_listens(echo_server(self.folder))
        yield "`serve`", until_it_listens(servers.serving(self.path, self.folder))


class Workouts(Recordings):
    """The built-in counter, on a server with no other model."""

    JOBS = ("count", "stream", "resume")
    SIZES = ("small", "frames", "channels")
    made = staticmethod(inputs.workouts)

    def __init__(self, size, folder, rig):
        super().__init__(size, folder, rig)
        self.served_as = BUILT_IN

    @cached_property
    def trained(self):
        model = motionwire.load(BUILT_IN)
        model.warm_up()
        return model

    def count(self):
        (workout,), settings = self.test, autocorrelation.Settings()
        yield "Autocorrelation", seconds(partial(autocorrelation.count, workout, settings))
        yield "Library", seconds(partial(self.trained.segment, workout))
        yield "CLI", seconds(partial(cli, "count", self.test_files[0], "--json"))
        yield from self.posted("segment", as_body(workout))
