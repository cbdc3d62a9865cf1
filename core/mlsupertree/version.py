"""The release number, which packaging, summaries and the wrappers all read."""

VERSION = "0.2.0"
