"""Turning any project's JavaScript into design documents, and putting them on a server.

Reading: by its `layout`, a `project` is read by `folders` or `couchapp` into `document.Design`s.
Writing: `deploy` makes a `plan`, has it `check`ed and `stage`d, and keeps a `history`.
"""
