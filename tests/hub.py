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
        if self.command in hub.busy:
            hub.busy.remove(self.command)
            status = 429
        else:
            status = hub.status or (416 if start == len(content) else 206 if start else 200)
        headers = {"ETag": hashlib.sha256(content).hexdigest(), "X-Repo-Commit": "c" * 40}
        headers |= {"Content-Length": str(len(content) - start), **hub.headers}
        self.send_response(status)
        for name, value in headers.items():
            if value:
                self.send_header(name, value)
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
def serving(folder, tls=None):
    """status: of every answer. limit: the bytes sent before each hangs up, or `stalls`. alter: changes them.

    busy: the methods whose next request gets error 429. headers: in place of its own. tls: a server's SSL context.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.folder, hub.requests, hub.url = folder, [], f"http://127.0.0.1:{hub.server_port}"
        if tls:
            hub.socket, hub.url = tls.wrap_socket(hub.socket, server_side=True), hub.url.replace("http", "https")
        hub.busy, hub.headers = [], {}
        hub.status, hub.limit, hub.stalls, hub.alter = None, None, False, bytes
        Thread(target=hub.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.stalls = False
            hub.shutdown()
