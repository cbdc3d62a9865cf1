"""The methods, visualizers and pipelines. Each is thin over a function of the library."""
