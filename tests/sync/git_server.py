"""Git's own HTTP server on loopback, behind a password."""

import base64
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PASSWORD = "open-sesame-42"


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        login = base64.b64encode(f"deploy:{PASSWORD}".encode()).decode()
        if self.server.is_down:
            return self.send_error(503)
        if self.headers["Authorization"] != f"Basic {login}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            return self.end_headers()
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        backend = ["git", "http-backend"]
        done = subprocess.run(backend, input=body, env=os.environ | variables, capture_output=True)
        status = b"404 Not Found" if done.stdout.startswith(b"Status: 404") else b"200 OK"
        return self.wfile.write(b"HTTP/1.0 %s\r\n%s" % (status, done.stdout))

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


@contextmanager
def git_server(folder):
    """Serves each repository in the folder at `server.url/NAME/.git`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.folder, server.is_down = folder, False
        server.url = f"http://deploy:{PASSWORD}@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
