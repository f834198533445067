"""The one background process of a Waggle home: wiring, auth and HTTP routes."""
