"""A folder served over HTTP, and a SOCKS proxy that leads only to it. Both are on the loopback."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


@contextmanager
def _serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def served(folder):
    """Its headers also suit the hub's client. `.downloads` lists the paths that were fetched."""
    downloads = []

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=folder)

        def do_GET(self):
            downloads.append(self.path)
            super().do_GET()

        def end_headers(self):
            if (file := Path(self.translate_path(self.path))).is_file():
                self.send_header("ETag", sha256(file.read_bytes()).hexdigest())
                self.send_header("X-Repo-Commit", "1" * 40)
            super().end_headers()

        def log_message(self, *_):
            pass

    with _serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as server:
        server.downloads, server.url = downloads, f"http://127.0.0.1:{server.server_port}"
        yield server


@contextmanager
def socks_proxy(port):
    """Yields its address. Whatever a client asks for, it gets this port of the loopback."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            client = self.request
            client.recv(257)  # the ways to authenticate
            client.sendall(b"\x05\x00")
            client.recv(262)  # the destination
            with socket.create_connection(("127.0.0.1", port)) as target:
                client.sendall(b"\x05\x00\x00\x01" + bytes(6))
                other = {client: target, target: client}
                while ready := select.select(list(other), [], [], 30)[0]:
                    if not (data := ready[0].recv(2**16)):
                        return
                    other[ready[0]].sendall(data)

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    server.daemon_threads = True
    with _serving(server):
        yield f"socks5h://127.0.0.1:{server.server_address[1]}"
