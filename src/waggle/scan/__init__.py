"""Finds secrets, personal data and prompt injection in text."""
