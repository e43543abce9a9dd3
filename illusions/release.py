"""A Space runs this package without installing it, so the version is not left to its metadata."""

VERSION = "0.3.0"
