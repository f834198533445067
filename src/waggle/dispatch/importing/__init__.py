"""Brings in the tools' history, their memory files, documents and exports.

`survey` finds the files. A `worker` process reads them into redacted `batches`, so that the sidecar's interpreter stays
free for hooks. `filing` stores each batch together with the bookmarks that it reaches, which is why an import can be
killed at any moment. `notes` then lifts rules out of the prompts, and `importer` drives it all.
"""
