"""Notifications while the service, Redis and CouchDB are killed in turn."""

import asyncio
from contextlib import ExitStack, suppress

import aiohttp

from skyloft import ChannelStore
from skyloft.operations.stack import Stack
from tests.channels.devices import connect, in_a_loop, put, service
from tests.support import background

DEVICES, VERSIONS = 50, 20


async def listen(url, uaid, chid, told):
    """A device that connects again whenever it is cut off."""
    while True:
        with suppress(aiohttp.ClientError, OSError, KeyError, TypeError):
            async with connect(url) as device:
                assert await device.hello(uaid, [chid]) == uaid
                while True:
                    told.update(versions := await device.notified())
                    await device.ack(versions)
        await asyncio.sleep(0.3)


async def send(endpoint, stored):
    """An application server that repeats each version until it has a 200."""
    for version in range(1, VERSIONS + 1):
        while True:
            with suppress(aiohttp.ClientError):
                if (status := await put(endpoint, f"version={version}")) == 200:
                    break
                assert status == 503
            await asyncio.sleep(0.3)
        stored.append(version)


async def until(check):
    async with asyncio.timeout(90):
        while not check():
            await asyncio.sleep(0.01)


@in_a_loop
async def test_every_device_ends_with_the_highest_version(own_servers):
    servers, store, told, stored = Stack(own_servers), ChannelStore(own_servers), {}, []
    with ExitStack() as running:
        running.enter_context(background(own_servers, "sync"))
        push = running.enter_context(service(own_servers, "--resend", "1s"))

        async def enrol():
            async with connect(push.url) as device:
                return await device.hello(), *await device.register()

        devices = await asyncio.gather(*(enrol() for _ in range(DEVICES)))
        listeners = [asyncio.create_task(listen(push.url, u, c, told)) for u, c, _ in devices]
        senders = asyncio.gather(*(send(endpoint, stored) for *_, endpoint in devices))

        await until(lambda: len(stored) > 200)
        push.kill()
        push.wait()
        again = service(own_servers, "--resend", "1s", port=push.url.rpartition(":")[2])
        await asyncio.to_thread(running.enter_context, again)
        for count, name in ((400, "redis"), (600, "couchdb")):
            await until(lambda count=count: len(stored) > count)
            assert servers.stop_server(name, kill=True) and len(stored) < DEVICES * VERSIONS
        await asyncio.to_thread(servers.start_servers)

        await senders
        await until(lambda: told == {chid: VERSIONS for _, chid, _ in devices})
        await until(lambda: not store.database.page("channels/unacks"))
        assert {
            row["value"]["doc"]["version"] for row in store.database.page("channels/token")
        } == {str(VERSIONS)}
        assert not any(listener.done() for listener in listeners)
