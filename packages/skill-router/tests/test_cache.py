"""The one cache."""

import os
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from skill_router import _cache
from skill_router._cache import KEEP_SECONDS, Cache

VALUES = {f"key {n} \udcff": (n, ["text"] * n, b"bytes") for n in range(600)}


def test_values_outlive_the_process_that_put_them(tmp_path):
    assert Cache(tmp_path / "new").put_many(VALUES)
    assert Cache(tmp_path / "new").get_many([*VALUES, "absent"]) == VALUES


def test_reading_makes_no_file(tmp_path):
    assert Cache(tmp_path).get("absent") is None
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_the_file_is_private(tmp_path):
    Cache(tmp_path).put("a", 1)
    assert Cache(tmp_path).path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("seed", range(40))
def test_damage_gives_no_wrong_value_and_heals(tmp_path, seed):
    values, chance = dict(list(VALUES.items())[:50]), random.Random(seed)
    cache = Cache(tmp_path)
    cache.put_many(values)
    data = bytearray(cache.path.read_bytes())
    start = chance.randrange(300 if seed % 2 else len(data))
    data[start : start + 20 if seed % 5 else None] = chance.randbytes(20)
    cache.path.write_bytes(data)
    assert all(values[key] == value for key, value in cache.get_many(values).items())
    assert cache.put_many(values)
    assert Cache(tmp_path).get_many(values) == values


def test_what_cannot_be_saved_is_kept_in_memory(tmp_path):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file" / "cache")
    assert not cache.put("a", 1)
    assert (cache.get("a"), cache.all_saved) == (1, False)


def test_a_busy_cache_is_neither_waited_for_nor_deleted(tmp_path, monkeypatch):
    monkeypatch.setattr(_cache, "BUSY_SECONDS", 0)
    cache = Cache(tmp_path)
    cache.put("a", 1)
    with closing(sqlite3.connect(cache.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert (cache.get("a"), cache.put("b", 2)) == (None, False)
    assert cache.get_many("ab") == {"a": 1, "b": 2}


def test_writers_at_once_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(_cache, "BUSY_SECONDS", 60)
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda key: Cache(tmp_path).put(key, key), "abcdefghijklmnop"))
    assert len(Cache(tmp_path).get_many("abcdefghijklmnop")) == 16


def test_the_oldest_go_when_it_is_full_or_they_are_a_month_old(tmp_path, monkeypatch):
    cache = Cache(tmp_path, max_bytes=350_000)
    for second, key in enumerate("abcdef"):
        monkeypatch.setattr(time, "time", lambda now=second: now)
        cache.put(key, bytes(100_000))
    assert list(cache.get_many("abcdef")) == ["d", "e", "f"]
    assert cache.path.stat().st_size <= 350_000
    monkeypatch.setattr(time, "time", lambda: KEEP_SECONDS + 4.5)
    cache.put("g", 1)
    assert list(cache.get_many("defg")) == ["f", "g"]
