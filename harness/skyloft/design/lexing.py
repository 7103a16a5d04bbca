"""What can be told of JavaScript without running it."""

import difflib
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from pygments.lexers.javascript import JavascriptLexer
from pygments.token import Comment, Name, Punctuation, String, is_token_subtype

_COMPARISON = re.compile(r"""\b\w*[dD]oc\.(\w+)\s*[=!]==?\s*["']([^"'\\\n]*)["']""")
_BUILT_IN = {"Array", "Date", "JSON", "Math", "Number", "Object", "String"}
_DEPTH = {"(": 1, "[": 1, "{": 1, "${": 1, ")": -1, "]": -1, "}": -1}


class _Token(NamedTuple):
    at: int
    text: str
    is_name: bool = False
    depth: int = 0


@lru_cache(maxsize=512)
def _tokens(text: str) -> list[_Token]:
    """With an empty token at each end. A bracket has the depth of what is around it."""
    tokens, depth = [_Token(0, "")], 0
    for at, kind, word in JavascriptLexer().get_tokens_unprocessed(text + "\n"):
        if word.strip() and not is_token_subtype(kind, Comment):
            step = _DEPTH.get(word, 0) if kind in (Punctuation, String.Interpol) else 0
            tokens.append(_Token(at, word, kind is Name.Other, depth + min(step, 0)))
            depth += step
    return [*tokens, _Token(len(text), "")]


def _triples(text: str) -> Iterator[tuple[_Token, _Token, _Token]]:
    tokens = _tokens(text)
    return zip(tokens, tokens[1:], tokens[2:], strict=False)


def entry_start(text: str) -> int | None:
    """Where the anonymous function starts that CouchDB calls. Helpers may come before it."""
    found = [
        token.at
        for before, token, after in _triples(text)
        if (token.text, token.depth) == ("function", 0)
        and after.text.startswith("(")
        and before.text not in {"=", ",", ":", "?", "||", "&&", "=>", "!", "new"}
    ]
    return found[-1] if found else None


def undeclared_calls(text: str) -> dict[str, int]:
    """The line of each name that is called, and that appears in no other way, so is a global.

    A member of a built-in, such as `Math.max`, counts as one name.
    """
    tokens, called, others = _tokens(text), dict[str, int](), set()
    for index, (before, token, after) in enumerate(_triples(text), 1):
        if not token.is_name:
            continue
        name = token.text
        if before.text == "." and (owner := tokens[index - 2].text) != ".":
            if owner not in _BUILT_IN or tokens[index - 3].text == ".":
                continue
            name = f"{owner}.{name}"
        if after.text.startswith("(") and not _is_definition(tokens, index):
            called.setdefault(name, text.count("\n", 0, token.at) + 1)
        else:
            others.add(name)
    return {name: line for name, line in called.items() if name not in others}


def _is_definition(tokens: list[_Token], index: int) -> bool:
    """A function's or method's parameters are followed by its body."""
    depth = tokens[index].depth
    end = next((n for n in range(index + 2, len(tokens) - 1) if tokens[n].depth <= depth), index)
    return tokens[end + 1].text == "{"


def resembles(name: str, text: str, known: list[str]) -> bool:
    """Whether a name looks like a slip for one in the text, or in `known`."""
    names = {token.text for token in _tokens(text) if token.is_name} - undeclared_calls(text).keys()
    return bool(difflib.get_close_matches(name, [*names, *known], cutoff=0.75))


def assigns_global(text: str, name: str) -> bool:
    """Whether it does as old libraries do: `name = ...` or `this.name = ...`."""
    holder = r"(^\s*|\b(this|root|global|globalThis|window)\.)"
    return bool(re.search(rf"{holder}{re.escape(name)}\s*=(?!=)", text, re.MULTILINE))


def comparisons(text: str) -> set[tuple[str, str]]:
    """The fields and values in tests such as `doc.type === "item"`."""
    return set(_COMPARISON.findall(text))
