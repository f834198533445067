"""MCP: who the client is, the tools that it may call, and the three methods that serve them.

The SDK would add 27 MB to the sidecar for good, so it is only the client in the tests.
"""
