"""An aiohttp application on a port, with its connections held to their bounds."""

import asyncio
import itertools
import resource
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from aiohttp import web, web_fileresponse
from aiohttp.typedefs import Handler

from skyloft.errors import SkyloftError
from skyloft.serving.connections import READ_BYTES, Bounds, Connection, Crowd
from skyloft.serving.log import bound_log

# The event loop accepts this many at a time, a few times over, before the first is counted.
_ACCEPTED_AT_ONCE = 32
_BACKLOG = 2_048
# Files for those, for connections to CouchDB, and for the rest of the process.
_SPARE_FILES = 400
_SWEEP_SECONDS = 0.25
_SWEEPS_A_REPORT = 20
_SHUTDOWN_SECONDS = 30
# A refused body is read and dropped for this long, so that its sender gets to see the refusal.
_LINGER_SECONDS = 5

# The event loop cannot safely close a connection that is stuck in sendfile().
web_fileresponse.NOSENDFILE = True  # type: ignore[misc]


class Server:
    """Handlers must read bodies with `read_body`, which counts and unpacks them."""

    def __init__(self, app: web.Application, bounds: Bounds) -> None:
        app.middlewares.insert(0, _watch)
        self._crowd = Crowd(replace(bounds, connections=_room_for(bounds.connections)))
        self._runner = web.AppRunner(
            app,
            access_log=None,
            auto_decompress=False,
            lingering_time=_LINGER_SECONDS,
            read_bufsize=READ_BYTES,
            shutdown_timeout=_SHUTDOWN_SECONDS,
        )

    async def start(self, host: str, port: int) -> int:
        """Listen, and return the port."""
        await self._runner.setup()
        http = self._runner.server
        assert http
        try:
            self._listener = await asyncio.get_running_loop().create_server(
                lambda: Connection(self._crowd, http()), host, port, backlog=_ACCEPTED_AT_ONCE
            )
        except OSError as error:
            await self._runner.cleanup()
            cause = error.strerror or error
            raise SkyloftError(
                f"cannot listen on {host}:{port} ({cause}); try another --port"
            ) from None
        for socket in self._listener.sockets:
            with socket.dup() as same:
                same.listen(_BACKLOG)
        self._sweeping = asyncio.create_task(self._sweep())
        return int(self._listener.sockets[0].getsockname()[1])

    async def stop(self) -> None:
        """Stop listening, and finish the requests that have begun."""
        self._listener.close()
        await self._runner.cleanup()
        self._sweeping.cancel()

    async def _sweep(self) -> None:
        for count in itertools.count():
            await asyncio.sleep(_SWEEP_SECONDS)
            self._crowd.sweep()
            if count % _SWEEPS_A_REPORT == 0:
                self._crowd.report()


async def serve_until_signal(
    app: web.Application, bounds: Bounds, host: str, port: int, on_port: Callable[[int], object]
) -> None:
    """Serve until SIGTERM or SIGINT. `on_port` is called once the port is open."""
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    bound_log()
    server = Server(app, bounds)
    on_port(await server.start(host, port))
    await stopping.wait()
    await server.stop()


@web.middleware
async def _watch(request: web.Request, handler: Handler) -> web.StreamResponse:
    if not (connection := Connection.of(request)):
        return await handler(request)
    connection.begin(request)
    body = None
    try:
        response = await handler(request)
        body = response.body if isinstance(response, web.Response) else None
        return response
    finally:
        connection.end(len(body) if isinstance(body, bytes) else 0)


def _room_for(connections: int) -> int:
    """Raise the limit on open files as far as is needed and allowed; return how many then fit."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = connections + _SPARE_FILES
    if most != resource.RLIM_INFINITY:
        wanted = min(wanted, most)
    if allowed != resource.RLIM_INFINITY and allowed < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
        wanted = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return min(connections, max(wanted - _SPARE_FILES, wanted // 4))
