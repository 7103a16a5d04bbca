"""What changed between two JSON values. `static/stream.js` applies it."""

from typing import Any

from skyloft.couch import Json


def patch(old: Any, new: Any) -> Json:
    """A list keeps its unchanged start, and an object its unchanged keys."""
    if isinstance(old, list) and isinstance(new, list):
        differing = (n for n, (was, now) in enumerate(zip(old, new, strict=False)) if was != now)
        keep = next(differing, min(len(old), len(new)))
        return {"keep": keep, "add": new[keep:]}
    if isinstance(old, dict) and isinstance(new, dict):
        changed = [key for key in new if key not in old or old[key] != new[key]]
        return {
            "keys": {key: patch(old.get(key), new[key]) for key in changed},
            "gone": [key for key in old if key not in new],
        }
    return {"is": new}
