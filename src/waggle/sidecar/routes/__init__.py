"""One module of HTTP routes per noun. They translate; the deciding happens below.

A module's `router` is the owner's alone. What agents may call too is on its `shared` router.
"""
