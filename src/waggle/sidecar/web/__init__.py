"""The web page. Screens are Jinja fragments, which a static shell fetches with its token and merges into the document.

Screens only read. Whatever a person does on them goes to the same JSON routes that the CLI calls.
"""
