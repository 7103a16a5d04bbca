"""The SimplePush service, as devices and application servers meet it."""

import asyncio
import uuid
from contextlib import AsyncExitStack
from dataclasses import replace

import aiohttp
import pytest

from skyloft import ChannelStore, Lookups
from skyloft.channels.mirror.follower import Sync
from skyloft.channels.service import app
from skyloft.channels.service.options import Options
from skyloft.serving import Server
from tests.channels.devices import connect, in_a_loop, new_id, put, service
from tests.proxy import Proxy

MAX = 2**63 - 1


@pytest.fixture(scope="module")
def push(shared_settings):
    """No sync runs beside it, so the mirror lags until a test catches it up."""
    with service(shared_settings) as process:
        yield process


@pytest.fixture(scope="module")
def store(shared_settings):
    return ChannelStore(shared_settings)


async def another(stack, settings, **options):
    """A service in this process, which lasts as long as `stack`. Returns its address."""
    server = Server(app.build(settings, Options(**options)), app.bounds(Options(**options)))
    port = await server.start("127.0.0.1", 0)
    stack.push_async_callback(server.stop)
    return f"http://127.0.0.1:{port}"


def pending(store, uaid):
    return {ack.chid: ack.version for ack in store.pending(uaid)}


@in_a_loop
async def test_the_whole_protocol(push, store):
    chid = new_id()
    async with connect(push.url, protocols=["push-notification"]) as device:
        assert device.socket.protocol == "push-notification"
        hello = await device.ask("hello", uaid="", channelIDs=[])
        uaid = str(uuid.UUID(hello["uaid"]))
        assert hello == {"messageType": "hello", "uaid": uaid, "status": 200}
        registered = await device.ask("REGISTER", channelID=chid)
        token = store.get(chid).token
        endpoint = f"{push.url}/update/{token}"
        answer = {"channelID": chid, "status": 200}
        assert registered == {"messageType": "register", **answer, "pushEndpoint": endpoint}
        assert await device.ask("register", channelID=chid) == registered

        assert await put(endpoint, "version=5") == 200
        assert (store.get(chid).version, await device.notified()) == (5, {chid: 5})
        assert await put(endpoint, f"version={MAX}") == 200
        assert await device.notified() == {chid: MAX}
        await device.ack({chid: 5})
        await device.ack({chid: MAX - 1})
        assert (await device.ping(), pending(store, uaid)) == ([], {chid: MAX})

    async with connect(push.url) as device:
        assert (await device.hello(uaid, [chid]), await device.notified()) == (uaid, {chid: MAX})
        await device.ack({chid: MAX})
        assert (await device.ping(), pending(store, uaid)) == ([], {})
        reply = await device.ask("unregister", channelID=chid)
        assert reply == {"messageType": "unregister", **answer}
    assert (store.channels(uaid), await put(endpoint, "version=1")) == ([], 404)
    assert "refused a request" in push.output()
    assert [secret for secret in (token, uaid) if secret in push.output()] == []


@in_a_loop
async def test_what_an_application_server_is_told(push, store):
    async with connect(push.url) as device:
        await device.hello()
        chid, endpoint = await device.register()
    for body, status, version in [
        ("version=0", 409, 0),
        ("", 200, 1),
        ("data=x&version=012\n", 200, 12),
        ("version=12", 200, 12),
        ("version=11", 409, 12),
        ("", 200, 13),
        *((f"version={bad}", 400, 13) for bad in ("", "-1", "14.0", "x", "٣٣", MAX + 1)),
        ('{"version": 14}', 400, 13),
        ("version=14&" + "x" * 5_000, 413, 13),
    ]:
        assert (await put(endpoint, body), store.get(chid).version) == (status, version), body
    assert [await put(endpoint, None, method) for method in ("GET", "HEAD", "POST")] == [405] * 3
    for token in ("unknown", "%00", "%C3%A9", "a:b", "x" * 300):
        assert await put(f"{push.url}/update/{token}", "version=1") == 404
    assert pending(store, device.uaid) == {chid: 13}


@in_a_loop
async def test_a_hello_drops_the_channels_that_it_does_not_list_and_makes_none(push, store):
    uaid = new_id()
    given = store.register(new_id(), uaid).chid
    async with connect(push.url) as device:
        assert await device.hello(uaid, [new_id()]) == uaid
        (kept, _), (dropped, _) = await device.register(), await device.register()
    for listed, left in [
        ({}, {given, kept, dropped}),
        ({"channelIDs": [kept, new_id()]}, {given, kept}),
    ]:
        async with connect(push.url) as device:
            await device.ask("hello", uaid=uaid, **listed)
        assert {channel.chid for channel in store.channels(uaid)} == left


@in_a_loop
async def test_devices_are_kept_apart(push, store):
    theirs = store.notify(store.register(new_id(), "phone-1").token, 1)
    async with connect(push.url) as device:
        assert await device.hello("phone-1") != "phone-1"
        refused = await device.ask("register", channelID=theirs.chid)
        assert (refused["status"], "pushEndpoint" in refused) == (409, False)
        await device.ack({theirs.chid: 1})
        assert (await device.ask("unregister", channelID=theirs.chid))["status"] == 200
        async with connect(push.url) as again:
            await again.hello(device.uaid)
            assert await device.closed() == (1000, "this uaid has connected again")
    assert store.pending("phone-1") == store.channels("phone-1") == [theirs]


@in_a_loop
async def test_what_is_not_the_protocol_does_no_harm(push, store):
    async with connect(push.url) as device:
        await device.send("register", channelID=(early := new_id()))
        await device.hello()
        await device.send("hello", uaid=new_id())
        for text in ("{", "[]", "null", '{"messageType": 7}', '{"messageType": "ack"}'):
            await device.socket.send_str(text)
        await device.send("ack", updates=[7, {"channelID": []}, {"channelID": "c"}])
        assert (await device.ping(), store.get(early)) == ([], None)
        assert "ignored an ack" in push.output()
        for chid in (None, 7, "", "a b", "é", "x" * 257):
            assert (await device.ask("register", channelID=chid))["status"] == 400


@in_a_loop
async def test_a_device_on_another_service_is_told_until_it_acknowledges(push, shared_settings):
    async with AsyncExitStack() as stack:
        url = await another(stack, shared_settings, resend=0.2, url=push.url)
        device = await stack.enter_async_context(connect(url))
        await device.hello()
        chid, endpoint = await device.register()
        for version in (1, 2):
            assert endpoint.startswith(push.url) and await put(endpoint, "") == 200
            assert [await device.notified() for _ in range(2)] == [{chid: version}] * 2
            await device.ack({chid: version})
            await device.ping()
        await asyncio.sleep(0.4)
        assert await device.ping() == []


@in_a_loop
async def test_the_mirror_is_asked_but_never_believed(shared_settings, store, monkeypatch):
    answers = []
    for name in ("chids_of", "tokens_of"):

        def recorded(*args, real=getattr(Lookups, name)):  # noqa: B008
            answers.extend(found := real(*args))
            return found

        monkeypatch.setattr(Lookups, name, recorded)
    channel, sync = store.register(new_id(), new_id()), Sync(shared_settings)
    sync.catch_up()
    async with AsyncExitStack() as stack:
        redis = stack.enter_context(Proxy(shared_settings.redis_url))
        url = await another(stack, replace(shared_settings, redis_url=redis.url))
        device = await stack.enter_async_context(connect(url))
        await device.hello(channel.uaid)

        async def round_trip(token):
            assert await put(f"{url}/update/{token}", "") == 200
            await device.ack(await device.notified())
            assert (await device.ping(), store.pending(channel.uaid)) == ([], [])

        await round_trip(channel.token)
        assert answers == [channel.chid, channel.token]
        store.remove_uaid(channel.uaid)
        token = store.register(channel.chid, channel.uaid).token
        assert await put(f"{url}/update/{channel.token}", "") == 404
        await round_trip(token)
        redis.silence()
        await round_trip(token)


@in_a_loop
async def test_each_limit_has_a_clear_refusal(shared_settings):
    limits = {"connections": 1, "frame_bytes": 200, "channels": 1, "device_rate": 1}
    async with AsyncExitStack() as stack:
        async with connect(url := await another(stack, shared_settings, **limits)) as device:
            await device.hello()
            await device.register()
            refused = await device.ask("register", channelID=new_id())
            assert (refused["status"], "1 channels at most" in refused["error"]) == (403, True)
            with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
                await stack.enter_async_context(connect(url))
            for _ in range(60):
                await device.socket.send_str("{}")
            assert await device.closed() == (1008, "over the limit of 1 messages a second")
        async with connect(await another(stack, shared_settings, **limits)) as device:
            await device.socket.send_str("{}".ljust(200))
            assert await device.socket.receive_json() == {}
            await device.socket.send_str("{}".ljust(202))
            assert (await device.closed())[0] == 1009
        url = await another(stack, shared_settings, hello_seconds=0.1, rate=0.2)
        async with connect(url) as device:
            assert await device.closed() == (1008, "no hello came in time")
        assert [await put(f"{url}/update/t", "") for _ in range(3)][::2] == [404, 429]


@in_a_loop
async def test_a_device_that_stays_away_loses_its_channels_across_a_restart(settings):
    store = ChannelStore(settings)
    async with AsyncExitStack() as stack:
        url = await another(stack, settings)
        async with connect(url) as away, connect(url) as mixed:
            await away.hello(), await mixed.hello()
            chid, endpoint = await away.register()
            await put(endpoint, ""), await mixed.register()
    given = store.register("given", mixed.uaid)
    async with AsyncExitStack() as stack:
        url = await another(stack, settings, expire=1.5)
        present = await stack.enter_async_context(connect(url))
        await present.hello()
        await present.register()
        await asyncio.sleep(2)
        async with asyncio.timeout(30):
            while store.channels(away.uaid) or len(store.channels(mixed.uaid)) > 1:
                await asyncio.sleep(0.1)
        assert (store.channels(mixed.uaid), store.pending(away.uaid)) == ([given], [])
        assert len(store.channels(present.uaid)) == 1
        async with connect(url) as back:
            assert await back.hello(away.uaid, [chid]) != away.uaid
