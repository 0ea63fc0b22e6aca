"""The cache, as docs/caching.md describes it.

The tests share the two configurations in configs.py, and so one running cache.
Each uses URLs of its own, and makes a response stale with Age, not by waiting.
"""

import pytest

pytest.register_assert_rewrite("cache.kit")
