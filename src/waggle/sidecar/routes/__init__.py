"""One module of HTTP routes per noun. They translate; the deciding happens below."""
