sarek_add_backend()
