"""A real ComfyUI in a subprocess, with this pack and the tests' helper nodes."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
import uuid
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import websocket

ROOT = Path(__file__).resolve().parents[2]
START_SECONDS = 180


class Refused(Exception):
    """The host rejected a graph, or a node in it raised."""


def text_of(event):
    """What it shows on one of our nodes."""
    return event["data"]["text"] if event["type"] == "depth-boost-text" else ""


class Graph:
    """A prompt whose nodes take their defaults from the host's own schemas."""

    def __init__(self, server):
        self.server, self.nodes = server, {}

    def add(self, kind, /, **inputs):
        """Returns links to the node's outputs."""
        schema = self.server.schemas[kind]
        specs = schema["input"]["required"].items()
        defaults = {name: spec[1]["default"] for name, spec in specs if len(spec) > 1 and "default" in spec[1]}
        key = str(len(self.nodes))
        self.nodes[key] = {"class_type": kind, "inputs": defaults | inputs}
        return [[key, index] for index in range(len(schema["output"]))] or key

    def give(self, array):
        """An IMAGE and a MASK that hold this array."""
        name = f"{uuid.uuid4().hex}.npy"
        np.save(self.server.base / "temp" / name, np.asarray(array, np.float32))
        return self.add("TestSource", name=name)

    def run(self, *links):
        """The values on the links. Depth maps come back as arrays."""
        names = [f"{uuid.uuid4().hex}.npy" for _ in links]
        sinks = [self.add("TestSink", value=link, name=name) for link, name in zip(links, names, strict=True)]
        try:
            self.outputs = self.server.run(self.nodes)
        finally:
            for sink in sinks:
                del self.nodes[sink]
        return [np.load(self.server.base / "temp" / name) for name in names]


class Server:
    def __init__(self, base, port):
        self.base, self.url = base, f"http://127.0.0.1:{port}"
        self.schemas, self.events = {}, []

    def call(self, path, data=None):
        body = None if data is None else json.dumps(data).encode()
        request = urllib.request.Request(self.url + path, body, {"Content-Type": "application/json"})
        try:
            with urllib.request.urlopen(request, timeout=60) as response:
                return json.loads(response.read() or "null")
        except urllib.error.HTTPError as error:
            raise Refused(error.read().decode()) from error

    def run(self, prompt, on_event=lambda event: None):
        """Follows the run on the websocket, keeping its events; binary ones have the type `binary`."""
        client, self.events = uuid.uuid4().hex, []
        with closing(websocket.create_connection(f"ws{self.url[4:]}/ws?clientId={client}", timeout=600)) as stream:
            queued = self.call("/prompt", {"prompt": prompt, "client_id": client})
            if queued["node_errors"]:
                raise Refused(json.dumps(queued["node_errors"]))
            while True:
                message = stream.recv()
                event = json.loads(message) if isinstance(message, str) else {"type": "binary", "data": message}
                self.events.append(event)
                on_event(event)
                # The error of a node that is wired to a blocked output is not in the history.
                if event["type"] == "execution_error" and event["data"]["exception_type"] == "ExecutionBlocked":
                    raise Refused(event["data"]["exception_message"])
                if event["type"] == "executing" and event["data"] == {"node": None, "prompt_id": queued["prompt_id"]}:
                    return self.result(queued["prompt_id"])

    def result(self, prompt_id):
        while not (history := self.call(f"/history/{prompt_id}")):
            time.sleep(0.1)
        for kind, data in history[prompt_id]["status"]["messages"]:
            if kind in ("execution_error", "execution_interrupted"):
                raise Refused(data.get("exception_message", kind))
        return history[prompt_id]["outputs"]

    def executed(self):
        return {event["data"]["node"] for event in self.events if event["type"] == "executing"}


@contextmanager
def comfyui(base, *options):
    host = Path(os.environ.get("DEPTH_BOOST_COMFYUI", ROOT / ".cache" / "ComfyUI"))
    assert (host / "main.py").exists(), (
        "Run `python scripts/test.py`, or set DEPTH_BOOST_COMFYUI to a ComfyUI checkout."
    )
    for folder in ("custom_nodes", "input", "user", "output"):
        (base / folder).mkdir(parents=True, exist_ok=True)
    (base / "custom_nodes" / "depth-boost").symlink_to(ROOT)
    (base / "custom_nodes" / "helpers").symlink_to(Path(__file__).with_name("helper_pack"))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "main.py", "--cpu", "--listen", "127.0.0.1", "--port", str(port), "--disable-api-nodes"]
    command += [
        "--disable-auto-launch",
        "--base-directory",
        str(base),
        "--database-url",
        "sqlite:///:memory:",
        *options,
    ]
    if frontend := os.environ.get("DEPTH_BOOST_FRONTEND"):
        command += ["--front-end-root", frontend]
    server = Server(base, port)
    with (base / "log.txt").open("w") as log, subprocess.Popen(command, cwd=host, stdout=log, stderr=log) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not server.schemas:
                assert process.poll() is None and time.monotonic() < deadline, (base / "log.txt").read_text()
                time.sleep(0.3)
                with suppress(OSError):
                    server.schemas = server.call("/object_info")
            # A pack that fails to import does not stop the server.
            assert "MergePatches" in server.schemas, (base / "log.txt").read_text()
            (base / "temp").mkdir(exist_ok=True)
            yield server
        finally:
            process.kill()
