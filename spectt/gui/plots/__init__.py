"""The window's plots. They render what `spectt.figures` lays out, and compute no science."""
