"""A stand-in for the Hugging Face hub on a port of our own, which serves one folder as every repository."""

import hashlib
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        content = (hub.folder / self.path.rpartition("/")[2]).read_bytes()
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(hub.status or (206 if start else 200))
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        return content[start:], start

    def do_GET(self):
        hub, (content, start) = self.server, self.do_HEAD()
        hub.requests.append((self.path, start))
        with suppress(OSError):
            self.wfile.write(hub.alter(content)[: hub.limit])
            while hub.stalls:
                time.sleep(0.05)

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    """status: of every answer. limit: the bytes sent before each hangs up, or `stalls`. alter: changes them."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.folder, hub.requests, hub.url = folder, [], f"http://127.0.0.1:{hub.server_port}"
        hub.status, hub.limit, hub.stalls, hub.alter = None, None, False, bytes
        Thread(target=hub.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.stalls = False
            hub.shutdown()
