"""The browser console: its page, and the work that only that page asks for.

`page/` is the source, and `static/` its committed bundle, so that installing needs no Node.
"""
