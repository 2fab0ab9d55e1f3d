"""The console on a project folder: record, train and try.

All that trains or writes files is here, above the server, so that `serve` cannot reach it.
"""
