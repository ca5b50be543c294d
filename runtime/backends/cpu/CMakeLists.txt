sarek_add_sources(sarek-runtime .)
