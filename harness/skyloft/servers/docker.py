"""CouchDB and Redis as containers from the official images, with their ports on loopback."""

import io
import sys
import tarfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import docker
from docker.errors import DockerException, ImageNotFound, NotFound
from docker.models.containers import Container

from skyloft.errors import SkyloftError
from skyloft.servers.config import render_config
from skyloft.servers.probes import answers, wait_until
from skyloft.servers.process import free_port
from skyloft.state import State


@dataclass(frozen=True)
class Image:
    name: str
    port: int
    data: str
    template: str
    #: Where the configuration goes. It is copied in, which keeps passwords out of `docker inspect`.
    config: str
    command: list[str] | None = None


IMAGES = {
    # CouchDB saves later changes to the last file in local.d, which should be its own docker.ini.
    "couchdb": Image(
        "couchdb:3.5",
        5984,
        "/opt/couchdb/data",
        "couchdb.ini",
        "/opt/couchdb/etc/local.d/10-skyloft.ini",
    ),
    "redis": Image(
        "redis:8",
        6379,
        "/data",
        "redis.conf",
        "/etc/skyloft.conf",
        ["redis-server", "/etc/skyloft.conf"],
    ),
}


_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"


class NoDocker(SkyloftError):
    """No Docker engine answers."""


class DockerBackend:
    def __init__(self, home: Path, state: State) -> None:
        if state.nodes > 1:
            raise SkyloftError("--nodes needs the conda backend")
        self._home = home
        self._state = state

    @cached_property
    def client(self) -> docker.DockerClient:
        try:
            return docker.from_env()
        except DockerException:
            raise NoDocker(
                "Docker does not answer; install and start it (Docker Desktop, Docker Engine or "
                "Podman), or name existing servers in SKYLOFT_COUCHDB_URL and SKYLOFT_REDIS_URL"
            ) from None

    def start(self, names: Collection[str]) -> None:
        with _docker_errors():
            for name in names:
                if not self._runs(name):
                    self._start(name)
            for name in names:
                wait_until(
                    partial(answers, self._state, name),
                    partial(self._runs, name),
                    f"{name} did not start; see `docker logs {self._name(name)}`",
                )

    def stop(self, name: str, *, kill: bool = False) -> bool:
        with _docker_errors():
            container = self._find(name)
            if container and container.status == "running" and not kill:
                container.stop(timeout=20)
            if container:
                container.remove(force=True)
        return bool(container and container.status == "running")

    def erase(self) -> None:
        with _docker_errors():
            for name in IMAGES:
                with suppress(NotFound):
                    self.client.volumes.get(self._name(name)).remove()

    def _name(self, name: str) -> str:
        """The name of both the container and its volume."""
        return f"skyloft-{self._state.id}-{name}"

    def _find(self, name: str) -> Container | None:
        try:
            return self.client.containers.get(self._name(name))
        except NotFound:
            return None

    def _runs(self, name: str) -> bool:
        container = self._find(name)
        return container is not None and container.status == "running"

    def _start(self, name: str) -> None:
        image = IMAGES[name]
        self.stop(name)  # A container's ports are fixed, so a stopped one is replaced.
        try:
            self.client.images.get(image.name)
        except ImageNotFound:
            print(f"Pulling {image.name}", file=sys.stderr)
            for report in self.client.api.pull(image.name, stream=True, decode=True):
                if "error" in report:
                    raise DockerException(report["error"]) from None
        port = self._state.ports[name] = free_port(self._state.ports.get(name, 0))
        config = render_config(
            image.template,
            self._state,
            host="0.0.0.0",
            port=image.port,
            data="",
            authorities=_AUTHORITIES,
        )
        self._state.save(self._home)
        container = self.client.containers.create(
            image.name,
            image.command,
            name=self._name(name),
            ports={f"{image.port}/tcp": ("127.0.0.1", port)},
            volumes={self._name(name): {"bind": image.data, "mode": "rw"}},
        )
        folder, _, file = image.config.rpartition("/")
        container.put_archive(folder, _tar(file, config.encode()))
        if (own := self._home / name / "local.ini").exists():
            container.put_archive(folder, _tar("20-local.ini", own.read_bytes()))
        container.start()


def _tar(name: str, content: bytes) -> bytes:
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    with io.BytesIO() as packed:
        with tarfile.open(fileobj=packed, mode="w") as archive:
            archive.addfile(entry, io.BytesIO(content))
        return packed.getvalue()


@contextmanager
def _docker_errors() -> Iterator[None]:
    try:
        yield
    except DockerException as error:
        raise SkyloftError(f"Docker failed: {' '.join(str(error).split())}") from None
