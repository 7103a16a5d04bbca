"""Contended writes on three nodes, while one is killed and restarted."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest
import requests

from skyloft import Archive, ChannelStore, SkyloftError
from skyloft.operations.deploying import deploy
from skyloft.operations.heal import healers
from skyloft.operations.stack import Stack
from skyloft.servers.process import Process
from skyloft.testing.scratch import scratch_servers
from tests.support import Http, doc_id, eventually, habitat_upload, needs_conda, sentence
from tests.web.running import gateway, upload_path

pytestmark = needs_conda
RECEIVERS = 8


def contend(cluster, gateway_url, uploads, acknowledged, versions):
    """Eight listeners send each sentence together: two to each node, and two to the gateway."""
    targets = [*cluster.couchdb_urls, gateway_url]
    stores = [ChannelStore(replace(cluster, couchdb_urls=(url,))) for url in cluster.couchdb_urls]

    def one(n):
        text, http = sentence(f"T,{n // RECEIVERS}"), Http(targets[n % 4])
        with http, suppress(requests.RequestException):
            for _ in range(5):
                status = http.put(
                    upload_path(doc_id(text)), json=habitat_upload(text, f"L{n}")
                ).status_code
                if status in (201, 202):
                    acknowledged.append((doc_id(text), f"L{n}"))
                if status != 409:
                    break
        if n % RECEIVERS < 3:
            with suppress(SkyloftError):
                token = f"t{n // RECEIVERS}"
                versions.append((token, stores[n % 4].notify(token, random.randint(1, 99)).version))

    with ThreadPoolExecutor(2 * RECEIVERS) as pool:
        list(pool.map(one, uploads))


def hidden(cluster, acknowledged, versions):
    """How many acknowledged receivers, and highest versions, a plain read does not show."""
    docs = Archive(cluster).database.fetch({id for id, _ in acknowledged})
    highest = dict(sorted(versions))
    found = ChannelStore(cluster).database.fetch(
        f"{k}:{t}" for t in highest for k in ("channel", "ack")
    )
    return (
        sum(callsign not in docs.get(id, {}).get("receivers", ()) for id, callsign in acknowledged),
        sum(
            any(
                int(found.get(f"{kind}:{token}", {}).get("version", 0)) < version
                for kind in ("channel", "ack")
            )
            for token, version in highest.items()
        ),
    )


def on_losers(cluster, acknowledged):
    """How many acknowledged receivers were written on a branch that lost.

    The gateway saves unions as it goes, so the winner alone no longer shows this.
    """
    database, stranded = Archive(cluster).database, set()
    for leaves in database.leaves({id for id, _ in acknowledged}, revs=True):
        winner = max(leaves, key=lambda leaf: (leaf["_revisions"]["start"], leaf["_rev"]))
        for loser in (leaf for leaf in leaves if leaf is not winner):
            start, ids = loser["_revisions"].values()
            shared = [
                f"{start - n}-{id}" for n, id in enumerate(ids) if id in winner["_revisions"]["ids"]
            ]
            fork = (
                (database.get(loser["_id"], rev=shared[0]) or loser)
                if shared
                else {"receivers": {}}
            )
            stranded |= {
                (loser["_id"], c) for c in loser["receivers"].keys() - fork["receivers"].keys()
            }
    return len(stranded & set(acknowledged))


def conflicts(cluster):
    databases = [healer.database for healer in healers(cluster)]
    rows = (
        row for db in databases for row in db.rows("_all_docs", include_docs=True, conflicts=True)
    )
    return sum("_conflicts" in (row["doc"] or ()) for row in rows)


@pytest.mark.parametrize("total", [240, pytest.param(10_000, marks=pytest.mark.soak)])
def test_nothing_acknowledged_is_lost(total):
    acknowledged, versions = [], []
    with scratch_servers(nodes=3) as cluster:
        deploy(cluster, checked=False)
        processes = [Process(cluster.home, name).find() for name in ("couchdb", "epmd")]
        listening = {
            c.laddr.ip for p in processes for c in p.net_connections() if c.status == "LISTEN"
        }
        assert listening <= {"127.0.0.1", "::1"}
        ChannelStore(cluster).register_many(
            (f"c{n}", "u", f"t{n}") for n in range(total // RECEIVERS)
        )
        stack = Stack(cluster)
        with gateway(cluster, "--public") as running, ThreadPoolExecutor(1) as pool:
            load = pool.submit(contend, cluster, running.url, range(total), acknowledged, versions)
            eventually(lambda: len(acknowledged) > total / 4, 900)
            stack.stop_server("couchdb", kill=True)
            eventually(lambda: len(acknowledged) > total / 2 or load.done(), 900)
            stack.start_servers()
            load.result()
        before, stranded = hidden(cluster, acknowledged, versions), on_losers(cluster, acknowledged)

        def healed():
            mended = sum(healer.catch_up() for healer in healers(cluster))
            return (
                not mended
                and not conflicts(cluster)
                and hidden(cluster, acknowledged, versions) == (0, 0)
            )

        eventually(healed, 120)
    assert (len(acknowledged) > total / 2, len(versions) > total / 16) == (True, True)
    print(
        f"\nAcknowledged: {len(acknowledged)} uploads, {len(versions)} versions. Without healing, "
        f"{stranded} uploads and {before[1]} channels' highest versions would be hidden. "
        f"The gateway's union had brought back all but {before[0]} of those uploads."
    )
