"""Small sites on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import guess_type
from pathlib import Path
from types import SimpleNamespace


@contextmanager
def serve_site(pages):
    """`pages` is a directory, or maps paths to HTML or to `(status, headers, body)`. Yields `.url` and `.requests`."""
    if isinstance(pages, Path):
        pages = {f"/{file.name}".replace("index.html", ""): file.read_text() for file in pages.iterdir()}
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(SimpleNamespace(path=self.path, headers=self.headers))
            path = self.path.partition("?")[0]
            page = pages.get(path, (404, {}, ""))
            status, headers, body = (200, {}, page) if isinstance(page, str) else page
            self.send_response(status)
            content_type = f"{guess_type(path)[0] or 'text/html'}; charset=utf-8"
            for name, value in {"Content-Type": content_type, "Content-Length": len(body.encode()), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests, pages=pages)
        finally:
            server.shutdown()
