"""A stand-in for the few Docker Engine API calls that skyloft makes, on a socket of its own.

Starting a "container" starts the real server from conda-forge, with the configuration file that
was copied in, on the host port that was asked for, and with its "volume" as a folder.
"""

import io
import json
import re
import shutil
import socketserver
import tarfile
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit

from skyloft.servers import programs
from skyloft.servers.process import Process


class Engine(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, folder):
        super().__init__(str(folder / "sock"), Handler)
        self.folder = folder
        self.images, self.containers, self.created = set(), {}, []

    def process(self, name):
        return Process(self.folder, name)

    def answer(self, method, path, query, body):
        match method, path.split("/"):
            case "GET", ["version" | "_ping"]:
                return 200, {"ApiVersion": "1.44"}
            case "POST", ["images", "create"]:
                self.images.add(f"{query['fromImage'][0]}:{query['tag'][0]}")
                return 200, {"status": "pulled"}
            case "GET", ["images", name, "json"]:
                return (
                    (200, {"Id": name})
                    if name in self.images
                    else (404, {"message": "No such image"})
                )
            case "POST", ["containers", "create"]:
                name = query["name"][0]
                if name in self.containers:
                    return 409, {"message": "name in use"}
                self.containers[name] = json.loads(body)
                self.created.append(self.containers[name])
                return 201, {"Id": name}
            case _, ["containers", name, *action] if name in self.containers:
                return self.act(method, name, action, query, body)
            case _, ["volumes", name] if (self.folder / name).exists():
                if method == "DELETE":
                    shutil.rmtree(self.folder / name)
                return 200, {"Name": name}
        return 404, {"message": "no such thing"}

    def act(self, method, name, action, query, body):
        container = self.containers[name]
        if action == ["archive"]:
            with tarfile.open(fileobj=io.BytesIO(body)) as archive:
                [member] = archive.getmembers()
                container["file"] = f"{query['path'][0]}/{member.name}"
                container["text"] = archive.extractfile(member).read().decode()
        elif action == ["start"]:
            self.start(name, container)
        elif action == ["stop"] or method == "DELETE":
            self.process(name).stop(kill=method == "DELETE")
            if method == "DELETE":
                del self.containers[name]
        return 200, {
            "Id": name,
            "State": {"Status": "running" if self.process(name).find() else "exited"},
        }

    def start(self, name, container):
        [[inner, [outer]]] = container["HostConfig"]["PortBindings"].items()
        volume = self.folder / container["HostConfig"]["Binds"][0].split(":")[0]
        volume.mkdir(exist_ok=True)
        text = container["text"].replace("0.0.0.0", outer["HostIp"])
        text = re.sub(
            rf"(?m)^(port =? ?){inner.removesuffix('/tcp')}$", rf"\g<1>{outer['HostPort']}", text
        )
        config = self.folder / f"{name}.conf"
        if container["Image"].startswith("redis"):
            config.write_text(text)
            self.process(name).start([programs.install() / "bin/redis-server", config])
            return
        folders = f"[couchdb]\ndatabase_dir = {volume}\nview_index_dir = {volume}\n"
        folders += f"[smoosh]\nstate_dir = {volume}\n"
        config.write_text(text + folders)
        (self.folder / "vm.args").write_text("+Bd -noinput\n")
        release = programs.install() / "lib/couchdb"
        self.process(name).start(
            [release / "bin/couchdb", "-couch_ini", release / "etc/default.ini", config],
            {"COUCHDB_ARGS_FILE": str(self.folder / "vm.args")},
        )


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        url = urlsplit(self.path)
        path = re.sub(r"^/(v[\d.]+/)?", "", unquote(url.path))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = self.server.answer(self.command, path, parse_qs(url.query), body)
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(json.dumps(answer))))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PUT = do_DELETE = respond
