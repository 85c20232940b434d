"""Users' files: opened and decompressed (`file`), laid out (`layout`), split (`split`) and
converted (`rows`, `dates`). Every fault is an InputError that names file, line and cause."""
