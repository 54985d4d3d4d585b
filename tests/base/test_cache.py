import pickle

from tfrwidget._base.cache import LruCache


def test_the_least_recently_used_entry_goes_first():
    cache = LruCache(2)
    for key in "abac":
        cache.get_or_make(key, key.upper)
    assert cache.keys() == ["c", "a"]
    assert (cache.get("a"), cache.get("b")) == ("A", None)


def test_sizes_count_and_the_newest_entry_stays():
    cache = LruCache(10)
    for key, size in [("a", 4), ("b", 4), ("b", 6)]:
        cache.put(key, key, size)
    assert cache.keys() == ["b", "a"]
    cache.put("c", "c", 50)
    assert cache.keys() == ["c"]


def test_a_pickled_cache_is_empty():
    cache = LruCache(3)
    cache.put("a", lambda: None)
    copy = pickle.loads(pickle.dumps(cache))
    assert (len(copy), copy.capacity) == (0, 3)
