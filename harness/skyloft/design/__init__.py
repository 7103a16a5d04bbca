"""Turning any project's JavaScript into design documents, and putting them on a server.

Reading: `project` picks `folders` or `couchapp`, which make a `document.Design` of each.
Writing: `deploy` makes a `plan`, has it `check`ed and `stage`d, and keeps a `history`.
"""
