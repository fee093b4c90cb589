"""The scripts in lua/, made ready for Redis, which takes each as one text.

A script may use three things beside Redis's own. `require("name")` gives lua/lib/name.lua. `formats.NAME` is that
constant or packed layout of formats.py. `K.name` is a key of the namespace, and `K.listed` any further keys that the
caller lists. Its first line says whether it writes, and whether it runs when Redis is full (`allow-oom`).
"""

import re
from dataclasses import dataclass
from functools import cache
from hashlib import sha1
from pathlib import Path
from typing import Any

import numpy as np

from uncrowd.store import formats

FOLDER = Path(__file__).with_name("lua")
_SOURCES = {path.relative_to(FOLDER).with_suffix("").as_posix(): path.read_text() for path in FOLDER.rglob("*.lua")}


@dataclass(frozen=True)
class Script:
    source: str
    digest: str
    keys: list[str]
    writes: bool  # and so leaves a receipt
    changes_records: bool


@cache
def load_script(name: str, even_if_full: bool = False) -> Script:
    flags, body = _SOURCES[name].split("\n", 1)
    writes, libraries = "no-writes" not in flags, _required_by(body)
    body = "".join(map(_definition, libraries)) + body
    keys = sorted(set(re.findall(r"\bK\.(\w+)", body)) - {"listed"})
    named = "".join(f"{key} = KEYS[{place}], " for place, key in enumerate(keys, 1))
    shared = {each: getattr(formats, each) for each in re.findall(r"\bformats\.([A-Z_]+)", body)}
    source = f"""{"#!lua flags=allow-oom" if even_if_full else flags}
local K, call, loaded = {{{named}listed = {{unpack(KEYS, {len(keys) + 1}, #KEYS - {2 * writes})}}}}, redis.call, {{}}
local function require(name) return loaded[name] end
{_definition("layout")}local formats = {_in_lua(shared, body)}
"""
    source += f"{_definition('once')}return loaded.once(function()\n{body}end)" if writes else body
    return Script(source, sha1(source.encode()).hexdigest(), keys, writes, "changes" in libraries)


def _required_by(source: str) -> list[str]:
    """Libraries, each after those that it requires."""
    direct = re.findall(r'require\("(\w+)"\)', source)
    return list(dict.fromkeys(each for name in direct for each in (*_required_by(_SOURCES[f"lib/{name}"]), name)))


def _definition(library: str) -> str:
    return f"loaded.{library} = (function()\n{_SOURCES[f'lib/{library}']}end)()\n"


def _in_lua(value: Any, body: str) -> str:
    """A layout gets only the fields that the script's body names, since Redis builds it at every call."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {_in_lua(each, body)}" for name, each in value.items()) + "}"
    if not isinstance(value, np.dtype):
        return repr(value)
    whole = "".join(_lua_format(kind) for kind, *_ in (value.fields or {}).values())
    parts = [f"size = {value.itemsize}", f"format = {whole!r}", "pack = loaded.layout.pack"]
    for name, (kind, offset, *_) in (value.fields or {}).items():
        if re.search(rf"\.{name}\b|\b{name} =", body):
            field = {"first": offset + 1, "last": offset + kind.itemsize, "format": _lua_format(kind)}
            parts.append(f"{name} = setmetatable({_in_lua(field, body)}, loaded.layout.Field)")
    return "{" + ", ".join(parts) + "}"


def _lua_format(kind: np.dtype[Any]) -> str:
    """As Lua's `struct` spells it."""
    return kind.str.replace("|", ">").replace("u", "I")
