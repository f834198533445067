"""Reversible edits to other programs' configuration.

A format turns one change of value into one splice of the text. A `Document` checks each splice by parsing the result.
A `Draft` holds the edits to several files, and an `Installation` shows them, writes them and later takes them back.
"""
