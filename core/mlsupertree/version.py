"""The release number, which packaging, summaries and the wrappers all read."""

VERSION = "0.1.0"
