"""Loads the plugin in a checkout that was not installed. Its entry point has the same name, so it never loads twice."""

pytest_plugins = ["consistency.plugin", "pytester"]
