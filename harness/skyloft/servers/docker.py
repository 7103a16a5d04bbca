"""CouchDB and Redis as containers from the official images, with their ports on loopback."""

import io
import sys
import tarfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import docker
from docker.errors import DockerException, ImageNotFound, NotFound
from docker.models.containers import Container
from docker.types import LogConfig

from skyloft.errors import SkyloftError
from skyloft.servers.config import render_config
from skyloft.servers.probes import accepts, answers, wait_until
from skyloft.servers.process import free_port, ports_lock
from skyloft.state import LOOPBACK, State, write_private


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
_GIVEN = "container.conf"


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
                if not self._is_current(name):
                    self._start(name)
            for name in names:
                self._wait(name, partial(answers, self._state, name))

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

    def pid(self, name: str) -> int | None:
        with _docker_errors():
            container = self._find(name)
        return (container and container.attrs["State"].get("Pid")) or None

    def _failure(self, name: str) -> str:
        return f"{name} did not start; see `docker logs {self._name(name)}`"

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
        with ports_lock():
            port = self._state.ports[name] = free_port(self._state.ports.get(name, 0))
            self._create(name).start()
            self._wait(name, partial(accepts, LOOPBACK, port))

    def _wait(self, name: str, ready: Callable[[], bool]) -> None:
        wait_until(ready, partial(self._runs, name), partial(self._failure, name))

    def _config(self, name: str) -> str:
        image = IMAGES[name]
        values = {"host": "0.0.0.0", "port": image.port, "data": "", "authorities": _AUTHORITIES}
        return render_config(image.template, self._state, **values)

    def _is_current(self, name: str) -> bool:
        """Whether it runs, and with the configuration that it would be given now."""
        given = self._home / name / _GIVEN
        return self._runs(name) and given.exists() and given.read_text() == self._config(name)

    def _create(self, name: str) -> Container:
        image, config = IMAGES[name], self._config(name)
        self._state.save(self._home)
        write_private(self._home / name / _GIVEN, config)
        container = self.client.containers.create(
            image.name,
            image.command,
            name=self._name(name),
            ports={f"{image.port}/tcp": (LOOPBACK, self._state.ports[name])},
            volumes={self._name(name): {"bind": image.data, "mode": "rw"}},
            # Docker is these two servers' supervisor.
            restart_policy={"Name": "always"},
            log_config=LogConfig(type="json-file", config={"max-size": "5m", "max-file": "3"}),
        )
        folder, _, file = image.config.rpartition("/")
        container.put_archive(folder, _tar(file, config.encode()))
        if (own := self._home / name / "local.ini").exists():
            container.put_archive(folder, _tar("20-local.ini", own.read_bytes()))
        return container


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
