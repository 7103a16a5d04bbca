"""Configurations and parsed sentences at two sites."""

from skyloft import Archive
from skyloft.archive.configurations import catalogue
from skyloft.operations.heal import archive_healer
from skyloft.testing.scratch import scratch_databases
from tests.configurations.builders import add, configuration, data_of, field, hear, usual
from tests.support import doc_id, received, replicate, sentence, telem


def line(name, count=1):
    return sentence(f"{name},{count},09:05:03,51.5,-0.1,100,7")


def test_sites_that_parsed_apart_end_equal(settings, archive, skyloft_servers):
    texts = [line("A", count) for count in range(3)]
    with scratch_databases(skyloft_servers) as far_settings, Archive(far_settings) as far:
        # The older names have the longer history, so CouchDB takes them for the winners.
        for word in ("first", "second"):
            far.configurations.set("A", word, wait=False)
        for callsign in ("F1", "F2"):
            far.add_many(received(text, callsign) for text in texts[:2])
        archive.configurations.set("A", "newest", wait=False)
        archive.add_many([received(texts[0]), telem(texts[0], None, own=1), received(texts[2])])

        for _ in range(2):
            replicate(archive, far)
            replicate(far, archive)
            for site in (settings, far_settings):
                archive_healer(site).catch_up()
        for text in texts:
            doc = archive.database.get(doc_id(text), conflicts=True)
            assert doc == far.database.get(doc_id(text), conflicts=True)
            assert "_conflicts" not in doc
            assert data_of(far, text).keys() - {"own"} == {"_protocol", "newest"}
        assert data_of(far, texts[0])["own"] == 1


def test_a_writer_far_behind_the_feed_still_learns_of_a_change(
    common, common_settings, name, monkeypatch
):
    monkeypatch.setattr(catalogue, "_PAGE", 1)
    with Archive(common_settings) as idle:
        hear(idle, line(name))
        common.add_many(received(line(name, count)) for count in range(2, 30))
        add(common, configuration(name, [*usual(), field("x")]))
        common.configurations.apply()
        assert hear(idle, line(name, 30))["x"] == 7
