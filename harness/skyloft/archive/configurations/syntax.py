"""The text of `--fields`, such as `temperature:°C,_,battery:V*0.001`, and what it means."""

import re

from skyloft.couch import Json
from skyloft.errors import SkyloftError

#: The fields that a sentence in the usual order starts with.
USUAL = ("sentence_id", "time", "latitude", "longitude", "altitude")

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SCALE = re.compile(
    rf"\s*(?P<by>[*/])\s*(?P<factor>-?{_NUMBER})\s*(?:(?P<sign>[-+])\s*(?P<offset>{_NUMBER}))?"
    r"\s*(?=:|$)"
)
_SKIPS = ("", "_", "-")
_EXAMPLE = "write it like temperature, temperature:°C or battery:V*0.001"


def read(text: str, whole: bool = False) -> Json:
    """`fields` and `whole` for a configuration's sentence. A skipped field has no name."""
    fields = [_field(item.strip()) for item in text.strip().removesuffix(",").split(",")]
    if not any(fields):
        raise SkyloftError("name at least one field, such as temperature:°C,battery:V")
    named = {field["name"].lower(): field for field in fields if field}
    if whole or {"latitude", "longitude"} <= named.keys():
        for name in named.keys() & {"count", *USUAL}:
            named[name]["name"] = "sentence_id" if name == "count" else name
        return {"whole": True, "fields": fields}
    if taken := [name for name in USUAL if name in named]:
        raise SkyloftError(
            f"{taken[0]} is read already, and the fields are those after the altitude; give this "
            "one another name, or list every field after the payload's name and add --whole"
        )
    return {"fields": fields}


def _field(text: str) -> Json:
    if text in _SKIPS:
        return {}
    scale = _SCALE.search(text)
    name, _, unit = (part.strip() for part in _SCALE.sub("", text, count=1).partition(":"))
    if not name or "*" in name or re.search(r":|\*\s*(?:[-.\d]|$)", unit):
        raise SkyloftError(f"cannot read the field {text!r}; {_EXAMPLE}")
    if ";" in text or not text.isprintable():
        raise SkyloftError(f"cannot read the field {text!r}; put commas between the fields")
    field: Json = {"name": name} | ({"unit": unit} if unit else {})
    return field | _scaling(name, scale) if scale else field


def _scaling(name: str, scale: re.Match[str]) -> Json:
    if not (factor := float(scale["factor"])):
        raise SkyloftError(f"the field {name} cannot be scaled by 0")
    scaling = {"factor": factor if scale["by"] == "*" else 1 / factor}
    if scale["offset"]:
        scaling["offset"] = float(scale["sign"] + scale["offset"])
    if max(abs(factor), *map(abs, scaling.values())) > 1e15:
        raise SkyloftError(f"the scale of the field {name} is too large")
    return scaling


def write(fields: list[Json]) -> str:
    """The text that `read` would make these fields of."""
    return ",".join(_text(field) if "name" in field else "_" for field in fields)


def _text(field: Json) -> str:
    unit = f":{field['unit']}" if field.get("unit") else ""
    factor, offset = field.get("factor"), field.get("offset")
    scale = f"*{factor}".removesuffix(".0") if isinstance(factor, int | float) else ""
    if scale and isinstance(offset, int | float):
        scale += f"{offset:+}".removesuffix(".0")
    return f"{field['name']}{unit}{scale}"
