"""How a payload's stored sentences fare with its configurations."""

from skyloft.archive.configurations import describing
from skyloft.archive.configurations.catalogue import Contents, for_parser
from skyloft.archive.configurations.records import Report
from skyloft.archive.queries import EVER, READINGS, counts, latest, stretch
from skyloft.archive.records import sentence_text
from skyloft.couch import Database, Json


def report(database: Database, contents: Contents, payload: str, just_set: str = "") -> Report:
    """With the id of one that was `just_set`, the sentence is shown as that one would parse it."""
    docs = describing.in_order(contents.configurations.get(payload, []))
    found = Report(payload, [describing.configuration(doc, payload) for doc in docs])
    found.warnings = [warning for doc in docs for warning in describing.warnings(doc)]
    failures = {"startkey": [payload, "failed"], "endkey": [payload, "failed", EVER]}
    found.failures = sum(r["value"] for r in database.page("archive/parse_problems", **failures))
    if failed := _last(database, "archive/parse_problems", failures):
        found.latest_failure = failed["parsed"]["error"]

    configurations, period = contents.for_parser([payload]), stretch(payload)
    if doc := contents.docs.get(just_set):
        configurations = [{key: v for key, v in for_parser(doc).items() if key != "since"}]
        later = [d for d in docs if describing.since(d) > describing.since(doc)]
        period = stretch(payload, until=describing.since(later[0]) - 1) if later else period
    if newest := _last(database, READINGS, period) or failed:
        _preview(database, found, newest, configurations, contents)
    else:
        found.warnings += _other_spellings(database, payload)
    return found


def _last(database: Database, view: str, rows: Json) -> Json | None:
    page = database.page(view, **latest(rows), include_docs=True)
    return page[0]["doc"] if page else None


def _preview(
    database: Database, found: Report, stored: Json, configurations: list[Json], contents: Contents
) -> None:
    bare = {key: stored[key] for key in ("_id", "type", "receivers")}
    bare["data"] = {"_raw": stored["data"]["_raw"]}
    found.sentence = sentence_text(bare["data"])
    body = {"configurations": configurations, "docs": [bare]}
    for doc in database.call("archive", "parse", body)["docs"]:
        parsed = doc["parsed"]
        found.problem = parsed.get("error")
        found.units = describing.units(contents.docs[parsed["configuration"]], parsed["payload"])
        if not found.problem:
            found.parsed = {key: doc["data"][key] for key in parsed["fields"] if key != "_protocol"}


def _other_spellings(database: Database, payload: str) -> list[str]:
    return [
        f"letter case matters: the stored sentences are from {name}, not {payload}"
        for name in counts(database)
        if name.casefold() == payload.casefold() and name != payload
    ]
