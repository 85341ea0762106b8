"""Set-up for the whole suite. The helpers that tests import are in support.py."""

import os

import pytest

pytest.register_assert_rewrite("support")

# A sanitizer's default exit status is 1, which hone uses for "findings"; make a report impossible to mistake.
os.environ.setdefault("ASAN_OPTIONS", "abort_on_error=1")
os.environ.setdefault("UBSAN_OPTIONS", "halt_on_error=1:abort_on_error=1:print_stacktrace=1")
