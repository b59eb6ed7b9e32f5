"""Settings, URLs, accounts, the API and the `venire` command."""
