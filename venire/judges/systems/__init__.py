"""Systems under test: their responses to items, as a new item table. No database is used."""
