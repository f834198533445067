"""Confirmed work that recurs."""
